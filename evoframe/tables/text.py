"""Delimited text, read a block at a time, so that it is never in memory as a whole."""

import csv
import io
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO

import numpy as np
lazy from charset_normalizer import from_bytes

from evoframe.errors import DataError
from evoframe.tables.grid import read_rows
from evoframe.tables.layout import Layout
from evoframe.tables.lines import stretches
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.rows import COMMENT_MARK, HEAD_ROWS, Row, cells_at, head_of
from evoframe.tables.table import Table

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = "\t;|, "
_PIECE_BYTES = 2**23


def read_text(file: BinaryIO, reading: Reading) -> Table:
    encoding = reading.encoding or _encoding(file)
    file.seek(0)
    line_ends = quotes = 0
    while (piece := np.frombuffer(file.read(_PIECE_BYTES), np.uint8)).size:  # `bytes.count` is slow
        line_ends += int(np.count_nonzero(piece == ord("\n")))
        quotes += int(np.count_nonzero(piece == ord('"')))
    file.seek(0)
    with io.TextIOWrapper(file, encoding, errors="replace") as stream:
        head = [stream.readline().removeprefix("\ufeff"), *islice(stream, HEAD_ROWS)]
        delimiter = reading.separator or _likeliest_delimiter(head, reading)
        check_size(line_ends, head[-1].count(delimiter) + 1 if delimiter != " " else len(head[-1].split()))
        notes: list[str] = []
        if len(head) > HEAD_ROWS and _each_line_is_a_row(head, quotes, delimiter):
            rest = stretches(stream, delimiter, len(head[-1]))
            table = read_rows(_rows(head, delimiter, notes), reading, delimiter, rest)
        else:
            table = read_rows(_rows(chain(head, stream), delimiter, notes), reading, delimiter)
    if encoding == "cp1252" and not reading.encoding and not "".join(table.names).isascii():
        notes.append(
            "Took the encoding for Windows-1252; if names look wrong, pass --encoding, such as cp1251."
        )
    table.notes += notes
    return table


def _encoding(file: BinaryIO) -> str:
    """Judged by the start, where the names are. A bad byte further on spoils a label or is refused."""
    start = file.read(_PIECE_BYTES) + file.readline().removesuffix(b"\n")
    # A few names are too little text for statistics, so none is sampled, and the strictest encoding wins.
    match = from_bytes(start, 1, 1, math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise DataError("it is not a workbook, Parquet, or text in a usual encoding; --encoding can name one")
    return match.encoding


def _each_line_is_a_row(head: list[str], quotes: int, delimiter: str) -> bool:
    """Whether one byte parts the cells, and all `quotes` are in the head, with no line break inside."""
    return (
        delimiter.isascii()
        and delimiter != " "
        and "".join(head).count('"') == quotes
        and (not quotes or len([*_sound_rows(head, delimiter)]) == len(head))
    )


def _rows(lines: Iterable[str], delimiter: str, notes: list[str]) -> Iterator[Row]:
    if delimiter == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    reader = csv.reader(chain(lines, ["\n"]), delimiter=delimiter, skipinitialspace=True)
    rows = map(_rejoined, reader) if delimiter == " " else reader
    # Each row is held back by one, since the last is the added blank line, unless a quote swallowed it.
    held, count = next(rows), 0
    for row in rows:
        yield held
        held, count = row, count + 1
    if held:
        raise csv.Error("a quotation mark is never closed")
    if reader.line_num > count + 1:
        notes.append(f"Line breaks inside quotes join {reader.line_num - 1:,} lines into {count:,} rows.")


def _rejoined(words: Row) -> Row:
    """Words that are one cell: `speed [m/s]`, and a comment's mark with its first word."""
    if not words or (words[0][:1].isdigit() and words[-1][-1:].isdigit()):
        return words
    cells = words[:1]
    for word in words[1:]:
        is_open = cells[-1].count("[") + cells[-1].count("(") > cells[-1].count("]") + cells[-1].count(")")
        if len(cells) == 1 and COMMENT_MARK.fullmatch(cells[0]):
            cells[0] = f"{'#' if cells[0][0] in '%/' else cells[0]} {word}"
        elif is_open or (word.startswith(("[", "(")) and not cells[-1].endswith(("]", ")"))):
            cells[-1] += f" {word}"
        else:
            cells.append(word)
    return cells


def _likeliest_delimiter(lines: list[str], reading: Reading) -> str:
    """Of those that give many regular rows, the one that shows a header, and then the most digits."""
    shares, merits = {}, {}
    # A tab also stands for a file with a single column, and a space for runs of tabs.
    for mark in [mark for mark in _DELIMITERS if mark.isspace() or any(mark in line for line in lines)]:
        with suppress(DataError):
            layout = Layout(head_of(_sound_rows(lines, mark)), reading.header_row, mark)
            names, numbers = layout.names, [cells_at(layout.rows[i], layout.numeric) for i in layout.regular]
            is_named = len(names) >= layout.width and (len(names) > 1 or "," not in names[0])
            digits = sum(map(str.isdigit, "".join(chain.from_iterable(numbers)))) / len(layout.rows)
            is_split = min(len(layout.numeric), 2), mark != " "
            shares[mark] = len(numbers) / len(layout.rows)
            merits[mark] = is_named and not layout.lacks_first_name, digits, is_named, is_split
    return max(merits, key=lambda mark: (shares[mark] > max(shares.values()) / 2, merits[mark]), default=",")


def _sound_rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    with suppress(csv.Error):  # it is reported later, if this delimiter wins on the rows before it
        yield from _rows(lines, delimiter, [])
