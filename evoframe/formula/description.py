"""Description length: the nats it takes to write down a formula, and then its errors."""

import math
from functools import cache
from itertools import product

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import CONSTANT, LITERAL, VARIABLE, Programs

DECIMAL_NATS = 9.0
"""An exact number that is not a simple one."""

_BUILDING_BLOCKS = ((2.0, 0.8, 7), (3.0, 1.6, 3), (5.0, 2.6, 2), (7.0, 4.0, 1), (math.pi, 1.5, 4))
"""Simple numbers are products of these: the factor, its nats and its highest power."""
_ROOT_NATS = 3.0


@cache
def simple_numbers() -> tuple[Floats, Floats]:
    """The positive numbers that a person writes exactly, in order, and the nats that each takes."""
    factors, costs, highest = np.array(_BUILDING_BLOCKS).T
    powers = np.array(list(product(*(np.arange(-most, most + 1) for most in highest))))
    # One division of two whole products, so that 3/10 is the same float as 0.3.
    values = (factors ** powers.clip(0)).prod(axis=1) / (factors ** (-powers).clip(0)).prod(axis=1)
    nats, irrational_root = np.abs(powers) @ costs, (powers % 2).any(axis=1)
    values = np.r_[values, np.sqrt(values[irrational_root])]
    nats = np.r_[nats, nats[irrational_root] + _ROOT_NATS]
    order = [row for row in values.argsort() if nats[row] < DECIMAL_NATS]
    return values[order], nats[order]


def number_nats(numbers: Floats) -> Floats:
    values, nats = simple_numbers()
    sizes = np.abs(numbers)
    nearest = values.searchsorted(sizes * (1 - 1e-12)).clip(max=len(values) - 1)
    return np.where(np.abs(values[nearest] - sizes) <= 1e-12 * sizes, nats[nearest], DECIMAL_NATS * (sizes > 0))


def constant_nats(rows: int) -> float:
    """A fitted constant: the more rows, the more digits it needs."""
    return 2.0 + 0.5 * math.log(rows)


def variable_nats(features: int) -> float:
    return 0.5 + math.log(max(features, 1))


def formula_nats(programs: Programs, primitives: PrimitiveSet, features: int, rows: int) -> Floats:
    by_code = np.array([*(primitive.cost for primitive in primitives.by_code), 0.0, 0.0, 0.0])
    by_code[VARIABLE], by_code[CONSTANT] = variable_nats(features), constant_nats(rows)
    used = programs.used
    nats = by_code[programs.codes * used] * used
    literals = used & (programs.codes == LITERAL)
    nats[literals] = number_nats(programs.values[literals])
    total: Floats = nats.sum(axis=1)
    return total


def error_nats(unexplained: Floats, constants: Floats, rows: int, floor: float) -> Floats:
    """`unexplained` is the error as a share of a constant's, and below `floor` it is only rounding.

    Each fitted constant uses up a row, so a formula that passes through every row gains nothing by it.
    """
    spare = rows - constants
    nats = 0.5 * spare * np.log(np.maximum(unexplained, floor) * rows / np.maximum(spare, 1))
    return np.where((spare >= 2) | (constants <= 1), nats, np.inf)
