"""What calamine does not tell of an xlsx sheet: how far it reaches, and which formulas lack a value."""

import io
import re
import zlib
from functools import lru_cache
lazy from xml.etree import ElementTree
lazy from zipfile import BadZipFile, ZipFile

from evoframe.errors import DataError
from evoframe.tables.reading import check_bytes

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*)<)?')
_MOST_EMPTY_CELLS = 3_000_000


def sheet_xml(content: bytes, name: str) -> bytes:
    """Empty for any other kind of workbook."""
    try:
        archive = ZipFile(io.BytesIO(content))
        sheets, links = (
            ElementTree.fromstring(archive.read(f"xl/{part}"))
            for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        (sheet,) = [sheet for sheet in sheets.iterfind(".//{*}sheet") if sheet.get("name") == name]
        (link,) = [
            link for link in links if link.get("Id") in [v for k, v in sheet.items() if k.endswith("}id")]
        ]
        member = archive.getinfo("xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/"))
        check_bytes(member.file_size)
        return archive.read(member)
    except BadZipFile, KeyError, ElementTree.ParseError, zlib.error:
        return b""


def check_extent(xml: bytes) -> None:
    """Calamine makes room for all cells up to the furthest, and a stray space can be a million rows away."""
    cells = _FILLED_CELL.finditer(xml)
    height = width = 0
    for cell in cells:
        row, position = _place(cell[1], cell[2])
        if row < height and position < width:
            continue
        height, width = max(height, row + 1), max(width, position + 1)
        if height * width > _MOST_EMPTY_CELLS + len(xml):
            raise DataError(
                f"the cell {(cell[1] + cell[2]).decode()} lies far from the others, and takes the sheet past "
                f"the limit of {_MOST_EMPTY_CELLS:,} empty cells; clear it"
            )


def uncalculated_cells(xml: bytes) -> list[tuple[int, int]]:
    """Their rows and columns, from 0. A program that cannot calculate saves no value, or always 0."""
    formulas = _FORMULA.findall(xml) if b"<f" in xml else []
    are_zeros = len(formulas) > 2 and all(value == b"0" for *_, value in formulas)
    return [
        _place(letters, row)
        for letters, row, attributes, value in formulas
        if are_zeros or (not value and b'"str"' not in attributes)
    ]


def _place(letters: bytes, row: bytes) -> tuple[int, int]:
    return int(row) - 1, _position(letters)


@lru_cache(maxsize=1024)
def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1
