"""The numbers that a person writes exactly, and how unusual each is."""

import math
from functools import cache
from itertools import product

import numpy as np

from evoframe.arrays import Floats

FACTOR_NATS = 0.6
"""Each factor `p` of a number, above or below the line, takes `p - 1` times this."""
DECIMAL_NATS = 9.0
"""Any other exact number; no simple one is as unusual."""

_HIGHEST_POWERS = {2: 7, 3: 3, 5: 2, 7: 1, math.pi: 4}
_PERIODS = (12, 365.25, 8766, 31_557_600, 7, 24, 1440, 86_400)
"""A year, a week and a day in their usual units. A wave of such a period is as plain as one of 2*pi."""


@cache
def simple_numbers() -> tuple[Floats, Floats]:
    """The positive ones, in order, and their nats. A root, or pi beside an odd factor, counts as a 5 more."""
    factors = np.array([*_HIGHEST_POWERS])
    powers = np.array(list(product(*(np.arange(-most, most + 1) for most in _HIGHEST_POWERS.values()))))
    # One division of two whole products, so that 3/10 is the same float as 0.3.
    values = (factors ** powers.clip(0)).prod(axis=1) / (factors ** (-powers).clip(0)).prod(axis=1)
    nats = np.abs(powers) @ (factors - 1) + 4 * (powers[:, 1:-1].any(axis=1) & (powers[:, -1] != 0))
    irrational_root = (powers % 2).any(axis=1)
    values = np.r_[values, np.sqrt(values[irrational_root])]
    nats = FACTOR_NATS * np.r_[nats, nats[irrational_root] + 4]
    values, nats = (
        np.r_[values, 2 * math.pi / np.array(_PERIODS)],
        np.r_[nats, [FACTOR_NATS * math.pi] * len(_PERIODS)],
    )
    order = [row for row in np.lexsort((nats, values.astype(np.float32))) if nats[row] < DECIMAL_NATS]
    is_first = np.r_[True, np.diff(np.log(values[order])) > 1e-9]
    return values[order][is_first], nats[order][is_first]
