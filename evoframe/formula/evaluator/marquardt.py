"""Levenberg-Marquardt with variable projection, compiled.

A *point* is one array: the problem linearised there (see `triangles`), and the constants in the last row.
Constants that enter linearly come first. They are never damped, and are solved for afresh after a poor step.
"""

from typing import NamedTuple

import numpy as np

from evoframe.arrays import Array, Floats, Indices
from evoframe.compiling import inner, kernel
from evoframe.formula.evaluator.interpreter import (
    KEPT_BLOCK,
    RESIDUAL,
    TARGET,
    WEIGHT,
    Machine,
    link,
    link_adjoints,
    link_residual,
    load,
    new_machine,
    run,
)
from evoframe.formula.evaluator.linearity import list_constants
from evoframe.formula.evaluator.places import spread
from evoframe.formula.evaluator.triangles import SPARE, SQUARES, absorb, penalise, solve

CONSTANTS = -1
EXACT = 1e-31
"""The share of the target's squares that rounding alone leaves."""
FIRST_DAMPING, MOST_DAMPING = 0.1, 1e15


class LeastSquares(NamedTuple):
    machine: Machine
    steps: int
    columns: Floats
    target: Floats
    root_weights: Floats
    constants: Indices
    """Their nodes."""
    linear: int
    lines: Indices
    """Where the constants' derivatives are, and then the residual."""
    scratch: Floats


@kernel
def fit_each(
    table: Array,
    codes: Array,
    values: Floats,
    lengths: Indices,
    columns: Floats,
    targets: Floats,
    root_weights: Floats,
    iterations: int,
    tolerance: float,
    sums: Floats,
) -> None:
    """Tune `values` in place. `targets` and `root_weights` have one row for all programs, or one for each."""
    width = codes.shape[1]
    machine = new_machine(table, columns, width, len(columns), min(columns.shape[1], KEPT_BLOCK))
    constants, lines = np.empty(width, np.int64), np.empty(width + SPARE, np.int64)
    for index in range(len(codes)):
        steps = link(machine, codes[index], values[index], lengths[index], np.True_)
        steps = link_adjoints(machine, link_residual(machine, steps), np.False_)
        linear, count = list_constants(machine.nodes, lines, constants)
        for i in range(count + SPARE):
            lines[i] = machine.nodes[constants[i]].adjoint if i < count else RESIDUAL * machine.block
        machine.loaded[TARGET] = machine.loaded[WEIGHT] = -1
        own, room = min(index, len(targets) - 1), np.empty((3, count + 2, count + SPARE))
        fit = LeastSquares(
            machine,
            steps,
            columns,
            targets[own],
            root_weights[own],
            constants[:count],
            linear,
            lines,
            room[2],
        )
        sums[index] = _descend(fit, values[index], room[0], room[1], iterations, tolerance)


@inner
def _descend(
    fit: LeastSquares, values: Floats, best: Floats, trial: Floats, iterations: int, tolerance: float
) -> float:
    count = len(fit.constants)
    for index in range(count):
        best[CONSTANTS, index] = values[fit.constants[index]]
    loss = _linearise(fit, best)
    if loss == np.inf:
        return loss
    reached = _project(fit, best, trial, loss * (1 - tolerance))
    if reached < loss:
        best, trial, loss = trial, best, reached
    exact, damping, growth, slow_steps = EXACT * _target_squares(fit), FIRST_DAMPING, 2.0, 0
    for _ in range(iterations):
        if loss <= exact or slow_steps == 2 or damping > MOST_DAMPING:
            break
        promised = _damped_step(fit, best, trial, damping)
        if promised <= tolerance * loss and growth == 2:  # perhaps only the damping holds it back
            damping = 0.0
            promised = _damped_step(fit, best, trial, damping)
        if not promised > tolerance * loss:
            break
        reached = _linearise(fit, trial)
        if loss - reached < 0.75 * promised and reached < np.inf and fit.linear < count:
            reached = _project(fit, trial, trial, loss)
        if reached < loss:
            kept = (loss - reached) / promised
            damping *= 0.1 if kept > 0.75 else 0.5 if kept > 0.25 else 2.0
            slow_steps = slow_steps + 1 if loss - reached <= tolerance * loss else 0
            best, trial, loss, growth = trial, best, reached, 2.0
        elif fit.linear == count:
            break
        else:
            growth *= 2
            damping = max(damping, 1e-6) * growth
    for index in range(count):
        values[fit.constants[index]] = best[CONSTANTS, index]
    return loss


@inner
def _linearise(fit: LeastSquares, point: Floats) -> float:
    """Fill in a point from its constants. Returns the sum of squared residuals, or infinity."""
    machine, count = fit.machine, len(fit.constants)
    for index in range(count):
        spread(machine.memory, machine.nodes[fit.constants[index]].place, point[CONSTANTS, index])
    for i in range(count + 1):
        for j in range(count + 1):
            point[i, j] = 0
    for start in range(0, len(fit.target), machine.block):
        load(machine, TARGET, fit.target, start)
        load(machine, WEIGHT, fit.root_weights, start)
        rows = run(machine, fit.steps, fit.columns, start)
        absorb(point, count, machine.memory, fit.lines, rows, fit.scratch[-1])
        if not point[SQUARES, count] < np.inf:
            return np.inf
    return float(point[SQUARES, count])


@inner
def _damped_step(fit: LeastSquares, origin: Floats, point: Floats, damping: float) -> float:
    """Set a point's constants one step on from the origin. Returns the gain that the step promises.

    Damping resists a change in proportion to its effect, as Marquardt's does, and also in proportion to
    the constant's own size. That keeps a constant with little effect from leaping to where it has none.
    """
    count, damped = len(fit.constants), fit.scratch
    for i in range(count):
        for j in range(i, count + 1):
            damped[i, j] = origin[i, j]
    for j in range(fit.linear, count):
        resistance, size = 0.0, origin[CONSTANTS, j]
        for i in range(fit.linear, j + 1):
            resistance += 0.1 * origin[i, j] * origin[i, j]
        if abs(size) > 1e-100:
            resistance += 2 * origin[SQUARES, count] / (size * size)
        has_derivative = (
            origin[SQUARES, j] < np.inf
        )  # the exponent of a negative base has none, and must stay
        penalise(damped, count, j, np.sqrt(damping * resistance) if has_derivative else 1e150, damped[-1])
    return _move(fit, origin, damped, count, point)


@inner
def _project(fit: LeastSquares, origin: Floats, point: Floats, to_beat: float) -> float:
    """Solve for the linear constants alone, if that promises a loss below `to_beat`. Returns the loss."""
    count = len(fit.constants)
    loss = origin[SQUARES, count]
    for _ in range(6):
        promised = solve(origin, count, fit.linear, fit.scratch[-1])
        if not (promised > 0 and loss * (1 - 1e-12) - promised < to_beat):
            break
        _move(fit, origin, origin, fit.linear, point)
        before, loss, origin = loss, _linearise(fit, point), point
        if not loss < 1e-16 * before:  # else rounding errors from so far out may be all that is left
            break
    return float(loss)


@inner
def _move(fit: LeastSquares, origin: Floats, triangle: Floats, moving: int, point: Floats) -> float:
    count, step = len(fit.constants), fit.scratch[-1]
    promised = solve(triangle, count, moving, step)
    for index in range(count):
        has_derivative = origin[SQUARES, index] < np.inf
        point[CONSTANTS, index] = origin[CONSTANTS, index] + (step[index] if has_derivative else 0.0)
    return promised


@inner
def _target_squares(fit: LeastSquares) -> float:
    total = 0.0
    for row in range(len(fit.target)):
        weighted = fit.target[row] * fit.root_weights[row]
        total += weighted * weighted
    return total
