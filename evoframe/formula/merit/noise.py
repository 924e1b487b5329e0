"""The `auto` loss: errors are read as even, as in proportion to the target, or as having outliers.

Each reading gives the variance of even errors that would take as long to write down, so that they compare.
"""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.formula.loss import LOSSES, Loss

FEWEST_ROWS, FEWEST_WITH_OUTLIERS = 6, 8
_NAMED = 5
_SPAN = 0.35
"""The logarithm of the target's root mean square over its geometric mean. This much is about a decade."""
_SWITCH_NATS, _SWITCH_NATS_A_ROW = 3.0, 0.15
"""The evidence that it takes to leave the squared loss for the relative one."""
_ROUGHEST = 0.35
"""Past this relative error, the relative loss pulls predictions too far down."""
_OUTLIER_SHARE, _OUTLIER_GAP, _OUTLIER_SIZE, _OUTLIER_NATS = 0.1, 4.0, 10.0, 4.0
"""Outliers are few, this many times the largest other error, and this many standard deviations."""


class Likeliest(Loss):
    """The least variance under any of the `losses` that could suit the table, of which squared is first."""

    def __init__(self, data: Dataset) -> None:
        y = data.target
        is_open = data.rows >= FEWEST_ROWS and not np.ptp(data.weights)  # weights say what the noise is
        spans_decades = is_open and (y.min() > 0 or y.max() < 0) and _log_rms(y) - _log_middle(y) > _SPAN
        suitable = {
            "squared": True,
            "relative": spans_decades,
            "huber": is_open and data.rows >= FEWEST_WITH_OUTLIERS,
        }
        self.losses = [LOSSES[name] for name, suits in suitable.items() if suits]

    def mean(self, y: Floats, prediction: Floats, weights: Floats) -> Floats:
        least: Floats = self.variances(y, prediction, weights).min(axis=0)
        return least

    @np.errstate(all="ignore")
    def variances(self, y: Floats, prediction: Floats, weights: Floats) -> Floats:
        """One for each of the `losses`; infinite where that reading does not apply."""
        even = super().mean(y, prediction, weights)
        others = [_READINGS[loss.name](y, prediction) for loss in self.losses[1:]]
        variances = np.array([even, *others])
        return np.where(np.isfinite(variances) & np.isfinite(even), variances, np.inf)


@np.errstate(all="ignore")
def why(loss: Loss, data: Dataset, prediction: Floats) -> str:
    """Tells the user that the loss is not the squared one, and names any outliers."""
    name, remedy = data.target_name, f'so the {loss.name} loss was used; the loss "squared" treats all alike.'
    if not loss.robust:
        return f"The errors grow in proportion to {name}, {remedy}"
    squares = (prediction - data.target) ** 2
    worst = data.target[squares.argsort()[::-1][: _variances_by_count(squares).argmin() + 1]]
    values = ", ".join(f"{value:g}" for value in worst[:_NAMED]) + " and others" * (len(worst) > _NAMED)
    return f"Some rows lie far from the formula ({name} = {values}), {remedy}"


def _in_proportion(y: Floats, prediction: Floats) -> Floats:
    squares = LOSSES["relative"](y, prediction).mean(axis=-1)
    scale = math.exp(2 * (_log_middle(y) + _SWITCH_NATS / len(y) + _SWITCH_NATS_A_ROW))
    return np.where(squares < _ROUGHEST**2, squares * scale, np.inf)


def _with_outliers(y: Floats, prediction: Floats) -> Floats:
    least: Floats = _variances_by_count((prediction - y) ** 2).min(axis=-1)
    return least


def _variances_by_count(squares: Floats) -> Floats:
    """With one outlier, with two, and so on. Each costs its place and its digits."""
    rows = squares.shape[-1]
    counts = np.arange(1, math.ceil(_OUTLIER_SHARE * rows) + 1)
    rising = np.sort(squares, axis=-1)
    wild, largest_other = rising[..., -counts], rising[..., -counts - 1]
    ordinary = rising.cumsum(axis=-1)[..., -counts - 1] / (rows - counts) + 1e-300
    digits = 0.5 * (np.log(wild).cumsum(axis=-1) - counts * np.log(ordinary))
    nats = digits + counts * (math.log(rows) + _OUTLIER_NATS)
    stand_out = (wild > _OUTLIER_GAP**2 * largest_other) & (wild > _OUTLIER_SIZE**2 * ordinary)
    return np.where(stand_out, ordinary * np.exp(2 * nats / rows), np.inf)


def _log_middle(y: Floats) -> float:
    return float(np.log(np.abs(y)).mean())


def _log_rms(y: Floats) -> float:
    return 0.5 * math.log(np.mean(y**2))


_READINGS = {"relative": _in_proportion, "huber": _with_outliers}
