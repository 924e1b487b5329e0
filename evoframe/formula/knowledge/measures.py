"""The size and the nesting of whole populations of programs."""

import numpy as np

from evoframe.arrays import Array, Floats, Indices
from evoframe.compiling import inner, kernel
from evoframe.formula.primitives import OPCODES, PrimitiveSet
from evoframe.formula.programs import VARIABLE, Programs

_ADD, _SUB, _MUL, _DIV, _POW, _SQUARE, _SQRT, _CBRT = (
    OPCODES[name] for name in ("add", "sub", "mul", "div", "pow", "square", "sqrt", "cbrt")
)
# A subtree is a product: its bases' nodes, how many have the power 1, -1 or another, and two flags.
_NODES, _ABOVE, _BELOW, _RAISED, _COEFFICIENT, _IS_SUM = range(6)


def sizes(programs: Programs, primitives: PrimitiveSet) -> Indices:
    """What `size` gives, except that a repeated factor is not gathered into one power."""
    found, stack = np.empty(len(programs), np.intp), np.empty((programs.codes.shape[1] + 1, 6), np.intp)
    _sizes(programs.codes, programs.values, programs.lengths, primitives.arity_by_code, stack, found)
    return found


def nesting(programs: Programs, primitives: PrimitiveSet, outer: str, inner: str) -> Indices:
    """How many of `inner` lie one inside the other within an `outer`, at most."""
    found, stack = np.zeros(len(programs), np.intp), np.empty(programs.codes.shape[1], np.intp)
    pair = primitives.code(outer), primitives.code(inner)
    _nesting(programs.codes, programs.lengths, primitives.arity_by_code, *pair, stack, found)
    return found


@kernel
def _nesting(
    codes: Array, lengths: Indices, arities: Indices, outer: int, inner: int, stack: Indices, found: Indices
) -> None:
    for row in range(len(codes)):
        top = 0
        for node in range(lengths[row] - 1, -1, -1):
            code, depth = codes[row, node], 0
            for _ in range(arities[code] if code >= 0 else 0):
                top -= 1
                depth = max(depth, stack[top])
            if code == outer:
                found[row] = max(found[row], depth)
            stack[top] = depth + (code == inner)
            top += 1


@kernel
def _sizes(
    codes: Array, values: Floats, lengths: Indices, arities: Indices, stack: Indices, found: Indices
) -> None:
    for row in range(len(codes)):
        top, number = -1, np.zeros(len(stack))
        for node in range(lengths[row] - 1, -1, -1):
            code, value = codes[row, node], values[row, node]
            first = top
            top += 1 - (arities[code] if code >= 0 else 0)
            if code < 0:
                _set(stack[top], int(code == VARIABLE), False)
                stack[top, _COEFFICIENT], number[top] = code != VARIABLE and value != 1, value
            elif code in (_MUL, _DIV):
                _multiply(stack[top], stack[first], code == _DIV)
                number[top] = number[first] / number[top] if code == _DIV else number[first] * number[top]
            elif code in (_SQUARE, _SQRT, _CBRT) or (code == _POW and not stack[top, _NODES]):
                _raise(
                    stack[top], stack[first], number[top] if code == _POW else 2 if code == _SQUARE else 0.5
                )
            else:
                is_sum, nodes = code in (_ADD, _SUB), 1
                stack[top, _COEFFICIENT] |= code == _SUB
                for place in range(top, first + 1):
                    opens = is_sum and stack[place, _IS_SUM] and not stack[place, _COEFFICIENT]
                    nodes += _count(stack[place]) - opens
                _set(stack[top], nodes, is_sum)
        found[row] = _count(stack[0])


@inner
def _set(product: Indices, nodes: int, is_sum: bool) -> None:
    product[_NODES], product[_ABOVE], product[_IS_SUM] = nodes, nodes > 0, is_sum
    product[_BELOW] = product[_RAISED] = product[_COEFFICIENT] = 0


@inner
def _count(product: Indices) -> int:
    powers = product[_BELOW] + product[_RAISED]
    parts = product[_ABOVE] + powers + product[_COEFFICIENT]
    return int(max(product[_NODES] + 2 * powers + product[_COEFFICIENT] + (parts > 1), 1))


@inner
def _multiply(right: Indices, left: Indices, dividing: bool) -> None:
    """The result takes the place of `right`."""
    if dividing:
        right[_ABOVE], right[_BELOW] = right[_BELOW], right[_ABOVE]
    for part in range(_COEFFICIENT):
        right[part] += left[part]
    right[_COEFFICIENT], right[_IS_SUM] = right[_COEFFICIENT] | left[_COEFFICIENT], 0


@inner
def _raise(result: Indices, base: Indices, power: float) -> None:
    whole, factors = _count(base), base[_ABOVE] + base[_BELOW] + base[_RAISED]
    nodes, coefficient, below = base[_NODES], base[_COEFFICIENT], base[_BELOW]
    result[_NODES], result[_COEFFICIENT], result[_IS_SUM] = nodes, coefficient, 0
    result[_ABOVE], result[_BELOW] = below * (power == -1), 0
    result[_RAISED] = factors - result[_ABOVE]
    if power != np.floor(power) and factors and _count(result) > whole + 2:
        result[_NODES], result[_RAISED], result[_COEFFICIENT] = whole, 1, 0
