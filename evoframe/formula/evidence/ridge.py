"""Many weak effects: a linear formula in every column, under a prior that draws the slopes towards zero."""

import math
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.dataset import Dataset
from evoframe.formula.tree import Constant, Tree, Variable, call, chain

FEWEST_COLUMNS, MOST_COLUMNS = 4, 100
_SHARES = np.linspace(0.01, 0.99, 50)
"""What the effects together may explain of the variance, each as likely. Any more, and they are not weak."""


class Ridge(NamedTuple):
    tree: Tree
    gain: float
    """Its log evidence over that of a constant with even noise."""


def ridge(data: Dataset) -> Ridge | None:
    """With the penalty integrated out, which has a closed form; None if the table does not suit it."""
    varying = np.flatnonzero(np.ptp(data.columns, axis=1))
    if not FEWEST_COLUMNS <= len(varying) <= MOST_COLUMNS or not np.ptp(data.target):
        return None
    table, shares = np.vstack([data.columns[varying], data.target]), data.weights / data.weights.sum()
    means = table @ shares
    table = (table - means[:, None]) * np.sqrt(shares)
    sizes = np.hypot.reduce(table, axis=1)
    table /= sizes[:, None]
    strengths, directions = np.linalg.eigh(table[:-1] @ table[:-1].T)
    overlaps = directions.T @ (table[:-1] @ table[-1])

    penalties = (len(varying) / data.rows * (1 - _SHARES) / _SHARES)[:, None]
    shrunk = overlaps / (strengths + penalties)
    gains = -(data.rows - 1) / 2 * np.log(1 - shrunk @ overlaps)
    gains -= np.log1p(strengths / penalties).sum(axis=1) / 2
    if gains.argmax() == len(gains) - 1:
        return None
    chances = np.exp(gains - gains.max())
    slopes = directions @ (chances @ shrunk / chances.sum()) * sizes[-1] / sizes[:-1]
    tree = linear_tree(slopes, varying, means[-1] - slopes @ means[:-1])
    return Ridge(tree, float(gains.max()) + math.log(chances.mean()))


def linear_tree(slopes: Floats, columns: Indices, intercept: float) -> Tree:
    terms = (
        call("mul", Constant(slope), Variable(c))
        for slope, c in zip(slopes.tolist(), columns.tolist(), strict=True)
    )
    return chain("add", [*terms, Constant(float(intercept))])
