"""The choices and limits that apply to reading any table."""

from dataclasses import dataclass

from evoframe.errors import DataError

MAX_BYTES = 4 * 2**30
MAX_COLUMNS = 10_000
MAX_CELLS = 200_000_000


@dataclass(frozen=True)
class Reading:
    """How to read a file. Whatever is left as `None` is worked out from the file."""

    sheet: str | None = None
    """A workbook's sheet, by name or by number from 1."""
    header_row: int | None = None
    """The row of column names, counted from 1; 0 if there is none."""
    delimiter: str | None = None
    """One character. A space stands for any run of spaces and tabs."""
    decimal: str | None = None
    """`.` or `,`. The other one may then group thousands."""
    encoding: str | None = None


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"{columns:,} columns are more than the limit of {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"{rows:,} rows of {columns:,} columns are more than the limit of {MAX_CELLS:,} cells"
        )


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"it holds more than the limit of {MAX_BYTES // 2**30} GiB")
