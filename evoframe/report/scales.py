"""Positions and ticks for an axis. Matplotlib has these too, but loading it takes longer than a fit."""

import math
from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Floats
from evoframe.parts.chart import Axis

_TICKS = 7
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
        return self.start + (self._levels(values) - self.low) / (self.high - self.low) * (
            self.end - self.start
        )

    def ticks(self) -> list[tuple[float, str]]:
        """The position and label of each round value."""
        values, labels = self._logarithmic_ticks() if self.axis.log else self._even_ticks(self.low, self.high)
        return list(zip(self(values).round(1).tolist(), labels, strict=True))

    def _even_ticks(self, low: float, high: float) -> tuple[Floats, list[str]]:
        step = max(_round_step(high - low), self.axis.whole)
        values = _multiples(step, low, high)
        return values, [_decimal(value, step) for value in values]

    def _logarithmic_ticks(self) -> tuple[Floats, list[str]]:
        """Powers of ten; over a short span also twice and five times those, or evenly spaced values."""
        decades = self.high - self.low
        if decades < 0.9:
            return self._even_ticks(10**self.low, 10**self.high)
        if decades < 2.2:
            values = np.outer(10 ** _multiples(1, self.low - 1, self.high), [1, 2, 5]).ravel()
            values = values[(10**self.low <= values) & (values <= 10**self.high)]
            return values, [_decimal(value, values[0]) for value in values]
        exponents = _multiples(max(_round_step(decades), 1), max(self.low, -307), min(self.high, 308))
        return 10**exponents, [_power_of_ten(round(exponent)) for exponent in exponents]

    def _levels(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.log10(values) if self.axis.log else values


def _round_step(span: float) -> float:
    roughly = span / _TICKS
    decade = 10.0 ** math.floor(math.log10(roughly))
    return decade * next(multiple for multiple in (1, 2, 5, 10) if decade * multiple >= roughly)


def _multiples(step: float, low: float, high: float) -> Floats:
    return step * np.arange(math.ceil(low / step), math.floor(high / step) + 1, dtype=float)


def _power_of_ten(exponent: int) -> str:
    return f"{10.0**exponent:g}" if -2 <= exponent <= 3 else "10" + str(exponent).translate(_SUPERSCRIPTS)


def _decimal(value: float, step: float) -> str:
    text = f"{value:.14g}" if 1e-4 <= step < 1e5 or not value else f"{value:.13e}"
    mantissa, _, exponent = text.partition("e")
    shown = f"{float(mantissa):.14g}e{int(exponent)}" if exponent else mantissa
    return shown.replace("-", "−")
