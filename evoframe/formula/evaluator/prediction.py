"""Evaluate one formula with NumPy's own functions, which need no compiling and agree with the exports."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from evoframe.arrays import Floats
from evoframe.formula.primitives import OPCODES, Primitive, PrimitiveSet
from evoframe.formula.programs import Programs
from evoframe.formula.tree import Constant, Tree, Variable, call, fold
lazy from evoframe.formula.evaluator.evaluation import evaluate

_Function = Callable[..., Any]
BLOCK = 8192  # rows whose intermediate results stay in the processor's cache
_OPERATORS: dict[str, _Function] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
    "square": lambda a: a * a,
}
_ON_FLOATS = _OPERATORS | {
    name: getattr(math, name)
    for name in ("pow", "sqrt", "cbrt", "exp", "log", "sin", "cos", "tan", "tanh", "asin", "acos", "atan")
}


def predictor(tree: Tree, primitives: PrimitiveSet) -> Callable[[Floats], Floats]:
    """A function from a table of shape `(rows, columns)` to the formula's value on each row."""
    on_columns = _composed(tree, operator.itemgetter, np.array, lambda name: _on_columns(primitives[name]))
    on_row = _composed(tree, _cell, float, lambda name: _on_floats(primitives[name]))

    @np.errstate(all="ignore")
    def in_blocks(table: Floats) -> Floats:
        if len(table) <= BLOCK:
            values: Floats = on_columns(table.T)
            if values.ndim and values.base is None:  # neither a constant nor a view of the table
                return values
        values = np.empty(len(table))
        for start in range(0, len(table), BLOCK):
            values[start : start + BLOCK] = on_columns(table[start : start + BLOCK].T)
        return values

    def predict(table: Floats) -> Floats:
        if len(table) != 1:
            return in_blocks(table)
        values = np.empty(1)
        try:  # floats are several times quicker than arrays of one, but raise where those give NaN
            values[0] = on_row(table)
        except Exception:
            return in_blocks(table)
        return values

    return predict


def on_arrays(primitive: Primitive) -> _Function:
    """A user's primitive may take only numbers. Then the interpreter runs it, just as in the search."""
    alone = PrimitiveSet([primitive])
    program = Programs.from_trees([call(primitive.name, *map(Variable, range(primitive.arity)))], alone)

    def function(*arguments: Any) -> Floats:
        columns = np.array(np.broadcast_arrays(*arguments), np.float64)
        return evaluate(program, columns.reshape(primitive.arity, -1), alone).reshape(columns.shape[1:])

    return function


def _on_columns(primitive: Primitive) -> _Function:
    if primitive.name in OPCODES or _is_elementwise(primitive):
        return _OPERATORS.get(primitive.name, primitive.value)
    return on_arrays(primitive)


def _on_floats(primitive: Primitive) -> _Function:
    return _ON_FLOATS.get(primitive.name) or np.errstate(all="ignore")(lambda *a: float(primitive.value(*a)))


def _cell(column: int) -> _Function:
    return lambda row: row.item(column)


def _composed(
    tree: Tree,
    variable: Callable[[int], _Function],
    constant: _Function,
    function_named: Callable[[str], _Function],
) -> _Function:
    """The formula as nested closures."""

    def step(node: Tree, arguments: Sequence[_Function]) -> _Function:
        if isinstance(node, Variable):
            return variable(node.column)
        if isinstance(node, Constant):
            value = constant(node.value)
            return lambda _: value
        function = function_named(node.primitive)
        match node.arguments, arguments:
            case _, [only]:
                return lambda table: function(only(table))
            case (Constant(number), _), [_, right]:
                value = constant(number)
                return lambda table: function(value, right(table))
            case (_, Constant(number)), [left, _]:
                value = constant(number)
                return lambda table: function(left(table), value)
            case _, [left, right]:
                return lambda table: function(left(table), right(table))
        return lambda table: function(*[argument(table) for argument in arguments])

    return fold(tree, step)


def _is_elementwise(primitive: Primitive) -> bool:
    """Whether it is made only of operators and ufuncs on floats, and so means the same for whole arrays."""
    try:
        with np.errstate(all="ignore"):
            return isinstance(primitive.value(*[_Probe()] * primitive.arity), _Probe)
    except Exception:
        return False


class _Probe(NDArrayOperatorsMixin):
    """Stands for a float. It refuses a branch, a conversion, a reduction and a change in place."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        is_plain = method == "__call__" and not options and ufunc.signature is None
        numbers = [1.0 if isinstance(given, _Probe) else given for given in inputs]
        return self if is_plain and type(ufunc(*numbers)) is np.float64 else NotImplemented

    def _refuse(self, *_: Any, **__: Any) -> Any:
        raise TypeError

    __bool__ = __array__ = __array_function__ = _refuse
