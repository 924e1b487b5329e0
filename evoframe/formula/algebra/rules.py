"""The rules of tidying: fold constants, collect like terms and powers, drop identities.

A rule may give the formula a value where it had none, as `x/x` becomes `1`, but never the reverse.
"""

import math

import numpy as np

from evoframe.formula.algebra.exact import settled
from evoframe.formula.algebra.sizes import size
from evoframe.formula.algebra.terms import ONE, ZERO, Power, Terms, in_order, negated, sum_tree
from evoframe.formula.evaluator.prediction import predictor
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.tree import Call, Constant, Tree, Variable, call, exactly, fold, walk

_MINUS_ONE = exactly(-1)
_EXPONENTS = {"square": exactly(2), "sqrt": exactly(0.5)}
_INVERSES = {"exp": "log", "log": "exp"}
_EVEN = {"cos", "abs"}
_ODD = {"sin", "tan", "tanh", "asin", "atan", "cbrt"}
_NEVER_NEGATIVE = {"exp", "abs", "sqrt", "square", "acos"}
_KEEP_POSITIVE = {"add", "mul", "div", "pow", "cbrt", "tanh", "atan", "min", "max"}
_SMALLEST = 1e-300


class Algebra:
    def __init__(
        self, primitives: PrimitiveSet, allowed: set[str], nonnegative_columns: list[int], kept: list[Tree]
    ) -> None:
        self.primitives, self.allowed, self.nonnegative_columns = primitives, allowed, nonnegative_columns
        self.kept = kept
        """Brackets such as `(year - 1995)`, which stay shut."""
        self.inside: dict[Tree, Terms] = {}
        """The terms of each tree built so far, so that brackets can be opened again."""

    def simplified(self, tree: Tree) -> Tree:
        """Raises ArithmeticError if a folded constant has no value, or none that a float can hold."""
        return self.tree(fold(tree, self.terms))

    def tree(self, terms: Terms) -> Tree:
        self.inside[tree := sum_tree(terms, self.allowed)] = terms
        return tree

    def terms(self, node: Tree, arguments: list[Terms]) -> Terms:
        if isinstance(node, Constant):
            return _added({(): Constant(float(node.value), node.fixed)})
        if isinstance(node, Variable) or node in self.kept:
            return {((node, ONE),): ONE}
        match node.primitive, arguments:
            case "add", [left, right]:
                return self.opened(_added(left, right))
            case "sub", [left, right]:
                return self.opened(_added(left, self.product({(): _MINUS_ONE}, right)))
            case "mul", [left, right]:
                return self.opened(self.product(left, right))
            case "div", [left, right]:
                return self.opened(self.product(left, self.power(right, _MINUS_ONE)))
            case "pow", [base, exponent] if not any(exponent):
                return self.power(base, exponent.get((), ZERO))
            case name, [base] if name in _EXPONENTS:
                return self.power(base, _EXPONENTS[name])
            case "where", [condition, positive, otherwise] if not any(condition):
                return positive if condition.get((), ZERO).value > 0 else otherwise
        return self.function(node.primitive, *arguments)

    def as_one_term(self, terms: Terms) -> tuple[tuple[Power, ...], Constant]:
        if len(terms) <= 1:
            return next(iter(terms.items()), ((), ZERO))
        if mirrored := _without_minus_signs(terms):
            return ((self.tree(mirrored), ONE),), _MINUS_ONE
        return ((self.tree(terms), ONE),), ONE

    def product(self, *factors: Terms) -> Terms:
        coefficient, exponents = ONE, dict[Tree, Constant]()
        for powers, number in map(self.as_one_term, factors):
            coefficient = _times(coefficient, number)
            for base, exponent in powers:
                exponents[base] = _plus(exponents[base], exponent) if base in exponents else exponent
        return _added({in_order({base: p for base, p in exponents.items() if p.value}): coefficient})

    def power(self, terms: Terms, exponent: Constant) -> Terms:
        powers, coefficient = self.as_one_term(terms)
        if not powers:
            return self.function("pow", terms, {(): exponent})
        if not self.spreads(exponent, powers, coefficient):
            return self.product({((self.tree(terms), exponent),): ONE})
        if coefficient.value != 1:
            coefficient = _number(coefficient.value**exponent.value or math.nan, coefficient, exponent)
        return self.product(
            {(): coefficient}, *(self.raised(base, _times(p, exponent)) for base, p in powers)
        )

    def spreads(self, exponent: Constant, powers: tuple[Power, ...], coefficient: Constant) -> bool:
        """Whether `(c*a*b)^p` may become `c^p*a^p*b^p`: no sign may be lost, and no free constant gained."""
        if not exponent.fixed and (len(powers) > 1 or (coefficient.fixed and coefficient != ONE)):
            return False
        is_one_odd_power = len(powers) == 1 and powers[0][1].value % 2 != 0
        keeps_signs = is_one_odd_power or all(self.is_nonnegative(base) for base, _ in powers)
        return exponent.value.is_integer() or (coefficient.value > 0 and keeps_signs)

    def raised(self, base: Tree, exponent: Constant) -> Terms:
        """One power. `sqrt(a*b)^2` no longer needs its brackets."""
        is_product = isinstance(base, Call) and base.primitive in ("mul", "div", "square")
        if is_product and exponent.fixed and exponent.value.is_integer():
            return self.power(self.inside[base], exponent)
        return {((base, exponent),): ONE}

    def opened(self, terms: Terms) -> Terms:
        """Multiply out each `c*(a + b)` where that simplifies the whole."""
        for powers in [powers for powers in terms if len(powers) == 1 and powers[0][1].value == 1]:
            if powers in terms and len(inner := self.inside.get(powers[0][0], {})) > 1:
                others = {key: number for key, number in terms.items() if key != powers}
                trial = _added(others, {key: _times(terms[powers], number) for key, number in inner.items()})
                if terms[powers].value == 1 or self.is_simpler(trial, terms):
                    terms = trial
        return terms

    def is_simpler(self, new: Terms, old: Terms) -> bool:
        def cost(terms: Terms) -> tuple[int, int]:
            tree = sum_tree(terms, self.allowed)
            return size(tree), sum(isinstance(node, Constant) and not node.fixed for node in walk(tree))

        changes = np.subtract(cost(new), cost(old))
        return bool(changes.max() <= 0 and changes.any())

    def function(self, name: str, *arguments: Terms) -> Terms:
        trees = [self.tree(argument) for argument in arguments]
        first, constants = trees[0], [tree for tree in trees if isinstance(tree, Constant)]
        if len(constants) == len(trees):
            value = predictor(call(name, *trees), self.primitives)(np.empty((1, 0)))[0]
            return _added({(): _number(float(value), *constants)})
        if isinstance(first, Call) and first.primitive == _INVERSES.get(name):
            return self.inside[first.arguments[0]]
        if (name == "abs" and self.is_nonnegative(first)) or (name in ("min", "max") and first == trees[1]):
            return arguments[0]
        if name in _EVEN | _ODD and (mirrored := _without_minus_signs(arguments[0])):
            return self.product({(): ONE if name in _EVEN else _MINUS_ONE}, self.function(name, mirrored))
        return {((call(name, *trees), ONE),): ONE}

    def is_nonnegative(self, tree: Tree) -> bool:
        def judge(node: Tree, below: list[bool]) -> bool:
            if isinstance(node, Call):
                return node.primitive in _NEVER_NEGATIVE or (node.primitive in _KEEP_POSITIVE and all(below))
            return node.value >= 0 if isinstance(node, Constant) else node.column in self.nonnegative_columns

        return fold(tree, judge)


def _number(value: float, *sources: Constant) -> Constant:
    if not math.isfinite(value):
        raise ArithmeticError
    return settled(value, all(source.fixed for source in sources))


def _plus(a: Constant, b: Constant) -> Constant:
    return _number(a.value + b.value, a, b)


def _times(a: Constant, b: Constant) -> Constant:
    underflows = a.value and b.value and abs(a.value * b.value) < _SMALLEST
    return _number(math.nan if underflows else a.value * b.value, a, b)


def _added(*sums: Terms) -> Terms:
    total: Terms = {}
    for terms in sums:
        for powers, coefficient in terms.items():
            total[powers] = _plus(total[powers], coefficient) if powers in total else coefficient
    return {powers: coefficient for powers, coefficient in total.items() if coefficient.value}


def _without_minus_signs(terms: Terms) -> Terms:
    """The negated terms if all are negative, and otherwise none."""
    is_negative = all(number.value < 0 for number in terms.values())
    return {powers: negated(number) for powers, number in terms.items() if is_negative}
