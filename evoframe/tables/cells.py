"""What the text of one cell means: a number, a missing value or a word."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

_MISSING = frozenset(
    ["", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "none", "missing"]
) | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}

_SPACES = " \u00a0\u2009\u202f'’"
_OTHER_MARK = {".": ",", ",": "."}
# Fortran writes its exponents as in 1.5D+03.
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+)"
        rf"([{mark}]\d+|\.)?([eE][-+−]?\d+|[dD][-+]\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}
_TO_PYTHON = {
    mark: str.maketrans(f"{mark}−dD", ".-ee", other + _SPACES) for mark, other in _OTHER_MARK.items()
}
EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_TRUTH_VALUES = {"true": "1", "false": "0"}
_LIMIT = re.compile(r"[<>≤≥]=? ?[-+−]?[.,]?\d[-+.,eE\d]* ?%?")
UNCALCULATED = "#UNCALCULATED"
"""Stands for a workbook's formula whose value was not saved."""

type Form = Literal["a plain number", "a percentage", "true or false"]
"""The ways to write a value, of which a column keeps to one. An Enum would slow the reading of each cell."""
PLAIN: Final = "a plain number"
PERCENT: Final = "a percentage"
TRUTH: Final = "true or false"


def bare(cell: str) -> tuple[str, Form]:
    """The cell without its percent sign, or with a digit for true or false, and the form that it had."""
    if cell.endswith("%") and is_number(number := cell[:-1].rstrip()):
        return number, PERCENT
    digit = _TRUTH_VALUES.get(cell.lower())
    return (digit, TRUTH) if digit else (cell, PLAIN)


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def is_limit(cell: str) -> bool:
    """Such as `<0.01`, which an instrument writes for what it cannot measure."""
    return bool(_LIMIT.fullmatch(cell))


@dataclass(frozen=True)
class NumberFormat:
    """How one table writes its numbers."""

    decimal: str = "."
    doubtful: str = ","
    """The marks that could be decimal or group thousands, in a cell such as `1,234`."""

    @classmethod
    def of(cls, columns: Sequence[Sequence[str]], stated: str | None, delimiter: str = "") -> NumberFormat:
        """The stated format, or that of most cells that can be read in only one way."""
        if stated:
            return cls(stated, doubtful="")
        numbers = [bare(cell)[0] if "%" in cell else cell for column in columns for cell in column]
        votes = [bool(_NUMBER[","].fullmatch(c)) - bool(_NUMBER["."].fullmatch(c)) for c in numbers]
        commas, points = votes.count(1), votes.count(-1)
        if not (commas and points) and any("," in c and "." in c and is_number(c) for c in numbers):
            return cls("," if commas else ".", doubtful="")  # `1,234.5` shows what both marks are for
        if commas > points:
            return cls(",", doubtful=".")
        # Semicolons mostly come from countries where a point groups thousands.
        is_foreign = delimiter == ";" and (commas or not points)
        return cls(
            ".", ",." if is_foreign or (not points and any(map(_runs_into_thousands, columns))) else ","
        )

    def is_ambiguous(self, cell: str) -> bool:
        return bool(EITHER_WAY.fullmatch(cell)) and cell[-4] in self.doubtful

    def value(self, cell: str, form: Form) -> float | None:
        """The number in a `bare` cell, or `None` if it holds none or is ambiguous."""
        if self.is_ambiguous(cell):
            return None
        for mark in (self.decimal, _OTHER_MARK[self.decimal]):
            if _NUMBER[mark].fullmatch(cell):
                text = cell.translate(_TO_PYTHON[mark])
                if form != PERCENT:
                    return float(text)
                # 9.1 / 100 can differ in its last bit from the 0.091 that a spreadsheet holds.
                return float(text) / 100 if "e" in text.lower() else float(text + "e-2")
        return None


def _runs_into_thousands(column: Sequence[str]) -> bool:
    """Whether the whole numbers lie nearer to cells such as `1.248` if those are thousands, as 312 does."""
    whole = max((int(cell) for cell in column if cell.isdecimal() and len(cell) <= 3), default=0)
    pointed = [
        float(cell) for cell in column if EITHER_WAY.fullmatch(cell) and cell[0].isdigit() and "." in cell
    ]
    if not whole or not pointed:
        return False
    as_decimals, as_thousands = (
        min(abs(math.log(scale * p / whole)) for p in pointed) for scale in (1, 1000)
    )
    return as_thousands < as_decimals
