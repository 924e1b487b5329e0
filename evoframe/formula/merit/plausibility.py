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
_SUM, _PRODUCT, _NUMBER = 1, 2, 7
"""Bits for what a node can pass as: a sum of columns or their logarithms, a product of powers, a number."""


class Build(NamedTuple):
    mismatches: Floats
    """Places such as `x + y^2` or `exp(x)`, which no fitted constant makes up for if the units change."""
    fitted_powers: Floats
    is_line: Mask
    """Whether it is straight on linear or logarithmic axes."""
    has_offset: Mask
    """Whether it is a fitted constant plus or minus the rest."""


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
    fitted_powers: Floats,
    is_line: Mask,
    has_offset: Mask,
) -> None:
    # Every column has the degree 1, and a fitted constant has any: NaN.
    degrees, kinds = np.empty(codes.shape[1] + 1), np.empty(codes.shape[1] + 1, np.int64)
    numbers = np.empty(codes.shape[1] + 1)
    for program in range(len(codes)):
        top = 0
        for node in range(lengths[program] - 1, -1, -1):
            code = codes[program, node]
            if code < 0:
                degree = np.nan if code == CONSTANT else 1.0 if code == VARIABLE else 0.0
                kind = _SUM | _PRODUCT if code == VARIABLE else _NUMBER
            else:
                first, second = top, top - (arities[code] > 1)
                degree, mismatch = _degree(code, degrees[first], degrees[second], numbers[second])
                kind = _kind(code, kinds[first], kinds[second])
                mismatches[program] += mismatch
                fitted_powers[program] += code == _POW and np.isnan(numbers[second])
                if node == 0 and code in (_ADD, _SUB):
                    has_offset[program] = codes[program, 1] == CONSTANT or (
                        kinds[second] == _NUMBER and np.isnan(numbers[second])
                    )
                top -= arities[code]
            top += 1
            degrees[top], kinds[top] = degree, kind
            numbers[top] = values[program, node] if code == LITERAL else np.nan
        is_line[program] = kinds[top] > 0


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
    if code in (_MUL, _DIV):
        return a & b & (_SUM | _PRODUCT if b == _NUMBER or (a == _NUMBER and code == _MUL) else _PRODUCT)
    if code in (_SQUARE, _SQRT) or (code == _POW and b == _NUMBER):
        return a & _PRODUCT
    return _SUM if code == _LOG and a & _PRODUCT else 0
