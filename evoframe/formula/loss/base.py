"""How far predictions are from the target, and the least-squares problem that leads to the same optimum."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.errors import DataError

EPSILON = float(np.finfo(np.float64).eps)
TINY = 1e-150
NUDGE = 1e-3
_LEAST_SHARE = 1e-6


class Loss:
    """The squared error, and the base of the other losses. Predictions are `(rows,)` or `(n, rows)`."""

    name = "squared"
    noise_power = 0
    noise_floor = 0.0
    """It suits noise whose variance is in proportion to `(noise_floor + |prediction|)^noise_power`."""
    has_link = False
    """Whether a formula's values lie on another scale than the target."""

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        """Each row's loss."""
        return (prediction - y) ** 2

    def deviance(self, y: Floats, prediction: Floats) -> Floats:
        """Each row's loss above that of a perfect prediction. Never negative, so it has a logarithm."""
        return self(y, prediction)

    def link(self, means: Floats) -> Floats:
        """The formula's values for these means of the target."""
        return means

    def response(self, prediction: Floats) -> Floats:
        """The reverse of `link`."""
        return prediction

    def knows_variance(self, y: Floats) -> bool:
        """Whether `spread` is the noise's own size for this target, and not merely in proportion to it."""
        return False

    def for_search(self, weights: Floats) -> Loss:
        """With whatever prior keeps the constants of every formula finite, on rows of these weights."""
        return self

    def spread(self, prediction: Floats) -> Floats:
        """The standard deviation of the noise that it suits, up to a factor."""
        spread: Floats = (self.noise_floor + np.abs(prediction)) ** (self.noise_power / 2)
        return spread

    def residuals(self, y: Floats, prediction: Floats) -> Floats:
        """The errors, on the scale on which that noise is even."""
        return (y - prediction) / self.spread(prediction)

    def measurements(self, prediction: Floats, residuals: Floats) -> Floats:
        """The targets that would leave these residuals."""
        return prediction + residuals * self.spread(prediction)

    def unit(self, y: Floats) -> float:
        """The factor that puts its deviance on the scale of squared errors, so that losses compare."""
        nudges = NUDGE * y
        with np.errstate(all="ignore"):
            unit = float(np.sum(nudges**2) / self.deviance(y, y + nudges).sum())
        return unit if 0 < unit < np.inf else 1.0

    def folded(self, y: Floats, guide: Floats) -> tuple[Floats, Loss]:
        """Rows' weights and a loss that together have the same optimum, for formulas close to the guide.

        Where that can be the squared loss, fitting is several times as quick.
        """
        return np.ones(len(y)), self

    def working(self, data: Dataset, guide: Floats | None = None) -> tuple[Dataset, Loss]:
        """The table and the loss to fit in place of these: `folded`, on the scale of the formula."""
        weights, loss = self.never_negative(y := data.target).folded(y, y if guide is None else guide)
        return replace(data, weights=data.weights * weights), loss

    @np.errstate(all="ignore")
    def never_negative(self, y: Floats) -> Loss:
        """The loss for a search to minimise: 0 for a perfect fit."""
        return Deviance(self) if self(y, y).any() else self

    @property
    def named(self) -> Loss:
        """The loss in which results are reported: the nearest one that a user could have asked for."""
        return self

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        """Weights with which the squared error has this loss's derivative at this prediction."""
        return np.ones_like(prediction)

    def least_squares(self, y: Floats, prediction: Floats) -> tuple[Floats, Floats]:
        """The targets and the weights of that problem."""
        return y, self.weights(y, prediction)

    def mean(self, y: Floats, prediction: Floats, weights: Floats) -> Any:
        """The weighted mean over the rows, or infinity where it or a prediction is not finite."""
        with np.errstate(all="ignore"):
            mean = (self(y, prediction) * weights).sum(axis=-1) / weights.sum()
        return np.where(np.isfinite(mean) & np.isfinite(prediction).all(axis=-1), mean, np.inf)[()]

    def is_robust(self, y: Floats) -> bool:
        """Whether it is meant for outliers."""
        return False

    def check(self, y: Floats) -> None:
        """Refuse, before any search, a target that this loss cannot be used with."""

    def impatient(self) -> Loss:
        """The loss for fitting constants. One that may be slow turns infinite once the run is out of time."""
        return self

    def __repr__(self) -> str:
        return f"<{self.name} loss>"


@dataclass(frozen=True, repr=False)
class Relative(Loss):
    """The square of the error as a share of the target, or of the noise that goes with the target."""

    noise_power: int = 2
    noise_floor: float = 0.0
    name = "relative"

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        return ((prediction - y) / self.spread(y)) ** 2

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        return np.ones_like(prediction) / self.spread(y) ** 2

    def folded(self, y: Floats, guide: Floats) -> tuple[Floats, Loss]:
        return self.weights(y, y), SQUARED

    def check(self, y: Floats) -> None:
        if not y.all():
            raise DataError("the relative loss divides by the target, and some of it is zero")


@dataclass(frozen=True, repr=False)
class Deviance(Loss):
    """A loss less that of a perfect fit. It has the same optimum, and is never negative."""

    loss: Loss

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        return self.loss.deviance(y, prediction)

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        return self.loss.weights(y, prediction)

    def least_squares(self, y: Floats, prediction: Floats) -> tuple[Floats, Floats]:
        return self.loss.least_squares(y, prediction)

    def impatient(self) -> Loss:
        return Deviance(self.loss.impatient())

    def is_robust(self, y: Floats) -> bool:
        return self.loss.is_robust(y)


SQUARED = Loss()


def away_from_zero(sizes: Floats) -> Floats:
    """Safe to divide by."""
    usual, largest = np.median(sizes, axis=-1, keepdims=True), sizes.max(axis=-1, keepdims=True)
    return np.asarray(np.maximum(sizes, _LEAST_SHARE * usual + EPSILON * largest + TINY))
