"""The improving steps: BP+ as published, and the quickest method for the size of the problem."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import Clock, Count, Floats, Memory, Positive, RecipeError, operator
from evoframe_gabp import trainers
from evoframe_gabp.architecture import Architecture
from evoframe_gabp.objective import MAX_COMPILED_ROWS, Objective
from evoframe_gabp.problem import NetworkProblem
from evoframe_gabp.weights import Weights

type Method = Literal["auto", "bp+", "levenberg-marquardt", "l-bfgs", "adam"]

DECAY_DECADES, LAST_DECAY = (-1.25, 0.25), 0.5
"""The range of the powers of ten by which each network's decay is scaled; and its scale on all rows."""
BATCHED_ROWS, BATCHED_WORK = 2000, 5_000_000
"""Past so many rows, and rows times weights, steps on a few rows each are quickest."""
FEW_WEIGHTS, SOME_WEIGHTS, NEARLY_EXACT = 60, 200, 0.01
ADAM_STEPS, L_BFGS_STEPS = 50, 10
MAX_CURVED_WEIGHTS = 2000
"""Levenberg-Marquardt keeps a square matrix of this size for each network."""
AFFORDABLE = 2_000_000
"""Rows times weights, over the networks that one stretch trains."""
NEGLIGIBLE_NOISE = 0.002
"""Up to this share of the target's variance there is little to overfit, and decay costs accuracy."""


@operator("improve", suits="network")
def bp_plus(
    rng: Generator,
    genomes: Floats,
    *,
    problem: NetworkProblem,
    representation: Weights,
    memory: Memory,
    clock: Clock,
    iterations: Count = 3000,
    step: Positive = 0.01,
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9,
) -> Floats:
    """Back-propagation with momentum and an adaptive step."""
    objective = replace(problem.training, expired=lambda: clock.expired)
    weights = representation.decode(genomes, memory)
    steps = trainers.bp_plus(objective, weights, representation.limit(memory), step, momentum)
    return representation.encode(trainers.after(iterations, steps, weights), memory)


@operator("improve", suits="network")
def train_network(
    rng: Generator,
    genomes: Floats,
    *,
    problem: NetworkProblem,
    representation: Weights,
    memory: Memory,
    clock: Clock,
    method: Method = "auto",
    iterations: Count = 30,
    decay: Annotated[float, Field(ge=0)] = 1.0,
    all_rows: bool = False,
) -> Floats:
    """Train for a stretch, with a weight decay that follows the held-out error and drops idle inputs.

    On a large problem only some are trained: the best, and others at random. With `all_rows`, the held-out
    rows are trained on too, which suits the last step of a run.
    """
    objective = problem.whole if all_rows else problem.training
    weights = representation.decode(genomes, memory)
    affordable = AFFORDABLE // (objective.rows * weights.shape[1])
    chosen = [0, *1 + rng.permutation(len(weights) - 1)[: max(0, affordable - 1)]]
    start = weights[chosen]
    noise = np.clip(problem.checking.errors(start).min() - NEGLIGIBLE_NOISE, 0, 1)
    # Each network tries another strength, and selection keeps what generalises.
    strengths = (
        decay * noise * (LAST_DECAY if all_rows else 10 ** rng.uniform(*DECAY_DECADES, (len(start), 1)))
    )
    decays = strengths / (objective.rows * _typical_squares(problem.architecture, start))
    objective = replace(objective, decay=decays, expired=lambda: clock.expired)
    weights[chosen] = train(rng, objective, start, representation.limit(memory), method, iterations)
    return representation.encode(weights, memory)


def train(
    rng: Generator, objective: Objective, weights: Floats, bound: float, method: Method, iterations: int
) -> Floats:
    size = weights.shape[1]
    if method == "auto":
        sample = objective.sample(rng, MAX_COMPILED_ROWS)
        method, steps_each = _quickest(sample, weights)
        objective, iterations = objective if method == "adam" else sample, steps_each * iterations
    if method == "levenberg-marquardt" and size > MAX_CURVED_WEIGHTS:
        raise RecipeError(
            f"levenberg-marquardt trains at most {MAX_CURVED_WEIGHTS} weights, not {size}; use l-bfgs"
        )
    methods: dict[str, Callable[..., trainers.Steps]] = {
        "bp+": trainers.bp_plus,
        "levenberg-marquardt": trainers.levenberg_marquardt,
        "l-bfgs": trainers.l_bfgs,
        "adam": partial(trainers.adam, rng=rng, length=iterations),
    }
    return trainers.after(iterations, methods[method](objective, weights, bound), weights)


def _quickest(objective: Objective, weights: Floats) -> tuple[Method, int]:
    """A method, and how many of its steps stand for one iteration."""
    size = weights.shape[1]
    if objective.rows > BATCHED_ROWS and objective.rows * size > BATCHED_WORK:
        return "adam", ADAM_STEPS
    # Second derivatives pay in a small network, and in a larger one when the fit is nearly exact.
    unhurried = replace(objective, expired=bool)
    if size <= FEW_WEIGHTS or (size <= SOME_WEIGHTS and unhurried.errors(weights).min() < NEARLY_EXACT):
        return "levenberg-marquardt", 1
    return "l-bfgs", L_BFGS_STEPS


def _typical_squares(architecture: Architecture, weights: Floats) -> Floats:
    """The square to expect of each weight. For those from one input it is their mean, so idle inputs fade."""
    squares = np.tile(architecture.start_scales**2, (len(weights), 1))
    layers = architecture.layers(squares)
    layers[0][...] = np.square(architecture.layers(weights)[0]).mean(axis=1, keepdims=True) + 1e-3
    for layer in layers:
        layer[:, :, -1] += 1  # biases are held only loosely
    return squares
