"""Other ways to write a form, and shorter forms close to it: what the finishing stage tries."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, permutations, product

from evoframe.formula import GROUP, Block, Factor, Sum, Term, block, group
from evoframe_assembly.forms import ONE, scaled, sums_in, times, with_sum, without
from evoframe_assembly.normalising import normal

_MOST_TERMS = 40


def rewrites(form: Sum) -> Iterator[Sum]:
    yield form
    yield _cleared(form)
    for path, terms in sums_in(form):
        changes = [*_collected(terms), *_factored(terms), *_squares_completed(terms), *_waves_merged(terms)]
        with suppress(ArithmeticError):
            changes.append(expanded(terms))
        for index, term in enumerate(terms):
            others = without(terms, index)
            changes += [others, *((*others, changed) for changed in _term_rewrites(term))]
        changes += _angles_doubled(terms)
        yield from (with_sum(form, path, changed) for changed in changes if changed and changed != terms)


def expanded(terms: Sum) -> Sum:
    """With every bracket that has a small whole power multiplied out."""
    result: list[Term] = []
    for term in terms:
        parts = [Term(term.coefficient, term.free)]
        for factor in term.factors:
            if (inside := _group_terms(factor)) and factor.power in (1, 2, 3):
                for _ in range(int(factor.power)):
                    parts = [_product(a, b) for a, b in product(parts, expanded(inside))]
                    if len(parts) > _MOST_TERMS:
                        return terms
            else:
                parts = [times(part, factor) for part in parts]
        result += parts
    return normal(tuple(result))


def _term_rewrites(term: Term) -> Iterator[Term]:
    groups = [(factor, terms) for factor in term.factors if (terms := _group_terms(factor))]
    for f, (base, power, free) in enumerate(term.factors):
        yield (rest := Term(term.coefficient, True, without(term.factors, f)))
        if isinstance(base, Block) and base.function != GROUP:
            yield times(rest, Factor(group(*base.terms), power, free))
            # Many a function, such as a cosine, starts out as a square.
            yield from (times(rest, Factor(group(*inside), 2.0)) for _, inside in sums_in(base.terms))
    for bracket, terms in groups:
        if abs(bracket.power) == 0.5 and len(terms) == 3:  # sqrt(a^2 + 2*a*b + b^2)
            for index, cross in enumerate(terms):
                a, b = (Factor(group(square), 0.5) for square in without(terms, index))
                root = group(Term(factors=(a,)), Term(math.copysign(1, cross.coefficient), True, (b,)))
                kept = tuple(factor for factor in term.factors if factor != bracket)
                yield Term(term.coefficient, True, (*kept, Factor(root, 2 * bracket.power)))
    for (first, left), (second, right) in combinations(groups, 2):
        if first.power == second.power:  # (a + b)*(a - b)
            merged = group(*(_product(a, b) for a, b in product(left, right)))
            kept = tuple(factor for factor in term.factors if factor not in (first, second))
            yield Term(term.coefficient, term.free, (*kept, first._replace(base=merged)))


def _collected(terms: Sum) -> Iterator[Sum]:
    """`a*f + b*f + c` as `(a + b)*f + c`."""
    for shared in dict.fromkeys(factor for term in terms for factor in term.factors):
        holders = [
            t._replace(factors=tuple(f for f in t.factors if f != shared))
            for t in terms
            if shared in t.factors
        ]
        if 1 < len(holders) < len(terms):
            others = (term for term in terms if shared not in term.factors)
            yield (*others, Term(1.0, True, (shared, Factor(group(*holders)))))


def _factored(terms: Sum) -> Iterator[Sum]:
    """`a*x*y + b*x + c*y + d` as `(x + e)*(a*y + b)`, wherever the powers allow; fitting decides the rest."""
    for base in dict.fromkeys(factor.base for term in terms for factor in term.factors):
        by_power: defaultdict[tuple[Factor, ...], dict[tuple[Factor, ...], float]] = defaultdict(dict)
        for coefficient, _, factors in terms:
            power = tuple(factor for factor in factors if factor.base == base)
            by_power[power][tuple(factor for factor in factors if factor.base != base)] = coefficient
        first, *others = by_power.values()
        if others and len(first) > 1 and all(other.keys() == first.keys() for other in others):
            lead = next(iter(first))
            in_base = group(
                *(Term(rest[lead] / first[lead], True, power) for power, rest in by_power.items())
            )
            without_it = group(*(Term(coefficient, True, factors) for factors, coefficient in first.items()))
            yield (Term(1.0, True, (Factor(in_base), Factor(without_it))),)


def _squares_completed(terms: Sum) -> Iterator[Sum]:
    """`a^2 - 2*a*b + b^2` as `(a - b)^2`, wherever the powers allow; fitting decides whether it holds."""
    powers = [Counter({factor.base: factor.power for factor in term.factors}) for term in terms]
    for a, b in combinations(range(len(terms)), 2):
        middle = Counter({base: (powers[a][base] + powers[b][base]) / 2 for base in (*powers[a], *powers[b])})
        if middle in powers and terms[a].coefficient * terms[b].coefficient > 0:
            cross = powers.index(middle)
            inverse = (Factor(base, -power) for base, power, _ in terms[a].factors)
            ratio = Term(
                terms[cross].coefficient / terms[a].coefficient / 2, True, (*terms[cross].factors, *inverse)
            )
            others = (term for index, term in enumerate(terms) if index not in (a, b, cross))
            yield (*others, times(terms[a], Factor(group(ONE, ratio), 2.0)))


def _angles_doubled(terms: Sum) -> Iterator[Sum]:
    """`cos(u)^2` as `(1 + cos(2*u))/2`, multiplied out."""
    for index, term in enumerate(terms):
        for f, (base, power, _) in enumerate(term.factors):
            if isinstance(base, Block) and base.function in ("sin", "cos") and power == 2:
                wave = Factor(block("cos", tuple(scaled(inner, 2) for inner in base.terms)))
                half = Term(term.coefficient / 2, True, without(term.factors, f))
                with suppress(ArithmeticError):
                    yield expanded(
                        (
                            *without(terms, index),
                            half,
                            scaled(times(half, wave), 1 if base.function == "cos" else -1),
                        )
                    )


def _waves_merged(terms: Sum) -> Iterator[Sum]:
    """`a*cos(u) + b*sin(v)` as one wave with a phase; fitting decides whether `v` is `u`."""
    waves = [
        (index, base, without(term.factors, f))
        for index, term in enumerate(terms)
        for f, (base, power, _) in enumerate(term.factors)
        if isinstance(base, Block) and power == 1
    ]
    for (a, cosine, rest), (b, sine, other_rest) in permutations(waves, 2):
        if (cosine.function, sine.function) == ("cos", "sin") and a != b and rest == other_rest:
            x, y = terms[a].coefficient, terms[b].coefficient
            wave = Factor(block("cos", (*cosine.terms, Term(-math.atan2(y, x), True))))
            others = (term for index, term in enumerate(terms) if index not in (a, b))
            yield (*others, Term(math.hypot(x, y), True, (*rest, wave)))


def _cleared(terms: Sum) -> Sum:
    """With no division inside any bracket: `(a + b/c)/(1 + d/c)` as `(a*c + b)/(c + d)`."""
    result = []
    for coefficient, free, factors in terms:
        cleared: list[Factor] = []
        for base, power, loose in factors:
            if isinstance(base, Block) and base.function == GROUP:
                inside = _cleared(base.terms)
                below = {
                    f.base: f
                    for f in sorted(
                        (f for t in inside for f in t.factors if f.power < 0), key=lambda f: -f.power
                    )
                }
                base = group(
                    *(times(term, *(Factor(b, -p) for b, p, _ in below.values())) for term in inside)
                )
                cleared += [Factor(b, p * power, loose) for b, p, _ in below.values()]
            elif isinstance(base, Block):
                base = block(base.function, *map(_cleared, base.arguments))
            cleared.append(Factor(base, power, loose))
        result.append(Term(coefficient, free, tuple(cleared)))
    return tuple(result)


def _group_terms(factor: Factor) -> Sum:
    return factor.base.terms if isinstance(factor.base, Block) and factor.base.function == GROUP else ()


def _product(a: Term, b: Term) -> Term:
    return Term(a.coefficient * b.coefficient, a.free or b.free, a.factors + b.factors)
