"""Frees a form's exact numbers, so that fitting can carry a near miss to the truth."""

from collections.abc import Sequence
from enum import IntEnum

from evoframe_assembly.context import Context
from evoframe_assembly.forms import GROUP, Block, Factor, Sum, Term, block, columns_in

MOST_POWERS = 36
"""Past this many fitted powers a fit is slow, and seldom finds its way."""


class Freedom(IntEnum):
    NONE = 0
    COEFFICIENTS = 1
    POWERS = 2
    NEW_POWERS = 3
    """Each term also gets every column of the form, at the power 0."""


def relaxed(terms: Sum, freedom: Freedom, context: Context) -> Sum:
    """Terms and factors keep their places, so a path into the form also leads into its relaxed copy."""
    if freedom == Freedom.NONE:
        return terms
    columns = (
        [c for c in sorted(columns_in(terms)) if context.positive[c]] if freedom == Freedom.NEW_POWERS else []
    )
    if len(columns) * _count_terms(terms) > MOST_POWERS:
        columns = []
    return _relaxed(terms, freedom >= Freedom.POWERS, columns, context.positive, hold_first=False)


def _relaxed(terms: Sum, powers: bool, columns: Sequence[int], positive: list[bool], hold_first: bool) -> Sum:
    result = []
    for index, (coefficient, free, factors) in enumerate(terms):
        # A group's scale can move to the term outside it, so its first term stays as it is.
        held = hold_first and not index
        loosened = []
        for base, power, loose in factors:
            if isinstance(base, Block):
                inside = (
                    _relaxed(a, powers, columns, positive, base.function == GROUP) for a in base.arguments
                )
                base = block(base.function, *inside)
                loose = loose or (powers and not float(power).is_integer())
            else:
                loose = loose or (powers and positive[base] and not held)
            loosened.append(Factor(base, power, loose))
        if columns and factors and not held:
            present = {factor.base for factor in factors if isinstance(factor.base, int)}
            loosened += [Factor(column, 0.0, True) for column in columns if column not in present]
        result.append(Term(coefficient, free or not held, tuple(loosened)))
    return tuple(result)


def _count_terms(terms: Sum) -> int:
    blocks = [f.base for term in terms for f in term.factors if isinstance(f.base, Block)]
    inside = sum(_count_terms(argument) for inner in blocks for argument in inner.arguments)
    return inside + sum(bool(term.factors) for term in terms)
