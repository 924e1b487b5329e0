"""Recognise the numbers that a person writes exactly: `3`, `2/3`, `4*pi`, `1/sqrt(2*pi)`."""

import math
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from evoframe.formula.tree import Constant

_PI_POWERS = (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5)
_SIMPLE = 10_000  # the largest numerator times denominator
_ROUNDING = 2e-15  # what a few floating-point operations may have cost


class Exact(NamedTuple):
    """The positive number `ratio * pi^pi_power`, or its square root."""

    ratio: Fraction
    pi_power: int = 0
    root: bool = False

    @property
    def rational(self) -> bool:
        return not (self.pi_power or self.root)

    def __float__(self) -> float:
        value = float(self.ratio) * math.pi**self.pi_power
        return math.sqrt(value) if self.root else value


def exact_form(constant: Constant) -> Exact | None:
    """How to write a fixed constant's magnitude, if it has a simple form."""
    magnitude = abs(constant.value)
    exact = _recognise(magnitude) if constant.fixed else None
    # An exponent that misses 2 by one bit is not 2: it has no value for a negative base.
    return None if exact and exact.rational and float(exact) != magnitude else exact


def settled(value: float) -> float:
    """The result of arithmetic on exact numbers, without its rounding error: 0.1 + 0.2 is 0.3."""
    exact = _recognise(abs(value))
    return math.copysign(exact, value) if exact else value


@lru_cache(maxsize=4096)
def _recognise(magnitude: float) -> Exact | None:
    if magnitude < 1e15 and magnitude == int(magnitude):
        return Exact(Fraction(int(magnitude)))
    if not 1e-7 < magnitude < 1e7:
        return None
    for root, pi_power in product((False, True), _PI_POWERS):
        ratio = Fraction(magnitude ** (1 + root) / math.pi**pi_power).limit_denominator(_SIMPLE)
        exact = Exact(ratio, pi_power, root)
        if ratio.numerator * ratio.denominator <= _SIMPLE and math.isclose(
            exact, magnitude, rel_tol=_ROUNDING
        ):
            return exact
    return None
