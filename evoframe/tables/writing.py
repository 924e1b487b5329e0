"""For spreadsheets: the names of cells, and numbers as CSV that opens safely."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from string import ascii_uppercase
from typing import Any

from evoframe.arrays import Array

_BLOCK_ROWS = 50_000


def cell_name(position: int, row: int) -> str:
    """Such as `B2`, for the column at position 1."""
    letters, remaining = "", position + 1
    while remaining:
        remaining, letter = divmod(remaining - 1, len(ascii_uppercase))
        letters = ascii_uppercase[letter] + letters
    return f"{letters}{row}"


def csv_lines(names: Sequence[str], *tables: Array) -> Iterator[str]:
    """CSV text, a stretch of lines at a time, for tables of words or full-precision numbers side by side."""
    yield ",".join(map(_word, names)) + "\n"
    word = cache(_word)
    for start in range(0, len(tables[0]), _BLOCK_ROWS):
        columns = [
            map(word if table.dtype.kind == "U" else repr, column)
            for table in tables
            for column in table[start : start + _BLOCK_ROWS].T.tolist()
        ]
        yield "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"


def _word(text: str) -> str:
    cell = io.StringIO()
    # Quoted, since a spreadsheet set to another delimiter would split a bare word.
    quoted = any(mark in text for mark in ";\t")
    csv.writer(cell, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerow([_as_text(text)])
    return cell.getvalue().removesuffix("\r\n")


def _as_text(name: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a name such as `=A1` as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def csv_records(rows: Sequence[Mapping[str, Any]]) -> str:
    """CSV text for rows of numbers and text. A cell that a row lacks stays empty."""
    names = list(dict.fromkeys(*row for row in rows))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    lines: list[Sequence[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    for cells in lines:
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()
