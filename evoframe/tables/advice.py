"""What to tell a user whose cells show a quantity, but not as a number that can be read."""

import re

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d|\d{{4}}-\d\d$|\d+:\d\d|\d\d?\W+{_MONTH}\W+\d|{_MONTH}\W+\d", re.IGNORECASE
)
# Such as `(0.53)`, `5 kg`, `$5`, `USD 5` and `about 0.5`, but not a label such as `S1` or `sample 1`.
_QUANTITY = re.compile(r"\W*(\d|\w{1,3}\W+\d|\w+\W*\d[.,]\d)")


def remedy(cell: str) -> str | None:
    """How to turn a column of such cells into numbers; `None` for a label or a remark."""
    start = cell[:60]
    if _DATE.match(start):
        return (
            "give dates and times as numbers, such as years or days since the first row "
            "(in a spreadsheet, =A2-A$2 formatted as a number)"
        )
    if _QUANTITY.match(start):
        return "write bare numbers, such as -0.53, and put any unit or currency in the column's name"
    return None
