"""Spreadsheet workbooks, read by calamine."""

import io
from collections.abc import Sequence
from itertools import chain
from typing import TypeAlias

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from evoframe.errors import DataError, unknown
from evoframe.tables.cells import is_number
from evoframe.tables.grid import HEAD_ROWS, Grid
from evoframe.tables.layout import Row
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.table import Table

Cells: TypeAlias = Sequence[Sequence[object]]


def read_workbook(content: bytes, reading: Reading) -> Table:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        name, rows = _sheet(workbook, reading.sheet)
    except CalamineError as error:
        raise DataError(f"it cannot be read as a workbook: {error}") from None
    grid = Grid(_texts(rows[:HEAD_ROWS]), reading)
    for start in range(HEAD_ROWS, len(rows), HEAD_ROWS):
        grid.add_rows(_texts(rows[start : start + HEAD_ROWS]))
    if reading.sheet is None and len(workbook.sheet_names) > 1:
        names = ", ".join(map(repr, workbook.sheet_names))
        grid.notes.append(f"Read the sheet {name!r}; --sheet chooses among {names}.")
    return grid.table()


def _sheet(workbook: CalamineWorkbook, wanted: str | None) -> tuple[str, Cells]:
    """The sheet with the wanted name or number, or else the first visible one that has numbers."""
    names = workbook.sheet_names
    if wanted is None:
        for sheet in workbook.sheets_metadata:
            rows = _cells(workbook, sheet.name) if sheet.visible == SheetVisibleEnum.Visible else []
            if any(map(is_number, chain.from_iterable(_texts(rows[:HEAD_ROWS])))):
                return sheet.name, rows
        raise DataError("no visible sheet has a row of numbers")
    choices = {str(number): name for number, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
    if (name := choices.get(wanted.casefold())) is None:
        raise DataError(unknown("sheet", wanted, names))
    return name, _cells(workbook, name)


def _cells(workbook: CalamineWorkbook, name: str) -> Cells:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    check_size(sheet.total_height + 1, sheet.total_width + 1)
    return sheet.to_python(skip_empty_area=False)


def _texts(rows: Cells) -> list[Row]:
    return [list(map(_text, row)) for row in rows]


def _text(cell: object) -> str:
    """A stored fraction gets an exponent, so that 1.234 cannot be taken for grouped thousands."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.16e}"
    return str(cell).strip()
