"""Tells a table's own rows from comments, notes, repeated headers and other tables."""

from collections.abc import Iterator

import numpy as np
lazy import polars as pl

from evoframe.arrays import Indices
from evoframe.errors import DataError
from evoframe.tables.layout import Layout
from evoframe.tables.lines import Lines
from evoframe.tables.rows import (
    EMPTY,
    NUMBER,
    WORD,
    Row,
    cells_at,
    is_comment,
    letters_at,
    patterns_of,
)

_NUMBER_STARTS = frozenset("0123456789-+")
_COMMENT_STARTS = frozenset("#%/!@")
_HEADING_ROWS = 20
"""So many rows above the data may be repeated further down."""


class DataRows:
    def __init__(self, layout: Layout, width: int, positions: list[int]) -> None:
        self._layout, self._width, self._positions = layout, width, positions
        own = {layout.header, None if not layout.units or layout.header is None else layout.header + 1}
        self.skipped = [
            i + 1 for i, row in enumerate(layout.rows[: layout.start]) if any(row) and i not in own
        ]
        """The numbers of the other rows, unless they are blank."""
        self._header = None if layout.header is None else layout.rows[layout.header]
        self._seen = layout.start
        self._blanks: list[tuple[int, Row]] = []
        self._is_apart = self._is_elsewhere = False

    def whole(self, lines: Lines) -> tuple[Indices, pl.DataFrame] | None:
        """The next rows' numbers and cells, if `among` would find all of them usual."""
        if self._is_apart or self._is_elsewhere or (frame := lines.frame(self._width)) is None:
            return None
        key = self._layout.numeric[0]
        keys, firsts = (frame.to_series(position).str.strip_chars_start(" ") for position in (key, 0))
        if (
            not keys.str.head(1).is_in(_NUMBER_STARTS).all()
            or firsts.str.head(1).is_in(_COMMENT_STARTS).any()
            or keys.is_in((self._header or [])[key : key + 1]).any()
        ):
            return None
        self._seen += frame.height
        return np.arange(self._seen - frame.height, self._seen) + 1, frame

    def among(self, rows: Iterator[Row]) -> Iterator[tuple[int, Row]]:
        """Of the next rows below the header, each with its number, and at the table's full width."""
        layout, width, key = self._layout, self._width, self._layout.numeric[0]
        header, blanks = self._header, self._blanks
        number, is_apart, is_elsewhere = self._seen, self._is_apart, self._is_elsewhere
        for number, row in enumerate(rows, self._seen + 1):
            is_usual = len(row) == width and row[key][:1] in _NUMBER_STARTS and not (is_apart or is_elsewhere)
            if is_usual and row[0][:1] not in _COMMENT_STARTS and row != header:
                yield number, row
                continue
            written, row = row, [cell.strip() for cell in row]
            if not any(cells_at(row, self._positions)):
                is_apart = True
                if width == 1 and written == [""]:  # how pandas writes a gap, which counts even at the end
                    yield from [*blanks, (number, row)]
                    blanks.clear()
                elif len(row) > 1 or width == 1:  # in a lone column, a blank line is a gap
                    blanks.append((number, [""] * width))
                continue
            (pattern,) = patterns_of([row])
            is_remark = is_comment(row, layout.marked_labels)
            if row == header:
                is_elsewhere = False
            elif is_apart and not is_remark and width > 1 and layout.could_be_names(row, pattern):
                is_elsewhere = is_elsewhere or self._opens(row)
            if row == header or is_remark or is_elsewhere or self._is_note(row, pattern, is_apart):
                self.skipped.append(number)
                is_apart = is_apart or not is_remark
            else:
                yield from [*blanks, (number, self._fitted(number, row, pattern))]
                is_apart = False
            blanks.clear()
        self._seen, self._is_apart, self._is_elsewhere = number, is_apart, is_elsewhere

    def _opens(self, names: Row) -> bool:
        """Whether these are another table's names, and not the units or titles of this one, once more."""
        return names not in self._layout.rows[: self._layout.start][-_HEADING_ROWS:] and len(set(names)) > 1

    def _is_note(self, row: Row, pattern: str, is_apart: bool) -> bool:
        """A line of words. Among the data, one that has the table's form is a faulty row instead."""
        layout = self._layout
        letters = letters_at(pattern, layout.numeric)
        if self._width == 1 or WORD not in pattern:
            return False
        if layout.delimiter == " " and len(row) != self._width:
            return letters[0] == WORD or NUMBER not in letters
        is_lone = len(row) == 1 or (len(pattern.strip(EMPTY)) == 1 and letters[0] == WORD)
        return is_lone or (is_apart and letters.lstrip(EMPTY).startswith(WORD))

    def _fitted(self, number: int, row: Row, pattern: str) -> Row:
        """Further cells may be remarks, or stand apart. A number in the next one may have been split off."""
        ending = pattern[self._width - 1 :]
        is_long = len(ending) > 1 and ending[1] != EMPTY and ending[:2] != NUMBER + WORD
        if is_long or (self._layout.delimiter == " " and len(row) < self._width):
            raise DataError(f"row {number} has {len(row)} cells, but the table has {self._width} columns")
        return cells_at(row, range(self._width))
