"""Spreadsheet workbooks, read by calamine."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from evoframe.errors import DataError, unknown
from evoframe.tables.cells import UNCALCULATED
from evoframe.tables.grid import read_rows
from evoframe.tables.reading import Reading, check_size
from evoframe.tables.rows import NUMBER, WORD, Row, head_of, patterns_of
from evoframe.tables.table import Table
from evoframe.tables.xlsx import check_extent, sheet_xml, uncalculated_cells

type Cells = list[list[Any]]

SHEET = "sheet"
"""The column that says which sheet a row came from."""


def read_workbook(content: bytes, reading: Reading) -> Table:
    with _opened(content) as workbook:
        name, cells = _sheet(workbook, content, reading.sheet)
    table = read_rows(_texts(cells), reading)
    if reading.sheet is None and len(workbook.sheet_names) > 1:
        names = ", ".join(map(repr, workbook.sheet_names))
        others = f"--sheet chooses among {names}, and --group {SHEET} fits them together"
        table.notes.insert(0, f"Read the sheet {name!r}; {others}.")
    return table


def read_alike_sheets(content: bytes, reading: Reading) -> dict[str, Table]:
    """The visible sheets with the columns of the one that `read_workbook` reads, which comes first."""
    with _opened(content) as workbook:
        name, cells = _sheet(workbook, content, reading.sheet)
        tables = {name: (first := read_rows(_texts(cells), reading))}
        if first.has(SHEET):  # a column of its own is meant
            return {name: read_workbook(content, reading)}
        for sheet in workbook.sheets_metadata:
            if sheet.name == name or sheet.visible != SheetVisibleEnum.Visible:
                continue
            try:
                table = read_rows(_texts(_cells(workbook, content, sheet.name)), reading)
                table.require(first.names)
                tables[sheet.name] = table
            except DataError as error:
                first.notes.append(f"Left out the sheet {sheet.name!r}: {error}.")
    return tables


@contextmanager
def _opened(content: bytes) -> Iterator[CalamineWorkbook]:
    try:
        yield CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError as error:
        raise DataError(f"it cannot be read as a workbook: {error}") from None


def _sheet(workbook: CalamineWorkbook, content: bytes, wanted: str | None) -> tuple[str, Cells]:
    """The sheet with the wanted name or number, or else the first that holds a table."""
    names = workbook.sheet_names
    if wanted is None:
        return _first_table(workbook, content)
    choices = {str(number): name for number, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
    if (name := choices.get(wanted.casefold())) is None:
        raise DataError(unknown("sheet", wanted, names))
    return name, _cells(workbook, content, name)


def _first_table(workbook: CalamineWorkbook, content: bytes) -> tuple[str, Cells]:
    """A sheet of notes, whose numbers each stand alone beside a label, is the last resort."""
    notes = None
    for sheet in workbook.sheets_metadata:
        cells = _cells(workbook, content, sheet.name) if sheet.visible == SheetVisibleEnum.Visible else []
        numeric = [pattern for pattern in patterns_of(head_of(_texts(cells))) if NUMBER in pattern]
        if any(pattern.count(NUMBER) > 1 or WORD not in pattern for pattern in numeric):
            return sheet.name, cells
        if numeric and notes is None:
            notes = sheet.name, cells
    if notes is None:
        raise DataError("no visible sheet has a row of numbers")
    return notes


def _cells(workbook: CalamineWorkbook, content: bytes, name: str) -> Cells:
    """A cell that is merged with those below it counts for each of their rows."""
    check_extent(xml := sheet_xml(content, name))
    is_ods = b"opendocument" in content[:100]  # calamine cannot tell its merged cells
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=not is_ods)
    check_size(sheet.total_height + 1, sheet.total_width + 1)
    cells: Cells = sheet.to_python(skip_empty_area=False)
    for row, position in uncalculated_cells(xml):
        cells += [[] for _ in range(row + 1 - len(cells))]
        cells[row] += [""] * (position + 1 - len(cells[row]))
        cells[row][position] = UNCALCULATED
    for (top, left), (bottom, _) in [] if is_ods else sheet.merged_cell_ranges:
        for below in cells[top + 1 : bottom + 1]:
            below[left : left + 1] = cells[top][left : left + 1]
    return cells


def _texts(cells: Cells) -> Iterator[Row]:
    return (list(map(_text, row)) for row in cells)


def _text(cell: object) -> str:
    """A stored 1.234 gets one more digit, so that it cannot be taken for grouped thousands."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return str(cell).strip()
