"""Spreadsheet workbooks, read by calamine."""

import io
from functools import partial

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from evoframe.errors import DataError, unknown
from evoframe.tables.grid import HEAD_ROWS, Grid
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.table import Table


def read_workbook(content: bytes, reading: Reading) -> Table:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _sheet(workbook, reading.sheet)
    except CalamineError as error:
        raise DataError(f"it cannot be read as a workbook: {error}") from None
    check_size(sheet.total_height, sheet.total_width)
    rows = sheet.to_python(skip_empty_area=False)
    blocks = (
        [list(map(_text, row)) for row in rows[i : i + HEAD_ROWS]] for i in range(0, len(rows), HEAD_ROWS)
    )
    grid = Grid(next(blocks, []), reading)
    for block in blocks:
        grid.add_rows(block)
    if reading.sheet is None and len(workbook.sheet_names) > 1:
        names = ", ".join(map(repr, workbook.sheet_names))
        grid.notes.append(f"Read the sheet {sheet.name!r}; --sheet chooses among {names}.")
    return grid.table()


def _sheet(workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    """The sheet with the wanted name or number, or else the first that is not empty."""
    names = workbook.sheet_names
    load = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    if wanted is None:
        for sheet in map(load, names):
            if sheet.height:
                return sheet
        raise DataError("every sheet is empty")
    choices = {str(number): name for number, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
    if wanted.casefold() not in choices:
        raise DataError(unknown("sheet", wanted, names))
    return load(choices[wanted.casefold()])


def _text(cell: object) -> str:
    """A stored fraction gets an exponent, so that 1.234 cannot be taken for grouped thousands."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.16e}"
    return str(cell).strip()
