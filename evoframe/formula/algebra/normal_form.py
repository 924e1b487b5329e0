"""The normal form: constants folded, like terms and factors merged, no needless brackets, and all in order.

A rule may give the formula a value where it had none, as `x/x` becomes `1`, but never the reverse.
"""

import math
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from evoframe.formula.algebra.forms import (
    GROUP,
    Block,
    Factor,
    Sum,
    Term,
    block,
    bracketed,
    form_size,
    group,
    negated,
)
from evoframe.formula.evaluator.prediction import predictor
from evoframe.formula.exact import settled
from evoframe.formula.primitives import STANDARD, PrimitiveSet
from evoframe.formula.tree import Constant, call

REMEMBERED = 2048
"""Terms and blocks. Most of a guess is its parent's, and in normal form already."""

_INVERSES = {"exp": "log", "log": "exp"}
_EVEN = {"cos", "abs"}
_ODD = {"sin", "tan", "tanh", "asin", "atan", "cbrt", GROUP}
_NEVER_NEGATIVE = {"exp", "abs", "acos"}
_KEEP_POSITIVE = {"pow", "cbrt", "tanh", "atan", "min", "max", GROUP}
_SMALLEST = 1e-300
_ZERO, _ONE = (Term(0.0),), Term()


class Algebra:
    """Its public methods are the choices that a subclass may make in its own way.

    All raise ArithmeticError if a folded number has no value, or none that a float can hold.
    """

    def __init__(
        self, primitives: PrimitiveSet = STANDARD, nonnegative_columns: Collection[int] = ()
    ) -> None:
        self._primitives, self._nonnegative_columns = primitives, nonnegative_columns
        self._term: Callable[[Term], Term] = lru_cache(REMEMBERED)(self.normal_term)
        self._block = lru_cache(REMEMBERED)(self.normal_block)

    def normal(self, terms: Sum) -> Sum:
        """Empty for zero. Normalising it again changes nothing."""
        terms = self._merged(terms)
        for index, term in enumerate(terms):
            if inside := bracketed(term):
                parts = [
                    Term(_times(c, term.coefficient, f or term.free), f or term.free, rest)
                    for c, f, rest in inside
                ]
                if self.opens(term, terms, opened := (*terms[:index], *parts, *terms[index + 1 :])):
                    return self.normal(opened)
        return terms

    def normal_term(self, term: Term) -> Term:
        coefficient, free, factors = term
        if not math.isfinite(coefficient):
            raise ArithmeticError
        if not factors or (len(factors) == 1 and isinstance(factors[0].base, int) and factors[0].power):
            return term
        powers: dict[int | Block, Factor] = {}
        pending = list(factors)
        while pending:
            base, power, loose = factor = pending.pop()
            if isinstance(base, Block) and power:
                outside, inside = self._block(base, power, loose, free)
                if outside.coefficient != 1 or outside.free:
                    free = free or outside.free or loose
                    coefficient = _times(coefficient, _raised(outside.coefficient, power), free)
                pending += [
                    Factor(b, _times(p, power, f or loose), f or loose) for b, p, f in outside.factors
                ]
                if inside is None:
                    continue
                factor = Factor(base := inside, power, loose)
            if like := powers.pop(base, None):
                pending.append(
                    Factor(base, _checked(like.power + power, like.free or loose), like.free or loose)
                )
            else:
                powers[base] = factor
        kept = [factor for factor in powers.values() if factor.power]
        found = Term(coefficient, free, tuple(sorted(kept, key=_factor_order) if len(kept) > 1 else kept))
        return found if free == term.free else self.normal_term(found)

    def normal_block(
        self, base: Block, power: float, loose: bool, scalable: bool
    ) -> tuple[Term, Block | None]:
        """The block as a term that leaves its brackets, times the block that stays, if any.

        It is raised to a `power`, which is fitted if `loose`, and has a fitted coefficient if `scalable`.
        """
        function, arguments = (
            base.function,
            tuple(self.normal(terms) or (Term(0.0),) for terms in base.arguments),
        )
        terms, whole = arguments[0], float(power).is_integer()
        if function == GROUP and len(terms) == 1 and self.spreads(terms[0], power, loose):
            return terms[0], None
        if function != GROUP and (simpler := self._without_function(function, arguments)):
            return Term(factors=(simpler,)), None
        if function in _EVEN or (function in _ODD and whole and len(terms) > (function == GROUP)):
            leading = terms[len(terms) > 1 and not terms[0].factors].coefficient
            sign_is_free = function in _EVEN or (scalable and function != GROUP)
            if leading < 0 and (sign_is_free or all(term.coefficient < 0 for term in terms)):
                return Term(1.0 if function in _EVEN else -1.0), block(function, self.normal(negated(terms)))
        return _ONE, Block(function, arguments)

    def spreads(self, term: Term, power: float, loose: bool) -> bool:
        """Whether `(c*a*b)^p` becomes `c^p*a^p*b^p`: no sign may be lost, and no fitted number gained."""
        coefficient, free, factors = term
        if loose and len(factors) + (not free and coefficient != 1) > 1:
            return False
        is_one_odd_power = len(factors) == 1 and factors[0].power % 2 != 0
        keeps_signs = is_one_odd_power or all(self._is_nonnegative(factor.base) for factor in factors)
        return float(power).is_integer() or not factors or (coefficient > 0 and keeps_signs)

    def opens(self, term: Term, before: Sum, after: Sum) -> bool:
        """Whether to multiply out a sum's term `c*(a + b)`: if that simplifies the whole."""
        changes = [cost(self._merged(after)) - cost(before) for cost in (form_size, _fitted_numbers)]
        return (term.coefficient == 1 and not term.free) or (max(changes) <= 0 and any(changes))

    def _merged(self, terms: Iterable[Term]) -> Sum:
        merged: dict[tuple[Factor, ...], Term] = {}
        pending = list(terms)
        while pending:
            term = self._term(pending.pop())
            if like := merged.pop(term.factors, None):
                free = like.free or term.free
                pending.append(Term(_checked(like.coefficient + term.coefficient, free), free, term.factors))
            else:
                merged[term.factors] = term
        kept = [term for term in merged.values() if term.coefficient]
        return tuple(sorted(kept, key=_term_order) if len(kept) > 1 else kept)

    def _without_function(self, function: str, arguments: tuple[Sum, ...]) -> Factor | None:
        """The same value, if it can be had without calling the function."""
        numbers = [None if terms[-1].factors else terms[0] for terms in arguments]
        if all(numbers) and any(primitive.name == function for primitive in self._primitives.by_code):
            tree = call(function, *(Constant(terms[0].coefficient) for terms in arguments))
            value, free = (
                predictor(tree, self._primitives)(np.empty((1, 0))).item(),
                _fitted_numbers(sum(arguments, ())) > 0,
            )
            return Factor(group(Term(_checked(value, free), free)))
        match function, arguments, numbers:
            case "pow", (base, _), (_, Term(power, free)):
                return Factor(group(*base), power, free)
            case "where", (_, positive, otherwise), (Term(condition), _, _):
                return Factor(group(*(positive if condition > 0 else otherwise)))
            case "min" | "max", (first, second), _ if first == second:
                return Factor(group(*first))
            case "abs", (terms,), _ if self._is_nonnegative(group(*terms)):
                return Factor(group(*terms))
            case "exp" | "log", ((Term(1, False, (Factor(Block(inner, (terms,)), 1, False),)),),), _:
                return Factor(group(*terms)) if inner == _INVERSES[function] else None
        return None

    def _is_nonnegative(self, base: int | Block) -> bool:
        if isinstance(base, int):
            return base in self._nonnegative_columns
        return base.function in _NEVER_NEGATIVE or (
            base.function in _KEEP_POSITIVE
            and all(
                coefficient >= 0
                and all(p % 2 == 0 or p % 1 or self._is_nonnegative(b) for b, p, _ in factors)
                for coefficient, _, factors in sum(base.arguments, ())
            )
        )


def _checked(value: float, free: bool) -> float:
    if not math.isfinite(value):
        raise ArithmeticError
    return value if free else settled(value)


def _times(a: float, b: float, free: bool) -> float:
    if a == 1 or b == 1:
        return a * b
    return _checked(math.nan if a and b and abs(a * b) < _SMALLEST else a * b, free)


def _raised(value: float, power: float) -> float:
    result = value**power
    if isinstance(result, complex) or (value and not result):
        raise ArithmeticError
    return float(result)


def _fitted_numbers(terms: Sum) -> int:
    factors = [factor for term in terms for factor in term.factors]
    inside = [argument for base, _, _ in factors if isinstance(base, Block) for argument in base.arguments]
    return sum(term.free for term in terms) + sum(f.free for f in factors) + sum(map(_fitted_numbers, inside))


def _factor_order(factor: Factor) -> tuple[Any, ...]:
    base, power, free = factor
    return (0, base, power, free) if isinstance(base, int) else (1, _block_order(base), power, free)


@lru_cache(REMEMBERED)
def _block_order(base: Block) -> tuple[Any, ...]:
    return base.function, [[(_term_order(term), term[:2]) for term in terms] for terms in base.arguments]


def _term_order(term: Term) -> tuple[Any, ...]:
    return len(term.factors), *map(_factor_order, term.factors)
