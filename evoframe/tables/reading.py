"""The choices and limits that apply to reading any table."""

from dataclasses import dataclass

from evoframe.dates import DATE_ORDERS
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
    """One character, `tab`, or `space`, which stands for any run of spaces and tabs."""
    decimal: str | None = None
    """`.` or `,`. The other one may then group thousands."""
    encoding: str | None = None
    date_order: str | None = None
    """`dmy` or `mdy`: whether the day or the month comes first in 01/02/2024."""

    def __post_init__(self) -> None:
        if self.header_row is not None and self.header_row < 0:
            raise DataError(f"the header row is counted from 1, or 0 for none, not {self.header_row}")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise DataError(f"the delimiter is one character, 'tab' or 'space', not {self.delimiter!r}")
        if self.decimal not in (None, ".", ","):
            raise DataError(f"the decimal mark is '.' or ',', not {self.decimal!r}")
        if self.date_order not in (None, *DATE_ORDERS):
            raise DataError(
                f"the date order is {' or '.join(map(repr, DATE_ORDERS))}, not {self.date_order!r}"
            )
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise DataError(f"unknown encoding {self.encoding!r}") from None

    @property
    def separator(self) -> str | None:
        """The delimiter as a character."""
        return {"tab": "\t", "\\t": "\t", "space": " "}.get(self.delimiter or "", self.delimiter)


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
