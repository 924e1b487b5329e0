"""Forms to and from the trees that the rest of evoframe works with."""

import math
from contextlib import suppress

from evoframe.formula import Constant, PrimitiveSet, Tree, Variable, call, chain, fold
from evoframe_assembly.forms import GROUP, Factor, Sum, Term, block, group

_POWERS = {"square": 2.0, "sqrt": 0.5}
_OTHER_WAVE = {"sin": ("cos", -math.pi / 2), "cos": ("sin", math.pi / 2)}
_LONGEST_PRODUCT = 6


def to_tree(terms: Sum, primitives: PrimitiveSet) -> Tree:
    """As a person would write it, with `-` and `/`; in allowed primitives where there is a choice."""
    first, *others = sorted(map(_with_bare_columns, terms), key=lambda term: term.coefficient < 0) or [
        Term(0.0)
    ]
    tree = _term_tree(first, primitives)
    for coefficient, free, factors in others:
        minus = coefficient < 0 and "sub" in primitives
        operand = _term_tree(Term(-coefficient if minus else coefficient, free, factors), primitives)
        tree = call("sub" if minus else "add", tree, operand)
    return tree


def _with_bare_columns(term: Term) -> Term:
    """`a*(1 - b*x)^2` as `c*(x - d)^2`, and `a/(1 + b/x)` as `a*x/(b + x)`: centre and knee then show."""
    coefficient, factors = term.coefficient, list(term.factors)
    for index, (base, power, free) in enumerate(term.factors):
        if isinstance(base, int) or base.function != GROUP or free or not float(power).is_integer():
            continue
        match base.terms:
            case (Term(1, False, ()), Term(slope, True, (Factor(int(), 1, False),) as bare)) if term.free:
                sign = -1.0 if slope < 0 and power % 2 else 1.0
                inside = Term(sign, False, bare), Term(sign / slope, True)
                with suppress(OverflowError):
                    coefficient *= (sign * slope) ** power
                    factors[index] = Factor(group(*inside), power)
            case (Term(1, False, ()), Term(knee, fitted, (Factor(int(column), -1, False),))) if power < 0:
                if not any(factor.base == column for factor in factors):
                    inside = Term(knee, fitted), Term(factors=(Factor(column),))
                    factors[index] = Factor(group(*inside), power)
                    factors.append(Factor(column, -power))
    return Term(coefficient, term.free, tuple(factors))


def _term_tree(term: Term, primitives: PrimitiveSet) -> Tree:
    above: list[Tree] = []
    below: list[Tree] = []
    for base, power, free in term.factors:
        if isinstance(base, int):
            tree: Tree = Variable(base)
        else:
            arguments = [to_tree(argument, primitives) for argument in base.arguments]
            tree = arguments[0] if base.function == GROUP else _applied(base.function, arguments, primitives)
        divides = power < 0 and not free and "div" in primitives
        (below if divides else above).append(_raised(tree, -power if divides else power, free, primitives))
    if term.free or term.coefficient != 1 or not above:
        above.insert(0, Constant(term.coefficient, fixed=not term.free))
    return call("div", chain("mul", above), chain("mul", below)) if below else chain("mul", above)


def _applied(function: str, arguments: list[Tree], primitives: PrimitiveSet) -> Tree:
    """Normalising turns each wave into the other, whether or not both are allowed."""
    if function in _OTHER_WAVE and function not in primitives:
        function, phase = _OTHER_WAVE[function]
        return call(function, call("add", arguments[0], Constant(phase, fixed=True)))
    return call(function, *arguments)


def _raised(base: Tree, power: float, free: bool, primitives: PrimitiveSet) -> Tree:
    if not free:
        if power == 1:
            return base
        for name, exponent in (*_POWERS.items(), ("cbrt", 1 / 3)):
            if power == exponent and name in primitives:
                return call(name, base)
        if "pow" not in primitives and 0 < power <= _LONGEST_PRODUCT:
            whole, rest = divmod(power, 1)
            if rest == 0 or (rest == 0.5 and "sqrt" in primitives):
                return chain("mul", [base] * int(whole) + [call("sqrt", base)] * bool(rest))
    return call("pow", base, Constant(power, fixed=not free))


def from_tree(tree: Tree) -> Sum:
    """Not yet normalised."""
    return fold(tree, _form)


def _form(node: Tree, arguments: list[Sum]) -> Sum:
    def product(*powers: float) -> Sum:
        return (Term(factors=tuple(Factor(group(*a), p) for a, p in zip(arguments, powers, strict=True))),)

    if isinstance(node, Constant):
        return (Term(node.value, not node.fixed),)
    if isinstance(node, Variable):
        return (Term(factors=(Factor(node.column),)),)
    match node.primitive, arguments:
        case "add", [left, right]:
            return left + right
        case "sub", [left, right]:
            return left + tuple(term._replace(coefficient=-term.coefficient) for term in right)
        case "mul", _:
            return product(1.0, 1.0)
        case "div", _:
            return product(1.0, -1.0)
        case "pow", [base, (Term(power, free, ()),)]:
            return (Term(factors=(Factor(group(*base), power, free),)),)
        case name, _ if name in _POWERS:
            return product(_POWERS[name])
    return (Term(factors=(Factor(block(node.primitive, *arguments)),)),)
