"""A user's own loss, with derivatives by central differences."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.errors import PluginError
from evoframe.formula.loss.base import EPSILON, TINY, Loss, away_from_zero
lazy from evoframe.engine.clock import out_of_time

_CHECKED_ROWS = 10_000
_STEP = 1e-4
"""Of the central differences, as a share of each error."""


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
        perfect = self(y, y + TINY)  # not quite `y`, for the sake of a logarithm of 0
        return np.maximum(self(y, prediction) - perfect, 0)

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        return self.least_squares(y, prediction)[1]

    def least_squares(self, y: Floats, prediction: Floats) -> tuple[Floats, Floats]:
        errors = away_from_zero(np.abs(prediction - y))
        step = np.maximum(_STEP * errors, 4 * EPSILON * np.abs(prediction))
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
            below, perfect, above = (np.mean(self(y, y + way * nudge + TINY)) for way in (-1, 0, 1))
        if not np.isfinite(perfect) or perfect > min(below, above):
            raise PluginError("a loss must be finite, and at its lowest, where the prediction equals y")
