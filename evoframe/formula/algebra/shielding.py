"""Keeps SymPy from rewriting a formula into one that overflows or loses digits.

SymPy reorders sums, multiplies them out, takes a number out of `exp`, and raises a product's factors one by
one. So `exp(0.4*(t - 1960))` becomes `3e-341*exp(0.4*t)`, which is NaN in floating point. `evaluate=False`
lasts only until the next substitution, but SymPy never looks into `(...)**1.0`, and never splits a sum to
raise it to a power.
"""

import math
from typing import NamedTuple

import numpy as np

from evoframe.formula.primitives import BUILT_INS, OPCODES, Primitive, PrimitiveSet
from evoframe.formula.tree import Call, Constant, Tree, Variable, call, fold

LARGE_OFFSET = 100
"""Multiplying out a smaller one costs two digits at most."""
MANY_DECADES = 200
"""Floating point ends at 308."""
COLUMN_DECADES = 20
"""How far from 1 a column may be, whose ratio to another is raised to a power."""

_SUM = Primitive("shielded_sum", 1, np.positive, forms={"sympy": "({0})**1.0"})
_PRODUCT = Primitive("shielded_product", 1, np.positive, forms={"sympy": "({0} + 1e-400)"})  # 0 as a float


class _Subtree(NamedTuple):
    tree: Tree
    offset: float = 0.0
    """The constant term that multiplying out would give."""
    with_shield: Tree | None = None
    """The tree with a shield round the sum that holds that term."""
    coefficient: float = 1.0
    factors: int = 1
    """Those that are not numbers."""

    def shielded_if(self, is_at_risk: bool) -> _Subtree:
        return (
            _Subtree(self.with_shield, coefficient=self.coefficient)
            if is_at_risk and self.with_shield
            else self
        )


def shielded(tree: Tree, primitives: PrimitiveSet) -> tuple[Tree, PrimitiveSet]:
    """A tree of the same value, and the primitives that it needs. Most formulas stay as they are."""
    with np.errstate(all="ignore"):
        return fold(tree, _part).tree, PrimitiveSet([*primitives, _SUM, _PRODUCT])


def _part(node: Tree, parts: list[_Subtree]) -> _Subtree:
    if isinstance(node, Variable):
        return _Subtree(node)
    if isinstance(node, Constant):
        return _number(node, node.value)
    name = node.primitive
    if name in OPCODES and not any(part.factors for part in parts):
        return _number(node, BUILT_INS[OPCODES[name]].value(*(part.offset for part in parts)))
    if name in ("add", "sub", "exp") or name not in OPCODES:  # a user's primitive may be written with these
        parts = [part.shielded_if(abs(part.offset) > LARGE_OFFSET) for part in parts]
    if name in ("add", "sub"):
        tree, sign = _joined(name, parts), 1 if name == "add" else -1
        return _Subtree(tree, parts[0].offset + sign * parts[1].offset, call(_SUM.name, tree))
    if name in ("mul", "div"):
        return _product(name, *parts)
    if name == "pow" and not parts[1].factors:
        return _power(*parts)
    return _Subtree(_joined(name, parts), coefficient=np.exp(parts[0].offset) if name == "exp" else 1.0)


def _number(tree: Tree, value: float) -> _Subtree:
    return _Subtree(tree, np.float64(value), coefficient=np.float64(value), factors=0)


def _joined(name: str, parts: list[_Subtree]) -> Tree:
    return Call(name, tuple(part.tree for part in parts))


def _product(name: str, left: _Subtree, right: _Subtree) -> _Subtree:
    combine = np.multiply if name == "mul" else np.divide
    coefficient, factors = combine(left.coefficient, right.coefficient), left.factors + right.factors
    plain = _Subtree(_joined(name, [left, right]), coefficient=coefficient, factors=factors)
    inner, number = (left, right) if left.factors else (right, left)
    if number.factors or not inner.with_shield or (inner is right and name == "div"):
        return plain
    offset = combine(inner.offset, number.offset)
    with_shield = _joined(name, [_Subtree(inner.with_shield) if p is inner else p for p in (left, right)])
    is_at_risk = max(abs(offset), abs(inner.offset)) > LARGE_OFFSET
    return plain._replace(offset=offset, with_shield=with_shield).shielded_if(is_at_risk)


def _power(base: _Subtree, exponent: _Subtree) -> _Subtree:
    decades = max(abs(np.log10(abs(base.coefficient))), COLUMN_DECADES * (base.factors > 1))
    if math.isfinite(decades) and decades * abs(exponent.offset) > MANY_DECADES:
        return _Subtree(call("pow", call(_PRODUCT.name, base.tree), exponent.tree))
    coefficient = np.abs(base.coefficient) ** exponent.offset
    return _Subtree(_joined("pow", [base, exponent]), coefficient=coefficient, factors=base.factors)
