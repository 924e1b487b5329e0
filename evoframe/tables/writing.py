"""Numbers as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evoframe.arrays import Floats

_BLOCK_ROWS = 50_000


def csv_lines(names: Sequence[str], values: Floats) -> Iterator[str]:
    """CSV text, a stretch of lines at a time, for values of shape `(rows, names)` in full precision."""
    header = io.StringIO()
    # Quoted, since a spreadsheet set to another delimiter would split a bare name.
    quoted = any(mark in "".join(names) for mark in ";\t")
    writer = csv.writer(header, lineterminator="\n", quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL)
    writer.writerow(map(_as_text, names))
    yield header.getvalue()
    for start in range(0, len(values), _BLOCK_ROWS):
        columns = [map(repr, column) for column in values[start : start + _BLOCK_ROWS].T.tolist()]
        yield "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"


def _as_text(name: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a name such as `=A1` as a formula."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def csv_records(rows: Sequence[Mapping[str, Any]]) -> str:
    """CSV text for rows of numbers and text. A cell that a row lacks stays empty."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    lines: list[Sequence[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    for cells in lines:
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()
