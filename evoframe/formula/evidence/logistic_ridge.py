"""Ridge regression for log-odds: a linear formula under a prior that draws the slopes towards zero."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.formula.evidence.ridge import MOST_COLUMNS, Ridge, linear_tree
from evoframe.formula.loss import Loss

_SLOPE_SIZES = np.geomspace(0.25, 4, 9)
"""The prior's standard deviations, in log-odds for each standard deviation of an input."""
_NEWTON_STEPS, _SETTLED = 30, 1e-7


def logistic_ridge(data: Dataset, loss: Loss, most_columns: int) -> Ridge | None:
    """In the strongest columns, with the slopes' size integrated out by Laplace's approximation."""
    varying = np.flatnonzero(np.ptp(data.columns, axis=1))
    if not (most_columns > 0 and 0 < len(varying) <= MOST_COLUMNS and np.ptp(data.target)):
        return None
    shares = data.weights / data.weights.sum()
    means = data.columns[varying] @ shares
    centred = data.columns[varying] - means[:, None]
    sizes = np.hypot.reduce(centred * np.sqrt(shares), axis=1)
    inputs, kept = centred / sizes[:, None], np.arange(len(varying))
    while len(kept) > most_columns:
        constants, curvature, _ = _mode(inputs[kept], data, loss, 1.0)
        kept = np.delete(kept, (constants**2 / np.linalg.inv(curvature).diagonal())[1:].argmin())

    modes = [_mode(inputs[kept], data, loss, size) for size in _SLOPE_SIZES]
    gains = _mode(inputs[:0], data, loss, 1.0)[2] - np.array([nats for _, _, nats in modes])
    chances = np.exp(gains - gains.max())
    constants = np.average([constants for constants, _, _ in modes], axis=0, weights=chances)
    slopes = constants[1:] / sizes[kept]
    gain = gains.max() + math.log(chances.mean()) - math.log(math.comb(len(varying), len(kept)))
    return Ridge(linear_tree(slopes, varying[kept], constants[0] - slopes @ means[kept]), float(gain))


def _mode(inputs: Floats, data: Dataset, loss: Loss, size: float) -> tuple[Floats, Floats, float]:
    """The likeliest intercept and slopes, the curvature there, and the negative log evidence."""
    design = np.vstack([np.ones(data.rows), inputs])
    precision, constants = np.diag(np.r_[0, np.full(len(inputs), size**-2)]), np.zeros(len(design))
    for _ in range(_NEWTON_STEPS):
        target, weights = loss.least_squares(data.target, constants @ design)
        weighted = design * (2 * weights * data.weights)
        curvature, before = weighted @ design.T + precision, constants
        constants = np.linalg.solve(curvature, weighted @ target)
        if np.abs(constants - before).max() < _SETTLED:
            break
    nats = loss(data.target, constants @ design) @ data.weights + constants @ precision @ constants / 2
    return constants, curvature, nats + np.linalg.slogdet(curvature)[1] / 2 + len(inputs) * math.log(size)
