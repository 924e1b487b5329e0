"""One column of a file, turned into numbers block by block."""

import math
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from evoframe.arrays import Floats, Indices
from evoframe.dates import parse_time
from evoframe.errors import DataError
from evoframe.tables.advice import remedy
from evoframe.tables.cells import (
    EITHER_WAY,
    PLAIN,
    UNCALCULATED,
    Form,
    NumberFormat,
    bare,
    is_limit,
    is_missing,
)
from evoframe.tables.names import tidy_name

_CERTAINLY_TEXT = 1000
"""After this many words and no number, the rest of a column is not looked at."""
MOST_LABELS = 10_000
_ALSO_LABELS = ("none", "-")
"""Among numbers these are missing, but they are also how people name a control."""
_SAMPLED_WORDS = 20
_KEPT_CELLS = 1000
"""Of the cells that hold no number: more than can belong to summaries."""


type Cells = Sequence[str] | pl.Series


def plain_numbers(cells: Cells, number_format: NumberFormat) -> Floats:
    """Many cells at once, with NaN wherever Polars does not see a number, or one is in doubt."""
    texts = pl.Series(cells, dtype=pl.String)
    if number_format.decimal in number_format.doubtful:
        texts = texts.str.replace(rf"^\s*{EITHER_WAY.pattern}\s*$", "")
    if number_format.decimal == ",":
        texts = texts.str.replace_many([",", "."], [".", ","])
    if (numbers := texts.cast(pl.Float64, strict=False)).has_nulls():
        numbers = texts.str.strip_chars().cast(pl.Float64, strict=False)
    return numbers.to_numpy(writable=True)


class Cell(NamedTuple):
    row: int
    text: str

    def __str__(self) -> str:
        return f"{self.text[:60]!r} in row {self.row}"


class Column:
    """Collects a column's numbers, and remembers the first cells that are not."""

    def __init__(self, name: str, position: int, number_format: NumberFormat, heading: str = "") -> None:
        self.name, self.number_format = name, number_format
        self.position = position
        """Where it stands in the file, from 0."""
        self.heading = heading
        """Its cell in the header, which lacks the unit if that has a row of its own."""
        self.numbers = self.words = 0
        self.texts: list[str] = []
        """Every cell as it is written, if the words are dates or times, or few enough to be labels."""
        self._labels: dict[str, str] = {}
        self._is_time: bool | None = None
        self.unread: list[Cell] = []
        self.limit: Cell | None = None
        """The first cell such as `<0.01`."""
        self.rows_below: list[int] = []
        self.rows_above: list[int] = []
        self.forms: dict[Form, Cell] = {}
        """The first value in each form."""
        self._blocks: list[Floats] = []

    @property
    def is_numeric(self) -> bool:
        return self.numbers >= max(self.words, 1)

    @property
    def holds_times(self) -> bool:
        return bool(self._is_time) and not self.is_numeric

    @property
    def obstacle(self) -> str | None:
        """Why a column of words that seems meant as numbers is not read, and the way out."""
        for cell in filter(None, [*self.unread, self.limit]):
            if way_out := remedy(cell.text):
                return f"{self.name!r} has cells such as {cell}; to use it, {way_out}"
        if self.forms and self.unread:
            return (
                f"{self.name!r} has numbers, but mostly words such as {self.unread[0]}; "
                "to use it, correct those cells, or empty them"
            )
        return None

    @property
    def values(self) -> Floats:
        """NaN wherever a cell holds no number."""
        return np.concatenate(self._blocks)  # not kept, since freed blocks seldom go back to the system

    def checked_values(self) -> Floats:
        """NaN only where a value is missing. Any other cell without a number is an error."""
        if self.unread:
            raise DataError(f"{self._place(self.unread[0])} {self._fault(self.unread[0].text)}")
        if len(self.forms) > 1:
            (first, usual), (second, odd), *_ = sorted(self.forms.items(), key=lambda item: item[1].row)
            raise DataError(
                f"{self._place(odd)} is {second}, but {usual} is {first}; write the whole column in one way"
            )
        return self.values

    def labels(self) -> list[str]:
        """Each cell as the name of a group of rows; empty where it is missing."""
        if len(self._labels) > MOST_LABELS:
            raise DataError(f"{self.name!r} has more than the limit of {MOST_LABELS:,} labels; number them")
        cells = zip_longest(self.values.tolist(), self.texts, fillvalue="")
        first_spelling: dict[str, str] = {}  # of those that differ only in what cannot be seen
        meant = {text: first_spelling.setdefault(tidy_name(text), text) for text in self._labels}
        meant |= {text: "" for text in meant if is_missing(text) and text.casefold() not in _ALSO_LABELS}
        return [repr(value) if value == value else meant.get(text, text) for value, text in cells]

    @property
    def may_be_category(self) -> bool:
        return not (self.is_numeric or self.holds_times) and 1 < len(self._labels) <= MOST_LABELS

    def _place(self, cell: Cell) -> str:
        return f"row {cell.row}, column {self.name!r}: {cell.text[:60]!r}"

    def _fault(self, cell: str) -> str:
        if self.number_format.is_ambiguous(bare(cell)[0]):
            mark, other = (",", ".") if "," in cell else (".", ",")
            return (
                f"is ambiguous; pass --decimal '{mark}' if it means {cell.replace(',', '.')}, "
                f"or --decimal '{other}' if it means {cell.replace(mark, '')}"
            )
        if cell == UNCALCULATED:
            return (
                "is a formula with no saved value; open the workbook in a spreadsheet program, "
                "which calculates it, and save it"
            )
        if self.holds_times:
            return "is a date or a time, where a number is needed"
        if not self.is_numeric:
            way_out = next(
                filter(None, (remedy(text) for _, text in self.unread)), "give each value a number"
            )
            return f"is not a finite number, nor is most of the column; {way_out}"
        return "is not a finite number; correct the cell, or empty it"

    def excuse(self, rows: Collection[int]) -> None:
        """Let some rows hold anything, such as the label Total among numbers, or a mean of true and false."""
        self.words -= min(self.words, sum(cell.row in rows for cell in self.unread))
        self.unread = [cell for cell in self.unread if cell.row not in rows]
        self.forms = {form: cell for form, cell in self.forms.items() if cell.row not in rows}
        if not self.forms:
            self.numbers = 0

    def add(self, rows: Indices, cells: Cells, plain: Floats | None = None) -> None:
        """Append cells, which stand in the given rows. `plain` has those that are already read, among NaN."""
        values = np.full(len(rows), np.nan) if plain is None else plain
        are_read = np.isfinite(values)
        if PLAIN not in self.forms and are_read.any():
            first = int(are_read.argmax())
            self.forms[PLAIN] = Cell(int(rows[first]), str(cells[first]).strip())
        if not are_read.all():
            cells = list(cells)  # a Series is slow to index
        if self.forms or self.words < _CERTAINLY_TEXT:
            others = np.flatnonzero(~are_read)
            texts = [str(cells[index]).strip() for index in others.tolist()]
            values[others] = list(map(self._read, rows[others].tolist(), texts, strict=True))
        if self._is_time is None and self.words:
            sample = [parse_time(cell.text) for cell in self.unread[:_SAMPLED_WORDS]]
            self._is_time = 2 * sample.count(None) <= len(sample)
        if keeps_text := bool(self.words) or not np.isfinite(values).any():
            self.texts += [""] * (sum(map(len, self._blocks)) - len(self.texts))
        if self._is_time:
            self.texts += [str(cell).strip() for cell in cells]
        elif keeps_text and len(self._labels) <= MOST_LABELS:
            self.texts += [self._labels.setdefault(text, text) for text in map(str.strip, map(str, cells))]
        self._blocks.append(values)
        self.numbers += int(np.isfinite(values).sum())

    def _read(self, row: int, cell: str) -> float:
        if is_missing(cell):
            return math.nan
        number, form = bare(cell)
        value = self.number_format.value(number, form)
        if value is None or not math.isfinite(value):
            if is_limit(cell):
                self.limit = self.limit or Cell(row, cell)
                (self.rows_below if cell[0] in "<≤" else self.rows_above).append(row)
                return math.nan
            if len(self.unread) < _KEPT_CELLS:
                self.unread.append(Cell(row, cell))
            if cell != UNCALCULATED and not self.number_format.is_ambiguous(number):
                self.words += 1
                return math.nan
            self.numbers += 1  # it is meant as one, so the column is used, and the cell is then refused
            value = math.nan
        if form not in self.forms:
            self.forms[form] = Cell(row, cell)
        return value
