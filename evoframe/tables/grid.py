"""Rows of cells, from a text file or a sheet, gathered into a table."""

import re
from collections import deque
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Indices
from evoframe.errors import DataError
from evoframe.tables.cells import Notation, is_word
from evoframe.tables.column import Column, plain_numbers
from evoframe.tables.layout import Row, column_names, find_layout, is_comment, uncommented, with_bare_numbers
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.table import Table, count_rows

if TYPE_CHECKING:
    import polars as pl

HEAD_ROWS = 1000
"""Titles and comments above the data must end within this many rows."""
_TAIL_ROWS = 50
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|mean|average|avg\.?|median|sd|std?\.? ?(dev)?\.?|min|max):?", re.IGNORECASE
)
_FIT_SUMMARY = re.compile(r"(slope|gradient|(y.)?intercept|r²|r\^2|r.squared|rmse)\b", re.IGNORECASE)


class Grid:
    """Takes the first rows of a file, then any further ones. Rows are numbered as in a spreadsheet."""

    def __init__(self, head: Sequence[Row], reading: Reading, delimiter: str = "") -> None:
        self._exact_width = delimiter == " "  # white space cannot mark an empty cell
        layout = find_layout(with_bare_numbers(head), reading.header_row, self._exact_width)
        self._header = [] if layout.header is None else uncommented(head[layout.header])
        body = [row for row in head[layout.start :] if not is_comment(row)]
        self.width = len(self._header) or max(map(len, body))
        check_size(len(body), self.width)
        if not self._header and reading.header_row is None and layout.start:
            self._refuse_unfitting_names(layout.start, head[layout.start - 1])

        notation = Notation.of(chain.from_iterable(body), reading.decimal, delimiter)
        self.columns = [Column(name, notation) for name in column_names(self._header, self.width)]
        self.notes: list[str] = []
        self.rows_seen = layout.start
        self._skipped = [i + 1 for i in range(layout.start) if any(head[i]) and i != layout.header]
        self._row_numbers: list[Indices] = []
        self._tail: deque[tuple[int, Sequence[str | None]]] = deque(maxlen=_TAIL_ROWS)
        self.add_rows(head[layout.start :])

    def add_rows(self, rows: Sequence[Row]) -> None:
        kept: dict[int, Row] = {}
        first = self.rows_seen + 1
        for number, row in enumerate(rows, first):
            if is_comment(row):
                self._skipped.append(number)
            elif any(row) or len(row) > 1 or self.width == 1:  # in a lone column, a blank line is a gap
                kept[number] = self._filled(number, row)
        numbers = np.array(list(kept), dtype=np.intp)
        for position, column in enumerate(self.columns):
            column.add_cells(numbers, [row[position] for row in kept.values()])
        self._row_numbers.append(numbers)
        # A lone "" is how pandas writes a gap in a single column; it counts even at the end.
        self._tail.extend((n, row) for n, row in kept.items() if any(row) or rows[n - first] == [""])
        self.rows_seen += len(rows)

    def add_frame(self, frame: "pl.DataFrame") -> None:
        """Append rows that are known to be of the right width, and neither blank nor comments."""
        numbers = np.arange(frame.height, dtype=np.intp) + self.rows_seen + 1
        plain = plain_numbers(frame, self.columns[0].notation)
        for column, series, values in zip(self.columns, frame, plain, strict=True):
            column.add_series(numbers, series, values)
        self._row_numbers.append(numbers)
        last_rows = frame.tail(_TAIL_ROWS).cast(dict.fromkeys(frame.columns, str)).rows()
        self._tail.extend(zip(numbers[-_TAIL_ROWS:].tolist(), last_rows, strict=True))
        self.rows_seen += frame.height

    def table(self) -> Table:
        if not self._tail:
            raise DataError("there is no row of numbers")
        numbers = np.concatenate(self._row_numbers)
        numbers = numbers[numbers <= self._tail[-1][0]]
        if self._skipped:
            self.notes.append(f"Skipped {count_rows(self._skipped)} of titles, units or comments.")
        apart = [row for (above, _), (row, _) in pairwise(self._tail) if row > above + 1]
        last = self._last_data_row(apart)
        for column in self.columns:
            column.excuse_from(last + 1)
            column.unread_is_apart = column.unread is not None and column.unread.row in apart
        summary_rows = int((numbers > last).sum())
        return Table(self._useful_columns(len(numbers)), numbers, self.notes, summary_rows)

    def _useful_columns(self, rows: int) -> list[Column]:
        if not self._header:
            self.notes.append(
                "Found no header, so the columns are named x0, x1, ...; --header-row names one."
            )
            return [column for column in self.columns if column.numbers or column.words]
        headings = dict(zip(self.columns, self._header, strict=True))
        first = self.columns[0].values[:rows]
        if not self._header[0] and first[0] in (0, 1) and (np.diff(first) == 1).all():
            self.notes.append("Left out the first column, which has no name and counts the rows.")
            del headings[self.columns[0]]
        useful = [c for c, heading in headings.items() if heading or c.numbers or c.words]
        if renamed := [
            repr(c.name) for c in useful if not headings[c] or self._header.count(headings[c]) > 1
        ]:
            self.notes.append(f"Columns with a repeated name, or none, are called {', '.join(renamed)}.")
        return useful

    def _last_data_row(self, apart: list[int]) -> int:
        """The row before those at the end with a label such as Total. One that recurs is a category.

        `apart` are the rows below a blank one. There, a label such as Slope shows that all are a summary.
        """
        labels = [next(filter(None, cells), "").strip() for _, cells in self._tail]
        end = len(labels)
        block = labels[[row for row, _ in self._tail].index(apart[-1]) :] if apart else []
        if any(map(_FIT_SUMMARY.match, block)) and all(is_word(s) and labels.count(s) == 1 for s in block):
            end -= len(block)
        while end and _SUMMARY.fullmatch(label := labels[end - 1]) and labels.count(label) == 1:
            end -= 1
        return self._tail[end - 1][0]  # if every row has such a label, they are the data

    def _filled(self, number: int, row: Row) -> Row:
        if any(row[self.width :]) or (self._exact_width and 0 < len(row) < self.width):
            raise DataError(f"row {number} has {len(row)} cells, but the table has {self.width} columns")
        return row + [""] * (self.width - len(row))

    def _refuse_unfitting_names(self, number: int, row: Row) -> None:
        """Too few or too many names may mean that the cells below are split in the wrong places."""
        if (names := sum(map(bool, row))) > 1 and not is_comment(row):
            raise DataError(
                f"row {number} has {names} names for {self.width} columns; "
                "correct it, or pass --header-row 0 to read the table without names"
            )
