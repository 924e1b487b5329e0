"""Positions and ticks for an axis. Matplotlib has these too, but loading it takes longer than a fit."""

import math
from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Floats
from evoframe.parts.chart import Axis

_TICKS = 6
_PADDING = 0.05
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Scale:
    """Fits all the values between the positions `start` and `end`."""

    def __init__(self, axis: Axis, values: Sequence[Floats], start: float, end: float) -> None:
        self.axis, self.start, self.end = axis, start, end
        levels = self._levels(np.concatenate(values))
        levels = levels[np.isfinite(levels)]
        low, high = (float(levels.min()), float(levels.max())) if len(levels) else (0.0, 0.0)
        is_flat = high - low <= 1e-12 * abs(high) + 1e-300
        padding = max(abs(high) / 2, axis.whole) or 1.0 if is_flat else _PADDING * high - _PADDING * low
        self.low, self.high = low - padding, high + padding

    def __call__(self, values: Floats) -> Floats:
        """Positions; NaN or infinite for what the axis cannot show."""
        return self._positions(self._levels(values))

    def ticks(self) -> list[tuple[float, str]]:
        """The position and label of each round value."""
        roughly = (self.high - self.low) / _TICKS
        decade = 10.0 ** math.floor(math.log10(roughly))
        step = decade * next(multiple for multiple in (1, 2, 5, 10) if decade * multiple >= roughly)
        step = max(step, 1) if self.axis.log or self.axis.whole else step
        levels = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1, dtype=float)
        labels = [_power_of_ten(round(level)) if self.axis.log else _decimal(level, step) for level in levels]
        return list(zip(self._positions(levels).round(1).tolist(), labels, strict=True))

    def _levels(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.log10(values) if self.axis.log else values

    def _positions(self, levels: Floats) -> Floats:
        return self.start + (levels - self.low) / (self.high - self.low) * (self.end - self.start)


def _power_of_ten(exponent: int) -> str:
    return f"{10.0**exponent:g}" if -2 <= exponent <= 3 else "10" + str(exponent).translate(_SUPERSCRIPTS)


def _decimal(value: float, step: float) -> str:
    text = f"{value:.14g}" if 1e-4 <= step < 1e5 or not value else f"{value:.13e}"
    mantissa, _, exponent = text.partition("e")
    shown = f"{float(mantissa):.14g}e{int(exponent)}" if exponent else mantissa
    return shown.replace("-", "−")
