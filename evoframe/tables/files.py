"""Opens a file, and hands it to the reader that its first bytes call for."""

import csv
import os
import sys
from pathlib import Path

from evoframe.errors import DataError
from evoframe.tables.reading import Reading, check_bytes
from evoframe.tables.table import Table
from evoframe.tables.text import read_text
from evoframe.tables.workbook import read_workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: str | os.PathLike[str], reading: Reading | None = None) -> Table:
    """Read delimited text, a workbook or Parquet. The path `-` is standard input."""
    try:
        return _read(_content(path), reading or Reading())
    except (DataError, csv.Error, UnicodeError) as error:
        raise DataError(f"{'standard input' if path == '-' else path}: {error}") from None


def _content(path: str | os.PathLike[str]) -> bytes:
    if path == "-":
        return sys.stdin.buffer.read()
    check_bytes(Path(path).stat().st_size)
    return Path(path).read_bytes()


def _read(content: bytes, reading: Reading) -> Table:
    check_bytes(len(content))
    if not content:
        raise DataError("it is empty")
    if content.startswith(_WORKBOOK_SIGNATURES):
        return read_workbook(content, reading)
    if reading.sheet is not None:
        raise DataError("it is not a workbook, so it has no sheet to choose")
    if content.startswith(b"PAR1\x15"):
        from evoframe.tables.parquet import read_parquet

        return read_parquet(content, reading)
    return read_text(content, reading)
