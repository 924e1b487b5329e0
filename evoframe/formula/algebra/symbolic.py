"""A formula as a SymPy expression."""

import math
from collections.abc import Callable, Sequence
from functools import cmp_to_key
from typing import Any

import sympy
from sympy.utilities.lambdify import implemented_function

from evoframe.formula.algebra.shielding import shielded
from evoframe.formula.evaluator.prediction import on_arrays
from evoframe.formula.exact import exact_form
from evoframe.formula.lookups import Lookup
from evoframe.formula.primitives import OPCODES, Primitive, PrimitiveSet
from evoframe.formula.tree import Constant, Tree, Variable, fold


def expression(
    tree: Tree, names: Sequence[str], primitives: PrimitiveSet, lookups: Sequence[Lookup] = ()
) -> Any:
    tree, primitives = shielded(tree, primitives)
    leaves = [sympy.Symbol(name) for name in names]
    leaves += [_by_group(leaves[lookup.column], lookup) for lookup in lookups]

    def convert(node: Tree, arguments: list[Any]) -> Any:
        if isinstance(node, Constant):
            return _number(node)
        if isinstance(node, Variable):
            return leaves[node.column]
        if node.primitive in _BUILDERS:
            return _BUILDERS[node.primitive](*arguments)
        if node.primitive in OPCODES:
            # Evaluating would split exp(1000 - x) into factors that overflow, and can hang on nested Min.
            return getattr(sympy, _RENAMED.get(node.primitive, node.primitive))(*arguments, evaluate=False)
        return _custom(primitives[node.primitive], arguments)

    return fold(tree, convert)


def _by_group(subject: Any, lookup: Lookup) -> Any:
    tests = (sympy.Eq(subject, int(code) if code.is_integer() else code) for code in lookup.codes)
    values = (_number(Constant(value)) for value in (*lookup.values, lookup.typical))
    return sympy.Piecewise(*zip(values, (*tests, True), strict=True), evaluate=False)


def _number(constant: Constant) -> Any:
    if exact := exact_form(constant):
        value = sympy.Rational(exact.ratio) * sympy.pi**exact.pi_power
        return (sympy.sqrt(value) if exact.root else value) * int(math.copysign(1, constant.value))
    shortest = sympy.Float(repr(float(constant.value)), 17)
    return shortest if float(shortest) == constant.value else sympy.Float(constant.value, 17)


def _is_delicate(factor: Any) -> bool:
    """Whether SymPy's own rewriting could cost digits, as `3.0*(x - 1e9)` does when multiplied out."""
    base = factor.base if factor.is_Pow else factor
    return bool(base.is_Add or isinstance(base, sympy.exp))


def _product(*arguments: Any) -> Any:
    factors = [factor for argument in arguments for factor in sympy.Mul.make_args(argument)]
    plain = sympy.Mul(*(factor for factor in factors if not _is_delicate(factor)))
    number, rest = plain.as_coeff_Mul()
    kept = [factor for factor in (*sympy.Mul.make_args(rest), *filter(_is_delicate, factors)) if factor != 1]
    ordered = sorted(kept, key=cmp_to_key(sympy.Basic.compare))
    return sympy.Mul(*[number] * (number != 1), *ordered, evaluate=False)


def _power(base: Any, exponent: Any) -> Any:
    if base.is_Mul and exponent.is_Integer:
        return _product(*(_power(factor, exponent) for factor in base.args))
    return sympy.Pow(base, exponent, evaluate=base.is_number or not (base.is_Mul or base.has(sympy.exp)))


def _cube_root(value: Any) -> Any:
    """The real root; SymPy's own `cbrt` is complex for a negative number."""
    magnitude = _power(sympy.Abs(value, evaluate=False), sympy.Rational(1, 3))
    return _product(sympy.sign(value, evaluate=False), magnitude)


def _where(condition: Any, positive: Any, otherwise: Any) -> Any:
    if condition.is_number:
        return positive if condition.is_positive else otherwise
    return sympy.Piecewise(
        (positive, sympy.Gt(condition, 0, evaluate=False)), (otherwise, True), evaluate=False
    )


def _custom(primitive: Primitive, arguments: list[Any]) -> Any:
    if "sympy" not in primitive.forms:
        return implemented_function(primitive.name, on_arrays(primitive))(*arguments)
    slots = {f"slot{index}": argument for index, argument in enumerate(arguments)}
    return sympy.parse_expr(primitive.forms["sympy"].format(*slots), slots)


_RENAMED = {"abs": "Abs", "min": "Min", "max": "Max"}
_BUILDERS: dict[str, Callable[..., Any]] = {
    "add": sympy.Add,
    "sub": lambda a, b: a + _product(sympy.S.NegativeOne, b),
    "mul": _product,
    "div": lambda a, b: _product(a, _power(b, sympy.S.NegativeOne)),
    "pow": _power,
    "square": lambda a: _power(a, sympy.Integer(2)),
    "sqrt": lambda a: _power(a, sympy.S.Half),
    "cbrt": _cube_root,
    "where": _where,
}
