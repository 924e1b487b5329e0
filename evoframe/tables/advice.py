"""What to tell a user whose cells show a quantity, but not as a number that can be read."""

import re

# Such as `(0.53)`, `5 kg`, `$5`, `USD 5` and `about 0.5`, but not a label such as `S1` or `sample 1`.
_QUANTITY = re.compile(r"\W*(\d|\w{1,3}\W+\d|\w+\W*\d[.,]\d)")


def remedy(cell: str) -> str | None:
    """How to turn a column of such cells into numbers; `None` for a label or a remark."""
    if _QUANTITY.match(cell[:60]):
        return "write bare numbers, such as -0.53, and put any unit or currency in the column's name"
    return None
