"""Carries units through programs, one dimension at a time. NaN is an exponent that is still free."""

import math

import numpy as np

from evoframe.arrays import Array, Floats, Indices, Mask
from evoframe.compiling import inner, kernel
from evoframe.formula.primitives import OPCODES, PrimitiveSet
from evoframe.formula.programs import CONSTANT, VARIABLE, Programs

SAME, PRODUCT, QUOTIENT, POWER, CHOICE, DIMENSIONLESS, RAISED = range(7)
_RULES = ("same", "product", "quotient", "power", "choice", "dimensionless")
_MUL, _DIV = OPCODES["mul"], OPCODES["div"]
TOLERANCE = 1e-9


class Dimensions:
    """`exponents` has a row for each dimension, and in it an entry for each column, then the target's.

    In the dimensions where they are true, `free_constants` lets fitted numbers have any exponent, and
    `free_literals` exact numbers other than 1.
    """

    def __init__(
        self, primitives: PrimitiveSet, exponents: Floats, free_constants: Mask, free_literals: Mask
    ) -> None:
        rules = [primitive.units for primitive in primitives.by_code]
        self.arities, self.exponents = primitives.arity_by_code, np.ascontiguousarray(exponents)
        self.rules = np.array([_RULES.index(rule) if isinstance(rule, str) else RAISED for rule in rules])
        self.powers = np.array([0.0 if isinstance(rule, str) else rule for rule in rules], np.float64)
        self.free = np.column_stack([free_constants, free_literals])

    def consistent(self, programs: Programs) -> Mask:
        return self._carried(programs)[0]

    def demands(self, program: Programs) -> tuple[Floats, Floats]:
        """For each node of one program, the exponents that it has and those that its place asks for."""
        _, found, numbers, arguments = self._carried(program)
        found, wanted = found.T, np.full(found.T.shape, np.nan)
        wanted[0] = self.exponents[:, -1]
        for node, code in enumerate(program.codes[0, : program.lengths[0]]):
            if code < 0:
                continue
            rule, own = self.rules[code], arguments[node, : self.arities[code]]
            given = np.where(np.isnan(found[node]), wanted[node], found[node])
            if rule in (SAME, CHOICE):  # each term answers for itself
                wanted[own[int(rule == CHOICE) :]] = np.where(np.isnan(wanted[node]), given, wanted[node])
            elif rule in (PRODUCT, QUOTIENT):
                sign = 1 if rule == PRODUCT else -1
                wanted[own] = given - sign * found[own[1]], sign * (given - found[own[0]])
            else:
                wanted[own] = 0
                power = numbers[own[1]] if rule == POWER else self.powers[code]
                if power and not math.isnan(power):
                    wanted[own[0]] = given / power
        return found, wanted

    def _carried(self, programs: Programs) -> tuple[Mask, Floats, Floats, Indices]:
        """Whether each is consistent; and the last one's exponents, numbers and arguments, by node."""
        count, width = programs.codes.shape
        agree, found = np.ones(count, np.bool_), np.zeros((len(self.exponents), width))
        numbers, arguments = np.zeros(width), np.zeros((width, 3), np.intp)
        rules = self.arities, self.rules, self.powers, self.exponents, self.free
        _carry(programs.codes, programs.values, programs.lengths, *rules, agree, found, numbers, arguments)
        return agree, found, numbers, arguments


@kernel(fastmath=False)
def _carry(
    codes: Array,
    values: Floats,
    lengths: Indices,
    arities: Indices,
    rules: Indices,
    powers: Floats,
    exponents: Floats,
    free: Mask,
    agree: Mask,
    found: Floats,
    numbers: Floats,
    arguments: Indices,
) -> None:
    ends = np.zeros(codes.shape[1], np.intp)
    for row in range(len(codes)):
        for node in range(lengths[row] - 1, -1, -1):
            code, value = codes[row, node], values[row, node]
            _link(node, code, value, arities, ends, numbers, arguments)
            for dimension in range(len(exponents)):
                own = found[dimension]
                if code == VARIABLE:
                    own[node] = exponents[dimension, int(value)]
                elif code == CONSTANT:
                    own[node] = np.nan if free[dimension, 0] else 0.0
                elif code < 0:
                    own[node] = np.nan if value == 0 or (free[dimension, 1] and abs(value) != 1) else 0.0
                else:
                    power = numbers[arguments[node, 1]] if rules[code] == POWER else powers[code]
                    agree[row] &= _apply(rules[code], power, node, arguments[node, : arities[code]], own)
        for dimension in range(len(exponents)):
            agree[row] &= _fits(found[dimension, 0], exponents[dimension, -1])


@inner
def _link(
    node: int, code: int, value: float, arities: Indices, ends: Indices, numbers: Floats, arguments: Indices
) -> None:
    """Note where the node's arguments start, and its value if it is a number such as `2` or `1/3`."""
    ends[node] = node + 1
    for argument in range(arities[code] if code >= 0 else 0):
        arguments[node, argument], ends[node] = ends[node], ends[ends[node]]
    numbers[node] = value if code < VARIABLE else np.nan
    if code == _MUL:
        numbers[node] = numbers[node + 1] * numbers[arguments[node, 1]]
    elif code == _DIV:
        numbers[node] = numbers[node + 1] / numbers[arguments[node, 1]]


@inner
def _apply(rule: int, power: float, node: int, arguments: Indices, found: Floats) -> bool:
    """Give the node its exponent, and tell whether its arguments' exponents suit the rule."""
    first, last, agree = found[arguments[0]], found[arguments[-1]], True
    if rule in (PRODUCT, QUOTIENT):
        found[node] = first + last if rule == PRODUCT else first - last
    elif rule in (SAME, CHOICE):
        found[node] = np.nan
        for argument in arguments[int(rule == CHOICE) :]:
            agree &= _fits(found[argument], found[node])
            found[node] = found[argument] if math.isnan(found[node]) else found[node]
    else:
        raises = rule != DIMENSIONLESS and not math.isnan(power)
        found[node] = first * power if raises and power else 0.0
        for argument in arguments[int(raises) :]:
            agree &= _fits(found[argument], 0.0)
    return agree


@inner
def _fits(exponent: float, other: float) -> bool:
    return not abs(exponent - other) > TOLERANCE
