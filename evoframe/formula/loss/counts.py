"""Losses for counts, and for successes out of trials."""

from dataclasses import dataclass, replace

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.errors import DataError
from evoframe.formula.loss.base import NUDGE, SQUARED, TINY, Loss, away_from_zero

PRIOR_TRIALS = 1.0
"""A search adds so many tosses of a coin to the whole table, so that classes apart get finite log-odds."""
_CERTAIN, _LONGEST_STEP = 300.0, 20.0
"""In log-odds: where a variance would underflow, and the most that one badly missed row may ask for."""


class Poisson(Loss):
    """The negative log-likelihood of counts, without its constant term. It can be negative."""

    name, noise_power = "poisson", 1

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        logarithm = np.log(np.where((y == 0) & (prediction == 0), 1, prediction))
        return prediction - y * logarithm

    def deviance(self, y: Floats, prediction: Floats) -> Floats:
        excess = (prediction - y) / np.where(y == 0, 1, y)  # this form keeps its digits near a perfect fit
        return np.maximum(np.where(y == 0, self(y, prediction), y * (excess - np.log1p(excess))), 0)

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        return 0.5 / away_from_zero(np.abs(prediction))

    def knows_variance(self, y: Floats) -> bool:
        return bool((y == y.round()).all())

    def check(self, y: Floats) -> None:
        if (y < 0).any():
            raise DataError("the Poisson loss is for counts, and some of the target is negative")


@dataclass(frozen=True, repr=False)
class Binomial(Loss):
    """The log loss of a formula for the log-odds. The target is a share, and its weight counts the trials."""

    smoothing: float = 0.0
    """The share of each row's trials that count as tosses of a coin."""
    name, has_link = "binomial", True

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        shares = self._smoothed(y)
        return np.asarray(np.log1p(np.exp(-np.abs(prediction))) + prediction * ((prediction > 0) - shares))

    def deviance(self, y: Floats, prediction: Floats) -> Floats:
        return np.maximum(self(y, prediction) - self.entropy(y), 0)

    def entropy(self, y: Floats) -> Floats:
        """The loss of a perfect prediction."""
        shares = self._smoothed(y)
        return np.asarray(-shares * np.log(shares + TINY) - (1 - shares) * np.log(1 - shares + TINY))

    @np.errstate(divide="ignore")
    def link(self, means: Floats) -> Floats:
        shares = self._smoothed(means)
        return np.log(shares) - np.log1p(-shares)

    @np.errstate(over="ignore")
    def response(self, prediction: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-prediction)))

    def knows_variance(self, y: Floats) -> bool:
        return True

    def for_search(self, weights: Floats) -> Loss:
        return Binomial(PRIOR_TRIALS / (PRIOR_TRIALS + float(weights.sum())))

    def spread(self, prediction: Floats) -> Floats:
        return np.asarray(2 * np.cosh(prediction.clip(-_CERTAIN, _CERTAIN) / 2))

    def residuals(self, y: Floats, prediction: Floats) -> Floats:
        return (self._smoothed(y) - self.response(prediction)) * self.spread(prediction)

    def working(self, data: Dataset, guide: Floats | None = None) -> tuple[Dataset, Loss]:
        """One step of Newton's method from the guide, or from the overall odds."""
        if guide is None:
            mean = np.average(data.target, weights=data.weights).clip(NUDGE, 1 - NUDGE)
            guide = self.link(np.full(data.rows, mean))
        target, weights = self.least_squares(data.target, guide)
        return replace(data, target=target, weights=data.weights * weights), SQUARED

    def never_negative(self, y: Floats) -> Loss:
        return self

    @property
    def named(self) -> Loss:
        return BINOMIAL

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        return self.least_squares(y, prediction)[1]

    def least_squares(self, y: Floats, prediction: Floats) -> tuple[Floats, Floats]:
        errors = self._smoothed(y) - self.response(prediction)
        variances = np.maximum(self.spread(prediction) ** -2, np.abs(errors) / _LONGEST_STEP)
        return prediction + errors / variances, variances / 2

    def check(self, y: Floats) -> None:
        if ((y < 0) | (y > 1)).any():
            raise DataError(
                "the binomial loss is for shares between 0 and 1; for successes out of trials, "
                "pass --trials, or fit their ratio with the trials as weights"
            )

    def _smoothed(self, y: Floats) -> Floats:
        return y + self.smoothing * (0.5 - y)


BINOMIAL = Binomial()
