"""One column of a file, turned into numbers block by block."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.errors import DataError
from evoframe.tables.cells import Notation, is_missing

if TYPE_CHECKING:
    import polars as pl

_CERTAINLY_TEXT = 1000
"""After this many words and no number, the rest of a column is not looked at."""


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

    @cached_property
    def values(self) -> Floats:
        """NaN wherever a cell holds no number."""
        self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0]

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

    def add_series(self, rows: Indices, series: "pl.Series") -> None:
        """The same, many times faster: Polars converts the plain numbers, and leaves only the rest."""
        import polars as pl

        if not self.numbers and self.words >= _CERTAINLY_TEXT:
            self._add(np.full(len(rows), np.nan))
            return
        plain = series
        if series.dtype == pl.String:
            plain = series.str.strip_chars()
            if self.notation.decimal == ",":
                plain = plain.str.replace_many([",", "."], [".", ","])
        values = plain.cast(pl.Float64, strict=False).to_numpy(writable=True)
        others = np.flatnonzero(~np.isfinite(values) & series.is_not_null().to_numpy())
        cells = series.gather(others).cast(pl.String).to_list()
        values[others] = [self._read(r, c.strip()) for r, c in zip(rows[others].tolist(), cells, strict=True)]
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
