"""A row as a pattern with a letter for each cell, which is all that most rules of layout look at."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest

from evoframe.dates import parse_time
from evoframe.tables.cells import PLAIN, UNCALCULATED, bare, is_limit, is_missing, is_number

type Row = list[str]

NUMBER, WORD, GAP, EMPTY, _MARKED = "nw-_m"
COMMENT_MARK = re.compile(r"(#+|%+|//|[!@])\s*")
HEAD_ROWS = 2000
"""Titles and comments above the data must end within this many rows."""
_FEWEST_HEAD_ROWS, _HEAD_CELLS = 40, 10_000


def head_of(rows: Iterable[Row]) -> list[Row]:
    """Enough of the first rows to show the layout."""
    head, cells = [], 0
    for row in islice(rows, HEAD_ROWS):
        head.append([cell.strip() for cell in row])
        cells += len(row)
        if cells > _HEAD_CELLS and len(head) >= _FEWEST_HEAD_ROWS:
            break
    return head


def patterns_of(rows: Sequence[Row]) -> list[str]:
    """Without the empty cells at the end. A lone `95%`, `true` or date among plain numbers is a name."""
    letters = [list(map(_letter, row)) for row in rows]
    for position, column in enumerate(zip_longest(*letters)):
        if column.count(_MARKED) == 1 and NUMBER in column:
            letters[column.index(_MARKED)][position] = WORD
    return ["".join(row).replace(_MARKED, NUMBER).rstrip(EMPTY) for row in letters]


def is_comment(row: Row, marked_labels: bool = False) -> bool:
    """Where most rows start as `#7,1.5` does, those are data with `marked_labels`."""
    mark = COMMENT_MARK.match(row[0]) if row and _letter(row[0]) == WORD else None
    return mark is not None and not (
        marked_labels and mark[0] != row[0] and not mark[0][-1].isspace() and any(map(is_number, row))
    )


def cells_at(row: Row, positions: Iterable[int]) -> Row:
    return [row[i] if i < len(row) else "" for i in positions]


def letters_at(pattern: str, positions: Iterable[int]) -> str:
    return "".join([pattern[i : i + 1] or EMPTY for i in positions])


def _letter(cell: str) -> str:
    if not cell:
        return EMPTY
    if is_number(cell):
        return NUMBER
    if is_missing(cell) or is_limit(cell) or cell == UNCALCULATED:
        return GAP
    return WORD if bare(cell)[1] == PLAIN and not parse_time(cell) else _MARKED
