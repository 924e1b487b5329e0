"""What the text of one cell means: a number, a missing value or a word."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final, Literal, TypeAlias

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
TRUTH_VALUES = {"true": "1", "false": "0"}

Form: TypeAlias = Literal["a plain number", "a percentage", "true or false"]
"""The ways to write a value, of which a column keeps to one. An Enum would slow the reading of each cell."""
PLAIN: Final = "a plain number"
PERCENT: Final = "a percentage"
TRUTH: Final = "true or false"


def bare(cell: str) -> tuple[str, Form]:
    """The cell without its percent sign, or with a digit for true or false, and the form that it had."""
    if cell.endswith("%") and is_number(number := cell[:-1].rstrip()):
        return number, PERCENT
    digit = TRUTH_VALUES.get(cell.lower())
    return (digit, TRUTH) if digit else (cell, PLAIN)


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


@dataclass(frozen=True)
class Notation:
    """How one table writes its numbers."""

    decimal: str = "."
    doubtful: str = ","
    """The marks that could be decimal or group thousands, in a cell such as `1,234`."""

    @classmethod
    def of(cls, cells: Iterable[str], stated: str | None, delimiter: str = "") -> "Notation":
        """The stated notation, or that of most cells that can be read in only one way."""
        if stated:
            return cls(stated, doubtful="")
        numbers = (bare(cell)[0] if "%" in cell else cell for cell in cells)
        votes = [bool(_NUMBER[","].fullmatch(c)) - bool(_NUMBER["."].fullmatch(c)) for c in numbers]
        commas, points = votes.count(1), votes.count(-1)
        if commas > points:
            return cls(",", doubtful=".")
        # Semicolons mostly come from countries where a point groups thousands.
        return cls(".", doubtful=",." if delimiter == ";" and (commas or not points) else ",")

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
