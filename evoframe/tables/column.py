"""One column of a file, turned into numbers block by block."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.errors import DataError
from evoframe.tables.advice import remedy
from evoframe.tables.cells import (
    EITHER_WAY,
    PLAIN,
    TRUTH,
    TRUTH_VALUES,
    Form,
    Notation,
    bare,
    is_missing,
)

if TYPE_CHECKING:
    import polars as pl

_CERTAINLY_TEXT = 1000
"""After this many words and no number, the rest of a column is not looked at."""


def plain_numbers(frame: "pl.DataFrame", notation: Notation, exponent: str = "") -> Floats:
    """Shape `(columns, rows)`, with NaN wherever Polars does not see a number, or one is in doubt."""
    import polars as pl

    cells = pl.col(pl.String).str.strip_chars()
    if notation.decimal in notation.doubtful:
        cells = cells.str.replace(f"^{EITHER_WAY.pattern}$", "")
    if notation.decimal == ",":
        cells = cells.str.replace_many([",", "."], [".", ","])
    if exponent:
        cells += exponent
    return frame.with_columns(cells.cast(pl.Float64, strict=False)).to_numpy(writable=True).T


def _marked_numbers(series: "pl.Series", notation: Notation, form: Form) -> Floats:
    """The same for one column of percentages, or of true and false."""
    cells = series.cast(str).str.strip_chars()
    if form == TRUTH:
        digits = cells.str.to_lowercase().replace_strict(TRUTH_VALUES, default=None)
        return digits.cast(float).to_numpy()
    numbers = cells.str.strip_suffix("%").set(~cells.str.ends_with("%"), None)
    values: Floats = plain_numbers(numbers.to_frame(), notation, "e-2")[0]
    return values


class Cell(NamedTuple):
    row: int
    text: str

    def __str__(self) -> str:
        return f"{self.text[:60]!r} in row {self.row}"


class Column:
    """Collects a column's numbers, and remembers the first cell that is not one."""

    def __init__(self, name: str, notation: Notation) -> None:
        self.name, self.notation = name, notation
        self.numbers = self.words = 0
        self.unread: Cell | None = None
        self.unread_is_apart = False
        """Whether that cell stands below a blank row, near the end."""
        self.forms: dict[Form, Cell] = {}
        """The first value in each form."""
        self._quantity: Cell | None = None  # the first word such as `5 kg`, or a date
        self._blocks: list[Floats] = []

    @property
    def is_numeric(self) -> bool:
        return self.numbers >= max(self.words, 1)

    @property
    def is_plain(self) -> bool:
        """Whether its further cells are likely numbers, and Polars would read them as we do."""
        has_points = self.notation.decimal == "." and "." not in self.notation.doubtful
        return has_points and not self.unread and self.forms.keys() <= {PLAIN}

    @property
    def obstacle(self) -> str | None:
        """Why a column of words that seems meant as numbers is not read, and the way out."""
        if self._quantity:
            return (
                f"{self.name!r} has cells such as {self._quantity}; to use it, {remedy(self._quantity.text)}"
            )
        if self.forms and self.unread:
            return (
                f"{self.name!r} has numbers, but mostly words such as {self.unread}; "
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
            raise DataError(f"{self._place(self.unread)} {self._fault(self.unread.text)}")
        if len(self.forms) > 1:
            (first, usual), (second, odd), *_ = sorted(self.forms.items(), key=lambda item: item[1].row)
            raise DataError(
                f"{self._place(odd)} is {second}, but {usual} is {first}; write the whole column in one way"
            )
        return self.values

    def _place(self, cell: Cell) -> str:
        return f"row {cell.row}, column {self.name!r}: {cell.text[:60]!r}"

    def _fault(self, cell: str) -> str:
        if self.notation.is_ambiguous(bare(cell)[0]):
            mark, other = (",", ".") if "," in cell else (".", ",")
            return (
                f"is ambiguous; pass --decimal '{mark}' if it means {cell.replace(',', '.')}, "
                f"or --decimal '{other}' if it means {cell.replace(mark, '')}"
            )
        if not self.is_numeric:
            way_out = remedy(self._quantity.text) if self._quantity else None
            return (
                f"is not a finite number, nor is most of the column; {way_out or 'give each value a number'}"
            )
        fault = "is not a finite number; correct the cell, or empty it"
        if self.unread_is_apart:
            fault += "; if the rows below the blank one are a summary or notes, delete them or move them away"
        return fault

    def excuse_from(self, row: int) -> None:
        """Let a summary hold anything, such as the label Total among numbers, or a mean of true and false."""
        self.unread, self._quantity = (
            c if c and c.row < row else None for c in (self.unread, self._quantity)
        )
        self.forms = {form: cell for form, cell in self.forms.items() if cell.row < row}
        if not self.forms:
            self.numbers = 0

    def add_cells(self, rows: Indices, cells: Sequence[str]) -> None:
        """Append cells, which stand in the given rows of the file."""
        self._add(np.array([self._read(row, cell) for row, cell in zip(rows.tolist(), cells, strict=True)]))

    def add_series(self, rows: Indices, series: "pl.Series", values: Floats) -> None:
        """The same, many times faster: `values` has the plain numbers, and only the other cells are read."""
        if not self.numbers and self.words >= _CERTAINLY_TEXT:
            self._add(np.full(len(values), np.nan))
            return
        if PLAIN not in self.forms and (are_plain := np.isfinite(values)).any():
            first = int(are_plain.argmax())
            self.forms[PLAIN] = Cell(int(rows[first]), str(series[first]).strip())
        for form in self.forms.keys() - {PLAIN}:
            values = np.fmax(values, _marked_numbers(series, self.notation, form))  # whichever is not NaN
        if len(others := np.flatnonzero(~np.isfinite(values))):
            cells = ["" if cell is None else str(cell).strip() for cell in series.gather(others).to_list()]
            values[others] = list(map(self._read, rows[others].tolist(), cells))
        self._add(values)

    def _add(self, values: Floats) -> None:
        self._blocks.append(values)
        self.numbers += int(np.isfinite(values).sum())

    def _read(self, row: int, cell: str) -> float:
        number, form = bare(cell)
        value = self.notation.value(number, form)
        if value is None or not math.isfinite(value):
            if is_missing(cell):
                return math.nan
            self.unread = self.unread or Cell(row, cell)
            if not self.notation.is_ambiguous(number):
                self.words += 1
                if not self._quantity and remedy(cell):
                    self._quantity = Cell(row, cell)
                return math.nan
            self.numbers += 1
            value = math.nan
        if form not in self.forms:
            self.forms[form] = Cell(row, cell)
        return value
