"""Description length: the nats it takes to write down a formula, and then its errors."""

import math
from functools import cache
from itertools import product

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.merit.plausibility import Build
from evoframe.formula.primitives import OPCODES, PrimitiveSet
from evoframe.formula.programs import CONSTANT, LITERAL, VARIABLE, Programs

DECIMAL_NATS = 13.0
"""An exact number that is not a simple one."""

_BUILDING_BLOCKS = ((2.0, 0.6, 7), (3.0, 1.4, 3), (5.0, 2.4, 2), (7.0, 4.0, 1), (math.pi, 1.8, 4))
"""Simple numbers are products of these: the factor, its nats and its highest power."""
_NUMBER_NATS, _MIXED_PI_NATS, _ROOT_NATS = 2.8, 1.5, 3.0
"""For any number but 1; for pi beside an odd factor; for a root. Any cheaper, and chance finds them."""
_PRIMITIVE_NATS = {"add": 1.4, "sub": 1.4, "mul": 0.7, "div": 1.0, "pow": 1.0, "square": 1.5, "sqrt": 1.8}
_PRIMITIVE_NATS |= {"exp": 3.1, "log": 3.3, "sin": 5.3, "cos": 5.3}
_RARE_NATS = 6.0
_FURTHER_SQUARE_NATS = 0.6
"""Squares come in company, as in `v^2/c^2`."""
_LITERAL_NATS, _IMITATOR_NATS, _MISMATCH_NATS = 0.5, 3.5, 3.0
_MOST_IMITATORS = 4
"""A formula with more is plainly an approximation, and is judged by its fit and length."""
_LINE_NATS, _OFFSET_NATS = 10.0, 4.0
"""The benefit of the doubt on the very fewest rows; it is gone at a hundred."""
_FEW_VARIABLES, _ORDER_NATS, _REGRESSION_NATS = 8, 3.0, 3.5
"""Past a few variables, what each further one gets back for its place, and as a term of a regression."""
_READABLE_SIZE = 38
_FREELY_WILD = 3
"""With this few fitted constants, a formula's extremes are a law's and not a fit's."""


@cache
def simple_numbers() -> tuple[Floats, Floats]:
    """The positive numbers that a person writes exactly, in order, and the nats that each takes."""
    factors, costs, highest = np.array(_BUILDING_BLOCKS).T
    powers = np.array(list(product(*(np.arange(-most, most + 1) for most in highest))))
    # One division of two whole products, so that 3/10 is the same float as 0.3.
    values = (factors ** powers.clip(0)).prod(axis=1) / (factors ** (-powers).clip(0)).prod(axis=1)
    mixed = powers[:, 1:-1].any(axis=1) & (powers[:, -1] != 0)
    nats = np.abs(powers) @ costs + _NUMBER_NATS * powers.any(axis=1) + _MIXED_PI_NATS * mixed
    irrational_root = (powers % 2).any(axis=1)
    values = np.r_[values, np.sqrt(values[irrational_root])]
    nats = np.r_[nats, nats[irrational_root] + _ROOT_NATS]
    order = [row for row in values.argsort() if nats[row] < DECIMAL_NATS]
    return values[order], nats[order]


def number_nats(numbers: Floats) -> Floats:
    values, nats = simple_numbers()
    sizes = np.abs(numbers)
    nearest = values.searchsorted(sizes * (1 - 1e-12)).clip(max=len(values) - 1)
    return np.where(
        np.abs(values[nearest] - sizes) <= 1e-12 * sizes, nats[nearest], DECIMAL_NATS * (sizes > 0)
    )


def constant_nats(rows: int) -> float:
    """A fitted constant: the more rows, the more digits it needs."""
    return min(2.0, rows / 25) + 0.5 * math.log(rows)


def variable_nats(features: int) -> float:
    return 0.5 + math.log(max(features, 1))


def formula_nats(programs: Programs, primitives: PrimitiveSet, features: int, rows: int) -> Floats:
    own = (
        p.cost * _PRIMITIVE_NATS.get(p.name, _RARE_NATS) if p.name in primitives else np.inf
        for p in primitives.by_code
    )
    by_code = np.array([*own, 0.0, 0.0, 0.0])
    by_code[VARIABLE], by_code[CONSTANT] = variable_nats(features), constant_nats(rows)
    used = programs.used
    nats = np.where(used, by_code[programs.codes * used], 0.0)
    literals = used & (programs.codes == LITERAL)
    nats[literals] = _LITERAL_NATS + number_nats(programs.values[literals])
    squares = used & (programs.codes == OPCODES["square"])
    nats[squares & (squares.cumsum(axis=1) > 1)] *= _FURTHER_SQUARE_NATS / _PRIMITIVE_NATS["square"]
    # The order of a long formula's terms and factors carries no information.
    surplus = np.maximum((used & (programs.codes == VARIABLE)).sum(axis=1) - _FEW_VARIABLES, 0)
    total: Floats = nats.sum(axis=1) - surplus * min(_ORDER_NATS, 0.8 * by_code[VARIABLE])
    return total


def doubt_nats(build: Build, unexplained: Floats, constants: Floats, rows: int) -> Floats:
    """What speaks against a formula besides its length.

    A few rows seldom have independent errors, so there a line that fits well yields only to strong evidence,
    and a baseline is likelier than some structure that happens to do without one.
    A long line is plain regression, whose terms overfit far less than terms picked from a whole grammar.
    """
    scarcity = max(0.0, 1 - rows / 100)
    further_terms = np.maximum(constants - _FEW_VARIABLES, 0) * (5 * constants < rows)
    for_a_line = _LINE_NATS * scarcity * (unexplained < 0.2)
    for_a_line += (constant_nats(rows) + _REGRESSION_NATS) * further_terms
    nats: Floats = _MISMATCH_NATS * build.mismatches + _IMITATOR_NATS * build.imitators.clip(
        max=_MOST_IMITATORS
    )
    return nats - for_a_line * build.is_line - _OFFSET_NATS * scarcity * build.has_offset


def error_nats(unexplained: Floats, constants: Floats, rows: int, floor: float) -> Floats:
    """`unexplained` is the error as a share of a constant's, and below `floor` it is only rounding.

    Each fitted constant uses up a row, so a formula that passes through every row gains nothing by it.
    """
    spare = rows - constants
    nats = (
        0.5 * np.maximum(spare, 1e-9) * np.log(np.maximum(unexplained, floor) * rows / np.maximum(spare, 1))
    )
    return np.where((spare >= 2) | (constants <= 1), nats, np.inf)


def wildness_nats(wildness: Floats, unexplained: Floats, constants: Floats, rows: int) -> Floats:
    """Excursions count as errors, up to a limit that a far better fit overcomes."""
    with np.errstate(all="ignore"):
        nats = np.fmin(0.5 * rows * np.log1p(wildness / (unexplained + 1e-300)), 10 + 0.15 * rows)
    return np.where(constants > _FREELY_WILD, nats, 0.0)


def reading_nats(sizes: Floats, unexplained: Floats, rows: int) -> Floats:
    """Past a size that people take in, each node must add 0.0002 to R2, or else cut the error by 4%."""
    with np.errstate(all="ignore"):
        return 0.5 * rows * np.maximum(sizes - _READABLE_SIZE, 0) * np.fmin(2e-4 / unexplained, 0.04)
