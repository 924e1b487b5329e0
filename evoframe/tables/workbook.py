"""Spreadsheet workbooks, read by calamine."""

import io
from collections.abc import Sequence
from typing import TypeAlias

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from evoframe.errors import DataError, unknown
from evoframe.tables.cells import is_number, is_word
from evoframe.tables.grid import HEAD_ROWS, Grid
from evoframe.tables.layout import Row, with_bare_numbers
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
    """The sheet with the wanted name or number, or else the first that holds a table."""
    names = workbook.sheet_names
    if wanted is None:
        return _first_table(workbook)
    choices = {str(number): name for number, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
    if (name := choices.get(wanted.casefold())) is None:
        raise DataError(unknown("sheet", wanted, names))
    return name, _cells(workbook, name)


def _first_table(workbook: CalamineWorkbook) -> tuple[str, Cells]:
    """A sheet of notes, whose numbers each stand alone beside a label, is the last resort."""
    notes = None
    for sheet in workbook.sheets_metadata:
        rows = _cells(workbook, sheet.name) if sheet.visible == SheetVisibleEnum.Visible else []
        numeric = [row for row in with_bare_numbers(_texts(rows[:HEAD_ROWS])) if any(map(is_number, row))]
        if any(sum(map(is_number, row)) > 1 or not any(map(is_word, row)) for row in numeric):
            return sheet.name, rows
        if numeric and notes is None:
            notes = sheet.name, rows
    if notes is None:
        raise DataError("no visible sheet has a row of numbers")
    return notes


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
