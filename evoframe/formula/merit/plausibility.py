"""Features of a formula's build that make a scientist more or less ready to believe it."""

from typing import NamedTuple

import numpy as np

from evoframe.arrays import Array, Floats, Indices, Mask
from evoframe.compiling import inner, kernel
from evoframe.formula.primitives import OPCODES, PrimitiveSet
from evoframe.formula.programs import CONSTANT, LITERAL, VARIABLE, Programs

_ADD, _SUB, _MUL, _DIV, _POW, _SQUARE, _SQRT, _LOG, _SIN, _COS, _TAN = (
    OPCODES[name]
    for name in ("add", "sub", "mul", "div", "pow", "square", "sqrt", "log", "sin", "cos", "tan")
)
_SUM, _PRODUCT, _RATIO, _NUMBER = 1, 2, 4, 15
"""Bits for what a node can pass as: a sum of columns or their logarithms; a product of powers;
a column over a sum, which reciprocal axes straighten; a number."""
_FITTED, _SCALABLE, _CURVED = 1, 2, 4
"""Bits for what a node holds: a fitted constant; ones that can scale it; a function such as `exp`."""
_HIGH_POWER = 6


class Build(NamedTuple):
    mismatches: Floats
    """Places such as `x + y^2` or `exp(x)`, which no fitted constant makes up for if the units change.

    So is the whole formula, if it needs fitted constants and yet none of them sets its scale.
    """
    imitators: Floats
    """Parts that can mimic most curves: fitted or high powers, tuned waves, and functions of functions."""
    is_line: Mask
    """Whether it is straight on linear, logarithmic or reciprocal axes."""
    has_offset: Mask
    """Whether it is a fitted constant, plus or minus any rest."""


def build_of(programs: Programs, primitives: PrimitiveSet) -> Build:
    build = Build(np.zeros(len(programs)), np.zeros(len(programs)), *np.zeros((2, len(programs)), np.bool_))
    _inspect(programs.codes, programs.values, programs.lengths, primitives.arity_by_code, *build)
    return build


@kernel
def _inspect(
    codes: Array,
    values: Floats,
    lengths: Indices,
    arities: Indices,
    mismatches: Floats,
    imitators: Floats,
    is_line: Mask,
    has_offset: Mask,
) -> None:
    # Every column has the degree 1, and a fitted constant has any: NaN.
    degrees, kinds = np.empty(codes.shape[1] + 1), np.empty(codes.shape[1] + 1, np.int64)
    numbers, traits = np.empty(codes.shape[1] + 1), np.empty(codes.shape[1] + 1, np.int64)
    for program in range(len(codes)):
        top = 0
        for node in range(lengths[program] - 1, -1, -1):
            code = codes[program, node]
            if code < 0:
                degree = np.nan if code == CONSTANT else 1.0 if code == VARIABLE else 0.0
                kind = _SUM | _PRODUCT if code == VARIABLE else _NUMBER
                trait = _FITTED | _SCALABLE if code == CONSTANT else 0
            else:
                first, second = top, top - (arities[code] > 1)
                exponent = np.nan if traits[second] & _FITTED else numbers[second]
                degree, mismatch = _degree(code, degrees[first], degrees[second], exponent)
                kind = _kind(code, kinds[first], kinds[second])
                mismatches[program] += mismatch
                trait = _traits(code, traits[first], traits[second])
                imitators[program] += _imitation(code, traits[first], traits[second], numbers[second])
                if node == 0 and code in (_ADD, _SUB):
                    has_offset[program] = codes[program, 1] == CONSTANT or (
                        kinds[second] == _NUMBER and np.isnan(exponent)
                    )
                top -= arities[code]
            top += 1
            degrees[top], kinds[top], traits[top] = degree, kind, trait
            numbers[top] = values[program, node] if code in (LITERAL, CONSTANT) else np.nan
        is_line[program] = kinds[top] > 0
        has_offset[program] |= codes[program, 0] == CONSTANT
        mismatches[program] += traits[top] & (_FITTED | _SCALABLE) == _FITTED


@inner
def _degree(code: int, a: float, b: float, exponent: float) -> tuple[float, bool]:
    if code in (_ADD, _SUB):
        return (b if np.isnan(a) else a), abs(a - b) > 1e-9
    if code in (_MUL, _DIV):
        return (a + b if code == _MUL else a - b), False
    if code in (_POW, _SQUARE, _SQRT):
        return a * (exponent if code == _POW else 2.0 if code == _SQUARE else 0.5), False
    return 0.0, abs(a) > 1e-9 and code not in (_LOG, _SIN, _COS, _TAN)


@inner
def _kind(code: int, a: int, b: int) -> int:
    if a == _NUMBER and b == _NUMBER:
        return _NUMBER
    if code in (_ADD, _SUB):
        return a & b & _SUM
    if code == _DIV and a == _SUM | _PRODUCT and b == _SUM:
        return _RATIO
    if code in (_MUL, _DIV):
        return a & b if b == _NUMBER or (a == _NUMBER and code == _MUL) else a & b & _PRODUCT
    if code in (_SQUARE, _SQRT) or (code == _POW and b == _NUMBER):
        return a & _PRODUCT
    return _SUM if code == _LOG and a & _PRODUCT else 0


@inner
def _traits(code: int, a: int, b: int) -> int:
    held = (a | b) & ~_SCALABLE
    if code in (_ADD, _SUB):
        return held | a & b & _SCALABLE
    if code in (_MUL, _DIV):
        return a | b
    return held | (a & _SCALABLE if code in (_POW, _SQUARE, _SQRT) else _CURVED)


@inner
def _imitation(code: int, a: int, b: int, exponent: float) -> int:
    if code == _POW:
        return int(np.isnan(exponent) or b & _FITTED > 0) + int(abs(exponent) > _HIGH_POWER)
    if code in (_ADD, _SUB, _MUL, _DIV, _SQUARE, _SQRT):
        return 0
    return int(a & _CURVED > 0) + int(code in (_SIN, _COS, _TAN) and a & _FITTED > 0)
