"""From a tree to a form, and back to the tree that a person would write."""

import math
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from evoframe.formula.algebra.forms import GROUP, Block, Factor, Sum, Term, block, group, negated
from evoframe.formula.algebra.normal_form import REMEMBERED
from evoframe.formula.exact import exact_form, settled
from evoframe.formula.tree import Constant, Tree, Variable, call, chain, exactly, fold, walk

_POWERS = {"square": 2.0, "sqrt": 0.5}
_OTHER_WAVE = {"sin": ("cos", -math.pi / 2), "cos": ("sin", math.pi / 2)}
_LONGEST_REPEAT = 8  # of x*x*...*x, where no power is allowed

_Power = tuple[Tree, Constant]


def from_tree(tree: Tree, kept: Collection[Tree] = ()) -> Sum:
    """Not yet normalised. Brackets that are `kept`, such as `(year - 1995)`, will stay shut."""

    def form(node: Tree, arguments: list[Sum]) -> Sum:
        if isinstance(node, Constant):
            return (Term(float(node.value), not node.fixed),)
        if isinstance(node, Variable):
            return (Term(factors=(Factor(node.column),)),)
        match "" if node in kept else node.primitive, arguments:
            case "add", [left, right]:
                return left + right
            case "sub", [left, right]:
                return left + negated(right if len(right) == 1 else (Term(factors=(Factor(group(*right)),)),))
            case "mul", [(first,), (Term(number, free, factors),)]:
                return (
                    first._replace(factors=(*first.factors, Factor(group(Term(number, free))), *factors)),
                )
            case "mul" | "div" as name, [left, right]:
                first = left[0] if len(left) == 1 else Term(factors=(Factor(group(*left)),))
                second = Factor(group(*right), 1.0 if name == "mul" else -1.0)
                return (first._replace(factors=(*first.factors, second)),)
            case "pow", [base, (Term(power, free, ()),)]:
                return (Term(factors=(Factor(group(*base), power, free),)),)
            case name, [base] if name in _POWERS:
                return (Term(factors=(Factor(group(*base), _POWERS[name]),)),)
        return (Term(factors=(Factor(block(node.primitive, *arguments)),)),)

    return fold(tree, form)


def to_tree(terms: Sum, allowed: frozenset[str]) -> Tree:
    """In the allowed primitives where there is a choice.

    Highest powers come first and the constant last, but no minus sign in front if that can be helped.
    """
    ranked = [(sorted([_ranked(f, allowed) for f in term.factors]), term) for term in terms or (Term(0.0),)]
    ranked.sort(key=lambda entry: (not entry[0], [rank for rank, _ in entry[0]]))
    first = next((entry for entry in ranked if entry[1].coefficient > 0), ranked[0])
    first = ranked[1] if len(ranked) == 2 and ranked[1][1] == Term() else first  # as in 1 + exp(-x)
    ranked.remove(first)
    tree = None
    for powers, (coefficient, free, _) in (first, *ranked):
        minus = tree is not None and coefficient < 0 and "sub" in allowed
        number = Constant(-coefficient if minus else coefficient, not free)
        product = _product([power for _, power in powers], number, allowed)
        tree = product if tree is None else call("sub" if minus else "add", tree, product)
    assert tree is not None
    return tree


def _ranked(factor: Factor, allowed: frozenset[str]) -> tuple[tuple[Any, ...], _Power]:
    base, power, free = factor
    order, tree = ((0, base), Variable(base)) if isinstance(base, int) else _block_tree(base, allowed)
    return (*order, -power), (tree, Constant(power, not free))


@lru_cache(REMEMBERED)
def _block_tree(base: Block, allowed: frozenset[str]) -> tuple[tuple[Any, ...], Tree]:
    function, arguments = base.function, [to_tree(terms, allowed) for terms in base.arguments]
    if function in _OTHER_WAVE and function not in allowed:
        function, phase = _OTHER_WAVE[function]
        arguments = [call("add", *arguments, exactly(phase))]
    tree = arguments[0] if function == GROUP else call(function, *arguments)
    return (1, [str(node[0]) for node in walk(tree)]), tree


def _product(powers: list[_Power], coefficient: Constant, allowed: frozenset[str]) -> Tree:
    """One fraction: `c*a*b/(d*e)`."""
    if any(exponent.fixed and abs(exponent.value) == 0.5 for _, exponent in powers):
        powers, coefficient = _under_one_root(powers, coefficient, allowed)
    above: list[Tree] = [] if coefficient == (1, True) else [coefficient]
    below: list[Tree] = []
    for base, exponent in powers:
        if exponent.value < 0 and "div" in allowed:
            below += _power_factors(base, Constant(-exponent.value, exponent.fixed), allowed)
        else:
            above += _power_factors(base, exponent, allowed)
    numerator = chain("mul", above or [coefficient])
    return call("div", numerator, chain("mul", below)) if below else numerator


def _under_one_root(
    powers: list[_Power], coefficient: Constant, allowed: frozenset[str]
) -> tuple[list[_Power], Constant]:
    """`sqrt(2)*sqrt(a)/sqrt(b)` as `sqrt(2*a/b)`."""
    roots = [(base, exponent) for base, exponent in powers if exponent.fixed and abs(exponent.value) == 0.5]
    sign, factor = math.copysign(1, max(exponent.value for _, exponent in roots)), exactly(1)
    if (exact := exact_form(coefficient)) and exact.root:
        factor = exactly(settled(coefficient.value ** (2 * sign)))
        coefficient = exactly(math.copysign(1, coefficient.value))
    inside = [(base, exactly(2 * sign * exponent.value)) for base, exponent in roots]
    outside = [power for power in powers if power not in roots]
    return [*outside, (_product(inside, factor, allowed), exactly(sign / 2))], coefficient


def _power_factors(base: Tree, exponent: Constant, allowed: frozenset[str]) -> list[Tree]:
    if exponent.value == 1:
        return [base]
    for name, power in _POWERS.items() if exponent.fixed else ():
        if exponent.value == power and name in allowed:
            return [call(name, base)]
    if "pow" not in allowed and 0 < exponent.value <= _LONGEST_REPEAT:
        whole, rest = divmod(exponent.value, 1)
        if not rest or (root := {0.5: "sqrt", 1 / 3: "cbrt"}.get(rest, "")) in allowed:
            return [base] * int(whole) + ([call(root, base)] if rest else [])
    return [call("pow", base, exponent)]
