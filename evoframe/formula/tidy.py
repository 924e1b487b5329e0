"""Quick simplification without SymPy: fold constants, collect like terms and powers, drop identities.

A rule may give the formula a value where it had none, as `x/x` becomes `1`, but never the reverse.
"""

import math
from collections.abc import Iterable

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.exact import settled
from evoframe.formula.prediction import predictor
from evoframe.formula.primitives import STANDARD, PrimitiveSet
from evoframe.formula.sizes import size
from evoframe.formula.terms import ONE, ZERO, Power, Terms, in_order, negated, sum_tree
from evoframe.formula.tree import Call, Constant, Tree, Variable, call, exactly, fold, primitives_in, walk

_MINUS_ONE = exactly(-1)
_EXPONENTS = {"square": exactly(2), "sqrt": exactly(0.5)}
_INVERSES = {"exp": "log", "log": "exp"}
_EVEN = {"cos", "abs"}
_ODD = {"sin", "tan", "tanh", "asin", "atan", "cbrt"}
_TOLERANCE = 1e-11  # of the largest value, for what regrouping does to rounding errors


def tidy(tree: Tree, primitives: PrimitiveSet = STANDARD, columns: Floats | None = None) -> Tree:
    """The same formula as a person would write it: no larger, and with no primitive outside the set.

    A constant stays fixed only if all that went into it was. Given the data's `columns`, shaped
    `(features, rows)`, it also uses their signs, and checks that the values on them have not changed.
    """
    nonnegative = [] if columns is None else np.flatnonzero((columns >= 0).all(axis=1)).tolist()
    algebra = _Algebra(primitives, {*primitives.names, *primitives_in(tree)}, nonnegative)
    try:
        tidied = algebra.tree(fold(tree, algebra.terms))
    except ArithmeticError:  # a folded constant has no value, or none that a float can hold
        return tree
    keeps_rules = size(tidied) <= size(tree) and primitives_in(tidied) <= algebra.allowed
    if keeps_rules and columns is not None and tidied != tree:
        before, after = (predictor(version, primitives)(columns.T) for version in (tree, tidied))
        before, after = before[np.isfinite(before)], after[np.isfinite(before)]
        keeps_rules = bool((abs(after - before) <= _TOLERANCE * abs(before).max(initial=0)).all())
    return tidied if keeps_rules else tree


def _number(value: float, *sources: Constant) -> Constant:
    if not math.isfinite(value):
        raise ArithmeticError
    return settled(value, all(source.fixed for source in sources))


def _plus(a: Constant, b: Constant) -> Constant:
    return _number(a.value + b.value, a, b)


def _times(a: Constant, b: Constant) -> Constant:
    if a.value and b.value and abs(a.value * b.value) < 1e-300:
        raise ArithmeticError
    return _number(a.value * b.value, a, b)


def _added(*sums: Terms) -> Terms:
    total: Terms = {}
    for terms in sums:
        for powers, coefficient in terms.items():
            total[powers] = _plus(total[powers], coefficient) if powers in total else coefficient
    return {powers: coefficient for powers, coefficient in total.items() if coefficient.value}


class _Algebra:
    def __init__(self, primitives: PrimitiveSet, allowed: set[str], nonnegative_columns: list[int]) -> None:
        self.primitives, self.allowed, self.nonnegative_columns = primitives, allowed, nonnegative_columns
        self.inside: dict[Tree, Terms] = {}
        """The terms of each tree built so far, so that brackets can be opened again."""

    def tree(self, terms: Terms) -> Tree:
        self.inside[tree := sum_tree(terms, self.allowed)] = terms
        return tree

    def terms(self, node: Tree, arguments: list[Terms]) -> Terms:
        if isinstance(node, Constant):
            return _added({(): Constant(float(node.value), node.fixed)})
        if isinstance(node, Variable):
            return {((node, ONE),): ONE}
        match node.primitive, arguments:
            case "add", [left, right]:
                return self.opened(_added(left, right))
            case "sub", [left, right]:
                return self.opened(_added(left, self.product([{(): _MINUS_ONE}, right])))
            case "mul", [left, right]:
                return self.opened(self.product([left, right]))
            case "div", [left, right]:
                return self.opened(self.product([left, self.power(right, _MINUS_ONE)]))
            case "pow", [base, exponent] if not any(exponent):
                return self.power(base, exponent.get((), ZERO))
            case name, [base] if name in _EXPONENTS:
                return self.power(base, _EXPONENTS[name])
        return self.function(node.primitive, *arguments)

    def as_one_term(self, terms: Terms) -> tuple[tuple[Power, ...], Constant]:
        return next(iter(terms.items()), ((), ZERO)) if len(terms) <= 1 else (((self.tree(terms), ONE),), ONE)

    def product(self, factors: Iterable[Terms]) -> Terms:
        coefficient, exponents = ONE, dict[Tree, Constant]()
        for powers, number in map(self.as_one_term, factors):
            coefficient = _times(coefficient, number)
            for base, exponent in powers:
                exponents[base] = _plus(exponents[base], exponent) if base in exponents else exponent
        return _added(
            {in_order({base: power for base, power in exponents.items() if power.value}): coefficient}
        )

    def power(self, terms: Terms, exponent: Constant) -> Terms:
        powers, coefficient = self.as_one_term(terms)
        if not powers:
            return self.function("pow", terms, {(): exponent})
        # (a*b)^p is a^p*b^p for a whole p, or where no sign can be lost. A free p must stay one constant.
        keeps_signs = all(self.is_nonnegative(base) for base, _ in powers) or (
            len(powers) == 1 and powers[0][1].value % 2
        )
        spreads = exponent.value.is_integer() or (coefficient.value > 0 and keeps_signs)
        stays_one = len(powers) == 1 and (coefficient == ONE or not coefficient.fixed)
        if not (spreads and (exponent.fixed or stays_one)):
            return self.product([{((self.tree(terms), exponent),): ONE}])
        raised = (
            ONE
            if coefficient.value == 1
            else _number(coefficient.value**exponent.value, coefficient, exponent)
        )
        if not raised.value:
            raise ArithmeticError
        return self.product(
            [{(): raised}, *(self.raised(base, _times(old, exponent)) for base, old in powers)]
        )

    def raised(self, base: Tree, exponent: Constant) -> Terms:
        """One power. `sqrt(a*b)^2` no longer needs its brackets."""
        is_product = isinstance(base, Call) and base.primitive in ("mul", "div", "square")
        if is_product and exponent.fixed and exponent.value.is_integer():
            return self.power(self.inside[base], exponent)
        return {((base, exponent),): ONE}

    def opened(self, terms: Terms) -> Terms:
        """Multiply out each `c*(a + b)` where that shortens the whole."""
        for powers in list(terms):
            if powers in terms and len(powers) == 1 and powers[0][1].value == 1:
                coefficient, inner = terms[powers], self.inside.get(powers[0][0], {})
                if len(inner) > 1:
                    others = {key: number for key, number in terms.items() if key != powers}
                    trial = _added(
                        others, {key: _times(coefficient, number) for key, number in inner.items()}
                    )
                    if coefficient.value == 1 or self.is_simpler(trial, terms):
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
        if name in _EVEN | _ODD and all(number.value < 0 for number in arguments[0].values()):
            mirrored = self.function(name, {key: negated(number) for key, number in arguments[0].items()})
            return mirrored if name in _EVEN else self.product([{(): _MINUS_ONE}, mirrored])
        return {((call(name, *trees), ONE),): ONE}

    def is_nonnegative(self, tree: Tree) -> bool:
        def judge(node: Tree, arguments: list[bool]) -> bool:
            if isinstance(node, Call):
                keeps_sign = node.primitive in (
                    "add",
                    "mul",
                    "div",
                    "pow",
                    "cbrt",
                    "tanh",
                    "atan",
                    "min",
                    "max",
                )
                return node.primitive in ("exp", "abs", "sqrt", "square", "acos") or (
                    keeps_sign and all(arguments)
                )
            return node.value >= 0 if isinstance(node, Constant) else node.column in self.nonnegative_columns

        return fold(tree, judge)
