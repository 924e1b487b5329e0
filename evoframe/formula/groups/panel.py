"""A table whose rows fall into groups: its columns of numbers, and its columns of labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.dataset import Dataset
from evoframe.encodings import Labels
from evoframe.formula.knowledge.headers import find_column

FEWEST_SAMPLED_GROUPS = 12


class GroupingFactor:
    """One column of labels. Its groups are those that occur, in the order of their codes."""

    def __init__(self, column: int, codes: Floats) -> None:
        self.column = column
        self.codes, self.group_of, self.counts = np.unique(codes, return_inverse=True, return_counts=True)
        self._order, self._starts = self.group_of.argsort(kind="stable"), self.counts.cumsum() - self.counts

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def first_rows(self) -> Indices:
        rows: Indices = self._order[self._starts]
        return rows

    def sums(self, values: Floats) -> Floats:
        """Each group's sum, along the last axis."""
        sums: Floats = np.add.reduceat(values.take(self._order, axis=-1), self._starts, axis=-1)
        return sums

    def products(self, left: Floats, right: Floats) -> Floats:
        """Each group's `left @ right.T`, of shape `(groups, len(left), len(right))`."""
        sums = [self.sums(row * right) for row in left]
        return np.reshape(sums, (len(left), len(right), len(self))).transpose(2, 0, 1)


@dataclass(frozen=True)
class Panel:
    data: Dataset
    inputs: Sequence[int]
    """The columns that formulas are made of."""
    labelled: Sequence[int]
    """The columns by which constants may vary."""

    @classmethod
    def of(cls, data: Dataset, groups: Sequence[str], categories: bool) -> Panel:
        """Constants may vary by the named columns and, with `categories`, by any other that held words."""
        named = [find_column(name, data.names, "problem.group") for name in groups]
        words = [i for i, name in enumerate(data.names) if isinstance(data.encodings.get(name), Labels)]
        inputs = [column for column in range(len(data.names)) if column not in named and column not in words]
        return cls(data, inputs, sorted({*named, *(words if categories else ())}))

    @property
    def has_labels(self) -> bool:
        return len(self.inputs) < len(self.data.names)

    @cached_property
    def factors(self) -> list[GroupingFactor]:
        return [GroupingFactor(column, self.data.columns[column]) for column in self.labelled]

    @cached_property
    def numbers(self) -> Dataset:
        """What a search sees. It needs a column, so a table of labels alone gets one of zeros."""
        if not self.has_labels:
            return self.data
        data, inputs = self.data, list(self.inputs)
        names = tuple(data.names[column] for column in inputs) or data.names[:1]
        columns = data.columns[inputs] if inputs else np.zeros((1, data.rows))
        encodings = {name: data.encodings[name] for name in names if inputs and name in data.encodings}
        cells = dict.fromkeys(data.names, "") | data.cells  # so that `other_names` has the labels' too
        return replace(data, columns=columns, names=names, encodings=encodings, cells=cells)

    def sample(self, rows: int) -> Panel:
        """About so many rows, from all groups."""
        if self.data.rows <= rows:
            return self
        drawn = np.random.default_rng(0).choice(self.data.rows, rows, replace=False)
        return self._take(np.unique(np.concatenate([drawn, *(factor.first_rows for factor in self.factors)])))

    def few_groups(self, rows: int) -> Panel:
        """About so many rows, in whole groups as far as that leaves enough of them."""
        if self.data.rows <= rows or not self.factors:
            return self.sample(rows)
        widest = max(self.factors, key=len)
        wanted = max(FEWEST_SAMPLED_GROUPS, len(widest) * rows // self.data.rows)
        is_kept = np.random.default_rng(0).permutation(len(widest)) < wanted
        return self._take(np.flatnonzero(is_kept[widest.group_of])).sample(rows)

    def _take(self, rows: Indices) -> Panel:
        return replace(self, data=self.data.take(rows))
