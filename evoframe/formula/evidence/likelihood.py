"""The evidence that a table gives for a formula's values, with the noise and the constants integrated out."""

import math
from collections.abc import Mapping

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.dataset import Dataset
from evoframe.formula.evidence.noise import COUNTING, PROPORTIONAL, Growing, Noise
from evoframe.formula.evidence.structure import Weights
from evoframe.formula.loss import SQUARED, Loss

EXACT = 1e-12
"""An error below this share of the target's size is that of floating point."""
NOISE_PARAMETER_NATS, AGAINST_WEIGHTS = 2.0, 4
"""For leaving even noise, and again for a floor or for the rarer noise of counts; and the factor on that
where the user has given weights."""
OUTLIER_NATS, OUTLIER_SHARE = 5.0, 0.2
"""What an outlier costs besides its place and its digits, and the most rows that may be outliers."""

_FLOOR_QUANTILES = (0.1, 0.4, 0.8)
_TINY = float(np.finfo(np.float64).tiny)


class Likelihood:
    """Scores predictions under the likeliest of several noise models, each given with its price in nats.

    Errors are normal on the model's own scale, with a variance that may have any size. If outliers are
    allowed, the largest errors may instead be written down one by one. Each fitted constant pays a Laplace
    term: the first for a prior as wide as the target's spread, and the others, which only refine its shape,
    for the share `digits` of the way from the noise to that spread.
    """

    def __init__(self, data: Dataset, prices: Mapping[Loss, float], outliers: bool, digits: float) -> None:
        self.data, self.losses, self.allows_outliers = data, list(prices), outliers
        """Each noise model is the loss that suits it."""
        self._digits = digits
        self.extremes = list(dict.fromkeys([self.losses[0], self.losses[-1]]))
        """Even noise and noise in proportion, between which the others lie; or the only one."""
        y, self._prices = data.target, np.array([*prices.values()])[:, None, None]
        weights = data.weights / data.weights.mean()
        self._measures = [SQUARED if loss.is_robust(y) else loss for loss in prices]
        self._weights = [weights * loss.unit(y) for loss in self._measures]

        sizes = np.abs(y) + (np.median(np.abs(y)) or np.abs(y).mean())
        self.tolerances: Floats = np.maximum(EXACT * sizes, math.sqrt(_TINY))
        """For each row, the error that counts as none."""
        self._least_variance = math.exp(2 * np.log(self.tolerances).mean())
        self._rounding = self._squares(y[None] + _last_digit(y) / math.sqrt(12)).mean(axis=2, keepdims=True)
        centres = np.outer([np.average(y, weights=weights), np.median(y)], np.ones(data.rows))
        spreads = np.fmin.reduce(self._squares(centres).sum(axis=2), axis=1)[:, None, None]
        self._spreads = np.fmax(spreads, self._least_variance)

        # Rows that share one value, such as a baseline of zeros, do not make outliers of the rest.
        varied = data.rows - np.unique(y, return_counts=True)[1].max() if outliers else 0
        most = int(min(OUTLIER_SHARE * data.rows, 2 + OUTLIER_SHARE * varied)) if outliers else 0
        self._counts = np.arange(most + 1)
        places = np.log((data.rows + 1 - self._counts[1:]) / self._counts[1:])
        self._outlier_prices = np.r_[0, np.cumsum(places + OUTLIER_NATS)]

    @classmethod
    def of(cls, data: Dataset, loss: Loss | None = None, digits: float = Weights().digits) -> Likelihood:
        """For the noise that a loss suits or, without one, for whichever the errors show."""
        if loss is None:
            return cls(data, _noise_models(data), True, digits)
        return cls(data, {loss: 0.0}, loss.is_robust(data.target), digits)

    def nats(self, predictions: Floats, constants: Floats) -> Floats:
        """The negative log evidence of each row of predictions, whose formula fitted so many constants."""
        least: Floats = self._nats(self._squares(predictions), constants)[0].min(axis=(0, 2))
        return least

    def noise(self, prediction: Floats, constants: int) -> Noise:
        """The likeliest noise around one formula's predictions."""
        squares = self._squares(prediction[None])
        nats, are_exact = self._nats(squares, np.array([constants]))
        model, _, count = best = np.unravel_index(nats.argmin(), nats.shape)
        ordinary = np.ones(self.data.rows, np.bool_)
        if count:
            ordinary[squares[model, 0].argpartition(-count)[-count:]] = False
        return Noise(self.losses[model], ordinary, bool(are_exact[best]))

    @np.errstate(all="ignore")
    def _squares(self, predictions: Floats) -> Floats:
        """Shape `(noise models, formulas, rows)`, all on the scale of squared errors."""
        y = self.data.target
        predictions = np.where(np.abs(predictions - y) <= self.tolerances, y, predictions)
        pairs = zip(self._measures, self._weights, strict=True)
        return np.array([weights * loss.deviance(y, predictions) for loss, weights in pairs])

    @np.errstate(all="ignore")
    def _nats(self, squares: Floats, constants: Floats) -> tuple[Floats, Mask]:
        """Shape `(noise models, formulas, counts of outliers)`; and which of those fits are exact."""
        sums, sizes = _trimmed(squares, len(self._counts) - 1)
        constants = constants[:, None]
        spare = self.data.rows - self._counts - constants
        is_possible = (spare >= 2) | ((constants <= 1) & (self._counts == 0))
        spare = np.maximum(spare, 1)
        are_exact = sums <= spare * self._least_variance
        sums = np.maximum(sums, spare * np.fmax(self._least_variance, self._rounding * ~are_exact))
        nats = spare / 2 * np.log(np.pi * sums) - _log_gamma(spare / 2)
        signals = np.log(np.maximum(self._spreads / sums, 1)) * (constants > 0)
        nats += (constants * np.log(2 * np.pi * sums) + (1 + self._digits * (constants - 1)) * signals) / 2
        nats += self._prices + self._outlier_prices + sizes
        return np.where(is_possible & np.isfinite(nats), nats, np.inf), are_exact


def _noise_models(data: Dataset) -> dict[Loss, float]:
    """From even noise to noise in proportion. Unequal weights are the likeliest account of uneven noise."""
    sizes = np.abs(data.target[data.target != 0])
    prices: dict[Loss, float] = {SQUARED: 0.0}
    if not np.ptp(data.target):
        return prices
    least, is_pure = float(sizes.min()), len(sizes) == data.rows
    lowest = Growing(PROPORTIONAL, least / 1000 if is_pure else least, is_pure)
    floored = [Growing(PROPORTIONAL, floor) for floor in np.quantile(sizes, _FLOOR_QUANTILES).tolist()]
    nats = NOISE_PARAMETER_NATS * (AGAINST_WEIGHTS if np.ptp(data.weights) else 1)
    between = {loss: 2 * nats for loss in (Growing(COUNTING, least / 2), *floored) if loss != lowest}
    return prices | between | {lowest: nats}


def _trimmed(squares: Floats, most: int) -> tuple[Floats, Floats]:
    """Without none of the largest squares, without one, and so on: the rest's sum, and the nats of those."""
    if not most:
        return squares.sum(axis=-1, keepdims=True), np.zeros(1)
    rising = np.sort(squares, axis=-1)
    rising[..., -most - 1] = rising[..., :-most].sum(axis=-1)
    digits = np.zeros((*squares.shape[:-1], most + 1))
    np.cumsum(np.log(rising[..., : -most - 1 : -1]) / 2, axis=-1, out=digits[..., 1:])
    return rising[..., -most - 1 :].cumsum(axis=-1)[..., ::-1], digits


def _last_digit(y: Floats) -> float:
    """The power of ten that every value is rounded to; 0 if they have too many digits to tell."""
    largest = np.abs(y).max() or 1.0
    for step in 10.0 ** (math.floor(math.log10(largest)) - np.arange(9)):
        if all(np.abs(some - np.round(some)).max() < 1e-5 for some in (y[:9] / step, y / step)):
            return float(step)
    return 0.0


def _log_gamma(x: Floats) -> Floats:
    """By Stirling's series, since SciPy takes longer to import than a small table takes to fit."""
    return (x - 0.5) * np.log(x) - x + 0.5 * math.log(2 * math.pi) + 1 / (12 * x)
