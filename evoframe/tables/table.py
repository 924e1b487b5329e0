"""Named columns, and the choice among them of what to fit or to predict from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.containers import require_columns
from evoframe.dataset import Dataset
from evoframe.errors import DataError, unknown
from evoframe.tables.cells import PERCENT, TRUTH, Form
from evoframe.tables.column import Column
from evoframe.tables.names import tidy_name
from evoframe.tables.writing import cell_name

_READ_AS: dict[Form, str] = {
    PERCENT: "percentages as fractions, so 5% is 0.05",
    TRUTH: "true as 1 and false as 0",
}


def count_rows(numbers: Sequence[int] | Indices) -> str:
    """Such as `2 rows (4, 9)`."""
    listed = ", ".join(map(str, numbers[:5])) + (", ..." if len(numbers) > 5 else "")
    return f"row {listed}" if len(numbers) == 1 else f"{len(numbers):,} rows ({listed})"


@dataclass(eq=False)
class Table:
    """What `read_table` found. A cell that cannot be read is an error only once its column is used."""

    columns: list[Column]
    row_numbers: Indices
    """Where each row stands in the file."""
    notes: list[str] = field(default_factory=list)
    """One sentence for everything that was left out or assumed. `matrix` and `dataset` add theirs."""
    summary_rows: Sequence[int] = ()
    """The numbers of the rows that hold totals or statistics of the others."""
    sideways_rows: Sequence[int] = ()
    """For a table that lies on its side, the file's row for each column's position."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {c.heading: c for c in reversed(self.columns) if c.heading} | {c.name: c for c in self.columns}

    def column(self, name: str) -> Column:
        """The column of that name; failing that, in any letter case; failing that, without its `[unit]`."""
        if (wanted := tidy_name(name)) in self._by_name:
            return self._by_name[wanted]
        for matches in (
            [c for c in self.columns if c.name.casefold() == wanted.casefold()],
            [c for c in self.columns if c.name.partition("[")[0].strip().casefold() == wanted.casefold()],
        ):
            if len(matches) > 1:
                raise DataError(f"{name!r} could be the column {' or '.join(repr(c.name) for c in matches)}")
            if matches:
                return matches[0]
        raise DataError(unknown("column", name, self.names))

    def require(self, names: Iterable[str]) -> None:
        """Insist on a model's own columns. The loose matching of `column` is for names that people type."""
        absent = [name for name in map(tidy_name, names) if name not in self._by_name]
        require_columns(absent, self.names, "the table")

    def matrix(self, names: Sequence[str]) -> Floats:
        """Every row of the named columns, shape `(rows, names)`, with NaN where a value is missing."""
        columns = self._distinct([self.column(name) for name in names])
        values = np.empty((len(columns), len(self.row_numbers)))
        for row, column in zip(values, columns, strict=True):
            row[:] = column.checked_values()[: len(row)]
        for form, meaning in _READ_AS.items():
            if marked := [repr(column.name) for column in columns if form in column.forms]:
                self.notes.append(f"Read {meaning}: {', '.join(marked)}.")
        if limits := [f"{column.limit} of {column.name!r}" for column in columns if column.limit]:
            self.notes.append(f"A limit is no measurement, and counts as missing: {', '.join(limits)}.")
        return values.T

    def dataset(
        self,
        target: str | Sequence[str] | None = None,
        features: Sequence[str] = (),
        ignore: Sequence[str] = (),
        weights: str | None = None,
        sigma: str | None = None,
    ) -> Dataset:
        """The complete rows. By default the last column is the target and the other numbers are features.

        `weights` names a column of row weights, and `sigma` one of the target's standard deviations.
        """
        if weights and sigma:
            raise DataError("give a column of weights or one of standard deviations, not both")
        weighting = [self.column(name) for name in (weights, sigma) if name]
        chosen = [self.column(name) for name in features]
        taken = [*weighting, *chosen, *map(self.column, ignore)]
        free = _without(self.columns, taken)
        named = [target] if isinstance(target, str) else target
        targets = [self.column(name) for name in named] if named else [self._default_target(free)]
        self._distinct(taken + targets)
        chosen = chosen or self._default_features(_without(free, targets), targets[0])

        used = [column.name for column in chosen + targets + weighting]
        values, numbers = self._complete_rows(used)
        X, y, scale = np.split(values, [len(chosen), len(chosen) + len(targets)], axis=1)
        row_weights = _weights(scale[:, 0], numbers, used[-1], bool(sigma)) if weighting else None
        if row_weights is not None and not row_weights.all():
            self.notes.append(f"Left out {count_rows(numbers[row_weights == 0])} of weight 0.")
        data = Dataset.of(X, y, row_weights, used[: len(chosen)], [c.name for c in targets], numbers)
        return replace(data, cells=self._first_cells())

    def _first_cells(self) -> dict[str, str]:
        first = int(self.row_numbers[0])
        if rows := self.sideways_rows:
            return {column.name: cell_name(first - 1, rows[column.position]) for column in self.columns}
        row = max(first, 2)  # Parquet has no row for its names, and a sheet needs one
        return {column.name: cell_name(column.position, row) for column in self.columns}

    @staticmethod
    def _distinct(columns: list[Column]) -> list[Column]:
        if len(set(columns)) < len(columns):
            repeated = next(column for column in columns if columns.count(column) > 1)
            raise DataError(f"the column {repeated.name!r} is asked for twice; it can have only one role")
        return columns

    def _default_target(self, free: list[Column]) -> Column:
        """The last column, not counting remarks. One such as `5 kg` is meant, and must be corrected."""
        for column in reversed(free):
            if column.is_numeric:
                if column is not free[-1]:
                    self.notes.append(f"Took {column.name!r}, the last column of numbers, as the target.")
                return column
            if column.obstacle:
                raise DataError(
                    f"the default target {column.obstacle}; or pass --target to explain another column"
                )
        raise DataError("there is no column of numbers left to be the target")

    def _default_features(self, columns: list[Column], target: Column) -> list[Column]:
        text = [c.name for c in columns if not c.is_numeric and c.words]
        empty = [c.name for c in columns if not c.is_numeric and not c.words]
        for names, content in ((text, "text or dates"), (empty, "no values")):
            if names:
                count = "1 column" if len(names) == 1 else f"{len(names)} columns"
                self.notes.append(f"Left out {count} with {content}: {', '.join(map(repr, names))}.")
        obstacles = [c.obstacle for c in columns if not c.is_numeric and c.obstacle]
        if not (numeric := [column for column in columns if column.is_numeric]):
            raise DataError(
                "; ".join([f"there is no column of numbers to explain {target.name!r} with", *obstacles[:1]])
            )
        self.notes += [f"The column {obstacle}." for obstacle in obstacles[:1]]
        return numeric

    def _complete_rows(self, names: list[str]) -> tuple[Floats, Indices]:
        values, numbers = self.matrix(names), self.row_numbers
        if self.summary_rows:
            self.notes.append(f"Left out {count_rows(self.summary_rows)} of totals or statistics.")
            are_data = ~np.isin(numbers, self.summary_rows)
            values, numbers = values[are_data], numbers[are_data]
        gaps = np.isnan(values)
        incomplete = gaps.any(axis=1)
        if not incomplete.any():
            return values, numbers
        counts = ", ".join(f"{n:,} in {name!r}" for name, n in zip(names, gaps.sum(axis=0), strict=True) if n)
        if incomplete.all():
            raise DataError(f"every row has a missing value ({counts}); --ignore leaves a column out")
        self.notes.append(f"Left out {count_rows(numbers[incomplete])} with missing values: {counts}.")
        return values[~incomplete], numbers[~incomplete]


def _without(columns: list[Column], others: list[Column]) -> list[Column]:
    unwanted = set(others)
    return [column for column in columns if column not in unwanted]


def _weights(values: Floats, row_numbers: Indices, name: str, are_deviations: bool) -> Floats:
    invalid = values <= 0 if are_deviations else values < 0
    if invalid.any():
        rule = "a standard deviation must be positive" if are_deviations else "a weight cannot be negative"
        raise DataError(f"row {row_numbers[invalid][0]}, column {name!r}: {rule}, not {values[invalid][0]:g}")
    return values**-2.0 if are_deviations else values
