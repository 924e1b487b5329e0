"""One column of a file, turned into numbers block by block."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.errors import DataError
from evoframe.tables.cells import EITHER_WAY, Notation, is_missing

if TYPE_CHECKING:
    import polars as pl

_CERTAINLY_TEXT = 1000
"""After this many words and no number, the rest of a column is not looked at."""


def plain_numbers(frame: "pl.DataFrame", notation: Notation) -> Floats:
    """Shape `(columns, rows)`, with NaN wherever Polars does not see a number, or one is in doubt."""
    import polars as pl

    cells = pl.col(pl.String).str.strip_chars()
    if notation.decimal in notation.doubtful:
        cells = cells.str.replace(f"^{EITHER_WAY.pattern}$", "")
    if notation.decimal == ",":
        cells = cells.str.replace_many([",", "."], [".", ","])
    return frame.with_columns(cells.cast(pl.Float64, strict=False)).to_numpy(writable=True).T


class Column:
    """Collects a column's numbers, and remembers the first cell that is not one."""

    def __init__(self, name: str, notation: Notation) -> None:
        self.name, self.notation = name, notation
        self.numbers = self.words = 0
        self.unread: tuple[int, str] | None = None
        self._blocks: list[Floats] = []

    @property
    def is_numeric(self) -> bool:
        return self.numbers >= max(self.words, 1)

    @property
    def is_plain(self) -> bool:
        """Whether its further cells are likely numbers, and Polars would read them as we do."""
        return self.notation.decimal == "." and "." not in self.notation.doubtful and not self.unread

    @property
    def values(self) -> Floats:
        """NaN wherever a cell holds no number."""
        return np.concatenate(self._blocks)  # not kept, since freed blocks seldom go back to the system

    def checked_values(self) -> Floats:
        """NaN only where a value is missing. Any other cell without a number is an error."""
        if self.unread is None:
            return self.values
        row, cell = self.unread
        place = f"row {row}, column {self.name!r}: {cell[:60]!r}"
        if self.notation.is_ambiguous(cell):
            mark, other = (",", ".") if "," in cell else (".", ",")
            raise DataError(
                f"{place} is ambiguous; pass --decimal '{mark}' if it means {cell.replace(',', '.')}, "
                f"or --decimal '{other}' if it means {cell.replace(mark, '')}"
            )
        raise DataError(f"{place} is not a finite number; correct the cell, or empty it")

    def add_cells(self, rows: Indices, cells: Sequence[str]) -> None:
        """Append cells, which stand in the given rows of the file."""
        self._add(np.array([self._read(row, cell) for row, cell in zip(rows.tolist(), cells, strict=True)]))

    def add_series(self, rows: Indices, series: "pl.Series", values: Floats) -> None:
        """The same, many times faster: `values` has the plain numbers, and only the other cells are read."""
        others = np.flatnonzero(~np.isfinite(values))
        if not self.numbers and self.words >= _CERTAINLY_TEXT:
            values[:] = np.nan
        elif len(others):
            cells = ["" if cell is None else str(cell).strip() for cell in series.gather(others).to_list()]
            values[others] = list(map(self._read, rows[others].tolist(), cells))
        self._add(values)

    def _add(self, values: Floats) -> None:
        self._blocks.append(values)
        self.numbers += int(np.isfinite(values).sum())

    def _read(self, row: int, cell: str) -> float:
        value = self.notation.value(cell)
        if value is not None and math.isfinite(value):
            return value
        if not is_missing(cell):
            self.unread = self.unread or (row, cell)
            if self.notation.is_ambiguous(cell):
                self.numbers += 1
            else:
                self.words += 1
        return math.nan
