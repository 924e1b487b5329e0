"""Words that several notes and errors about a table share."""

import re
from collections.abc import Iterable, Sequence

from evoframe.arrays import Indices

_LISTED_ROWS = 5
# Such as `(0.53)`, `5 kg`, `$5`, `USD 5` and `about 0.5`, but not a label such as `S1` or `sample 1`.
_QUANTITY = re.compile(r"\W*(\d|\w{1,3}\W+\d|\w+\W*\d[.,]\d)")


def count_rows(numbers: Sequence[int] | Indices) -> str:
    """Such as `2 rows (4, 9)`."""
    listed = ", ".join(map(str, numbers[:_LISTED_ROWS])) + (", ..." if len(numbers) > _LISTED_ROWS else "")
    return f"row {listed}" if len(numbers) == 1 else f"{len(numbers):,} rows ({listed})"


def remedy(cell: str) -> str | None:
    """How to turn a column of such cells into numbers; `None` for a label or a remark."""
    if _QUANTITY.match(cell[:60]):
        return "write bare numbers, such as -0.53, and put any unit or currency in the column's name"
    return None


def look_alikes(labels: Iterable[str]) -> str | None:
    """Two that differ only in case, spaces or a full stop. They stay apart, as `Aa` and `AA` must."""
    seen: dict[str, str] = {}
    for label in labels:
        if (first := seen.setdefault(label.casefold().replace(" ", "").rstrip("."), label)) != label:
            return f"{first!r} and {label!r}"
    return None
