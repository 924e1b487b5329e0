"""A batch of forms, from flattening to fitting. Only those that are asked for become objects again."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evoframe import Array, Dataset, Floats, Indices
from evoframe.formula import CONSTANT, GROUP, Block, Factor, Programs, Sum, Term, evaluate, fit_constants
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.forms import Path, sums_in
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining.flat import BRACKETS, CLOSE, COLUMN, OPEN, SUM, TERM, TOKEN, encoded, measure
from evoframe_assembly.refining.layout import MOST_NODES_A_TOKEN, lay_out
from evoframe_assembly.refining.relaxing import relax

_ALL = slice(None)
_READ = ["kind", "code", "is_slot", "number", "log_scale"]


class Site(NamedTuple):
    """Where a sum and each of its terms lie in a program."""

    path: Path
    terms: Sum
    node: int
    term_nodes: list[int]


class Batch:
    """No form in it may have an empty sum."""

    def __init__(self, tokens: Array, starts: Indices, context: Context) -> None:
        self._tokens, self._starts, self._context = tokens, starts, context
        measure(tokens, starts, context.log_scales)
        self.skeletons: Indices = tokens["skeleton"][starts[:-1]]
        self.complexities: Indices = tokens["complexity"][starts[:-1]]
        self.families: Indices = tokens["families"][starts[:-1]]

    @classmethod
    def of(cls, forms: Iterable[Sum], context: Context) -> Batch:
        each = [encoded(form, context.primitives) for form in forms]
        starts = np.array([0, *map(len, each)]).cumsum() // TOKEN.itemsize
        return cls(np.frombuffer(bytearray().join(each), TOKEN), starts, context)

    def __len__(self) -> int:
        return len(self.skeletons)

    def relaxed(self, rows: Indices, freedoms: Indices) -> Batch:
        """The form in each of those rows, with its `Freedom`."""
        room = 2 * (self._starts[rows + 1] - self._starts[rows]).sum() + tuning.MOST_NEW_POWERS * len(rows)
        tokens, starts = np.empty(room, TOKEN), np.zeros(len(rows) + 1, np.intp)
        relax(self._tokens, self._starts, rows, freedoms, self._context.positive, tokens, starts)
        return Batch(tokens, starts, self._context)

    @cached_property
    def programs(self) -> Programs:
        starts, lengths = self._starts, np.zeros(len(self), np.intp)
        shape = len(self), MOST_NODES_A_TOKEN * (starts[1:] - starts[:-1]).max(initial=1)
        codes, values = np.zeros(shape, np.int16), np.zeros(shape)
        lay_out(self._tokens, starts, self._context.features, codes, values, lengths)
        width = lengths.max(initial=1)
        return Programs(codes[:, :width], values[:, :width], lengths)

    def values(self, view: Dataset) -> Floats:
        values: Floats = evaluate(self.programs, view.columns, self._context.primitives)
        return values

    def fitted(
        self, view: Dataset, iterations: int, tolerance: float, rows: Indices | slice = _ALL
    ) -> Floats:
        """Tune the programs and give their losses: infinite for one that is left out or lacks a value."""
        context, losses = self._context, np.full(len(self), np.inf)
        settings = context.loss, iterations, tolerance, context.problem.n_jobs
        programs, losses[rows] = fit_constants(self.programs[rows], view, context.primitives, *settings)
        self.programs.values[rows] = programs.values
        return losses

    def tokens(self, row: int) -> Array:
        return self._tokens[self._starts[row] : self._starts[row + 1]]

    def numbers(self, row: int) -> Floats:
        """The fitted ones, as its program holds them."""
        numbers: Floats = self.programs.values[row, self.programs.codes[row] == CONSTANT]
        return numbers

    def sites(self, row: int, form: Sum) -> list[Site]:
        """Those of the form in that row, which may have been relaxed since."""
        _ = self.programs  # laying them out notes the nodes
        nodes: dict[int, list[int]] = {}
        tokens = self.tokens(row)[["kind", "parent", "node"]].tolist()
        for place, (kind, parent, node) in enumerate(tokens, self._starts[row]):
            if kind in (SUM, TERM):
                nodes.setdefault(place if kind == SUM else parent, []).append(node)
        return [
            Site(*site, own[0], own[1 : 1 + len(site[1])])
            for site, own in zip(sums_in(form), nodes.values(), strict=True)
        ]

    def form(self, row: int, numbers: Floats | None = None, exact: Sequence[bool] = ()) -> Sum:
        """In normal form, with its program's numbers or the given ones, of which some may now be exact.

        Empty if a number has left the range of floats.
        """
        values = (self.numbers(row) if numbers is None else numbers).tolist()
        with suppress(ArithmeticError):
            return normal(self._read(row, zip(values, exact or [False] * len(values), strict=True)))
        return ()

    def _read(self, row: int, slots: Iterator[tuple[float, bool]]) -> Sum:
        """From the last token to the first, so that what a token holds is there when it is reached."""
        fitted, by_code = list(slots), self._context.primitives.by_code
        terms: list[Term] = []
        factors: list[Factor] = []
        arguments: list[Sum] = []
        outside, shift = [], 0.0
        for kind, code, is_slot, number, log_scale in self.tokens(row)[_READ].tolist()[::-1]:
            number, exact = fitted.pop() if is_slot else (number, True)
            if kind == CLOSE:
                outside.append((terms, factors, arguments, shift))
                terms, factors, arguments, shift = [], [], [], 0.0
            elif kind == SUM:
                arguments.insert(0, tuple(terms[::-1]))
                terms = []
            elif kind == TERM:
                terms.append(Term(number * math.exp(-shift), not exact, tuple(factors)))
                factors, shift = [], 0.0
            else:
                if kind == OPEN:
                    inside = Block(GROUP if code == BRACKETS else by_code[code].name, tuple(arguments))
                    terms, factors, arguments, shift = outside.pop()
                factors.append(Factor(code if kind == COLUMN else inside, number, not exact))
                shift += is_slot * number * log_scale
        return arguments[0]


def values_of(form: Sum, view: Dataset, context: Context) -> Floats:
    values: Floats = Batch.of([form], context).values(view)[0]
    return values
