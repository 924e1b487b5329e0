"""Levenberg-Marquardt with variable projection, compiled.

A *point* is one array: the Gram matrix of the constants' slopes and the residual, upper triangle only,
with the constants themselves in the last row. Constants that enter linearly come first.
"""

from typing import NamedTuple

import numpy as np

from evoframe.arrays import Array, Floats, Indices
from evoframe.compiling import inner, kernel
from evoframe.formula.interpreter import (
    MUL,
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
from evoframe.formula.loops import dot, spread
from evoframe.formula.primitives import OPCODES
from evoframe.formula.programs import CONSTANT

DIV, WHERE = OPCODES["div"], OPCODES["where"]

REDUNDANT = 1e-14
"""A constant stays put if no more than this share of its effect is its own."""
EXACT = 1e-31
"""The share of the target's squares that rounding alone leaves."""
FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1e-3, 1e-15, 1e15


class Fit(NamedTuple):
    machine: Machine
    steps: int
    columns: Floats
    target: Floats
    roots: Floats
    constants: Indices
    """Their nodes."""
    linear: int


@kernel
def fit_each(
    table: Array,
    codes: Array,
    values: Floats,
    lengths: Indices,
    columns: Floats,
    targets: Floats,
    roots: Floats,
    iterations: int,
    tolerance: float,
    sums: Floats,
) -> None:
    """Tune `values` in place. `targets` and `roots` have one row for all programs, or one for each."""
    width = codes.shape[1]
    machine = new_machine(table, columns, width, len(columns), columns.shape[1])
    constants, counts = np.empty(width, np.int64), np.empty(width, np.int64)
    for index in range(len(codes)):
        steps = link(machine, codes[index], values[index], lengths[index], np.bool_(True))
        steps = link_adjoints(machine, link_residual(machine, steps), np.bool_(False))
        linear, count = _list_constants(machine.nodes, counts, constants), machine.nodes[0].constants_onward
        machine.loaded[TARGET] = machine.loaded[WEIGHT] = -1
        own = min(index, len(targets) - 1)
        fit = Fit(machine, steps, columns, targets[own], roots[own], constants[:count], linear)
        points = np.empty((3, count + 2, count + 1))
        sums[index] = _descend(fit, values[index], points[0], points[1], points[2], iterations, tolerance)


@inner
def _list_constants(nodes: Array, counts: Indices, constants: Indices) -> int:
    """List first the largest set of constants in which the output is jointly linear, and count those."""
    length = nodes[0].end
    for index in range(length - 1, -1, -1):
        code = nodes[index].entry
        counts[index] = code == CONSTANT
        if code == DIV:
            counts[index] = counts[index + 1]
        elif code == WHERE:
            then = nodes[index + 1].end
            counts[index] = counts[then] + counts[nodes[then].end]
        elif 0 <= code <= MUL:
            left, right = counts[index + 1], counts[nodes[index + 1].end]
            counts[index] = max(left, right) if code == MUL else left + right
    linear, other = 0, counts[0]
    for index in range(length):
        code = nodes[index].entry
        if code == CONSTANT:
            if counts[index]:
                constants[linear], linear = index, linear + 1
            else:
                constants[other], other = index, other + 1
        elif code >= 0:
            left, child = index + 1, index + 1
            while child < nodes[index].end:
                first = child == left
                if code == MUL:
                    passes = counts[child] == counts[index] and (first or counts[left] == 0)
                else:
                    passes = first if code == DIV else not first if code == WHERE else True
                if not (passes and counts[index]):
                    counts[child] = 0
                child = nodes[child].end
    return linear


@inner
def _descend(
    fit: Fit, values: Floats, best: Floats, trial: Floats, work: Floats, iterations: int, tolerance: float
) -> float:
    count, linear = len(fit.constants), fit.linear
    for index in range(count):
        best[-1, index] = values[fit.constants[index]]
    loss = _linearise(fit, best)
    if not loss < np.inf:
        return np.inf
    exact = 0.0
    for row in range(len(fit.target)):
        exact += EXACT * (fit.target[row] * fit.roots[row]) ** 2
    if _project(fit, best, trial, work, loss * (1 - tolerance)) < loss:
        best, trial, loss = trial, best, trial[count, count]
    damping, growth, slow = FIRST_DAMPING, 2.0, 0
    for _ in range(iterations):
        if loss <= exact or slow == 2 or damping > MOST_DAMPING:
            break
        promised = _solve(best, work, count, linear, damping)
        if promised <= tolerance * loss:
            if growth > 2 or damping <= LEAST_DAMPING or linear == count:
                break
            damping = max(damping * 1e-6, LEAST_DAMPING)  # perhaps only the damping holds it back
            continue
        _move(best, work, trial, count)
        reached = _linearise(fit, trial)
        if loss - reached < 0.75 * promised and linear < count:
            reached = _project(fit, trial, trial, work, loss)
        if reached < loss:
            kept = (loss - reached) / promised
            damping *= 0.1 if kept > 0.75 else 0.5 if kept > 0.25 else 2.0
            slow = slow + 1 if loss - reached <= tolerance * loss else 0
            best, trial, loss, growth = trial, best, reached, 2.0
        elif linear == count:
            break
        else:
            growth *= 2
            damping = max(damping, 1e-6) * growth
    for index in range(count):
        values[fit.constants[index]] = best[-1, index]
    return loss


@inner
def _project(fit: Fit, origin: Floats, point: Floats, work: Floats, to_beat: float) -> float:
    """Solve for the linear constants alone, if that promises a loss below `to_beat`. Returns the loss."""
    loss = origin[-2, -1]
    for _ in range(4):
        promised = _solve(origin, work, fit.linear, fit.linear, 0.0)
        if not (promised > 0 and loss * (1 - 1e-12) - promised < to_beat):
            break
        _move(origin, work, point, fit.linear)
        before, loss, origin = loss, _linearise(fit, point), point
        if (
            not loss < 1e-20 * before
        ):  # a start that far out leaves rounding errors, which another pass removes
            break
    return loss


@inner
def _move(origin: Floats, work: Floats, point: Floats, moving: int) -> None:
    for index in range(origin.shape[1] - 1):
        point[-1, index] = origin[-1, index] + (work[-1, index] if index < moving else 0.0)


@inner
def _linearise(fit: Fit, point: Floats) -> float:
    """Fill in a point's Gram matrix, one block of rows at a time. Returns the sum of squared residuals."""
    machine, count = fit.machine, len(fit.constants)
    memory, nodes, residual = machine.memory, machine.nodes, RESIDUAL * machine.block
    for index in range(count):
        spread(memory, nodes[fit.constants[index]].place, point[-1, index])
    for start in range(0, len(fit.target), machine.block):
        load(machine, np.int64(TARGET), fit.target, start)
        load(machine, np.int64(WEIGHT), fit.roots, start)
        rows = run(machine, fit.steps, fit.columns, start)
        point[count, count] = dot(memory, residual, residual, rows) + (point[count, count] if start else 0.0)
        if not point[count, count] < np.inf:
            return np.inf
        for i in range(count):
            slopes, sums = nodes[fit.constants[i]].adjoint, point[i]
            for j in range(i, count + 1):
                other = nodes[fit.constants[j]].adjoint if j < count else residual
                sums[j] = dot(memory, slopes & -2, other & -2, rows) + (sums[j] if start else 0.0)
    return float(point[count, count])


@inner
def _solve(point: Floats, work: Floats, moving: int, linear: int, damping: float) -> float:
    """Put the step for the first `moving` constants in the last row of `work`. Returns the gain it promises.

    Gaussian elimination without pivoting, which no scaling of the constants can upset. The damping is in
    proportion to what is left of each diagonal once the linear constants are eliminated.
    """
    last, promised = point.shape[1] - 1, 0.0
    if not point[last, last] < np.inf:
        return 0.0
    for i in range(moving):
        for j in range(i, last + 1):
            work[i, j] = point[i, j]
    for i in range(moving):
        if i == linear:
            for j in range(linear, moving):
                work[j, j] *= 1 + damping
        if not REDUNDANT * point[i, i] < work[i, i] < np.inf:
            work[i, i] = 0
            continue
        work[i, i] = inverse = 1 / work[i, i]
        promised += work[i, last] * inverse * work[i, last]
        for j in range(i + 1, moving):
            factor, source, row = work[i, j] * inverse, work[i, j:], work[j, j:]
            for k in range(len(row)):
                row[k] -= factor * source[k]
    step = work[-1]
    for i in range(moving - 1, -1, -1):
        rest = work[i, last]
        for j in range(i + 1, moving):
            if step[j]:
                rest -= work[i, j] * step[j]
        step[i] = rest * work[i, i] if work[i, i] else 0.0
    return promised
