"""How large a formula is when written down."""

from typing import NamedTuple

import numpy as np

from evoframe.formula.tree import Constant, Tree, Variable, fold

_ONE = np.float64(1)
_EXPONENTS = {"square": 2.0, "sqrt": 0.5, "cbrt": 1 / 3}


def size(tree: Tree) -> int:
    """Nodes as SymPy counts them: a sum or product of any length is one, `-x` is `-1*x`, `1/x` is `x^-1`."""
    with np.errstate(all="ignore"):
        return fold(tree, _shape).nodes


class _Monomial(NamedTuple):
    """A coefficient times powers, as the exponent of each base and that base's number of nodes."""

    coefficient: np.float64
    exponents: dict[tuple[Tree, int], float]
    is_sum: bool = False

    @property
    def nodes(self) -> int:
        parts = [nodes + 2 * (exponent != 1) for (_, nodes), exponent in self.exponents.items()]
        parts += [1] * bool(self.coefficient != 1 or not parts)
        return sum(parts) + (len(parts) > 1)

    def times(self, other: _Monomial) -> _Monomial:
        merged = {base: self.exponents.get(base, 0) + power for base, power in other.exponents.items()}
        return _Monomial(self.coefficient * other.coefficient, self.exponents | merged)

    def raised(self, power: float, tree: Tree) -> _Monomial:
        """`sqrt(a/b)` never counts for more than `sqrt(a)/sqrt(b)`."""
        spread = _Monomial(
            self.coefficient**power, {base: old * power for base, old in self.exponents.items()}
        )
        whole = _Monomial(_ONE, {(tree, self.nodes): power})
        is_one_power = len(self.exponents) == 1 and self.coefficient == 1
        return spread if power.is_integer() or (spread.nodes <= whole.nodes and not is_one_power) else whole


def _shape(node: Tree, arguments: list[_Monomial]) -> _Monomial:
    if isinstance(node, Constant):
        return _Monomial(np.float64(node.value), {})
    if isinstance(node, Variable):
        return _Monomial(_ONE, {(node, 1): 1})
    match node.primitive, arguments:
        case "mul", [left, right]:
            return left.times(right)
        case "div", [left, right]:
            return left.times(right.raised(-1.0, node.arguments[1]))
        case "pow", [base, exponent] if not exponent.exponents:
            return base.raised(float(exponent.coefficient), node.arguments[0])
        case name, [base] if name in _EXPONENTS:
            return base.raised(_EXPONENTS[name], node.arguments[0])
        case "sub", [left, right]:
            arguments = [left, right.times(_Monomial(-_ONE, {}))]
    is_sum = node.primitive in ("add", "sub")
    nodes = 1 + sum(argument.nodes - (is_sum and argument.is_sum) for argument in arguments)
    return _Monomial(_ONE, {(node, nodes): 1}, is_sum)
