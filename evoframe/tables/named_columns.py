"""A file's columns: finding one by name, and getting its values."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.containers import require_columns
from evoframe.dates import Times, read_times
from evoframe.encodings import Encodings, Labels
from evoframe.errors import DataError, unknown
from evoframe.tables.cells import PERCENT, TRUTH, Form, is_missing
from evoframe.tables.column import Column
from evoframe.tables.names import bare_name, tidy_name
from evoframe.tables.writing import cell_name

_NOWHERE = -1
"""The position of a column that is not in the file."""
_READ_AS: dict[Form, str] = {
    PERCENT: "percentages as fractions, so 5% is 0.05",
    TRUTH: "true as 1 and false as 0",
}


@dataclass(eq=False)
class NamedColumns:
    """A cell that cannot be read is an error only once its column is used."""

    columns: list[Column]
    row_numbers: Indices
    """Where each row stands in the file."""
    notes: list[str] = field(default_factory=list)
    """One sentence for everything that was left out or assumed. `matrix` and `dataset` add theirs."""
    summary_rows: Sequence[int] = ()
    """The numbers of the rows that hold totals or statistics of the others."""
    sideways_rows: Sequence[int] = ()
    """For a table that lies on its side, the file's row for each column's position."""
    date_order: str | None = None
    source: str = ""
    """Its file or sheet, where it is one of several."""
    _read_times: dict[Column, Times] = field(default_factory=dict, init=False, repr=False)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {c.heading: c for c in reversed(self.columns) if c.heading} | {c.name: c for c in self.columns}

    def column(self, name: str) -> Column:
        """The column of that name; failing that, in any letter case; failing that, without its unit."""
        if (wanted := tidy_name(name)) in self._by_name:
            return self._by_name[wanted]
        for matches in (
            [c for c in self.columns if c.name.casefold() == wanted.casefold()],
            [c for c in self.columns if bare_name(c.name).casefold() == wanted.casefold()],
        ):
            if len(matches) > 1:
                raise DataError(f"{name!r} could be the column {' or '.join(repr(c.name) for c in matches)}")
            if matches:
                return matches[0]
        raise DataError(unknown("column", name, self.names))

    def has(self, name: str) -> bool:
        """Whether `column` would find it."""
        with suppress(DataError):
            return bool(self.column(name))
        return False

    def add_column(self, name: str, values: Floats) -> None:
        """One that was worked out from the others, with NaN where it is missing."""
        column = Column(tidy_name(name), _NOWHERE, self.columns[0].number_format)
        column.add(self.row_numbers, [""] * len(values), values)
        self.columns.append(column)
        self._by_name[column.name] = column

    def require(self, names: Iterable[str]) -> None:
        """Insist on a model's own columns. The loose matching of `column` is for names that people type."""
        absent = [name for name in map(tidy_name, names) if name not in self._by_name]
        require_columns(absent, self.names, "the table")

    def matrix(self, names: Sequence[str], encodings: Encodings | None = None) -> Floats:
        """Every row of the named columns, shape `(rows, names)`, with NaN where a value is missing.

        `encodings` are those of the model that is to take them.
        """
        columns = self._distinct([self.column(name) for name in names])
        values = np.empty((len(columns), len(self.row_numbers)))
        for row, name, column in zip(values, names, columns, strict=True):
            if encodings and name in encodings:
                cells = self.labels(name) if isinstance(encodings[name], Labels) else self._times(column)
                row[:] = encodings[name].encode(cells, partial(self._place, column))
            else:
                row[:] = column.checked_values()[: len(row)]
        for form, meaning in _READ_AS.items():
            if marked := [repr(column.name) for column in columns if form in column.forms]:
                self.notes.append(f"Read {meaning}: {', '.join(marked)}.")
        if limits := [f"{column.limit} of {column.name!r}" for column in columns if column.limit]:
            self.notes.append(f"A limit is no measurement, and counts as missing: {', '.join(limits)}.")
        return values.T

    def labels(self, name: str) -> list[str]:
        """A column's cells as the names of groups. One that is written only once holds for the rows below."""
        labels = self.column(name).labels()[: len(self.row_numbers)]
        for index in np.flatnonzero(np.isin(self.row_numbers, self.summary_rows)).tolist():
            labels[index] = ""
        written = list(filter(None, labels))
        if labels[0] and 1 < len(set(written)) == len(written) <= len(labels) / 2:
            for row in range(1, len(labels)):
                labels[row] = labels[row] or labels[row - 1]
        return labels

    def _times(self, column: Column) -> Times:
        if column not in self._read_times:
            if column.numbers and not column.holds_times:
                raise DataError(
                    f"the model takes dates or times in {column.name!r}, and the table has numbers"
                )
            if not column.holds_times:
                column.checked_values()  # it may only be empty
            skipped, rows = set(self.summary_rows), self.row_numbers.tolist()
            written = zip(rows, column.texts + [""] * (len(rows) - len(column.texts)), strict=False)
            texts = ["" if row in skipped or is_missing(text) else text for row, text in written]
            way_out = "pass --date-order dmy or mdy, or --ignore the column"
            self._read_times[column] = read_times(
                texts, partial(self._place, column), self.date_order, way_out
            )
        return self._read_times[column]

    def _place(self, column: Column, index: int) -> str:
        return f"row {self.row_numbers[index]}, column {column.name!r}"

    def _first_cells(self) -> dict[str, str]:
        first, columns = int(self.row_numbers[0]), [c for c in self.columns if c.position != _NOWHERE]
        if rows := self.sideways_rows:
            return {column.name: cell_name(first - 1, rows[column.position]) for column in columns}
        row = max(first, 2)  # Parquet has no row for its names, and a sheet needs one
        return {column.name: cell_name(column.position, row) for column in columns}

    @staticmethod
    def _distinct(columns: list[Column]) -> list[Column]:
        if len(set(columns)) < len(columns):
            repeated = next(column for column in columns if columns.count(column) > 1)
            raise DataError(f"the column {repeated.name!r} is asked for twice; it can have only one role")
        return columns
