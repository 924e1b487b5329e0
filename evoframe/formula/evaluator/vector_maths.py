"""Elementary functions on whole vectors, good to about two units in the last place.

Each reduces its argument to a short interval and sums a Taylor series there. NaN, infinities and
subnormal numbers behave as in C, and no lane's result depends on its neighbours.
"""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import factorial, inf, nan, pi
from typing import Any

import numpy as np
from llvmlite import ir

from evoframe.formula.evaluator.lanes import Lanes

_PI = Fraction("3.14159265358979323846264338327950288419716939937510582097")
_LOG_2 = Fraction(Decimal(2).ln())
where: Callable[..., Any] = np.where


def exp(x: Any, correction: Any = None) -> Any:
    limit = x.trace.precision.maxexp * 0.9  # past both overflow and underflow
    twos, excess = _exp_parts(where(x > limit, limit, where(x < -limit, -limit, x)), correction)
    half = np.rint(twos * 0.5)  # in two steps, because 2**twos itself may be out of range
    return excess.times_plus(scale := half.two_to_the(), scale) * (twos - half).two_to_the()


def tanh(x: Any) -> Any:
    twos, excess = _exp_parts(where(abs(x) > 20, 40, 2 * abs(x)))
    grown = excess.times_plus(scale := twos.two_to_the(), scale - 1)
    return np.copysign(grown / (grown + 2), x)


def _exp_parts(x: Any, correction: Any = None) -> tuple[Any, Any]:
    """`twos` and `excess` such that `exp(x + correction) = 2**twos * (1 + excess)`."""
    twos = np.rint(x * float(1 / _LOG_2))
    rest = _reduce(x, twos, _LOG_2, parts=2)
    rest = rest if correction is None else rest + correction
    series = _series(rest, [1 / factorial(n) for n in range(2, _terms(x, 8, 14))])
    return twos, (rest * rest).times_plus(series, rest)


def log(x: Any) -> Any:
    return _log_parts(x)[0]


def _log_parts(x: Any) -> tuple[Any, Any]:
    """The logarithm and its rounding error, from `log(m) = 2 atanh((m - 1) / (m + 1))`."""
    precision = x.trace.precision
    subnormal = x < precision.smallest_normal
    mantissa, twos = where(subnormal, x * 2.0**precision.nmant, x).split()
    twos = where(subnormal, twos - precision.nmant, twos)
    above, below = mantissa - 1, mantissa + 1
    inverse = 2 / below
    ratio = above * inverse
    ratio_error = ratio.times_plus(-0.5 * above, above - ratio) * inverse
    squared = ratio * ratio
    series = _series(squared, [1 / ((2 * n + 1) * 4**n) for n in range(1, _terms(x, 6, 11))])
    short_log_2 = round(_LOG_2 * 2**12) / Fraction(2**12)  # few digits, so that its multiples are exact
    whole = twos * float(short_log_2)
    head = whole + ratio
    tail = (ratio * squared).times_plus(series, (whole - head) + ratio + ratio_error)
    long_log_2, last_digits = _parts(x, _LOG_2 - short_log_2, 2)
    tail = twos.times_plus(long_log_2, twos.times_plus(last_digits, tail))
    total = head + tail
    special = where(x == 0, -inf, where(x < 0, nan, x))
    return where((x > 0) & (x < inf), total, special), tail - (total - head)


def power(x: Any, y: Any) -> Any:
    return power_from(x, y, *power_logarithm(x, y)) if isinstance(y, Lanes) else _small_power(x, y)


def power_logarithm(x: Any, y: Any) -> tuple[Any, Any]:
    """`y * log|x|` and its rounding error."""
    logarithm, error = _log_parts(abs(x))
    product = y * logarithm
    return product, where(abs(product) < 1000, y.times_plus(error, y.times_plus(logarithm, -product)), 0)


def power_from(x: Any, y: Any, logarithm: Any, error: Any) -> Any:
    size = exp(logarithm, error)
    return x.trace.unless_any(~((x > 0) & (abs(logarithm) < inf)), size, lambda: _special_power(x, y, size))


def _special_power(x: Any, y: Any, size: Any) -> Any:
    whole, even = np.rint(y) == y, 2 * np.rint(y * 0.5) == y
    signed = where(whole, np.copysign(size, x), where((x < 0) & (x > -inf), nan, size))
    return where((y == 0) | (x == 1) | ((x == -1) & even), 1, where(even, size, signed))


def _small_power(x: Any, exponent: float) -> Any:
    """By multiplying, for a multiple of one half that is known beforehand."""
    if exponent < 0:
        return 1 / _small_power(x, -exponent)
    if exponent <= 1:
        return np.sqrt(x) if exponent == 0.5 else x if exponent else 1
    if odd := exponent % 1 or exponent % 2:
        return _small_power(x, exponent - odd) * _small_power(x, odd)
    root = _small_power(x, exponent / 2)
    return root * root


def _wave(name: str, phase: float, x: Any) -> Any:
    """`sin(x + phase * pi)`. The C library takes over for arguments too large to reduce here."""
    turns = np.rint(x.times_plus(1 / pi, phase))
    rest = _reduce(x, turns - phase, _PI, parts=3)
    rest = where(np.rint(turns * 0.5) == turns * 0.5, rest, -rest)
    squared = rest * rest
    series = _series(squared, [(-1) ** n / factorial(2 * n + 1) for n in range(1, _terms(x, 7, 11))])
    wave = (rest * squared).times_plus(series, rest)
    wave = where(abs(wave) > 1, np.copysign(1, wave), wave)
    huge = (abs(x) > 2.0 ** (x.trace.precision.nmant - 6)) & (abs(x) < inf)
    return _from_c(name, x, where=huge, otherwise=wave)


def atan(x: Any) -> Any:
    """As 0, 1 or 2 times `pi/4`, plus the arctangent of a number below `tan(pi/8)`."""
    size = abs(x)
    small, large = size < 2**0.5 - 1, size > 2**0.5 + 1
    above = where(small, size, where(large, -1, size - 1))
    rest = above / where(small, 1, where(large, size, size + 1))
    series = _series(rest * rest, [(-1) ** n / (2 * n + 1) for n in range(1, _terms(x, 9, 21))])
    angle = (rest * rest * rest).times_plus(series, rest)
    return np.copysign(_reduce(angle, where(small, 0, where(large, -2, -1)), _PI / 4, parts=2), x)


def _from_c(name: str, x: Lanes, **lanes: Any) -> Lanes:
    function = x.trace.declare(name, ir.FunctionType(ir.DoubleType(), [ir.DoubleType()]))
    return x.trace.lane_by_lane(function, x, **lanes)


def _reduce(x: Any, multiple: Any, constant: Fraction, parts: int) -> Any:
    """`x - multiple * constant`, with more of the constant's digits than one number holds."""
    for part in _parts(x, constant, parts):
        x = multiple.times_plus(-part, x)
    return x


def _parts(x: Lanes, constant: Fraction, count: int) -> list[float]:
    first = float(x.trace.precision.dtype.type(float(constant)))
    return [first, *_parts(x, constant - Fraction(first), count - 1)] if count else []


def _series(x: Any, coefficients: list[Any]) -> Any:
    """A polynomial by Estrin's scheme, in which few steps wait for one another."""
    if len(coefficients) == 1:
        return coefficients[0]
    pairs = [
        x.times_plus(high, low) for low, high in zip(coefficients[::2], coefficients[1::2], strict=False)
    ]
    return _series(x * x, pairs + coefficients[2 * len(pairs) :])


def _terms(x: Lanes, single: int, double: int) -> int:
    return single if x.trace.precision.bits == 32 else double


RULES: dict[Any, Callable[..., Any]] = {
    np.exp: exp,
    np.log: log,
    np.power: power,
    np.tanh: tanh,
    np.sin: lambda x: _wave("sin", 0, x),
    np.cos: lambda x: _wave("cos", 0.5, x),
    np.tan: lambda x: np.sin(x) / np.cos(x),
    np.minimum: lambda a, b: where((a < b) | ~(a == a), a, b),
    np.maximum: lambda a, b: where((a > b) | ~(a == a), a, b),
    np.cbrt: partial(_from_c, "cbrt"),
    np.arcsin: lambda x: atan(x / np.sqrt((1 - x) * (1 + x))),
    np.arccos: lambda x: 2 * atan(np.sqrt((1 - x) / (1 + x))),
    np.arctan: atan,
}
