"""How far predictions are from the target, and the least-squares problem that leads to the same optimum."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.engine.clock import out_of_time
from evoframe.errors import DataError, PluginError, RecipeError, unknown
from evoframe.recipe.resolve import imported

_EPSILON = float(np.finfo(np.float64).eps)
_TINY = 1e-150
_NUDGE = 1e-3
_CHECKED_ROWS = 10_000
PRIOR_TRIALS = 1.0
"""A search adds so many tosses of a coin to the whole table, so that classes apart get finite log-odds."""
_CERTAIN, _LONGEST_STEP = 300.0, 20.0
"""In log-odds: where a variance would underflow, and the most that one badly missed row may ask for."""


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

    def for_search(self, weights: Floats) -> "Loss":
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
        nudges = _NUDGE * y
        with np.errstate(all="ignore"):
            unit = float(np.sum(nudges**2) / self.deviance(y, y + nudges).sum())
        return unit if 0 < unit < np.inf else 1.0

    def folded(self, y: Floats, guide: Floats) -> tuple[Floats, "Loss"]:
        """Rows' weights and a loss that together have the same optimum, for formulas close to the guide.

        Where that can be the squared loss, fitting is several times as quick.
        """
        return np.ones(len(y)), self

    def working(self, data: Dataset, guide: Floats | None = None) -> tuple[Dataset, "Loss"]:
        """The table and the loss to fit in place of these: `folded`, on the scale of the formula."""
        weights, loss = self.never_negative(y := data.target).folded(y, y if guide is None else guide)
        return replace(data, weights=data.weights * weights), loss

    @np.errstate(all="ignore")
    def never_negative(self, y: Floats) -> "Loss":
        """The loss for a search to minimise: 0 for a perfect fit."""
        return Deviance(self) if self(y, y).any() else self

    @property
    def named(self) -> "Loss":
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

    def impatient(self) -> "Loss":
        """The loss for fitting constants. One that may be slow turns infinite once the run is out of time."""
        return self

    def __repr__(self) -> str:
        return f"<{self.name} loss>"


class Robust(Loss):
    """A loss that is meant for outliers."""

    def is_robust(self, y: Floats) -> bool:
        return True


class Absolute(Robust):
    name = "absolute"

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        return np.abs(prediction - y)

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        return 0.5 / _away_from_zero(np.abs(prediction - y))


@dataclass(frozen=True, repr=False)
class Huber(Robust):
    """Squared up to an error of `scale`, and linear beyond.

    By default the scale is the error that four rows in five stay within, which for normal noise is close to
    the customary 1.345 standard deviations. Wild values in fewer than a fifth of the rows cannot inflate it.
    Errors then count only up to 10,000 scales, so that a formula that is exact on the rest shows as exact.
    """

    scale: float | None = None
    name = "huber"

    def __post_init__(self) -> None:
        if self.scale is not None and not self.scale > 0:
            raise RecipeError(f"the Huber scale must be above zero, not {self.scale}")

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        errors = np.abs(prediction - y)
        scale, limit = self._bounds(y, errors)
        near = np.minimum(errors, scale)
        return np.asarray(near * (2 * np.minimum(errors, limit) - near))

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        errors = np.abs(prediction - y)
        scale, limit = self._bounds(y, errors)
        return np.where(errors > limit, 0, scale / np.maximum(errors, scale))

    def _bounds(self, y: Floats, errors: Floats) -> tuple[Any, Any]:
        if self.scale is not None:
            return self.scale, np.inf
        rank = 4 * len(y) // 5
        rounding = _EPSILON * np.partition(np.abs(y), rank)[rank] + _TINY
        scale = np.maximum(np.partition(errors, rank)[..., rank, None], rounding)
        return scale, 1e4 * scale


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
        return 0.5 / _away_from_zero(np.abs(prediction))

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
        return np.asarray(-shares * np.log(shares + _TINY) - (1 - shares) * np.log(1 - shares + _TINY))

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
            mean = np.average(data.target, weights=data.weights).clip(_NUDGE, 1 - _NUDGE)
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


@dataclass(frozen=True, repr=False)
class PythonLoss(Loss):
    """A user's `function(y, prediction)`, which takes two arrays and returns each row's loss."""

    function: Callable[[Floats, Floats], Any]
    gives_up: bool = False
    name = "custom"

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        if prediction.ndim > 1:
            return np.array([self(y, row) for row in prediction]).reshape(prediction.shape)
        if not np.isfinite(prediction).all() or (self.gives_up and out_of_time()):
            return np.full(len(y), np.inf)
        return np.asarray(self.function(y.copy(), prediction.copy()), np.float64)

    def deviance(self, y: Floats, prediction: Floats) -> Floats:
        perfect = self(y, y + _TINY)  # not quite `y`, for the sake of a logarithm of 0
        return np.maximum(self(y, prediction) - perfect, 0)

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        return self.least_squares(y, prediction)[1]

    def least_squares(self, y: Floats, prediction: Floats) -> tuple[Floats, Floats]:
        errors = _away_from_zero(np.abs(prediction - y))
        step = np.maximum(1e-4 * errors, 4 * _EPSILON * np.abs(prediction))
        below, here, above = (self(y, prediction + shift) for shift in (-step, 0, step))
        derivative, curvature = (above - below) / (2 * step), (above - 2 * here + below) / step**2
        # The first is safe for a loss that flattens out, the second for one that steepens.
        weights = np.maximum(np.abs(derivative) / errors, curvature) / 2
        usable = np.isfinite(weights) & (weights > 0)
        return np.where(usable, prediction - derivative / (2 * weights), y), np.where(usable, weights, 0)

    def impatient(self) -> Loss:
        return replace(self, gives_up=True)

    def is_robust(self, y: Floats) -> bool:
        """Whether doubling a large error does little more than double it. Counts' losses only seem to."""
        y = y[:_CHECKED_ROWS]
        step = 10 * (float(np.std(y)) or 1.0)
        with np.errstate(all="ignore"):
            near, far = (np.sum(self.deviance(y, y + np.c_[[k, -k]] * step)) for k in (1, 2))
        return bool(far < 2**1.5 * near < np.inf)

    def check(self, y: Floats) -> None:
        form = "a loss must be a function loss(y, prediction) that returns one number for each row"
        if len(y) > _CHECKED_ROWS:  # it may be slow, and is likeliest to fail at these
            y = np.r_[y[:_CHECKED_ROWS], y.min(), y.max(), y[np.abs(y).argmin()]]
        try:
            with np.errstate(all="ignore"):
                result = self.function(y.copy(), y * 1.01)
        except Exception as error:
            raise PluginError(f"{form}, but it raised {error!r}") from error
        if np.shape(result) != y.shape or np.asarray(result).dtype.kind not in "biuf":
            found = f"shape {np.shape(result)}" if np.ndim(result) else repr(result)
            raise PluginError(f"{form}, but for {len(y)} rows it returned {found}")
        nudge = 0.01 * np.abs(y)
        with np.errstate(all="ignore"):
            below, perfect, above = (np.mean(self(y, y + way * nudge + _TINY)) for way in (-1, 0, 1))
        if not np.isfinite(perfect) or perfect > min(below, above):
            raise PluginError("a loss must be finite, and at its lowest, where the prediction equals y")


def _away_from_zero(sizes: Floats) -> Floats:
    floor: Floats = 1e-6 * np.median(sizes, axis=-1, keepdims=True) + _EPSILON * sizes.max(
        axis=-1, keepdims=True
    )
    return np.maximum(sizes, floor + _TINY)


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


SQUARED, BINOMIAL = Loss(), Binomial()
LOSSES = {loss.name: loss for loss in (SQUARED, Absolute(), Huber(), Relative(), Poisson())}
"""Those for a formula on the target's own scale."""


def as_loss(loss: str | Loss | Callable[[Floats, Floats], Any]) -> Loss:
    """A loss from its name, from `module:function` or from a Python function."""
    if isinstance(loss, str) and ":" in loss:
        loss = imported(loss, "problem.loss")
    if isinstance(loss, str):
        if loss not in (known := LOSSES | {BINOMIAL.name: BINOMIAL}):
            raise RecipeError(unknown("loss", loss, known))
        return known[loss]
    return loss if isinstance(loss, Loss) else PythonLoss(loss)
