"""Interval arithmetic: bounds on a program's values, and on their slope, over a box of inputs."""

import math

import numpy as np

from evoframe.arrays import Array, Floats, Indices
from evoframe.compiling import inner
from evoframe.formula.primitives import OPCODES
from evoframe.formula.programs import VARIABLE

type Interval = tuple[float, float]
type Enclosure = tuple[Interval, Interval]
"""Of the values and of the slope. Values that are not finite mean that some point may have none."""

_ADD, _SUB, _MUL, _DIV, _POW, _SQUARE, _SQRT, _CBRT, _EXP, _LOG = (
    OPCODES[name] for name in ("add", "sub", "mul", "div", "pow", "square", "sqrt", "cbrt", "exp", "log")
)
_SIN, _COS, _TAN, _TANH, _ASIN, _ACOS, _ATAN, _ABS, _MIN, _MAX, _WHERE = (
    OPCODES[name]
    for name in ("sin", "cos", "tan", "tanh", "asin", "acos", "atan", "abs", "min", "max", "where")
)
ANY, _ZERO, _ONE = (-math.inf, math.inf), (0.0, 0.0), (1.0, 1.0)
_HUGE = 1e300


@inner
def enclose(
    codes: Array, values: Floats, arities: Indices, box: Floats, column: int, stack: Floats
) -> Enclosure:
    """The slope is along `column`. `box` has each column's least and greatest value."""
    top = 0
    for node in range(len(codes) - 1, -1, -1):
        code, number = codes[node], values[node]
        if code == VARIABLE:
            found = (box[int(number), 0], box[int(number), 1]), _ONE if number == column else _ZERO
        elif code < 0:
            found = (number, number), _ZERO
        elif arities[code] == 1:
            value, slope = _read(stack, top - 1)
            value, derivative = _function(code, value)
            found = value, _times(derivative, slope)
        elif arities[code] == 2:
            found = _operation(code, _read(stack, top - 1), _read(stack, top - 2))
        elif code == _WHERE:
            found = _choice(_read(stack, top - 1), _read(stack, top - 2), _read(stack, top - 3))
        else:
            found = ANY, ANY
        if not math.isfinite(found[0][1] - found[0][0]):
            return ANY, ANY
        top -= arities[code] if code >= 0 else 0
        (stack[top, 0], stack[top, 1]), (stack[top, 2], stack[top, 3]) = found
        top += 1
    return _read(stack, 0)


@inner
def _read(stack: Floats, place: int) -> Enclosure:
    return (stack[place, 0], stack[place, 1]), (stack[place, 2], stack[place, 3])


@inner
def _function(code: int, x: Interval) -> Enclosure:
    """Its values and its derivative. Nothing is known of a user's own function."""
    low, high = x
    if code in (_SQUARE, _SQRT):
        return _raised(x, 2.0 if code == _SQUARE else 0.5)
    if code == _CBRT:
        roots = np.cbrt(low), np.cbrt(high)
        return roots, _times((1 / 3, 1 / 3), _inverse(_power(roots, 2.0)))
    if code == _EXP:
        return (math.exp(low), math.exp(high)), (math.exp(low), math.exp(high))
    if code == _LOG and low > 0:
        return (math.log(low), math.log(high)), _inverse(x)
    if code == _SIN:
        return _sine(x, 0), _sine(x, 1)
    if code == _COS:
        return _sine(x, 1), _sine(x, 2)
    if code == _TAN and _power(_sine(x, 1), 2.0)[0] > 0:
        return (math.tan(low), math.tan(high)), _inverse(_power(_sine(x, 1), 2.0))
    if code == _TANH:
        values = math.tanh(low), math.tanh(high)
        return values, _minus(_ONE, _power(values, 2.0))
    if code in (_ASIN, _ACOS) and max(-low, high) <= 1:
        steepness = _power(_minus(_ONE, _power(x, 2.0)), -0.5)
        if code == _ASIN:
            return (math.asin(low), math.asin(high)), steepness
        return (math.acos(high), math.acos(low)), _minus(_ZERO, steepness)
    if code == _ATAN:
        return (math.atan(low), math.atan(high)), _inverse(_plus(_ONE, _power(x, 2.0)))
    if code == _ABS:
        return _size(x), (1.0 if low >= 0 else -1.0, -1.0 if low < 0 and high <= 0 else 1.0)
    return ANY, ANY


@inner
def _operation(code: int, left: Enclosure, right: Enclosure) -> Enclosure:
    (a, da), (b, db) = left, right
    if code == _ADD:
        return _plus(a, b), _plus(da, db)
    if code == _SUB:
        return _minus(a, b), _minus(da, db)
    if code == _MUL:
        return _times(a, b), _plus(_times(da, b), _times(a, db))
    if code == _DIV and (b[0] > 0 or b[1] < 0):
        ratio = _hull(_ordered(a[0] / b[0], a[1] / b[1]), _ordered(a[0] / b[1], a[1] / b[0]))
        return ratio, _times(_minus(da, _times(ratio, db)), _inverse(b))
    if code == _POW and b[0] == b[1] and db == _ZERO:
        values, derivative = _raised(a, b[0])
        return values, _times(derivative, da)
    if code == _POW and a[0] > 0:
        logs = math.log(a[0]), math.log(a[1])
        values = _hull(_power(a, b[0]), _power(a, b[1]))
        return values, _times(values, _plus(_times(db, logs), _times(b, _times(da, _inverse(a)))))
    if code == _MIN:
        return (min(a[0], b[0]), min(a[1], b[1])), da if a[1] < b[0] else db if b[1] < a[0] else _hull(da, db)
    if code == _MAX:
        return (max(a[0], b[0]), max(a[1], b[1])), db if a[1] < b[0] else da if b[1] < a[0] else _hull(da, db)
    return ANY, ANY


@inner
def _choice(condition: Enclosure, above: Enclosure, below: Enclosure) -> Enclosure:
    """A jump is an infinite slope, with the signs of the step and of the condition's own slope."""
    if condition[0][0] > 0:
        return above
    if condition[0][1] <= 0:
        return below
    jump = _times(_times(_minus(above[0], below[0]), condition[1]), (0.0, math.inf))
    return _hull(above[0], below[0]), _plus(_hull(above[1], below[1]), jump)


@inner
def _raised(x: Interval, exponent: float) -> Enclosure:
    return _power(x, exponent), _times((exponent, exponent), _power(x, exponent - 1))


@inner
def _power(x: Interval, exponent: float) -> Interval:
    low, high = _size(x) if exponent % 2 == 0 else x
    if low < 0 and (exponent % 1 != 0 or (exponent < 0 and high >= 0)):
        return ANY
    least, most = _ordered((low + 0.0) ** exponent, (high + 0.0) ** exponent)
    return min(least, _HUGE), most


@inner
def _sine(x: Interval, quarter_turns: int) -> Interval:
    """Of `x` plus so many quarter turns."""
    low, high = x[0] + quarter_turns * math.pi / 2, x[1] + quarter_turns * math.pi / 2
    least, most = _ordered(math.sin(low), math.sin(high))
    first, last = low / (2 * math.pi), high / (2 * math.pi)
    has_trough, has_crest = np.floor(last + 0.25) >= first + 0.25, np.floor(last - 0.25) >= first - 0.25
    return -1.0 if has_trough else least, 1.0 if has_crest else most


@inner
def _inverse(x: Interval) -> Interval:
    return _power(x, -1.0)


@inner
def _times(a: Interval, b: Interval) -> Interval:
    least, most = _HUGE, -_HUGE
    for first in a:
        for second in b:
            product = first * second if first and second else 0.0  # an infinite bound is never reached
            least, most = min(least, product), max(most, product)
    return least, most


@inner
def _plus(a: Interval, b: Interval) -> Interval:
    return a[0] + b[0], a[1] + b[1]


@inner
def _minus(a: Interval, b: Interval) -> Interval:
    return a[0] - b[1], a[1] - b[0]


@inner
def _size(x: Interval) -> Interval:
    return max(x[0], -x[1], 0.0), max(-x[0], x[1])


@inner
def _hull(a: Interval, b: Interval) -> Interval:
    return min(a[0], b[0]), max(a[1], b[1])


@inner
def _ordered(first: float, second: float) -> Interval:
    return min(first, second), max(first, second)
