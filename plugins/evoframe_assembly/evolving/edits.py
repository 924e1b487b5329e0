"""Random changes of structure, for what no small insertion leads to."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from evoframe_assembly.forms import (
    GROUP,
    ONE,
    Block,
    Factor,
    Sum,
    Term,
    block,
    columns_in,
    group,
    scaled,
    sums_in,
    times,
    with_sum,
    without,
)
from evoframe_assembly.fragments.grammar import Grammar
from evoframe_assembly.refining.layout import log_scale, term_log_scale

T = TypeVar("T")
_POWERS = (-1.0, -1.0, 1.0, 1.0, 2.0, -2.0, 0.5, -0.5)


class Editor:
    """Each edit takes a sum and the index of one of its terms, and gives a new sum, or None if it cannot."""

    def __init__(self, rng: np.random.Generator, grammar: Grammar) -> None:
        self._rng, self._grammar, self._context = rng, grammar, grammar.context
        weights: dict[Callable[[Sum, int], Sum | None], int] = {
            self._drop_term: 3,
            self._drop_factor: 3,
            self._reshape: 6,
            self._as_logarithm: 1,
            self._recurve: 3,
            self._unwrap: 2,
            self._bend_powers: 4,
            self._shift: 4,
            self._change_power: 4,
            self._wrap: 3,
            self._add_constant: 2,
            self._expand: 2,
            self._share_factor: 2,
            self._add_instead: 2,
            self._rescale: 2,
            self._repeat_term: 1,
        }
        self._edits = [edit for edit, weight in weights.items() for _ in range(weight)]

    def edited(self, form: Sum) -> Sum:
        places = [(path, terms, index) for path, terms in sums_in(form) for index in range(len(terms))]
        for _ in range(10):
            path, terms, index = self._pick(places)
            if changed := self._pick(self._edits)(terms, index):
                return with_sum(form, path, changed)
        return form

    def _pick(self, options: Sequence[T]) -> T:
        return options[int(self._rng.random() * len(options))]

    def _pick_factor(self, term: Term, blocks_only: bool = False) -> tuple[Factor, Term] | None:
        """One factor, and the term without it."""
        choices = [
            f for f, factor in enumerate(term.factors) if isinstance(factor.base, Block) or not blocks_only
        ]
        if not choices:
            return None
        f = self._pick(choices)
        rest = Term(term.coefficient, True, without(term.factors, f))
        return term.factors[f], rest

    def _shaped(self, factors: tuple[Factor, ...]) -> Factor:
        """A random bend of a product, scaled so that the bend shows."""
        bend = self._pick(self._grammar.bends[1:])
        size = self._rng.uniform(*np.log(bend.sizes)) - term_log_scale(Term(factors=factors), self._context)
        sign = -1 if self._rng.random() < bend.negative else 1
        return bend.build(Term(sign * math.exp(size), True, factors))

    def _swap(self, terms: Sum, index: int, new: Term) -> Sum:
        """Put in a term of about the size of the old one."""
        excess = term_log_scale(new, self._context) - term_log_scale(terms[index], self._context)
        return (*without(terms, index), scaled(new, math.exp(-excess)))

    def _drop_term(self, terms: Sum, index: int) -> Sum | None:
        return without(terms, index)

    def _drop_factor(self, terms: Sum, index: int) -> Sum | None:
        picked = self._pick_factor(terms[index])
        return picked and self._swap(terms, index, picked[1])

    def _reshape(self, terms: Sum, index: int) -> Sum | None:
        """Keep the product inside a block, and bend it another way."""
        if not (picked := self._pick_factor(terms[index], blocks_only=True)):
            return None
        base = picked[0].base
        assert isinstance(base, Block)
        inside = self._pick([term for term in base.terms if term.factors] or [ONE])
        power = self._pick((1.0, 1.0, 1.0, -1.0, -1.0, 0.5, 2.0))
        new = self._shaped(tuple(Factor(b, p * power, free) for b, p, free in inside.factors))
        return self._swap(
            terms, index, times(picked[1], new._replace(power=new.power * self._pick((1, 1, -1, 2))))
        )

    def _recurve(self, terms: Sum, index: int) -> Sum | None:
        """`exp(u)` and `(1 + u/a)^a` agree while `u` is small."""
        match self._pick_factor(terms[index], blocks_only=True):
            case Factor(Block(function="exp") as base, _, _), rest:
                power = self._pick(_POWERS)
                size = max(1.0, 2 * math.exp(log_scale(group(*base.terms), self._context)))
                inside = group(ONE, *(scaled(term, 1 / power / size) for term in base.terms))
                return (*without(terms, index), times(rest, Factor(inside, power * size, True)))
        return None

    def _as_logarithm(self, terms: Sum, index: int) -> Sum | None:
        """`a - b` is `b*log(a/b)` where the two nearly cancel."""
        first = terms[index]
        if not (rivals := [term for term in terms if term.coefficient * first.coefficient < 0]):
            return None
        second = self._pick(rivals)
        ratio = Term(
            -first.coefficient / second.coefficient,
            True,
            (*first.factors, *(f._replace(power=-f.power) for f in second.factors)),
        )
        others = (term for term in terms if term not in (first, second))
        return (
            (*others, scaled(times(second, Factor(block("log", (ratio,)))), -1))
            if "log" in self._context.primitives
            else None
        )

    def _unwrap(self, terms: Sum, index: int) -> Sum | None:
        """A function that hardly bends its argument gives way to it."""
        match self._pick_factor(terms[index], blocks_only=True):
            case Factor(Block() as base, power, free), rest:
                return self._swap(terms, index, times(rest, Factor(group(*base.terms), power, free)))
        return None

    def _bend_powers(self, terms: Sum, index: int) -> Sum | None:
        """Fitted powers often stand in for a function of the same columns."""
        term = terms[index]
        loose = [factor.free or self._rng.random() < 0.25 for factor in term.factors]
        inside = tuple(
            Factor(f.base, math.copysign(1, f.power))
            for f, taken in zip(term.factors, loose, strict=True)
            if taken
        )
        if not inside:
            return None
        outside = tuple(f for f, taken in zip(term.factors, loose, strict=True) if not taken)
        return self._swap(terms, index, Term(term.coefficient, True, (*outside, self._shaped(inside))))

    def _shift(self, terms: Sum, index: int) -> Sum | None:
        """`x^p` becomes `(x + c)^p` or `(x + c*y)^p`."""
        if not (picked := self._pick_factor(terms[index])):
            return None
        (base, power, free), rest = picked
        columns = sorted(columns_in(terms))
        other = (Factor(self._pick(columns)),) if columns and self._rng.random() < 0.4 else ()
        size = log_scale(base, self._context) - term_log_scale(Term(factors=other), self._context)
        shift = Term(self._pick((-0.1, 0.1, 1.0, -1.0)) * math.exp(size), True, other)
        power = self._pick((power, power, self._pick(_POWERS)))
        return self._swap(
            terms, index, times(rest, Factor(group(Term(factors=(Factor(base),)), shift), power, free))
        )

    def _change_power(self, terms: Sum, index: int) -> Sum | None:
        if not (picked := self._pick_factor(terms[index])):
            return None
        (base, power, _), rest = picked
        if isinstance(base, Block) and base.function == GROUP and not base.terms[0].factors:
            # `(1 + u)^p` keeps its slope as `(1 + u*p/q)^q`.
            new = self._pick(_POWERS)
            inside = group(base.terms[0], *(scaled(term, power / new) for term in base.terms[1:]))
            return self._swap(terms, index, times(rest, Factor(inside, new)))
        options = [
            Factor(base, self._pick(_POWERS)),
            Factor(base, round(power) + self._pick((-1.0, 0.0, 1.0))),
        ]
        if isinstance(base, Block):
            options += [Factor(base, power, True)] * 2
        return self._swap(terms, index, times(rest, self._pick(options)))

    def _wrap(self, terms: Sum, index: int) -> Sum | None:
        """Put the term, or the whole sum, under a function or a power."""
        inside, others = (terms, ()) if self._rng.random() < 0.5 else ((terms[index],), without(terms, index))
        size = math.exp(log_scale(group(*inside), self._context))
        if len(inside) > 1 and self._rng.random() < 0.5:
            unit = group(*(scaled(term, 1 / size) for term in inside))
            return (Term(size, True, (Factor(unit, 1.0, True),)),)
        return (*others, Term(size, True, (self._shaped((Factor(group(*inside)),)),)))

    def _add_constant(self, terms: Sum, index: int) -> Sum | None:
        size = math.exp(term_log_scale(terms[index], self._context))
        return (*terms, Term(self._rng.normal(0, 0.3) * min(size, self._pick((size, 3.0))), True))

    def _expand(self, terms: Sum, index: int) -> Sum | None:
        """Multiply out a bracket, so that each part can go its own way."""
        match self._pick_factor(terms[index], blocks_only=True):
            case Factor(Block(function=function) as base, power, _), rest if (
                function == GROUP and power >= 0.75
            ):
                rest = times(rest, Factor(base, round(power) - 1.0))
                return (
                    *without(terms, index),
                    *(scaled(times(rest, *t.factors), t.coefficient) for t in base.terms),
                )
        return None

    def _share_factor(self, terms: Sum, index: int) -> Sum | None:
        """`a*f + b` becomes `(a + b)*f`."""
        if len(terms) < 2 or not (picked := self._pick_factor(terms[index], blocks_only=True)):
            return None
        factor, rest = picked
        size = math.exp(-term_log_scale(Term(factors=(factor,)), self._context))
        return (
            Term(1.0, True, (factor, Factor(group(rest, *(scaled(t, size) for t in without(terms, index)))))),
        )

    def _add_instead(self, terms: Sum, index: int) -> Sum | None:
        """`a^p * b^q` becomes `(a^r + c*b^r)^s`."""
        first = self._pick_factor(terms[index])
        if not first or not (second := self._pick_factor(first[1])):
            return None
        power = self._pick((1.0, 2.0, 2.0))
        parts = [Term(factors=(Factor(picked[0].base, power),)) for picked in (first, second)]
        unit = group(*(scaled(part, math.exp(-term_log_scale(part, self._context))) for part in parts))
        outer = (first[0].power + second[0].power) / power
        return self._swap(terms, index, times(second[1], Factor(unit, outer or 0.5, True)))

    def _rescale(self, terms: Sum, index: int) -> Sum | None:
        """A new start for a coefficient, which may be a frequency stuck in the wrong valley."""
        return (*without(terms, index), scaled(terms[index], self._pick((-1, 0.5, 2, self._rng.lognormal()))))

    def _repeat_term(self, terms: Sum, index: int) -> Sum | None:
        """A second term like the first, with one block at another rate, power or phase."""
        if not (picked := self._pick_factor(terms[index], blocks_only=True)):
            return None
        (base, power, free), rest = picked
        assert isinstance(base, Block)
        faster = tuple(scaled(t, self._pick((0.3, 2, 3))) if t.factors else t for t in base.terms)
        twin = self._pick(
            [
                Factor(base, power + 1, free),
                Factor(block(base.function, faster, *base.arguments[1:]), power, free),
            ]
        )
        return (*terms, scaled(times(rest, twin), 0.3))
