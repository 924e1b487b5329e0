"""Shorter spellings that only a form's values reveal, as when one column was worked out from others."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from evoframe import Dataset, Floats
from evoframe.formula import Factor, Sum, Term, form_size
from evoframe_assembly import tuning
from evoframe_assembly.assembling.pursuit import sparse_fits
from evoframe_assembly.assembling.rationals import monomials
from evoframe_assembly.context import Context
from evoframe_assembly.finishing.rewriting import expanded
from evoframe_assembly.forms import sums_in, with_sum
from evoframe_assembly.refining.batches import values_of

_ROUNDING = 1e-9


def respellings(form: Sum, view: Dataset, context: Context) -> Iterator[Sum]:
    """The form with a sum, or each of its terms, as the shortest product or polynomial equal to it."""
    speller = _Speller(view, context)
    for path, terms in sums_in(form):
        with suppress(ArithmeticError):
            spellings = [speller.product(terms), speller.polynomial(terms)]
            spellings += map(speller.term_by_term, dict.fromkeys([terms, expanded(terms)]))
            shorter = (other for other in spellings if other and form_size(other) < form_size(terms))
            yield from (with_sum(form, path, other) for other in shorter)


class _Speller:
    def __init__(self, view: Dataset, context: Context) -> None:
        self._view, self._context = view, context
        self._positive = [column for column in context.varying if context.positive[column]]
        self._logs = np.vstack([np.ones(view.rows), np.log(view.columns[self._positive])])
        self._products, self._monomials = monomials(
            view.columns[context.varying], tuning.RESPELLING_MONOMIALS
        )

    def term_by_term(self, terms: Sum) -> Sum:
        return sum((self.product((term,)) or (term,) for term in terms), ())

    def product(self, terms: Sum) -> Sum:
        values = values_of(terms, self._view, self._context)
        sign = math.copysign(1, values[0])
        for picked, (scale, *powers) in _exact_fit(np.log(sign * values), self._logs):
            factors = (
                Factor(self._positive[index], round(power, 9), round(power, 9) % 0.5 != 0)
                for index, power in zip(picked, powers, strict=True)
            )
            return (Term(sign * math.exp(scale), True, tuple(factors)),)
        return ()

    def polynomial(self, terms: Sum) -> Sum:
        values = values_of(terms, self._view, self._context)
        for picked, coefficients in _exact_fit(values, self._monomials):
            products = [(), *(self._products[1 + index] for index in picked)]
            columns = self._context.varying
            entries = zip(coefficients, products, strict=True)
            return tuple(Term(c, True, tuple(Factor(columns[i]) for i in p)) for c, p in entries if c)
        return ()


def _exact_fit(target: Floats, columns: Floats) -> Iterator[tuple[list[int], list[float]]]:
    """The first of the columns is always in. Of columns that do equally well, the earlier one is taken."""
    nats = np.linspace(0, 1, len(columns) - 1)
    for picked, numbers in sparse_fits(target, columns, 1, nats, np.ones(len(target)), tuning.MOST_PICKED):
        errors = numbers @ columns[[0, *(1 + index for index in picked)]] - target
        if np.abs(errors).max() <= _ROUNDING * np.abs(target).max():
            yield picked, numbers
