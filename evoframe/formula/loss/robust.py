"""Losses that are meant for outliers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.errors import RecipeError
from evoframe.formula.loss.base import EPSILON, TINY, Loss, away_from_zero

ORDINARY_SHARE, COUNTED_SCALES = 0.8, 1e4
"""For the Huber loss that finds its own scale."""


class Robust(Loss):
    """A loss that is meant for outliers."""

    def is_robust(self, y: Floats) -> bool:
        return True


class Absolute(Robust):
    name = "absolute"

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        return np.abs(prediction - y)

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        return 0.5 / away_from_zero(np.abs(prediction - y))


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
        rank = int(ORDINARY_SHARE * len(y))
        rounding = EPSILON * np.partition(np.abs(y), rank)[rank] + TINY
        scale = np.maximum(np.partition(errors, rank)[..., rank, None], rounding)
        return scale, COUNTED_SCALES * scale
