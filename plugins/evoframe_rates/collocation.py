"""The three-stage Radau IIA method, on all intervals at once. It has order five, and is stable when stiff."""

import numpy as np

from evoframe import Floats, kernel

STAGES, ORDER = 3, 5
PLACES = np.array([(4 - 6**0.5) / 10, (4 + 6**0.5) / 10, 1.0])
"""Where the stages lie within an interval. The last is its end, and so the next one's start."""
FASTEST_GROWTH = 3.5
"""In one interval, as a logarithm. Just beyond it the method has a pole."""

_POWERS = np.arange(STAGES)
_TO_POLYNOMIAL = np.linalg.inv(PLACES[:, None] ** _POWERS)
INTEGRAL = (PLACES[:, None] ** (_POWERS + 1) / (_POWERS + 1)) @ _TO_POLYNOMIAL
"""From the rates at the stages to their integral up to each stage, over an interval of width 1."""
RATE_AT_START = _TO_POLYNOMIAL[0]


def stage_changes(widths: Floats, jacobians: Floats, shifts: Floats) -> Floats:
    """How the stages move when their equations are shifted, once the states have acted on each other.

    `jacobians` has shape `(intervals, stages, rates, states)`, and `shifts` `(..., states, columns)`.
    """
    intervals, _, states, _ = jacobians.shape
    changes = np.array(shifts, order="C")
    _solve(widths, INTEGRAL, np.ascontiguousarray(jacobians), changes.reshape(intervals, STAGES * states, -1))
    return changes


def integrated(widths: Floats, rates: Floats) -> Floats:
    """For rates of shape `(intervals, stages, ...)`, the integral up to each stage of each interval."""
    integrals = INTEGRAL @ rates.reshape(len(widths), STAGES, -1)
    return np.reshape(integrals * widths[:, None, None], rates.shape)


@kernel
def _solve(widths: Floats, integral: Floats, jacobians: Floats, sides: Floats) -> None:
    """Gauss-Jordan elimination in place. Where the intervals resolve the course, no pivot is near zero."""
    states, (intervals, size, columns) = jacobians.shape[2], sides.shape
    table = np.empty((size, size + columns))
    for k in range(intervals):
        for stage in range(STAGES):
            for a in range(states):
                row = stage * states + a
                for other in range(STAGES):
                    weight = -widths[k] * integral[stage, other]
                    for b in range(states):
                        table[row, other * states + b] = weight * jacobians[k, other, a, b]
                table[row, row] += 1
                for column in range(columns):
                    table[row, size + column] = sides[k, row, column]
        for pivot in range(size):
            source, inverse = table[pivot, pivot + 1 :], 1 / table[pivot, pivot]
            for column in range(len(source)):
                source[column] *= inverse
            for row in range(size):
                factor = table[row, pivot]
                if row != pivot and factor != 0:
                    target = table[row, pivot + 1 :]
                    for column in range(len(source)):
                        target[column] -= factor * source[column]
        for row in range(size):
            for column in range(columns):
                sides[k, row, column] = table[row, size + column]
