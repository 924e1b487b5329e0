"""Ways to look into a form, and to make a changed copy."""

from collections.abc import Callable, Iterator, Mapping

from evoframe.formula import Block, Factor, Sum, Term, block

type Path = tuple[tuple[int, int, int], ...]
"""Leads to a sum inside another: at each level a term, a factor and an argument."""

ONE = Term()


def alone(base: int | Block) -> Sum:
    return (Term(factors=(Factor(base),)),)


def times(term: Term, *factors: Factor) -> Term:
    return Term(term.coefficient, term.free, term.factors + factors)


def scaled(term: Term, multiplier: float) -> Term:
    """The term times a fitted number."""
    return Term(term.coefficient * multiplier, True, term.factors)


def without(items: tuple[Term, ...] | tuple[Factor, ...], index: int) -> tuple:  # type: ignore[type-arg]
    return items[:index] + items[index + 1 :]


def sums_in(terms: Sum, path: Path = ()) -> Iterator[tuple[Path, Sum]]:
    """The sum itself and every one inside it."""
    yield path, terms
    for t, term in enumerate(terms):
        for f, factor in enumerate(term.factors):
            if isinstance(factor.base, Block):
                for a, argument in enumerate(factor.base.arguments):
                    yield from sums_in(argument, (*path, (t, f, a)))


def with_sum(terms: Sum, path: Path, replacement: Sum) -> Sum:
    """A copy in which the sum at `path` is replaced."""
    if not path:
        return replacement
    t, f, a = path[0]
    coefficient, free, factors = terms[t]
    base = factors[f].base
    assert isinstance(base, Block)
    inside = (
        *base.arguments[:a],
        with_sum(base.arguments[a], path[1:], replacement),
        *base.arguments[a + 1 :],
    )
    factor = Factor(block(base.function, *inside), *factors[f][1:])
    return (*terms[:t], Term(coefficient, free, (*factors[:f], factor, *factors[f + 1 :])), *terms[t + 1 :])


def with_numbers(terms: Sum, change: Callable[[float, bool], tuple[float, bool]]) -> Sum:
    """A copy in which each coefficient and power, and its mark, has gone through `change`."""

    def inside(base: int | Block) -> int | Block:
        return (
            base
            if isinstance(base, int)
            else block(base.function, *(with_numbers(a, change) for a in base.arguments))
        )

    return tuple(
        Term(
            *change(c, free),
            tuple(Factor(inside(base), *change(power, loose)) for base, power, loose in factors),
        )
        for c, free, factors in terms
    )


def substituted(terms: Sum, replacements: Mapping[int, Block]) -> Sum:
    """With blocks in place of some columns."""

    def inside(base: int | Block) -> int | Block:
        if isinstance(base, int):
            return replacements.get(base, base)
        return block(base.function, *(substituted(argument, replacements) for argument in base.arguments))

    return tuple(t._replace(factors=tuple(f._replace(base=inside(f.base)) for f in t.factors)) for t in terms)


def columns_in(terms: Sum) -> set[int]:
    columns: set[int] = set()
    for term in terms:
        for base, _, _ in term.factors:
            if isinstance(base, int):
                columns.add(base)
            else:
                columns.update(*map(columns_in, base.arguments))
    return columns
