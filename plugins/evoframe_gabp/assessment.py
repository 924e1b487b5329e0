"""A network's error on rows that it has not seen, estimated as for a formula: each left out in turn."""

import math
from typing import NamedTuple

import numpy as np

from evoframe import Floats
from evoframe_gabp.objective import Objective
from evoframe_gabp.tile import Tile

_MAX_ROWS, _MAX_OPERATIONS = 2000, 2e8
_SURE = 3
"""The standard errors by which a network must beat the mean. Its bends make the estimate a little hopeful."""
_RIDGE_STEPS = 20


class Assessment(NamedTuple):
    growth: float
    """The held-out error over the fitted error."""
    beats_mean: bool


@np.errstate(all="ignore")
def assess(whole: Objective, weights: Floats) -> Assessment:
    """The network is linearised at its weights, under the weight decay that best explains their size."""
    sample = whole.sample(np.random.default_rng(0), _MAX_ROWS)
    shares, targets, fitted = sample.shares[0], sample.targets, float(whole.errors(weights[None])[0])
    tile = Tile(
        whole.architecture, weights[None], sample.inputs, targets, shares[None, None], whole.classifies
    )
    outputs, usual = tile.outputs[0], targets @ shares[:, None]
    residuals = (targets - outputs) / (np.sqrt(outputs.clip(1e-300)) if whole.classifies else 1)
    if targets.size * len(weights) * min(targets.size, len(weights)) <= _MAX_OPERATIONS:
        noise = None if whole.classifies else fitted / len(targets)
        leverages = _leverages(np.concatenate([*tile.jacobians()]), weights, whole.rows, noise)
        left_out = np.linalg.solve(np.eye(len(targets)) - leverages, residuals.T[..., None])[..., 0].T
    else:
        left_out = residuals / max(1 - len(weights) / (whole.rows * len(targets)), 0)

    if whole.classifies:
        own, plain = (-2 * np.log((targets * chances).sum(axis=0)) for chances in (outputs, usual))
        extra = 2 * (residuals * (left_out - residuals)).sum(axis=0)
    else:
        own, plain = (np.square(targets - values).sum(axis=0) for values in (outputs, usual))
        extra = np.square(left_out).sum(axis=0) - own
    held_out, baseline = fitted + extra @ shares, plain @ shares
    chance = np.std(plain - own - extra) / baseline / math.sqrt(sample.rows)
    return Assessment(
        float(held_out / fitted), bool(np.log(baseline / held_out) > _SURE * chance or not baseline)
    )


def _leverages(jacobians: Floats, weights: Floats, rows: int, noise: float | None) -> Floats:
    """How far each row of a sample pulls the fit to itself: `(sampled rows, outputs, outputs)`."""
    outputs, size, sampled = jacobians.shape
    by_row, strengths, _ = np.linalg.svd(jacobians.T.swapaxes(1, 2).reshape(-1, size), full_matrices=False)
    used = np.full(len(strengths), 0.5)
    for _ in range(_RIDGE_STEPS):  # MacKay's fixed point
        variance = 1 / rows if noise is None else noise / max(rows - used.sum() / outputs, 1)
        ridge = variance * used.sum() / (weights @ weights)
        used = np.nan_to_num(strengths**2 / (strengths**2 + ridge)).clip(max=1 - 1e-9)
    directions = by_row.reshape(sampled, outputs, -1)
    leverages: Floats = (directions * used) @ directions.mT * (sampled / rows)
    return leverages
