"""Random changes of structure, for what no small insertion leads to."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from evoframe.formula import GROUP, Block, Factor, Sum, Term, block, group
from evoframe_assembly import tuning
from evoframe_assembly.forms import ONE, columns_in, scaled, sums_in, times, with_sum, without
from evoframe_assembly.fragments.grammar import Grammar

_Edit = Callable[[Sum, int], Sum | None]


class Editor:
    """Each edit takes a sum and the index of one of its terms, and gives a new sum, or None if it cannot."""

    def __init__(self, rng: np.random.Generator, grammar: Grammar) -> None:
        self._rng, self._grammar, self._context = rng, grammar, grammar.context
        weights = tuning.EDIT_WEIGHTS.items()
        self._edits: list[_Edit] = [
            getattr(self, f"_{edit}") for edit, weight in weights for _ in range(weight)
        ]

    def edited(self, form: Sum) -> Sum:
        places = [(path, terms, index) for path, terms in sums_in(form) for index in range(len(terms))]
        for _ in range(tuning.EDIT_ATTEMPTS):
            path, terms, index = self._pick(places)
            if changed := self._pick(self._edits)(terms, index):
                return with_sum(form, path, changed)
        return form

    def shifted(self, terms: Sum) -> Sum:
        """Every column at an unusual power as `(x + c)^p`, for which such a power often stands in."""

        def shift(factor: Factor) -> Factor:
            base, power, free = factor
            if isinstance(base, Block):
                return Factor(block(base.function, *map(self.shifted, base.arguments)), power, free)
            if not self._context.positive[base] or (power in tuning.USUAL_POWERS and not free):
                return factor
            offset = Term(tuning.FIRST_SHIFT * math.exp(self._context.log_scale(base)), True)
            return Factor(group(offset, Term(factors=(Factor(base),))), power, True)

        return tuple(term._replace(factors=tuple(map(shift, term.factors))) for term in terms)

    def _pick[T](self, options: Sequence[T]) -> T:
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
        size = self._rng.uniform(*np.log(bend.sizes)) - self._context.term_log_scale(Term(factors=factors))
        sign = -1 if self._rng.random() < bend.negative else 1
        return bend.build(Term(sign * math.exp(size), True, factors))

    def _swap(self, terms: Sum, index: int, new: Term) -> Sum:
        """Put in a term of about the size of the old one."""
        excess = self._context.term_log_scale(new) - self._context.term_log_scale(terms[index])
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
        power = self._pick(tuning.INNER_POWERS)
        new = self._shaped(tuple(Factor(b, p * power, free) for b, p, free in inside.factors))
        return self._swap(
            terms, index, times(picked[1], new._replace(power=new.power * self._pick(tuning.OUTER_POWERS)))
        )

    def _recurve(self, terms: Sum, index: int) -> Sum | None:
        """`exp(u)` and `(1 + u/a)^a` agree while `u` is small."""
        match self._pick_factor(terms[index], blocks_only=True):
            case Factor(Block(function="exp") as base, _, _), rest:
                power = self._pick(tuning.EDITED_POWERS)
                size = max(1.0, 2 * math.exp(self._context.log_scale(group(*base.terms))))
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
        loose = [factor.free or self._rng.random() < tuning.BEND_EXACT_CHANCE for factor in term.factors]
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
        other = (
            (Factor(self._pick(columns)),)
            if columns and self._rng.random() < tuning.SHIFT_BY_COLUMN_CHANCE
            else ()
        )
        size = self._context.log_scale(base) - self._context.term_log_scale(Term(factors=other))
        shift = Term(self._pick(tuning.SHIFTS) * math.exp(size), True, other)
        power = self._pick((power, power, self._pick(tuning.EDITED_POWERS)))
        return self._swap(
            terms, index, times(rest, Factor(group(Term(factors=(Factor(base),)), shift), power, free))
        )

    def _change_power(self, terms: Sum, index: int) -> Sum | None:
        if not (picked := self._pick_factor(terms[index])):
            return None
        (base, power, _), rest = picked
        if isinstance(base, Block) and base.function == GROUP and not base.terms[0].factors:
            # `(1 + u)^p` keeps its slope as `(1 + u*p/q)^q`.
            new = self._pick(tuning.EDITED_POWERS)
            inside = group(base.terms[0], *(scaled(term, power / new) for term in base.terms[1:]))
            return self._swap(terms, index, times(rest, Factor(inside, new)))
        options = [
            Factor(base, self._pick(tuning.EDITED_POWERS)),
            Factor(base, round(power) + self._pick((-1.0, 0.0, 1.0))),
        ]
        if isinstance(base, Block):
            options += [Factor(base, power, True)] * 2
        return self._swap(terms, index, times(rest, self._pick(options)))

    def _wrap(self, terms: Sum, index: int) -> Sum | None:
        """Put the term, or the whole sum, under a function or a power."""
        inside, others = (terms, ()) if self._rng.random() < 0.5 else ((terms[index],), without(terms, index))
        size = math.exp(self._context.log_scale(group(*inside)))
        if len(inside) > 1 and self._rng.random() < 0.5:
            unit = group(*(scaled(term, 1 / size) for term in inside))
            return (Term(size, True, (Factor(unit, 1.0, True),)),)
        return (*others, Term(size, True, (self._shaped((Factor(group(*inside)),)),)))

    def _bend_gently(self, terms: Sum, index: int) -> Sum | None:
        """`u` becomes `sin(k*u)/k` or the like, which differs little until fitting raises `k`."""
        functions = [name for name in tuning.GENTLE_BENDS if name in self._context.primitives]
        factors = terms[index].factors
        if not functions or not factors:
            return None
        # Squares and fitted powers are the likeliest to be the start of some function's series.
        chosen = max(
            factors,
            key=lambda factor: (
                self._rng.random() * (1 + tuning.SERIES_FAVOUR * (factor.free or factor.power == 2))
            ),
        )
        (base, power, _), rest = (
            chosen,
            terms[index]._replace(factors=without(factors, factors.index(chosen))),
        )
        inside = Term(factors=(Factor(base),))
        if self._rng.random() < tuning.WHOLE_TERM_CHANCE:
            inside, rest, power = Term(factors=factors), rest._replace(factors=()), 1.0
        rate = self._pick(tuning.GENTLE_RATES) * math.exp(-self._context.term_log_scale(inside))
        function, angle = self._pick(functions), scaled(inside, rate)
        bent = block(function, (ONE, angle) if function == "log" else (angle,))
        if function == "exp":
            bent = group(Term(-1.0), Term(factors=(Factor(bent),)))
        power = power if self._rng.random() < 0.5 else float(round(power) or 1)
        return (*without(terms, index), scaled(times(rest, Factor(bent, power)), rate**-power))

    def _add_constant(self, terms: Sum, index: int) -> Sum | None:
        size = math.exp(self._context.term_log_scale(terms[index]))
        return (
            *terms,
            Term(
                self._rng.normal(0, tuning.NEW_TERM_SHARE) * min(size, self._pick((size, tuning.NEW_PHASE))),
                True,
            ),
        )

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
        size = math.exp(-self._context.term_log_scale(Term(factors=(factor,))))
        return (
            Term(1.0, True, (factor, Factor(group(rest, *(scaled(t, size) for t in without(terms, index)))))),
        )

    def _add_instead(self, terms: Sum, index: int) -> Sum | None:
        """`a^p * b^q` becomes `(a^r + c*b^r)^s`."""
        first = self._pick_factor(terms[index])
        if not first or not (second := self._pick_factor(first[1])):
            return None
        power = self._pick(tuning.ADDED_POWERS)
        parts = [Term(factors=(Factor(picked[0].base, power),)) for picked in (first, second)]
        unit = group(*(scaled(part, math.exp(-self._context.term_log_scale(part))) for part in parts))
        outer = (first[0].power + second[0].power) / power
        return self._swap(terms, index, times(second[1], Factor(unit, outer or 0.5, True)))

    def _rescale(self, terms: Sum, index: int) -> Sum | None:
        """A new start for a coefficient, which may be a frequency stuck in the wrong valley."""
        return (
            *without(terms, index),
            scaled(terms[index], self._pick((*tuning.RESCALINGS, self._rng.lognormal()))),
        )

    def _repeat_term(self, terms: Sum, index: int) -> Sum | None:
        """A second term like the first, with one block at another rate, power or phase."""
        if not (picked := self._pick_factor(terms[index], blocks_only=True)):
            return None
        (base, power, free), rest = picked
        assert isinstance(base, Block)
        faster = tuple(scaled(t, self._pick(tuning.TWIN_RATES)) if t.factors else t for t in base.terms)
        twin = self._pick(
            [
                Factor(base, power + 1, free),
                Factor(block(base.function, faster, *base.arguments[1:]), power, free),
            ]
        )
        return (*terms, scaled(times(rest, twin), tuning.NEW_TERM_SHARE))
