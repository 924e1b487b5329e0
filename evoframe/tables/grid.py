"""Rows of cells, from a text file or a sheet, gathered into a table."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np
lazy import polars as pl

from evoframe.arrays import Floats, Indices
from evoframe.errors import DataError
from evoframe.tables.advice import count_rows
from evoframe.tables.cells import NumberFormat, is_missing, is_number
from evoframe.tables.column import Cells, Column, plain_numbers
from evoframe.tables.data_rows import DataRows
from evoframe.tables.layout import Layout
from evoframe.tables.lines import Lines
from evoframe.tables.names import column_names, tidy_name, with_units
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.rows import (
    NUMBER,
    WORD,
    Row,
    cells_at,
    head_of,
    is_comment,
    letters_at,
    patterns_of,
)
from evoframe.tables.side_boxes import table_positions
from evoframe.tables.summaries import find_summaries, moments
from evoframe.tables.table import Table

_TAIL_ROWS = 200
"""Summaries and closing notes are looked for among this many rows."""
_SUMMED_COLUMNS = 10
"""And in so many columns, from the right."""
_BLOCK_CELLS, _FEWEST_BLOCK_ROWS = 50_000, 100


def read_rows(
    rows: Iterator[Row], reading: Reading, delimiter: str = "", rest: Iterable[Lines] = ()
) -> Table:
    """The table among a file's rows, which are numbered as in a spreadsheet, and the `rest` that follows."""
    head = head_of(rows)
    layout = Layout(head, reading.header_row, delimiter)
    if layout.lies_on_its_side and (following := next(rows, None)) is None:
        lines = {i + 1: head[i] for i in range(layout.start, len(head)) if NUMBER in layout.patterns[i]}
        table = read_rows(map(list, zip_longest(*lines.values(), fillvalue="")), reading)
        table.sideways_rows = list(lines)
        table.notes.append(
            "The table lies on its side, so its rows are read as columns, and its columns as rows."
        )
        return table
    return _Grid(layout, reading).filled(
        chain(head, [following or []] if layout.lies_on_its_side else [], rows), rest
    )


class _Grid:
    def __init__(self, layout: Layout, reading: Reading) -> None:
        self._layout, self._notes = layout, list[str]()
        body = [i for i in range(layout.start, len(layout.rows)) if NUMBER in layout.patterns[i]]
        body = [
            i
            for i in body
            if i <= layout.regular[-1] and not is_comment(layout.rows[i], layout.marked_labels)
        ]
        self._width = (
            max(len(layout.names), layout.width) if layout.names else max(len(layout.rows[i]) for i in body)
        )
        check_size(len(body), self._width)
        if not layout.names and reading.header_row is None:
            self._refuse_unfitting_names()
        self._header = cells_at(with_units(layout.names, layout.units), range(self._width))
        self._positions = table_positions(self._header, [layout.patterns[i] for i in body], self._notes)
        samples = list(zip(*(cells_at(layout.rows[i], self._positions) for i in body), strict=True))
        self._number_format = NumberFormat.of(samples, reading.decimal, layout.delimiter)
        names = column_names(cells_at(self._header, self._positions), self._positions)
        headings = map(tidy_name, cells_at(layout.names, self._positions))
        self._columns = [
            Column(name, position, self._number_format, heading)
            for name, position, heading in zip(names, self._positions, headings, strict=True)
        ]
        self._data_rows = DataRows(layout, self._width, self._positions)
        self._tail: deque[tuple[int, Row]] = deque(maxlen=_TAIL_ROWS)
        self._numbers, self._count = [np.empty(0, np.intp)], 0

    def filled(self, rows: Iterator[Row], rest: Iterable[Lines]) -> Table:
        self._add_rows(islice(rows, self._layout.start, None))
        for lines in rest:
            if lines.is_long and (whole := self._data_rows.whole(lines)):
                self._add_frame(*whole)
            else:
                self._add_rows(lines.rows())
        return self._table(np.concatenate(self._numbers))

    def _add_rows(self, rows: Iterator[Row]) -> None:
        """A block at a time, with all its cells in one list, which spares the garbage collector."""
        data, size = self._data_rows.among(rows), max(_BLOCK_CELLS // self._width + 1, _FEWEST_BLOCK_ROWS)
        while True:
            numbers, cells = [], []
            for entry in islice(data, size):
                numbers.append(entry[0])
                cells += entry[1]
                self._tail.append(entry)
            if not numbers:
                return
            plain = None  # for a small table, importing Polars takes longer than it saves
            if (self._count + len(numbers)) * self._width >= _BLOCK_CELLS:
                plain = plain_numbers(cells, self._number_format).reshape(-1, self._width).T
            self._add(np.array(numbers), [cells[i :: self._width] for i in range(self._width)], plain)

    def _add_frame(self, numbers: Indices, frame: pl.DataFrame) -> None:
        self._tail += zip(
            numbers[-_TAIL_ROWS:].tolist(), map(list, frame.tail(_TAIL_ROWS).rows()), strict=True
        )
        plain = plain_numbers(pl.concat(columns := frame.get_columns()), self._number_format)
        self._add(numbers, columns, plain.reshape(self._width, -1))

    def _add(self, numbers: Indices, cells: Sequence[Cells], plain: Floats | None) -> None:
        """`cells` and `plain` have an entry for each column of the file."""
        self._numbers.append(numbers)
        self._count += len(numbers)
        check_size(self._count, self._width)
        for column in self._columns:
            column.add(
                numbers, cells[column.position], None if plain is None else plain[column.position].copy()
            )

    def _table(self, numbers: Indices) -> Table:
        closing = set()
        while self._tail and self._is_closing_note(self._tail[-1][1]):
            closing.add(self._tail.pop()[0])
        if not self._tail:
            raise DataError("there is no row of numbers")
        numbers = numbers[: len(numbers) - len(closing)]
        if skipped := sorted(closing.union(self._data_rows.skipped)):
            self._notes.append(f"Skipped {count_rows(skipped)} of titles, notes or other tables.")
        summaries = self._summaries(len(numbers))
        for column in self._columns:
            column.excuse(closing.union(summaries))
        return Table(self._useful_columns(len(numbers)), numbers, self._notes, summaries)

    def _is_closing_note(self, row: Row) -> bool:
        """Words alone, or a phrase and a number, as in `Source: Smith, 2020`."""
        (pattern,) = patterns_of([row := [cell.strip() for cell in row]])
        letters = letters_at(pattern, self._layout.numeric)
        is_phrase = letters[0] == WORD and row[0][:1].isalpha() and (" " in row[0] or ":" in row[0])
        return self._width > 1 and WORD in letters and (NUMBER not in letters or is_phrase)

    def _summaries(self, rows: int) -> list[int]:
        """The numbers of the rows that hold totals or statistics."""
        firsts = [next(filter(None, map(str.strip, row)), "") for _, row in self._tail]
        labels = ["" if is_number(cell) or is_missing(cell) else cell for cell in firsts]
        numeric = [column for column in self._columns if column.position in set(self._layout.numeric)]
        odd = [
            bool(label) and row[self._layout.numeric[0]].strip() == label
            for label, (_, row) in zip(labels, self._tail, strict=True)
        ]
        last, earlier = [], []
        for column in numeric[-_SUMMED_COLUMNS:]:
            above, tail = np.split(column.values[:rows], [rows - len(labels)])
            last.append(tail.copy())
            earlier.append(moments(above))
        found = find_summaries(np.transpose(last), labels, odd, np.transpose(earlier)) if last else []
        return [self._tail[index][0] for index in found]

    def _useful_columns(self, rows: int) -> list[Column]:
        columns = [c for c in self._columns if self._header[c.position] or c.numbers or c.words]
        if not self._layout.names:
            self._notes.append(
                "Found no header, so the columns are named x0, x1, ...; --header-row names one."
            )
            return columns
        first = self._columns[0].values[:rows]
        counts_rows = first[0] in (0, 1) and (np.diff(first) == 1).all()
        if (
            not self._header[0]
            and self._columns[0].is_numeric
            and (counts_rows or self._layout.lacks_first_name)
        ):
            self._notes.append("Left out the first column, which has no name and numbers the rows.")
            columns = columns[1:]
        copies = Counter(self._header)
        if renamed := [
            repr(c.name) for c in columns if copies[name := self._header[c.position]] > 1 or not name
        ]:
            self._notes.append(f"Columns with a repeated name, or none, are called {', '.join(renamed)}.")
        return columns

    def _refuse_unfitting_names(self) -> None:
        """Too few names may mean that the cells below are split in the wrong places."""
        layout = self._layout
        above = layout.patterns[layout.start - 1] if layout.start and layout.delimiter != " " else ""
        is_short = 1 < len(above) == above.count(WORD) < self._width
        if is_short and not is_comment(layout.rows[layout.start - 1]):
            raise DataError(
                f"row {layout.start} has {len(above)} names for {self._width} columns; "
                "correct it, or pass --header-row 0 to read the table without names"
            )
