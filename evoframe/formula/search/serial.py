"""Errors that drift: neighbours along an input err together, and a long formula could trace them."""

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.dataset import Dataset
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.evidence.noise import drift
from evoframe.formula.results.formula import Formula
from evoframe.formula.search.objective import Objective
from evoframe.formula.tree import Tree, columns_in

MOST_CORRELATION = 0.9


@np.errstate(all="ignore")
def serial_nats(objective: Objective, ranked: list[Tree]) -> Floats:
    """What each formula's score changes by, if the errors are autoregressive as the first one's are.

    All share its correlation: with its own, a constant could pass a trend off as a random walk.
    """
    programs = objective.programs([*ranked, objective.constant])
    noise = objective.noise(programs[:1])
    if noise.is_exact or noise.loss.has_link:
        return np.zeros(len(ranked))
    data = objective.data.take(noise.ordinary)
    predictions = evaluate(programs, data.columns, objective.primitives)
    residuals = noise.loss.residuals(data.target, predictions) * np.sqrt(data.weights)
    drifts = drift(residuals[0, orders := _orders(ranked[0], data)])
    if not drifts.any():
        return np.zeros(len(ranked))
    changes = _autoregressive_nats(residuals[:, orders[drifts.argmax()]])
    relative: Floats = changes[:-1] - changes[-1]  # so that a constant's score stays
    return relative


def redundancy(formula: Formula, data: Dataset) -> float:
    """How many rows are worth one independent row."""
    residuals = data.target - formula.predict(data.columns.T)
    correlation = drift(residuals[_orders(formula.tree, data)]).max(initial=0)
    return float((1 + correlation) / (1 - correlation))


def _orders(tree: Tree, data: Dataset) -> Indices:
    return data.columns[columns_in(tree)].argsort(axis=1, kind="stable")


def _autoregressive_nats(residuals: Floats) -> Floats:
    """For each row of residuals, over those of independent errors; at the correlation of the first."""
    earlier, later, squares = residuals[:, :-1], residuals[:, 1:], np.vecdot(residuals, residuals)
    correlation = np.clip(earlier[0] @ later[0] / squares[0], 0, MOST_CORRELATION)
    innovations = later - correlation * earlier
    left = np.vecdot(innovations, innovations) + (1 - correlation**2) * residuals[:, 0] ** 2
    nats: Floats = np.nan_to_num(residuals.shape[1] / 2 * np.log(left / squares))
    return nats
