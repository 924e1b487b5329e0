"""A formula as a sum of terms, each a coefficient times powers, and the way a person would write that."""

import math
from typing import Any, TypeAlias

from evoframe.formula.algebra.exact import exact_form, settled
from evoframe.formula.tree import Constant, Tree, Variable, call, chain, exactly, walk

Power: TypeAlias = tuple[Tree, Constant]
"""A base and its exponent."""
Terms: TypeAlias = dict[tuple[Power, ...], Constant]
"""The coefficient of each product of powers. The constant term has no powers."""

ZERO, ONE = exactly(0), exactly(1)
_LONGEST_REPEAT = 8  # of x*x*...*x, where no power is allowed


def in_order(powers: dict[Tree, Constant]) -> tuple[Power, ...]:
    return tuple(sorted(powers.items(), key=_rank))


def negated(number: Constant) -> Constant:
    return Constant(-number.value, number.fixed)


def sum_tree(terms: Terms, allowed: set[str]) -> Tree:
    """Highest powers first and the constant last, but never a minus sign in front if that can be helped."""
    ordered = sorted(terms.items(), key=lambda term: (not term[0], [*map(_rank, term[0])])) or [((), ZERO)]
    first = next((term for term in ordered if term[1].value > 0), ordered[0])
    first = ((), ONE) if len(terms) == 2 and terms.get(()) == ONE else first  # as in 1 + exp(-x)
    ordered.remove(first)
    tree = _product_tree(*first, allowed)
    for powers, coefficient in ordered:
        if coefficient.value < 0 and "sub" in allowed:
            tree = call("sub", tree, _product_tree(powers, negated(coefficient), allowed))
        else:
            tree = call("add", tree, _product_tree(powers, coefficient, allowed))
    return tree


def _rank(power: Power) -> tuple[Any, ...]:
    base, exponent = power
    if isinstance(base, Variable):
        return 0, base.column, -exponent.value
    return 1, [str(node[0]) for node in walk(base)], -exponent.value


def _product_tree(powers: tuple[Power, ...], coefficient: Constant, allowed: set[str]) -> Tree:
    """One fraction: `c*a*b/(d*e)`."""
    if any(exponent.fixed and abs(exponent.value) == 0.5 for _, exponent in powers):
        powers, coefficient = _under_one_root(powers, coefficient, allowed)
    above: list[Tree] = [] if coefficient.value == 1 else [coefficient]
    below: list[Tree] = []
    for base, exponent in powers:
        if exponent.value < 0 and "div" in allowed:
            below += _power_factors(base, negated(exponent), allowed)
        else:
            above += _power_factors(base, exponent, allowed)
    numerator = chain("mul", above or [coefficient])
    return call("div", numerator, chain("mul", below)) if below else numerator


def _under_one_root(
    powers: tuple[Power, ...], coefficient: Constant, allowed: set[str]
) -> tuple[tuple[Power, ...], Constant]:
    """`sqrt(2)*sqrt(a)/sqrt(b)` as `sqrt(2*a/b)`."""
    roots = [(base, exponent) for base, exponent in powers if exponent.fixed and abs(exponent.value) == 0.5]
    sign = math.copysign(1, max(exponent.value for _, exponent in roots))
    factor = ONE
    if (exact := exact_form(coefficient)) and exact.root:
        factor = settled(coefficient.value ** (2 * sign), fixed=True)
        coefficient = exactly(math.copysign(1, coefficient.value))
    inside = tuple((base, exactly(2 * sign * exponent.value)) for base, exponent in roots)
    outside = tuple(power for power in powers if power not in roots)
    return (*outside, (_product_tree(inside, factor, allowed), exactly(sign / 2))), coefficient


def _power_factors(base: Tree, exponent: Constant, allowed: set[str]) -> list[Tree]:
    if exponent.value == 1:
        return [base]
    if exponent == exactly(0.5) and "sqrt" in allowed:
        return [call("sqrt", base)]
    if exponent == exactly(2) and "square" in allowed:
        return [call("square", base)]
    if "pow" not in allowed and exponent.value in range(_LONGEST_REPEAT + 1):
        return [base] * int(exponent.value)
    return [call("pow", base, exponent)]
