"""A form is a formula as people write it: a sum of terms, each a coefficient times powers of factors."""

from typing import NamedTuple

GROUP = ""
"""The function of a block that is only a pair of brackets."""


class Factor(NamedTuple):
    base: int | Block
    """A column, or something in brackets."""
    power: float = 1.0
    free: bool = False
    """Whether the power is fitted rather than exact."""


class Term(NamedTuple):
    coefficient: float = 1.0
    free: bool = False
    """Whether the coefficient is fitted rather than exact."""
    factors: tuple[Factor, ...] = ()


type Sum = tuple[Term, ...]


class Block(NamedTuple):
    """A function of sums."""

    function: str
    arguments: tuple[Sum, ...]

    @property
    def terms(self) -> Sum:
        return self.arguments[0]


def block(function: str, *arguments: Sum) -> Block:
    return Block(function, arguments)


def group(*terms: Term) -> Block:
    return Block(GROUP, (terms,))


def negated(terms: Sum) -> Sum:
    return tuple(Term(-coefficient, free, factors) for coefficient, free, factors in terms)


def bracketed(term: Term) -> Sum:
    """The `a + b` of a term `c*(a + b)`; nothing for any other term."""
    match term.factors:
        case (Factor(Block("", (terms,)), 1, False),):
            return terms
    return ()


def form_size(terms: Sum) -> int:
    """The `size` of a normal form's tree, without building it."""
    nodes = int(len(terms) > 1)
    for coefficient, _, factors in terms:
        has_number = coefficient != 1 or not factors
        nodes += has_number + (has_number + len(factors) > 1)
        for base, power, _ in factors:
            nodes += 2 * (power != 1)
            nodes += 1 if isinstance(base, int) else bool(base.function) + sum(map(form_size, base.arguments))
    return nodes
