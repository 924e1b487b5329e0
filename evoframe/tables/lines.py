"""A stretch of a large text file, which Polars can split at once where Python's `csv` goes row by row."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

lazy import polars as pl

from evoframe.tables.rows import Row

_STRETCH_CHARACTERS, _FEWEST_LINES = 2**21, 100


@dataclass(frozen=True)
class Lines:
    """Whole lines without a quotation mark, so that each is one row."""

    text: str
    delimiter: str
    is_long: bool
    """For a short stretch, importing Polars takes longer than it saves."""

    def rows(self) -> Iterator[Row]:
        lines = self.text.removesuffix("\n").split("\n")
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def frame(self, width: int) -> pl.DataFrame | None:
        """The cells as text, if every line has `width` of them."""
        header = self.delimiter.join(map(str, range(width)))
        try:
            frame = pl.read_csv(
                f"{header}\n{self.text}".encode(),
                separator=self.delimiter,
                quote_char=None,
                infer_schema=False,
                empty_string_is_null=False,
            )
        except pl.exceptions.PolarsError:  # a line is too long
            return None
        has_short_line = self.text.count(self.delimiter) != frame.height * (width - 1)
        return None if has_short_line else frame


def stretches(stream: TextIO, delimiter: str, line_length: int) -> Iterator[Lines]:
    size = max(_STRETCH_CHARACTERS, _FEWEST_LINES * line_length)
    while text := stream.read(size) + stream.readline():
        yield Lines(text, delimiter, is_long=len(text) >= size)
