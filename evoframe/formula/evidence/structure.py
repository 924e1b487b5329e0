"""Prices the build of each program, node by node from the leaves up."""

import math
from typing import Any, NamedTuple

import numpy as np

from evoframe.arrays import Array, Floats, Indices
from evoframe.compiling import inner, kernel
from evoframe.formula.evidence.numbers import DECIMAL_NATS
from evoframe.formula.primitives import OPCODES
from evoframe.formula.programs import CONSTANT, LITERAL, VARIABLE

_ADD, _SUB, _MUL, _DIV, _POW, _SQUARE, _SQRT, _EXP, _LOG, _SIN, _COS, _TAN = (
    OPCODES[name]
    for name in ("add", "sub", "mul", "div", "pow", "square", "sqrt", "exp", "log", "sin", "cos", "tan")
)
_FITTED, _SCALABLE, _CURVED, _LINEAR, _OFFSET, _MONOMIAL = 1, 2, 4, 8, 16, 32
"""Traits: it holds a fitted constant; ones that can scale it; a function; it is a regression on plain
columns; it is a sum with a constant term; it is a product of powers of columns."""
FEW_ROWS = 20
"""Terms that go by the row count these too, so that they hold on a tiny table."""
_SAME = 1e-12
_ANY_POWER = 1.2345
"""Stands for a fitted exponent in a signature."""

NODE = np.dtype(
    [(name, np.float64) for name in ("nats", "numbers", "familiar", "signature", "degree", "far", "value")]
    + [(name, np.int64) for name in ("code", "end", "traits", "columns", "slots", "operands")]
)
"""What is known of a subtree. `nats` are for its shape and `numbers` for the numbers and units in it;
`familiar` is the part of the first that goes to known shapes among its terms.
Its `signature` is its value at a fixed point with every coefficient at 1, so that all spellings of one shape
share it. Its `degree` is its dimension if every column has the dimension 1: NaN where a constant adapts it.
`slots` counts its numbers other than 1 and exact exponents, and `operands` its terms or its factors."""


class Weights(NamedTuple):
    """The prior's terms, in nats. `tests/benchmarks/calibrate.py` fits them to simulated tables."""

    sum: float = 0.75
    product: float = 0.45
    column: float = 2.0
    """Besides the choice of the column."""
    power: float = 2.6
    """A square or a root; twice this for any other exact power."""
    fitted_power: float = 3.2
    function: float = 4.5
    """`exp` or `log`."""
    wave: float = 6.5
    """`sin` or `cos`."""
    rare_function: float = 9.0
    nesting: float = 3.5
    """A function of a function."""
    constant: float = 0.6
    """A fitted one, besides the digits that the likelihood charges."""
    number: float = 3.4
    """An exact coefficient other than 1, besides how unusual it is."""
    units: float = 5.3
    """A place such as `x + y^2`, or a scale that no constant sets: they hold in one set of units only."""
    regression: float = 2.8
    """A sum of plain columns, or a product of their powers, in place of its columns' own prices."""
    curve: float = 3.3
    """A textbook curve, in place of its nodes."""
    nothing: float = 5.5
    """A constant, divided by the rows: so few seldom show a law beyond doubt, yet were measured for one."""
    ridge: float = 1.2
    """Every column, with a weak effect."""
    novelty: float = 1.9
    """Any other formula as a whole; again for a known shape as a part, or a bracket of functions."""
    digits: float = 0.78
    """The share of the span from the noise to the signal that each constant after the first pays for."""
    pole: float = 1.1
    """For each row: a pole between the rows must cut the noise to a third."""
    excursion: float = 0.15
    """For each row, at most: leaving the target's range between the rows or just beyond them."""
    length: float = 0.03
    """For each row, at most, and each nat past those that people take in."""


class Prices(NamedTuple):
    """What pricing needs besides the programs."""

    weights: Weights
    by_code: Floats
    surcharges: Floats
    """For each opcode, its usual price, and what a user's cost adds to that even in a known shape."""
    arities: Indices
    rows: int
    origins: Floats
    far: Floats
    """For each column, the nats of the digits that it wastes unless it is counted from its origin."""
    numbers: Floats
    number_nats: Floats
    known: Floats
    known_nats: Floats
    known_slots: Floats
    """Signatures in order, what each shape costs in place of its nodes, and the numbers that it has."""


@kernel
def price_each(
    codes: Array, values: Floats, lengths: Indices, prices: Prices, nodes: Array, found: Floats
) -> None:
    """Write each program's nats, signature, slots and familiar nats into the rows of `found`."""
    for program in range(len(codes)):
        for place in range(lengths[program] - 1, -1, -1):
            node = nodes[place]
            node.code, node.value, node.end = codes[program, place], values[program, place], place + 1
            if node.code < 0:
                _leaf(node, prices)
            else:
                _call(nodes, place, prices)
        root = nodes[0]
        found[0, program], found[1, program] = _whole(root, prices), root.signature
        found[2, program], found[3, program] = root.slots, root.familiar


@inner
def _leaf(node: Any, prices: Prices) -> None:
    node.nats = node.numbers = node.familiar = node.far = node.degree = 0.0
    node.signature, node.columns, node.operands, node.traits = 1.0, 0, 0, _MONOMIAL
    node.slots = node.code != VARIABLE and (node.code != LITERAL or abs(node.value) != 1)
    if node.code == VARIABLE:
        column = int(node.value)
        node.nats = prices.weights.column + math.log(len(prices.far))
        node.signature = 0.3 + 0.5 * ((column + 1) * math.e % 1)
        node.degree, node.far, node.columns, node.traits = 1.0, prices.far[column], 1, _LINEAR | _MONOMIAL
    elif node.code == LITERAL:
        node.numbers = (prices.weights.number + _unusual(node.value, prices)) * (abs(node.value) != 1)
    else:
        node.nats = prices.weights.constant * (node.code == CONSTANT)
        node.degree, node.traits = np.nan, _FITTED | _SCALABLE | _LINEAR | _MONOMIAL


@inner
def _call(nodes: Array, place: int, prices: Prices) -> None:
    node, a = nodes[place], nodes[place + 1]
    b = nodes[a.end] if prices.arities[node.code] > 1 else a
    node.nats, node.numbers, node.far = prices.by_code[node.code], prices.surcharges[node.code], 0.0
    node.columns = node.traits = node.operands = node.slots = 0
    node.familiar = (
        a.familiar + b.familiar if node.code in (_ADD, _SUB) or (node.code == _MUL and not a.columns) else 0.0
    )
    for _ in range(prices.arities[node.code]):
        child = nodes[node.end]
        node.nats, node.numbers = node.nats + child.nats, node.numbers + child.numbers
        node.columns, node.far, node.end = node.columns + child.columns, max(node.far, child.far), child.end
        node.slots, node.traits = node.slots + child.slots, node.traits | child.traits & (_FITTED | _CURVED)
    if node.code in (_ADD, _SUB):
        _sum(node, a, b, prices)
    elif node.code in (_MUL, _DIV):
        _product(node, a, b, prices)
    elif node.code in (_SQUARE, _SQRT) or (node.code == _POW and not b.columns):
        _power(node, a, b, prices)
    else:
        _function(node, a, b, prices)
    if node.columns:
        as_known = _known(node.signature, node.slots + 1, prices)  # its scale may stand outside
        if as_known + prices.weights.novelty < node.nats:
            node.nats = node.familiar = as_known + prices.weights.novelty
    else:
        node.signature, node.slots = 1.0, min(node.slots, 1)


@inner
def _sum(node: Any, a: Any, b: Any, prices: Prices) -> None:
    column, number = (a, b) if a.code == VARIABLE else (b, a)
    if column.code == VARIABLE and not number.columns:
        node.far = 0.0
        if number.code == LITERAL and number.value == prices.origins[int(column.value)]:
            node.nats, node.numbers, node.signature = column.nats, 0.0, column.signature
            node.degree, node.traits, node.slots = 1.0, column.traits, 0  # `x - origin` is as plain as `x`
            return
    node.signature, node.degree = a.signature + b.signature, b.degree if np.isnan(a.degree) else a.degree
    node.traits |= a.traits & b.traits & (_SCALABLE | _LINEAR) | (a.traits | b.traits) & _OFFSET
    node.traits |= _OFFSET * (not a.columns or not b.columns)
    node.numbers += prices.weights.units * (abs(a.degree - b.degree) > 1e-9)
    _forget_order(node, a, b, _ADD)


@inner
def _product(node: Any, a: Any, b: Any, prices: Prices) -> None:
    sign = 1 if node.code == _MUL else -1
    turns_over = b.code == _EXP or (b.code == _POW and np.isnan(b.value))  # by a sign inside it
    node.signature = a.signature * b.signature if turns_over or sign > 0 else a.signature / b.signature
    node.degree = a.degree + sign * b.degree
    node.traits |= (a.traits | b.traits) & _SCALABLE | a.traits & b.traits & _MONOMIAL
    if not b.columns or (sign > 0 and not a.columns):
        node.traits |= (a.traits if a.columns else b.traits) & (_LINEAR | _OFFSET)
    if b.columns and (a.columns or sign < 0):
        node.nats += prices.weights.novelty * (_is_curved_sum(a) + _is_curved_sum(b))
    _forget_order(node, a, b, _MUL)


@inner
def _is_curved_sum(node: Any) -> int:
    return int(node.code in (_ADD, _SUB) and node.traits & _CURVED > 0)


@inner
def _forget_order(node: Any, a: Any, b: Any, first_code: int) -> None:
    """The order of terms, or of factors, carries no information. Their two codes are neighbours."""
    left = a.operands if 0 <= a.code - first_code <= 1 else min(a.columns, 1)
    right = b.operands if 0 <= b.code - first_code <= 1 else min(b.columns, 1)
    node.operands = left + right
    for placed in range(1, right + 1):
        node.nats -= math.log((left + placed) / placed)


@inner
def _power(node: Any, a: Any, b: Any, prices: Prices) -> None:
    exponent = 2.0 if node.code == _SQUARE else 0.5 if node.code == _SQRT else b.value
    node.traits |= a.traits & (_SCALABLE | _MONOMIAL)
    node.nats += prices.weights.novelty * _is_curved_sum(a)
    if node.code == _POW and b.code != LITERAL:
        node.nats += prices.weights.fitted_power - prices.weights.power
        node.signature, node.degree = max(a.signature, 1 / a.signature) ** _ANY_POWER, a.degree * np.nan
        node.value = np.nan
        return
    if node.code == _POW:
        node.numbers, node.slots = a.numbers + prices.weights.power + _unusual(exponent, prices), a.slots
    node.signature, node.degree = a.signature**exponent, a.degree * exponent


@inner
def _function(node: Any, a: Any, b: Any, prices: Prices) -> None:
    is_wave = node.code in (_SIN, _COS, _TAN)
    node.nats += prices.weights.nesting * (node.traits & _CURVED > 0)
    if is_wave and np.isnan(a.degree):
        node.numbers += math.log(prices.rows + FEW_ROWS)  # the search over frequencies
    elif not is_wave and node.code != _LOG and prices.arities[node.code] == 1:
        node.numbers += prices.weights.units * (abs(a.degree) > 1e-9)
    # A constant inside `exp` is only a scale, and one inside a wave a phase.
    inside = a.signature + b.signature - 2 * ((is_wave or node.code == _EXP) and a.traits & _OFFSET > 0)
    node.signature = 2 + math.sin(inside + (_SIN if node.code == _COS else node.code))
    keeps_units = prices.arities[node.code] > 1 and node.code != _POW
    node.degree, node.traits = b.degree if keeps_units else 0.0, node.traits | _CURVED


@inner
def _whole(root: Any, prices: Prices) -> float:
    weights, features = prices.weights, len(prices.far)
    nats = min(_known(root.signature, root.slots, prices), root.nats + weights.novelty)
    if not root.columns:
        nats = root.nats + weights.nothing / prices.rows
    elif root.traits & _MONOMIAL:
        nats = min(nats, root.nats + weights.regression - root.columns * weights.column)
    elif root.traits & _LINEAR and root.columns <= min(features, root.slots):
        choice = 0.0
        for chosen in range(root.columns):
            choice += math.log((features - chosen) / (chosen + 1))
        nats = min(nats, weights.regression + math.log(features) + choice)
    if root.columns and not root.slots:
        nats += weights.number  # a scale of exactly 1
    lacks_scale = root.traits & (_FITTED | _SCALABLE) == _FITTED
    return float(nats + root.numbers + root.far + weights.units * lacks_scale)


@inner
def _known(signature: float, slots: int, prices: Prices) -> float:
    """The price of the cheapest known shape with this signature.

    With fewer numbers it is a fluke. With two more it hides something, as `(x + a)/(x + b)` passes for 1.
    """
    nats = np.inf
    for place in range(_first_from(prices.known, signature * (1 - _SAME)), len(prices.known)):
        if not abs(prices.known[place] - signature) <= _SAME * signature:
            break
        if 0 <= slots - prices.known_slots[place] <= 1:
            nats = min(nats, prices.known_nats[place])
    return nats


@inner
def _unusual(number: float, prices: Prices) -> float:
    place = _first_from(prices.numbers, abs(number) * (1 - _SAME))
    is_simple = abs(prices.numbers[place] - abs(number)) <= _SAME * abs(number)
    return float(prices.number_nats[place] if is_simple else DECIMAL_NATS * (number != 0))


@inner
def _first_from(ordered: Floats, value: float) -> int:
    """The place of the first entry that is no less than the value, or of the last entry."""
    low, high = 0, len(ordered) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < value else (low, middle)
    return low
