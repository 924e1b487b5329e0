"""Spells a form so that its fitted numbers are those that a reader looks for."""

import math
from contextlib import suppress

from evoframe.formula import GROUP, Block, Factor, Sum, Term, group
from evoframe_assembly.forms import without


def with_bare_columns(terms: Sum) -> Sum:
    """`a*(1 - b*x)^2` as `c*(x - d)^2`, and `a/(1 + b/x)` as `a*x/(b + x)`: centre and knee then show."""
    return tuple(map(_term, terms))


def without_leading_minus(terms: Sum) -> Sum:
    """`-a/(1 - exp(x))` as `a/(exp(x) - 1)`."""
    (coefficient, free, factors), *others = terms
    for index, (base, power, loose) in enumerate(factors if coefficient < 0 and not others else ()):
        inside = base.terms if isinstance(base, Block) and base.function == GROUP else ()
        if power % 2 == 1 and not loose and any(term.coefficient < 0 for term in inside):
            turned = group(*(term._replace(coefficient=-term.coefficient) for term in inside))
            return (Term(-coefficient, free, (*without(factors, index), Factor(turned, power))),)
    return terms


def _term(term: Term) -> Term:
    coefficient, factors = term.coefficient, list(term.factors)
    for index, (base, power, free) in enumerate(term.factors):
        if isinstance(base, int):
            continue
        whole = float(power).is_integer() and not free
        match base.terms if base.function == GROUP else ():
            case (Term(1, False, ()), Term(slope, fitted, (Factor(int(), 1, False),) as bare)) if (
                term.free and (fitted or abs(slope) != 1) and (whole or slope > 0)
            ):
                sign = -1.0 if slope < 0 and power % 2 else 1.0
                with suppress(OverflowError):
                    coefficient *= (sign * slope) ** power
                    factors[index] = Factor(
                        group(Term(sign, False, bare), Term(sign / slope, fitted)), power, free
                    )
            case (Term(1, False, ()), Term(knee, fitted, (Factor(int(column), -1, False),))) if (
                whole and power < 0
            ):
                if not any(factor.base == column for factor in factors):
                    factors[index] = Factor(group(Term(knee, fitted), Term(factors=(Factor(column),))), power)
                    factors.append(Factor(column, -power))
            case _:
                factors[index] = Factor(
                    Block(base.function, tuple(map(with_bare_columns, base.arguments))), power, free
                )
    if coefficient != term.coefficient and math.isclose(
        abs(coefficient), 1
    ):  # it only made up for the brackets
        return Term(math.copysign(1, coefficient), False, tuple(factors))
    return Term(coefficient, term.free, tuple(factors))
