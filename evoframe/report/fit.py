"""A model beside its data: all the numbers that the charts draw."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.dataset import Dataset
from evoframe.errors import EvoframeError
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.text.cases import Cases, as_cases
from evoframe.formula.tree import Constant, Variable, walk
from evoframe.parts.problem import Model

LEVEL = 0.95


@dataclass(frozen=True)
class ModelOnData:
    model: Formula | Model
    data: Dataset
    set_aside: Mask | None = None

    @property
    def formula(self) -> Formula | None:
        formula = self.model.formula if isinstance(self.model, FormulaModel) else self.model
        return formula if isinstance(formula, Formula) else None

    @cached_property
    def used(self) -> list[int]:
        """The columns that predictions depend on."""
        needed = set(self.model.needed_names)
        return [column for column, name in enumerate(self.data.names) if name in needed]

    @cached_property
    def labelled(self) -> list[int]:
        """The columns by which constants vary."""
        return sorted({each.column for each in self.formula.varying}) if self.formula else []

    @cached_property
    def groups(self) -> dict[str, Mask]:
        """Each group's rows, by its labels."""
        return self.formula.groups(self.data.columns.T) if self.formula else {}

    @property
    def only_input(self) -> int | None:
        """The column against which the whole model is one curve, or one for each group."""
        if self.labelled:
            numbers = [column for column in self.used if column not in self.labelled]
            return numbers[0] if len(numbers) == 1 else None
        if self.data.target.ndim == 1 and (len(self.used) == 1 or len(self.data.names) == 1):
            return self.used[0] if self.used else 0
        return None

    @cached_property
    def predicted(self) -> Floats:
        return self.model.predict(self.data.columns.T)

    @cached_property
    def bounds(self) -> Floats:
        return self.interval(self.data.columns.T)

    def interval(self, table: Floats) -> Floats:
        """Lower and upper bounds, which are NaN for a model that has none."""
        with suppress(EvoframeError), np.errstate(all="ignore"):
            return np.array(self.model.interval(table, LEVEL))
        return np.full((2, len(table)), np.nan)

    @cached_property
    def typical_row(self) -> Floats:
        """Each input's median, as a value that occurs."""
        medians: Floats = np.quantile(self.data.columns, 0.5, axis=1, method="lower")
        return medians

    def label(self, column: int) -> str:
        name = self.data.names[column]
        return f"{name}, {encoding.meaning}" if (encoding := self.model.encodings.get(name)) else name

    def along(self, column: int, values: Floats, row: Floats | None = None) -> Floats:
        """A table in which one input takes these values, and the others stay as in a row."""
        table = np.tile(self.typical_row if row is None else row, (len(values), 1))
        table[:, column] = values
        return table

    def breaks(self, column: int) -> Floats:
        """Where a piecewise formula changes along an input, within the data."""
        nodes = walk(as_cases(self.formula.tree)) if self.formula else ()
        splits = [cases for cases in map(Cases.of, nodes) if cases and cases.subject == Variable(column)]
        places = np.unique([b.value for cases in splits for b in cases.bounds if isinstance(b, Constant)])
        x = self.data.columns[column]
        return np.extract((x.min() <= places) & (places < x.max()), places)

    @cached_property
    @np.errstate(all="ignore")
    def shares(self) -> dict[int, float]:
        """How far shuffling each used input moves the predictions, as shares of 1, the largest first."""
        table, order = self.data.columns.T.copy(), np.random.default_rng(0).permutation(self.data.rows)
        moves = {}
        for column in self.used:
            table[:, column] = self.data.columns[column, order]
            changes = np.abs(self.model.predict(table) - self.predicted)
            moves[column] = float(changes.sum(where=np.isfinite(changes)))
            table[:, column] = self.data.columns[column]
        total = sum(moves.values()) or 1
        return {column: moves[column] / total for column in sorted(moves, key=lambda c: -moves[c])}
