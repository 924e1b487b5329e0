"""Where the column names and the data lie among titles, comments and units."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from string import digits
from typing import TypeAlias

from evoframe.errors import DataError
from evoframe.tables.cells import PLAIN, bare, is_missing, is_number, is_word

Row: TypeAlias = list[str]

_COMMENT_MARK = re.compile(r"(#+|%+|//)\s*")
_HEADER_MARK = re.compile(r"^#+\s*(?=\S)(?!of |#)")
_SYMBOL = (
    r"[nµμumcdhkMG]?(m|g|s|A|K|N|J|W|V|Pa|Hz|[lL]|mol|bar|eV|Ω|[Oo]hm)|°[CF]?|deg ?[CF]?|rad|h|yr|AU|au|%|1"
    r"|ppm|rpm|psi|atm|dB|ft|lb|(sec|second|min|minute|hour|day|year|metre|meter|volt|degree)s?"
)
_UNIT = re.compile(rf"|[-=_:]+|units?|[\[(].*[\])]|(({_SYMBOL})(\^?-?\d|[²³])?[/*·. ]?){{1,5}}")


@dataclass(frozen=True)
class Layout:
    header: int | None
    """The index of the row of names."""
    start: int
    """The index of the first row of data."""


def is_comment(row: Row) -> bool:
    """A row such as `#7,1.5` is data with a label, and so is one that starts with `#N/A`."""
    mark = _COMMENT_MARK.match(row[0]) if row and not is_missing(row[0]) else None
    return mark is not None and (
        mark[0] == row[0] or mark[0][-1].isspace() or not any(is_number(bare(c)[0]) for c in row)
    )


def with_bare_numbers(rows: Sequence[Row]) -> list[Row]:
    """Percentages, true and false as plain numbers. A lone `95%` or `true` among numbers may be a name."""
    marked = defaultdict(list)
    copies = [row.copy() for row in rows]
    for row in copies:
        for position, cell in enumerate(row):
            if cell and cell[-1] not in digits and bare(cell)[1] != PLAIN:  # the first tests save time
                marked[position].append(row)
    for position, holders in marked.items():
        if len(holders) > 1 or not any(is_number(_at(row, [position])[0]) for row in rows):
            for row in holders:
                row[position] = bare(row[position])[0]
    return copies


def find_layout(rows: Sequence[Row], header_row: int | None, exact_width: bool = False) -> Layout:
    """Look at a table's first rows, given `with_bare_numbers`.

    With `exact_width`, a row of another length cannot be the header.
    """
    numeric, width = _usual_row(rows)
    header = header_row - 1 if header_row else None
    if header_row is None and numeric:
        clean = next(i for i, row in enumerate(rows) if len(row) == width and _is_clean(row, numeric))
        fitting = [i for i in range(clean) if not exact_width or len(rows[i]) == width]
        possible = [i for i in fitting if _could_be_header(rows[i], numeric)]
        header = max(reversed(possible), key=lambda i: _rank_as_header(rows, i, numeric), default=None)
    for start in range(0 if header is None else header + 1, len(rows)):
        cells = _at(rows[start], numeric)
        only_gaps = header is not None and not any(map(is_word, cells))
        if not is_comment(rows[start]) and (any(map(is_number, cells)) or only_gaps):
            return Layout(header, start)
    raise DataError("there is no row of numbers" + (f" below row {header_row}" if header_row else ""))


def column_names(header: Row, width: int) -> list[str]:
    """Distinct, tidy names. A column without one is named by its position, as in an array."""
    names: dict[str, None] = {}
    for position, cell in enumerate(_at(header, range(width))):
        name = first_choice = tidy_name(cell) or f"x{position}"
        copies = 1
        while name in names or (name in header and (copies > 1 or not cell)):
            copies += 1
            name = f"{first_choice}_{copies}"
        names[name] = None
    return list(names)


def tidy_name(name: str) -> str:
    """One line, composed accents and no control characters: names that look alike are alike."""
    return "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFC", name).split())))


def uncommented(header: Row) -> Row:
    """A header may be written as a comment, as `numpy.savetxt` does. `# of moons` is a name."""
    return [_HEADER_MARK.sub("", cell) for cell in header[:1]] + header[1:]


def _at(row: Row, positions: Sequence[int]) -> Row:
    return [row[i] if i < len(row) else "" for i in positions]


def _usual_row(rows: Sequence[Row]) -> tuple[tuple[int, ...], int]:
    """Where most rows have their numbers, and how long those rows are. Later rows win a tie."""
    shapes = Counter(
        (numeric, len(row))
        for row in reversed([row for row in rows if any(row) and not is_comment(row)][-100:])
        if (numeric := tuple(i for i, cell in enumerate(row) if is_number(cell)))
    )
    return shapes.most_common(1)[0][0] if shapes else ((), 0)


def _is_clean(row: Row, numeric: Sequence[int]) -> bool:
    return not is_comment(row) and all(map(is_number, _at(row, numeric)))


def _could_be_header(row: Row, numeric: Sequence[int]) -> bool:
    """Whether it has names, and not numbers, above most columns of numbers."""
    cells = _at(uncommented(row), numeric)
    # The column of row numbers that pandas and R write comes first and has no name.
    named = [not is_number(c) and (bool(c) or i == 0) for i, c in zip(numeric, cells, strict=True)]
    return 2 * sum(named) > len(numeric) and any(map(is_word, cells))


def _rank_as_header(rows: Sequence[Row], index: int, numeric: Sequence[int]) -> tuple[int, ...]:
    """Higher for a likelier header."""
    row, cells = rows[index], _at(rows[index], numeric)
    are_units = index > 0 and any(rows[index - 1]) and all(map(_UNIT.fullmatch, row))
    return not any(map(is_number, cells)), not is_comment(row), not are_units, len(set(cells) - {""})
