"""A form is a formula as people write it: a sum of terms, each a coefficient times powers of factors."""

import zlib
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, TypeAlias

GROUP = ""
"""The function of a block that is only a pair of brackets."""


class Factor(NamedTuple):
    base: "int | Block"
    """A column, or something in brackets."""
    power: float = 1.0
    free: bool = False
    """Whether the power is fitted rather than exact."""


class Term(NamedTuple):
    coefficient: float = 1.0
    free: bool = False
    """Whether the coefficient is fitted rather than exact."""
    factors: tuple[Factor, ...] = ()


Sum: TypeAlias = tuple[Term, ...]


class Block(NamedTuple):
    """A function of sums. A whole formula is a group. Build one with `block`."""

    skeleton: int
    """A hash of everything but the values of fitted numbers, the same in every process."""
    size: int
    """Nodes, with extra for what lends itself to imitating other forms: functions, nesting, fitted powers."""
    families: int
    """A bit for each family of functions that it uses."""
    function: str
    arguments: tuple[Sum, ...]

    @property
    def terms(self) -> Sum:
        return self.arguments[0]


Path: TypeAlias = tuple[tuple[int, int, int], ...]
"""Leads to a sum inside another: at each level a term, a factor and an argument."""

ONE = Term()
_FAMILIES, _OTHER_FAMILY = {"sin": 1, "cos": 1, "exp": 2, "log": 4}, 8


def block(function: str, *arguments: Sum) -> Block:
    marks: list[float] = [_mark(function)]
    size = families = 0
    for terms in arguments:
        size += len(terms) > 1
        for coefficient, free, factors in terms:
            # Offsets keep the kinds of mark apart, and -1 from -2, which Python hashes alike.
            marks.append(0.1 if free else coefficient + 0.3)
            parts = len(factors) + (free or coefficient != 1 or not factors)
            size += parts - len(factors) + (parts > 1)
            for base, power, loose in factors:
                size += (
                    3 + (abs(power) > 4)
                    if loose or power % 0.5
                    else 1
                    if power == 1
                    else 2
                    if power == -1
                    else 3
                )
                size += bool(loose or power % 0.5)
                if isinstance(base, int):
                    marks += base, 0.2 if loose else power + 0.7
                else:
                    marks += base.skeleton, 0.2 if loose else power + 0.7
                    size += base.size - 1
                    families |= base.families
    if function != GROUP:
        size += 5 if families else 2
        families |= _FAMILIES.get(function, _OTHER_FAMILY)
    return Block(abs(hash(tuple(marks))) | 1 << 40, int(size), families, function, arguments)


def group(*terms: Term) -> Block:
    return block(GROUP, terms)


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


def columns_in(terms: Sum) -> set[int]:
    columns: set[int] = set()
    for term in terms:
        for base, _, _ in term.factors:
            if isinstance(base, int):
                columns.add(base)
            else:
                columns.update(*map(columns_in, base.arguments))
    return columns


@cache
def _mark(function: str) -> int:
    return zlib.crc32(function.encode())
