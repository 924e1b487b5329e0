"""Fits the numbers in forms, through programs that are laid out for fitting rather than for reading."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from evoframe import Dataset
from evoframe.formula import CONSTANT, LITERAL, OPCODES, VARIABLE, Programs, fit_constants
from evoframe_assembly.context import Context
from evoframe_assembly.forms import GROUP, Block, Factor, Path, Sum, Term, block
from evoframe_assembly.normalising import normal

_ADD, _MUL, _POW, _SQUARE, _EXP, _LOG = (OPCODES[n] for n in ("add", "mul", "pow", "square", "exp", "log"))


class Slot(NamedTuple):
    """A fitted number: a term's coefficient, or the power of one of its factors."""

    term: Term
    factor: Factor | None


class Site(NamedTuple):
    """Where a sum and each of its terms lie in a program."""

    path: Path
    terms: Sum
    node: int
    term_nodes: list[int]


class Layout:
    """A form as a program. A term's fitted powers become one `exp(a*log(x/size) + ...)`, and its coefficient
    the term's typical size: fitting is then quick, and well conditioned in any units."""

    def __init__(self, terms: Sum, context: Context) -> None:
        self.terms, self._context = terms, context
        self.nodes: list[float] = []
        """Each node's code and value in turn."""
        self.slots: list[Slot] = []
        self.sites: list[Site] = []
        self._sum(terms, ())

    def rebuilt(self, values: Sequence[float], exact: Sequence[bool] | None = None) -> Sum:
        """The form with a new value in each slot; those marked `exact` are no longer fitted."""
        return self._read(self.terms, zip(values, exact or [False] * len(values), strict=True))

    def _sum(self, terms: Sum, path: Path) -> None:
        site = Site(path, terms, len(self.nodes) // 2, [])
        self.sites.append(site)
        self.nodes += (_ADD, 0) * (len(terms) - 1)
        for index, term in enumerate(terms):
            site.term_nodes.append(len(self.nodes) // 2)
            self._term(term, path, index)

    def _term(self, term: Term, path: Path, index: int) -> None:
        nodes, context, factors = self.nodes, self._context, term.factors
        loose = [f for f, factor in enumerate(factors) if factor.free]
        coefficient = term.coefficient
        if loose:
            coefficient *= math.exp(
                sum(factors[f].power * log_scale(factors[f].base, context) for f in loose)
            )
        if term.free or loose:
            nodes += (_MUL, 0, CONSTANT, coefficient) if factors else (CONSTANT, coefficient)
            self.slots.append(Slot(term, None))
        elif coefficient != 1 or not factors:
            nodes += (_MUL, 0, LITERAL, coefficient) if factors else (LITERAL, coefficient)
        nodes += (_MUL, 0) * (len(factors) - len(loose) - (not loose))
        for f, (base, power, free) in enumerate(factors):
            if not free:
                nodes += () if power == 1 else (_SQUARE, 0) if power == 2 else (_POW, 0)
                self._base(base, path, index, f)
                nodes += () if power in (1, 2) else (LITERAL, power)
        if loose:
            nodes += (_EXP, 0) + (_ADD, 0) * (len(loose) - 1)
        for f in loose:
            base, power, _ = factors[f]
            self.slots.append(Slot(term, factors[f]))
            if isinstance(base, int):
                nodes += (_MUL, 0, CONSTANT, power, VARIABLE, context.features + base)
            else:
                nodes += (
                    _MUL,
                    0,
                    CONSTANT,
                    power,
                    _LOG,
                    0,
                    _MUL,
                    0,
                    LITERAL,
                    math.exp(-log_scale(base, context)),
                )
                self._base(base, path, index, f)

    def _base(self, base: int | Block, path: Path, term: int, factor: int) -> None:
        if isinstance(base, int):
            self.nodes += (VARIABLE, base)
            return
        if base.function != GROUP:
            self.nodes += (self._context.primitives.code(base.function), 0)
        for a, argument in enumerate(base.arguments):
            self._sum(argument, (*path, (term, factor, a)))

    def _read(self, terms: Sum, numbers: Iterator[tuple[float, bool]]) -> Sum:
        """Takes the numbers in the order that `_term` gives them slots."""
        read = []
        for coefficient, free, factors in terms:
            loose = [factor for factor in factors if factor.free]
            if free or loose:
                coefficient, exact = next(numbers)
                free = not exact
            fresh = [Factor(self._read_base(base, numbers), power) for base, power, f in factors if not f]
            for base, _, _ in loose:
                power, exact = next(numbers)
                coefficient *= math.exp(-power * log_scale(base, self._context))
                fresh.append(Factor(self._read_base(base, numbers), power, not exact))
            read.append(Term(coefficient, free, tuple(fresh)))
        return tuple(read)

    def _read_base(self, base: int | Block, numbers: Iterator[tuple[float, bool]]) -> int | Block:
        if isinstance(base, int):
            return base
        return block(base.function, *[self._read(argument, numbers) for argument in base.arguments])


def log_scale(base: int | Block, context: Context) -> float:
    """The logarithm of a base's typical size, roughly."""
    if isinstance(base, int):
        return context.log_scales[base]
    return max(term_log_scale(term, context) for term in base.terms) if base.function == GROUP else 0.0


def term_log_scale(term: Term, context: Context) -> float:
    scales = (power * log_scale(base, context) for base, power, _ in term.factors)
    return math.log(abs(term.coefficient) or 1e-300) + sum(scales)


def to_programs(layouts: Sequence[Layout]) -> Programs:
    lengths = np.array([len(layout.nodes) // 2 for layout in layouts], np.intp)
    used = np.arange(lengths.max(initial=1)) < lengths[:, None]
    flat = np.fromiter(chain.from_iterable(layout.nodes for layout in layouts), np.float64)
    codes, values = np.zeros(used.shape, np.int16), np.zeros(used.shape)
    codes[used], values[used] = flat[::2], flat[1::2]
    return Programs(codes, values, lengths)


class FittedForm(NamedTuple):
    layout: Layout
    program: tuple[Programs, int]
    loss: float
    origin: int
    """The index of its form among those that were fitted together."""

    @property
    def values(self) -> list[float]:
        programs, row = self.program
        values: list[float] = programs.values[row, programs.codes[row] == CONSTANT].tolist()
        return values

    def form(self) -> Sum:
        """Empty if a number has left the range of floats."""
        with suppress(ArithmeticError):
            return normal(self.layout.rebuilt(self.values))
        return ()


def fit(
    forms: Sequence[Sum], context: Context, data: Dataset, iterations: int, tolerance: float
) -> list[FittedForm]:
    """Fit each form's free numbers. Forms without a value on some row are left out."""
    layouts: dict[int, Layout] = {}
    for index, form in enumerate(forms):
        with suppress(ArithmeticError):
            layouts |= {index: Layout(form, context)} if form else {}
    if not layouts:
        return []
    problem = context.problem
    programs, losses = fit_constants(
        to_programs([*layouts.values()]),
        data,
        context.primitives,
        context.loss,
        iterations,
        tolerance,
        problem.n_jobs,
    )
    results = enumerate(zip(layouts.items(), losses.tolist(), strict=True))
    return [
        FittedForm(layout, (programs, row), loss, index)
        for row, ((index, layout), loss) in results
        if loss < math.inf
    ]
