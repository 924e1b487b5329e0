"""How far predictions are from the target, and the least-squares problem that leads to the same optimum."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.engine.clock import out_of_time
from evoframe.errors import DataError, PluginError, RecipeError, unknown
from evoframe.recipe.resolve import imported

_EPSILON = float(np.finfo(np.float64).eps)
_TINY = 1e-150
_NUDGE = 1e-3
_CHECKED_ROWS = 10_000


class Loss:
    """The squared error, and the base of the other losses. Predictions are `(rows,)` or `(n, rows)`."""

    name = "squared"
    noise_power = 0
    noise_floor = 0.0
    """It suits noise whose variance is in proportion to `(noise_floor + |prediction|)^noise_power`."""

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        """Each row's loss."""
        return (prediction - y) ** 2

    def deviance(self, y: Floats, prediction: Floats) -> Floats:
        """Each row's loss above that of a perfect prediction. Never negative, so it has a logarithm."""
        return self(y, prediction)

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

    @np.errstate(all="ignore")
    def never_negative(self, y: Floats) -> "Loss":
        """The loss for a search to minimise: 0 for a perfect fit."""
        return Deviance(self) if self(y, y).any() else self

    @property
    def named(self) -> "Loss":
        """The loss in which results are reported: the nearest one that a user could have asked for."""
        return self

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        """Weights with which the squared error has this loss's slope at this prediction."""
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

    def check(self, y: Floats) -> None:
        if (y < 0).any():
            raise DataError("the Poisson loss is for counts, and some of the target is negative")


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
        slope, curvature = (above - below) / (2 * step), (above - 2 * here + below) / step**2
        # The first is safe for a loss that flattens out, the second for one that steepens.
        weights = np.maximum(np.abs(slope) / errors, curvature) / 2
        usable = np.isfinite(weights) & (weights > 0)
        return np.where(usable, prediction - slope / (2 * weights), y), np.where(usable, weights, 0)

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


SQUARED = Loss()
LOSSES = {loss.name: loss for loss in (SQUARED, Absolute(), Huber(), Relative(), Poisson())}


def as_loss(loss: str | Loss | Callable[[Floats, Floats], Any]) -> Loss:
    """A loss from its name, from `module:function` or from a Python function."""
    if isinstance(loss, str) and ":" in loss:
        loss = imported(loss, "problem.loss")
    if isinstance(loss, str):
        if loss not in LOSSES:
            raise RecipeError(unknown("loss", loss, LOSSES))
        return LOSSES[loss]
    return loss if isinstance(loss, Loss) else PythonLoss(loss)
