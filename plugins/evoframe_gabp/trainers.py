"""Gradient methods that step many networks together. Each yields its weights after every step."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice

import numpy as np

from evoframe import Floats, Mask
from evoframe_gabp.objective import RIDGE, Objective, OutOfTime, diagonals

Steps = Iterator[Floats]

HISTORY = 8
TOLERATED_RISE, GROWTH, SHRINKAGE = 1.04, 1.05, 0.7
"""BP+'s factors: of the error, and of its step."""
FIRST_DAMPING, DAMPINGS = 0.1, (1e-30, 1e9)
BATCH_ROWS, MEAN_RATE, SQUARE_RATE, PEAK_DECADES = 256, 0.1, 0.01, (-1.5, -0.5)
"""Adam's: its rates are 1 - beta, and its largest step is drawn between those powers of ten."""


def after(iterations: int, steps: Steps, start: Floats) -> Floats:
    """The weights after so many steps, or when time is up."""
    weights = start
    with suppress(OutOfTime), np.errstate(all="ignore"):  # a step that overflows is simply refused
        for latest in islice(steps, iterations):
            weights = latest
    return weights


def bp_plus(
    objective: Objective, weights: Floats, bound: float, step: float = 0.01, momentum: float = 0.9
) -> Steps:
    """A step that raises the error by over 4% is undone and shrinks; one that lowers it grows."""
    costs, gradients = objective.with_gradients(weights)
    sizes, velocities = np.full(len(weights), step), np.zeros_like(weights)
    best, least = weights, costs
    while True:
        velocities = momentum * velocities - (sizes * (1 - momentum))[:, None] * gradients
        trial = within(weights + velocities, bound)
        new_costs, new_gradients = objective.with_gradients(trial)
        kept = new_costs <= TOLERATED_RISE * costs
        sizes *= np.where(new_costs < costs, GROWTH, np.where(kept, 1, SHRINKAGE))
        velocities[~kept] = 0
        weights, costs, gradients = _either(
            kept, (trial, new_costs, new_gradients), (weights, costs, gradients)
        )
        best, least = _either(costs < least, (weights, costs), (best, least))
        yield best


def levenberg_marquardt(objective: Objective, weights: Floats, bound: float) -> Steps:
    """In regression the last layer is solved for at every step, which straightens the error's valleys."""
    damped = np.ones(weights.shape[1])
    if not objective.classifies:
        objective.architecture.layers(damped[None])[-1][...] = 0

    def assessed(trial: Floats) -> tuple[Floats, ...]:
        trial = within(trial, bound)
        trial = trial if objective.classifies else within(objective.with_output_solved(trial), bound)
        return trial, *objective.with_curvatures(trial)

    weights, costs, gradients, matrices = assessed(weights)
    damping = FIRST_DAMPING * costs[:, None] + 1e-12
    while True:
        systems = matrices.copy()
        diagonals(systems)[...] += damping * damped + RIDGE * matrices.trace(axis1=1, axis2=2)[:, None]
        moves = np.linalg.solve(systems, -gradients[:, :, None])[:, :, 0]
        new = assessed(weights + moves)
        gain = (costs - new[1]) / (0.5 * np.vecdot(moves, damping * damped * moves - gradients))
        kept = new[1] < costs
        factors = np.where(kept, np.fmax(1 / 3, 1 - (2 * gain.clip(0) - 1) ** 3), 4)
        damping = (damping * factors[:, None]).clip(*DAMPINGS)
        weights, costs, gradients, matrices = _either(kept, new, (weights, costs, gradients, matrices))
        yield weights


def l_bfgs(objective: Objective, weights: Floats, bound: float) -> Steps:
    """A network whose step fails tries a shorter one in the next round, while the others go on."""
    costs, gradients = objective.with_gradients(weights)
    history: deque[tuple[Floats, Floats, Floats]] = deque(maxlen=HISTORY)
    scales, lengths = np.full(len(weights), 0.1), np.ones(len(weights))
    while True:
        trial = within(weights - lengths[:, None] * _newton_direction(gradients, history, scales), bound)
        new_costs, new_gradients = objective.with_gradients(trial)
        moves, changes = trial - weights, new_gradients - gradients
        kept, bends = new_costs < costs, np.vecdot(moves, changes)
        convex = kept & (bends > 1e-200)
        history.append((moves, changes, np.where(convex, 1 / bends, 0)))
        scales = np.where(convex, bends / np.vecdot(changes, changes), scales)
        lengths = np.where(convex, 1, lengths * np.where(kept, 2, 0.3))
        weights, costs, gradients = _either(
            kept, (trial, new_costs, new_gradients), (weights, costs, gradients)
        )
        yield weights


def adam(objective: Objective, weights: Floats, bound: float, rng: np.random.Generator, length: int) -> Steps:
    """Steps on a few random rows each. Their size rises and then falls to nothing over `length` steps."""
    errors = objective.sample(rng, BATCH_ROWS).errors(weights)[:, None].clip(max=1)
    peak = objective.architecture.start_scales * errors**0.25 * 10 ** rng.uniform(*PEAK_DECADES)
    means, squares = np.zeros((2, *weights.shape))
    for step in count(1):
        _, gradients = objective.sample(rng, BATCH_ROWS).with_gradients(weights)
        means += MEAN_RATE * (gradients - means)
        squares += max(SQUARE_RATE, 1 / step) * (gradients * gradients - squares)
        sizes = peak * min(10 * step / length, 1 - step / (length + 1))
        weights = within(weights - sizes * means / (np.sqrt(squares) + 1e-12), bound)
        yield weights


def _newton_direction(
    gradients: Floats, history: deque[tuple[Floats, Floats, Floats]], scales: Floats
) -> Floats:
    direction, amounts = gradients.copy(), []
    for moves, changes, inverse in reversed(history):
        amounts.append(inverse * np.vecdot(moves, direction))
        direction -= amounts[-1][:, None] * changes
    direction *= scales[:, None]
    for moves, changes, inverse in history:
        direction += (amounts.pop() - inverse * np.vecdot(changes, direction))[:, None] * moves
    return direction


def within(weights: Floats, bound: float) -> Floats:
    return np.fmin(np.fmax(weights, -bound), bound)


def _either(kept: Mask, new: tuple[Floats, ...], old: tuple[Floats, ...]) -> tuple[Floats, ...]:
    """For each network, its new arrays or its old."""
    if kept.all():
        return new
    return tuple(np.where(kept, a.T, b.T).T for a, b in zip(new, old, strict=True))
