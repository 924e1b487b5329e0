"""Opens a file, and hands it to the reader that its first bytes call for."""

import csv
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from evoframe.errors import DataError
from evoframe.tables.reading import Reading, check_bytes
from evoframe.tables.table import Table
from evoframe.tables.text import read_text
lazy from evoframe.tables.parquet import read_parquet
lazy from evoframe.tables.workbook import read_alike_sheets, read_workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: str | os.PathLike[str], reading: Reading | None = None) -> Table:
    """Read delimited text, a workbook or Parquet. The path `-` is standard input."""
    with _naming_errors(path) as file:
        return replace(_read(file, reading or Reading()), date_order=reading.date_order if reading else None)


def read_sheets(path: str | os.PathLike[str], reading: Reading) -> dict[str, Table]:
    """A workbook's sheets that have the same columns, by name. Any other file is one nameless sheet."""
    with _naming_errors(path) as file:
        is_workbook = _signature(file).startswith(_WORKBOOK_SIGNATURES)
        tables = read_alike_sheets(file.read(), reading) if is_workbook else {"": _read(file, reading)}
    return {name: replace(table, date_order=reading.date_order) for name, table in tables.items()}


@contextmanager
def _naming_errors(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """The open file. Errors get its name."""
    try:
        with _opened(path) as file:
            yield file
    except (DataError, csv.Error, UnicodeError) as error:
        raise DataError(f"{'standard input' if path == '-' else path}: {error}") from None


def _opened(path: str | os.PathLike[str]) -> BinaryIO:
    """What cannot be rewound, such as a pipe, is read into memory."""
    if path == "-":
        return io.BytesIO(sys.stdin.buffer.read())
    return Path(path).open("rb") if Path(path).is_file() else io.BytesIO(Path(path).read_bytes())


def _signature(file: BinaryIO) -> bytes:
    check_bytes(file.seek(0, os.SEEK_END))
    file.seek(0)
    if not (signature := file.read(8)):
        raise DataError("it is empty")
    file.seek(0)
    return signature


def _read(file: BinaryIO, reading: Reading) -> Table:
    if (signature := _signature(file)).startswith(_WORKBOOK_SIGNATURES):
        return read_workbook(file.read(), reading)
    if reading.sheet is not None:
        raise DataError("it is not a workbook, so it has no sheet to choose")
    if signature.startswith(b"PAR1\x15"):
        return read_parquet(file.read(), reading)
    return read_text(file, reading)
