"""Evaluate one formula with NumPy's own functions: nothing to compile, and the same values as its exports."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.primitives import OPCODES, PrimitiveSet
from evoframe.formula.tree import Constant, Tree, Variable, fold

_Step = Callable[[Any], Any]
_BLOCK = 8192  # rows whose intermediate results stay in the processor's cache
_OPERATORS: dict[str, Callable[..., Any]] = {  # on scalars, far quicker than NumPy's functions
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
    "square": lambda a: a * a,
}


def predictor(tree: Tree, primitives: PrimitiveSet) -> Callable[[Floats], Floats]:
    """A function from a table of shape `(rows, columns)` to the formula's value on each row."""
    formula = fold(tree, lambda node, arguments: _step(node, arguments, primitives))

    @np.errstate(all="ignore")
    def predict(table: Floats) -> Floats:
        values = np.empty(len(table))
        if len(table) == 1:  # arithmetic on scalars is several times quicker than on arrays of one
            values[0] = formula(table[0])
            return values
        for start in range(0, len(table), _BLOCK):
            values[start : start + _BLOCK] = formula(table[start : start + _BLOCK].T)
        return values

    return predict


def _step(node: Tree, arguments: Sequence[_Step], primitives: PrimitiveSet) -> _Step:
    if isinstance(node, Variable):
        return operator.itemgetter(node.column)
    if isinstance(node, Constant):
        value = np.float64(node.value)
        return lambda _: value
    function = _OPERATORS.get(node.primitive, primitives[node.primitive].value)
    if node.primitive not in OPCODES:
        function = row_by_row(function)
    match arguments:
        case [only]:
            return lambda columns: function(only(columns))
        case [left, right]:
            return lambda columns: function(left(columns), right(columns))
    return lambda columns: function(*[argument(columns) for argument in arguments])


def row_by_row(function: Callable[..., Any]) -> Callable[..., Any]:
    def value_or_nan(*numbers: float) -> Any:
        try:
            return function(*map(np.float64, numbers))
        except (ArithmeticError, ValueError):
            return np.nan

    return np.vectorize(value_or_nan, otypes=[np.float64])
