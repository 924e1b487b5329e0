"""Delimited text. Python's `csv` reads it, and Polars takes over the plain stretches of a large file."""

import csv
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO, TextIO

from charset_normalizer import from_bytes

from evoframe.errors import DataError
from evoframe.tables.cells import is_number
from evoframe.tables.column import Column
from evoframe.tables.grid import HEAD_ROWS, Grid
from evoframe.tables.layout import Row, find_layout, is_comment, with_bare_numbers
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


def read_text(file: BinaryIO, reading: Reading) -> Table:
    """A block at a time, so that the text is never in memory as a whole."""
    encoding = reading.encoding or _encoding(file)
    file.seek(0)
    line_ends = sum(piece.count(b"\n") for piece in iter(lambda: file.read(_HEAD_SIZE), b""))
    file.seek(0)
    with io.TextIOWrapper(file, encoding, errors="replace") as stream:
        return _table(stream, line_ends, reading)


def _table(stream: TextIO, line_ends: int, reading: Reading) -> Table:
    head = "".join(islice(stream, _FEWEST_HEAD_LINES)) + stream.read(_HEAD_SIZE)
    head = _whole_rows(head.removeprefix("\ufeff"), stream)
    delimiter = reading.separator or _likeliest_delimiter(head, reading)
    rows = list(_rows(head, delimiter))
    check_size(line_ends, len(rows[-1]))
    grid = Grid(rows, reading, delimiter)
    lines = head.count("\n")
    for block in _blocks(stream):
        lines += (height := block.count("\n"))
        frame = _plain_frame(block, delimiter, grid.columns) if len(block) >= _WORTH_POLARS else None
        if frame is None or frame.height != height:
            grid.add_rows(list(_rows(block, delimiter)))
        else:
            grid.add_frame(frame)
    if lines > grid.rows_seen:
        grid.notes.append(f"Line breaks inside quotes join {lines:,} lines into {grid.rows_seen:,} rows.")
    return grid.table()


def _encoding(file: BinaryIO) -> str:
    """Judged by the start, where the names are. A bad byte further on spoils a label or is refused."""
    start = file.read(_BLOCK_SIZE) + file.readline().removesuffix(b"\n")
    matches = from_bytes(start, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not matches:
        raise DataError("it is not a workbook, Parquet, or text in a usual encoding; --encoding can name one")
    # A few names are too little text to rank the readings by, so the strictest one that works is taken.
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _whole_rows(text: str, stream: TextIO) -> str:
    """Read on to the end of the line, and further while a quote is open."""
    lines = [text, stream.readline()]
    quotes = sum(line.count('"') for line in lines if '"' in line)  # finding is far quicker than counting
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
        rows = with_bare_numbers(rows)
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


def _plain_frame(block: str, delimiter: str, columns: list[Column]) -> "pl.DataFrame | None":
    """The block as columns of finite numbers or of text, if it holds nothing but rows of data."""
    import polars as pl

    if delimiter == " ":
        block = "\n".join([" ".join(line.split()) for line in block.split("\n")])
    if '"' in block and f'{delimiter} "' in block:  # Polars would not see the padded quotes
        return None
    frame = _parsed(block, delimiter, [column.is_plain for column in columns])
    if frame is None:  # as text, a cell that is no finite number can be named
        frame = _parsed(block, delimiter, [False] * len(columns))
    if frame is None:
        return None
    is_empty = pl.col(pl.Float64).is_null(), pl.col(pl.String).fill_null("").str.strip_chars() == ""
    is_odd = pl.all_horizontal(is_empty)
    if frame.dtypes[0] == pl.String:
        is_odd |= pl.first().str.contains(r"^\s*(#|%|//)")
    if delimiter == " ":
        is_odd |= pl.last().is_null()
    return None if frame.select(is_odd.any()).item() else frame


def _parsed(block: str, delimiter: str, as_numbers: list[bool]) -> "pl.DataFrame | None":
    import polars as pl

    schema = {
        str(position): pl.Float64 if wanted else pl.String for position, wanted in enumerate(as_numbers)
    }
    try:
        frame = pl.read_csv(block.encode(), has_header=False, separator=delimiter, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    is_finite = frame.select(pl.col(pl.Float64).is_finite().all())  # an empty cell is null, and passes
    return frame if all(column.item() for column in is_finite) else None
