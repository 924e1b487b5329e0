"""Noise that grows with the target, as a scale on which it is even; and the noise that a formula leaves."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.dataset import Dataset
from evoframe.formula.loss import LOSSES, SQUARED, Loss

PROPORTIONAL, COUNTING = 2, 1
"""The power of the target that the variance goes with."""
TRUSTED = 5.0
"""A guide counts up to this factor away from the target."""


@dataclass(frozen=True, repr=False)
class Growing(Loss):
    """The squared error once the target and the formula are both put on a scale that evens out the noise.

    That is a logarithm or a square root, shifted by the floor and mirrored for negative values. It covers
    log-normal scatter and targets of both signs, and a formula cannot gain by inflating its own variance.
    """

    noise_power: int
    noise_floor: float
    is_pure: bool = False
    """Whether the floor lies far below every target."""
    name = "growing"

    def __call__(self, y: Floats, prediction: Floats) -> Floats:
        return self.residuals(y, prediction) ** 2

    def residuals(self, y: Floats, prediction: Floats) -> Floats:
        return self._evened(y) - self._evened(prediction)

    def measurements(self, prediction: Floats, residuals: Floats) -> Floats:
        evened, floor = self._evened(prediction) + residuals, self.noise_floor
        if self.noise_power == PROPORTIONAL:
            return np.copysign(floor * np.expm1(np.abs(evened)), evened)
        return evened * (math.sqrt(floor) + np.abs(evened) / 4)

    def unit(self, y: Floats) -> float:
        """The Jacobian of the change of scale, shared out among the rows."""
        return math.exp(2 * np.log(self.spread(y)).mean())

    def folded(self, y: Floats, guide: Floats) -> tuple[Floats, Loss]:
        own = self.spread(y)
        guided = np.nan_to_num(self.spread(guide) / own, nan=1).clip(1 / TRUSTED, TRUSTED)
        return (own / np.median(own)) ** -2 * guided**-1.5, SQUARED

    @property
    def named(self) -> Loss:
        return LOSSES["relative"] if self.is_pure else SQUARED

    def weights(self, y: Floats, prediction: Floats) -> Floats:
        """Taken midway, so that they stay finite where a poor formula crosses zero."""
        return self.spread((np.abs(y) + np.abs(prediction)) / 2) ** -2

    def least_squares(self, y: Floats, prediction: Floats) -> tuple[Floats, Floats]:
        spread = self.spread(prediction)
        return prediction + self.residuals(y, prediction) * spread, spread**-2

    def _evened(self, y: Floats) -> Floats:
        if self.noise_power == PROPORTIONAL:
            return np.copysign(np.log1p(np.abs(y) / self.noise_floor), y)
        return 2 * y / (np.sqrt(self.noise_floor + np.abs(y)) + math.sqrt(self.noise_floor))


def drift(residuals: Floats) -> Floats:
    """For residuals in order along an input: neighbours' correlation beyond chance, from their signs."""
    signs, rows = np.sign(residuals), residuals.shape[-1]
    agreement = (signs[..., 1:] * signs[..., :-1]).sum(axis=-1) / rows - 2 / math.sqrt(rows)
    correlation: Floats = np.sin(np.pi / 2 * np.fmax(agreement, 0))
    return correlation


class Noise(NamedTuple):
    """The noise around one formula."""

    loss: Loss
    """Fitting under this loss, to the ordinary rows, gives the likeliest constants."""
    ordinary: Mask
    """The rows that are not set aside as outliers."""
    is_exact: bool
    """Whether the errors on those rows are only those of floating point."""

    @classmethod
    def throughout(cls, data: Dataset, loss: Loss) -> Noise:
        """What a loss suits, with no outliers."""
        return cls(loss, np.ones(data.rows, np.bool_), is_exact=False)
