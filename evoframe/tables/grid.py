"""Rows of cells, from a text file or a sheet, gathered into a table."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Indices
from evoframe.errors import DataError
from evoframe.tables.cells import Notation
from evoframe.tables.column import Column
from evoframe.tables.layout import Row, column_names, find_layout, is_comment, uncommented
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.table import Table, count_rows

if TYPE_CHECKING:
    import polars as pl

HEAD_ROWS = 1000
"""Titles and comments above the data must end within this many rows."""
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


class Grid:
    """Takes the first rows of a file, then any further ones. Rows are numbered as in a spreadsheet."""

    def __init__(self, head: Sequence[Row], reading: Reading, delimiter: str = "") -> None:
        exact_width = delimiter == " "  # white space cannot mark an empty cell
        layout = find_layout(head, reading.header_row, exact_width)
        header = [] if layout.header is None else uncommented(head[layout.header])
        body = [row for row in head[layout.start :] if not is_comment(row)]
        self.width = len(header) or max(map(len, body))
        check_size(len(body), self.width)
        notation = Notation.of(chain.from_iterable(body), reading.decimal, delimiter)
        self.columns = [Column(name, notation) for name in column_names(header, self.width)]
        self.notes: list[str] = []
        self.rows_seen = layout.start
        self._header, self._exact_width = header, exact_width
        self._skipped = [i + 1 for i in range(layout.start) if any(head[i]) and i != layout.header]
        self._row_numbers: list[Indices] = []
        self._last_row: tuple[int, Sequence[str | None]] = (0, [])
        self.add_rows(head[layout.start :])

    def add_rows(self, rows: Sequence[Row]) -> None:
        kept: dict[int, Row] = {}
        for number, row in enumerate(rows, self.rows_seen + 1):
            if is_comment(row):
                self._skipped.append(number)
            elif any(row) or len(row) > 1 or self.width == 1:  # in a lone column, a blank line is a gap
                kept[number] = self._filled(number, row)
                self._last_row = (number, row) if any(row) else self._last_row
        numbers = np.array(list(kept), dtype=np.intp)
        for position, column in enumerate(self.columns):
            column.add_cells(numbers, [row[position] for row in kept.values()])
        self._row_numbers.append(numbers)
        self.rows_seen += len(rows)

    def add_frame(self, frame: "pl.DataFrame") -> None:
        """Append rows that are known to be of the right width, and neither blank nor comments."""
        numbers = np.arange(frame.height, dtype=np.intp) + self.rows_seen + 1
        for column, series in zip(self.columns, frame, strict=True):
            column.add_series(numbers, series)
        self._row_numbers.append(numbers)
        self.rows_seen += frame.height
        self._last_row = (self.rows_seen, frame.row(-1))

    def table(self) -> Table:
        last_number, last_cells = self._last_row
        numbers = np.concatenate(self._row_numbers)
        headings = self._header or [""] * self.width
        used = [
            (c, name) for c, name in zip(self.columns, headings, strict=True) if name or c.numbers + c.words
        ]
        notes = list(self.notes)
        if self._skipped:
            notes.append(f"Skipped {count_rows(self._skipped)} of titles, units or comments.")
        if not self._header:
            notes.append("Found no header, so the columns are named x0, x1, ...; --header-row can name one.")
        elif renamed := [repr(c.name) for c, name in used if not name or headings.count(name) > 1]:
            notes.append(f"Columns with a repeated name, or none, are called {', '.join(renamed)}.")
        is_summary = _SUMMARY.fullmatch(next(filter(None, last_cells), "")) is not None
        return Table([column for column, _ in used], numbers[numbers <= last_number], notes, is_summary)

    def _filled(self, number: int, row: Row) -> Row:
        if any(row[self.width :]) or (self._exact_width and 0 < len(row) < self.width):
            raise DataError(f"row {number} has {len(row)} cells, but the table has {self.width} columns")
        return row + [""] * (self.width - len(row))
