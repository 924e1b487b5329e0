"""Delimited text. Python's `csv` reads it, and Polars takes over the plain stretches of a large file."""

import csv
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, TextIO

from charset_normalizer import from_bytes

from evoframe.errors import DataError
from evoframe.tables.cells import is_number
from evoframe.tables.grid import HEAD_ROWS, Grid
from evoframe.tables.layout import Row, find_layout, is_comment
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.table import Table

if TYPE_CHECKING:
    import polars as pl

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = "\t;|, "
_FEWEST_HEAD_LINES = 20
_HEAD_SIZE = 2**17
_BLOCK_SIZE = 2**23
_WORTH_POLARS = 2**19
"""Below this many characters, importing Polars takes longer than it saves."""
_SPACED_CELL = re.compile(r'"[^"]*"|\S+(?: \[[^]]*\]| \([^)]*\))?')


def read_text(content: bytes, reading: Reading) -> Table:
    stream = io.TextIOWrapper(io.BytesIO(content), reading.encoding or _encoding(content), errors="replace")
    head = "".join(islice(stream, _FEWEST_HEAD_LINES)) + stream.read(_HEAD_SIZE)
    head = _whole_rows(head.removeprefix("\ufeff"), stream)
    delimiter = reading.separator or _likeliest_delimiter(head, reading)
    rows = list(_rows(head, delimiter))
    check_size(content.count(b"\n"), len(rows[-1]))
    grid = Grid(rows, reading, delimiter)
    lines = head.count("\n")
    for block in _blocks(stream):
        lines += (height := block.count("\n"))
        frame = _plain_frame(block, delimiter, grid.width) if len(block) >= _WORTH_POLARS else None
        if frame is None or frame.height != height:
            grid.add_rows(list(_rows(block, delimiter)))
        else:
            grid.add_frame(frame)
    if lines > grid.rows_seen:
        grid.notes.append(f"Line breaks inside quotes join {lines:,} lines into {grid.rows_seen:,} rows.")
    return grid.table()


def _encoding(content: bytes) -> str:
    """Judged by the start, where the names are. A bad byte further on spoils a label or is refused."""
    end = content.find(b"\n", _BLOCK_SIZE)
    start = content if end < 0 else content[:end]
    matches = from_bytes(start, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not matches:
        raise DataError("it is not a workbook, Parquet, or text in a usual encoding; --encoding can name one")
    # A few names are too little text to rank the readings by, so the strictest one that works is taken.
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _whole_rows(text: str, stream: TextIO) -> str:
    """Read on to the end of the line, and further while a quote is open."""
    lines = [text, stream.readline()]
    quotes = text.count('"') + lines[-1].count('"')
    while quotes % 2 and lines[-1] and len(lines) < HEAD_ROWS:
        lines.append(stream.readline())
        quotes += lines[-1].count('"')
    whole = "".join(lines)
    return whole if whole.endswith("\n") else whole + "\n"


def _blocks(stream: TextIO) -> Iterator[str]:
    while text := stream.read(_BLOCK_SIZE):
        yield _whole_rows(text, stream)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        yield from map(_spaced_cells, io.StringIO(text))
        return
    # Each row is held back by one, since the last is the added blank line, unless a quote swallowed it.
    rows = csv.reader(io.StringIO(text + "\n"), delimiter=delimiter, skipinitialspace=True)
    held = next(rows)
    for row in rows:
        yield [cell.strip() for cell in held]
        held = row
    if held:
        raise csv.Error("a quotation mark is never closed")


def _spaced_cells(line: str) -> Row:
    """Split at white space, but keep `speed [m/s]` whole, and a comment's mark on its first word."""
    cells = [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
    return [" ".join(["#", *cells[1:2]]), *cells[2:]] if cells[:1] in (["#"], ["%"], ["//"]) else cells


def _likeliest_delimiter(head: str, reading: Reading) -> str:
    """The one that shows a header, then leaves the most digits inside numbers, then gives even rows."""

    def merit(delimiter: str) -> tuple[int, ...]:
        rows: list[Row] = []
        with suppress(csv.Error):  # it is reported later, if this delimiter wins on the rows before it
            rows += islice(_rows(head, delimiter), HEAD_ROWS)
        try:
            layout = find_layout(rows, reading.header_row, exact_width=delimiter == " ")
        except DataError:
            return ()
        body = [row for row in rows[layout.start :] if any(row) and not is_comment(row)][-50:]
        numbers = [cell for row in body for cell in row if is_number(cell)]
        header = [] if layout.header is None else rows[layout.header]
        is_named = len(header) > 1 or any("," not in name for name in header)
        digits = sum(map(str.isdigit, "".join(numbers)))
        return is_named, digits, len(numbers), len(set(map(len, body))) == 1

    # A tab also stands for a file with a single column, and a space for runs of tabs.
    return max((mark for mark in _DELIMITERS if mark in head or mark.isspace()), key=merit)


def _plain_frame(block: str, delimiter: str, width: int) -> "pl.DataFrame | None":
    """The block as columns of text, if it holds nothing but rows of data."""
    import polars as pl

    if delimiter == " ":
        block = "\n".join([" ".join(line.split()) for line in block.split("\n")])
    schema = {str(position): pl.String for position in range(width)}
    try:
        frame = pl.read_csv(block.encode(), has_header=False, separator=delimiter, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    is_blank = pl.all_horizontal(pl.all().fill_null("").str.strip_chars() == "")
    is_odd = is_blank | pl.first().str.contains(r"^\s*(#|%|//)")
    if delimiter == " ":
        is_odd |= pl.last().is_null()
    has_padded_quotes = '"' in block and f'{delimiter} "' in block
    return None if has_padded_quotes or frame.select(is_odd.any()).item() else frame
