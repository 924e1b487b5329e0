"""Linear least squares by QR, taking in one block of rows at a time.

The normal equations would lose twice as many digits, too many for a line through timestamps or a cubic in
the year. A problem in `count` unknowns is kept as an array whose first `count` rows hold R and, in column
`count`, the rotated residual. Its row SQUARES holds each original column's sum of squares.
"""

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.compiling import inner
from evoframe.formula.evaluator.lanes import VECTOR_BYTES
from evoframe.formula.evaluator.places import dots, spread, subtract_multiple

SQUARES = -2
SPARE = 4
"""Columns are taken four at a time, so arrays need this many more than there are unknowns."""
REDUNDANT = 1e-26
"""An unknown stays put if no more than this share of its column's squares is its own."""


@inner
def absorb(triangle: Floats, count: int, memory: Floats, lines: Indices, rows: int, products: Floats) -> None:
    """Take in a block by Householder reflections. `lines` are its columns and residual, and are spoilt."""
    squares = triangle[SQUARES]
    for i in range(count + 1):
        squares[i] += dots(memory, lines[i], (lines[i],), rows)[0]
        if not squares[i] < np.inf:
            for row in range(0, rows, VECTOR_BYTES // 8):
                spread(memory, lines[i] + row, 0.0)
    for i in range(count):
        for j in range(i, count + 1, SPARE):
            four = dots(memory, lines[i], (lines[j], lines[j + 1], lines[j + 2], lines[j + 3]), rows)
            products[j], products[j + 1], products[j + 2], products[j + 3] = four
        if products[i] > REDUNDANT * squares[i]:
            top, old = triangle[i], triangle[i, i]
            top[i] = new = np.sqrt(old * old + products[i])
            inverse, reflection = 1 / new, 1 / (old + new)
            for j in range(i + 1, count + 1):
                before, top[j] = top[j], (old * top[j] + products[j]) * inverse
                subtract_multiple(memory, lines[j], lines[i], (before + top[j]) * reflection, rows)


@inner
def penalise(triangle: Floats, count: int, unknown: int, weight: float, row: Floats) -> None:
    """Add the equation `weight * unknown = 0`, by Givens rotations."""
    for j in range(unknown, count + 1):
        row[j] = 0
    row[unknown] = weight
    for i in range(unknown, count):
        top = triangle[i]
        if row[i]:
            inverse = 1 / np.sqrt(top[i] * top[i] + row[i] * row[i])
            cosine, sine = top[i] * inverse, row[i] * inverse
            for j in range(i, count + 1):
                top[j], row[j] = cosine * top[j] + sine * row[j], cosine * row[j] - sine * top[j]


@inner
def solve(triangle: Floats, count: int, moving: int, step: Floats) -> float:
    """Find the first `moving` unknowns, with the others at zero. Returns the fall in the sum of squares."""
    gain = 0.0
    for i in range(count - 1, -1, -1):
        top, step[i] = triangle[i], 0
        if i < moving and top[i]:
            rest = top[count]
            for j in range(i + 1, moving):
                rest -= top[j] * step[j]
            step[i], gain = rest / top[i], gain + top[count] * top[count]
    return gain
