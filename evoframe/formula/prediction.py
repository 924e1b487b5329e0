"""Evaluate one formula with NumPy's own functions, which need no compiling and agree with the exports."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.evaluation import evaluate
from evoframe.formula.primitives import OPCODES, Primitive, PrimitiveSet
from evoframe.formula.programs import Programs
from evoframe.formula.tree import Constant, Tree, Variable, call, fold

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
    name, primitive = node.primitive, primitives[node.primitive]
    function = _OPERATORS.get(name, primitive.value) if name in OPCODES else on_arrays(primitive)
    match arguments:
        case [only]:
            return lambda columns: function(only(columns))
        case [left, right]:
            return lambda columns: function(left(columns), right(columns))
    return lambda columns: function(*[argument(columns) for argument in arguments])


def on_arrays(primitive: Primitive) -> Callable[..., Floats]:
    """A user's primitive takes only numbers, so the interpreter runs it, just as in the search."""
    alone = PrimitiveSet([primitive])
    program = Programs.from_trees([call(primitive.name, *map(Variable, range(primitive.arity)))], alone)

    def function(*arguments: Any) -> Floats:
        columns = np.array(np.broadcast_arrays(*arguments), np.float64)
        return evaluate(program, columns.reshape(primitive.arity, -1), alone).reshape(columns.shape[1:])

    return function
