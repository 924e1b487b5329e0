"""Turns any loss into what a description length needs: a number that behaves like the errors' variance."""

import math

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.dataset import Dataset
from evoframe.formula.loss import Loss

EXACT = 1e-12
"""An error below this share of the target's size is rounding."""

_TINY = float(np.finfo(np.float64).tiny)
_TAILS = 3.0
"""The degrees of freedom of the Student's t distribution that describes errors with outliers."""


class Deviance(Loss):
    """A loss less that of a perfect fit. It has the same optimum, and is never negative."""

    def __init__(self, loss: Loss) -> None:
        self.loss, self.name, self.noise_power = loss, loss.name, loss.noise_power

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        return self.loss.deviance(y, prediction)

    def deviance(self, y: Floats, prediction: Floats) -> Floats:
        return self(y, prediction)

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        return self.loss.weights(y, prediction)

    def least_squares(self, y: Floats, prediction: Floats) -> tuple[Floats, Floats]:
        return self.loss.least_squares(y, prediction)

    def impatient(self) -> Loss:
        return Deviance(self.loss.impatient())


class Scatter(Loss):
    """The variance of normal errors that would take as long to write down as these do with long tails.

    An outlier adds only its logarithm, so a law that is exact on most rows stands far above its rivals.
    """

    def __init__(self, rounding: float) -> None:
        self.rounding = rounding

    def mean(self, y: Floats, prediction: Floats, weights: Floats) -> Floats:
        with np.errstate(all="ignore"):
            squares = (prediction - y) ** 2 * (weights / weights.mean())
            typical = np.maximum(_quantile(squares, 0.6), self.rounding)
            tails = np.log1p(squares / (_TAILS * typical[..., None])).mean(axis=-1)
            scatter = typical * np.exp((_TAILS + 1) * tails)
        return np.where(np.isfinite(scatter), scatter, np.inf)


class Misfit:
    """How one loss is measured on one table."""

    def __init__(self, loss: Loss, data: Dataset) -> None:
        y, nearly = data.target, data.target * (1 + EXACT)
        with np.errstate(all="ignore"):
            perfect = loss(y, y)
        self.loss = Deviance(loss) if perfect.any() else loss
        """What the search minimises."""
        self.robust = _grows_linearly(self.loss, data) if loss.robust is None else loss.robust
        rounding = float(_quantile(y**2, 0.8)) or float(np.mean(y**2))
        self._rounding = max(EXACT**2 * rounding, _TINY)
        self.measure = Scatter(self._rounding) if self.robust else self.loss
        """The loss whose mean is the misfit."""
        # A user's function loses its last digits when the loss of a perfect fit is taken from it.
        cancellation = 1e-15 * np.abs(np.nan_to_num(perfect)).mean() * (loss.robust is None)
        floor = np.nan_to_num(self.measure.mean(y, nearly, data.weights), posinf=0)
        self.floor = float(self._rounding if self.robust else max(floor, cancellation, _TINY))
        """A misfit as small as this is rounding."""

    def is_exact(self, data: Dataset, prediction: Floats) -> bool:
        """Under a robust loss, on nine rows in ten."""
        if self.robust:
            return bool(_quantile((prediction - data.target) ** 2, 0.9) <= self._rounding)
        return bool(self.measure.mean(data.target, prediction, data.weights) <= self.floor)


def are_ordinary(sizes: Floats) -> Mask:
    """Which errors are within 3.5 standard deviations, judging those by the smaller four in five."""
    ordinary: Mask = sizes <= 2.7 * _quantile(sizes, 0.8)
    return ordinary


def _quantile(values: Floats, share: float) -> Floats:
    rank = int(share * values.shape[-1])
    return np.partition(values, rank)[..., rank]


def _grows_linearly(loss: Loss, data: Dataset) -> bool:
    """Whether doubling a large error does little more than double the loss. Counts' losses only seem to."""
    y = data.target
    step = 10 * (float(np.std(y)) or 1.0)
    with np.errstate(all="ignore"):
        near, far = (sum(loss.mean(y, y + way * k * step, data.weights) for way in (1, -1)) for k in (1, 2))
    return bool(math.isfinite(far) and far < 2**1.5 * near)
