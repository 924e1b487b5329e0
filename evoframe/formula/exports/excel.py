"""A formula for row 2 of a spreadsheet that holds the input columns from A onwards."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from evoframe.errors import FormulaError
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.notation import Notation
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree, columns_in

_MAX_NESTING = 64


def _cell(column: int) -> str:
    letters, remaining = "", column + 1
    while remaining:
        remaining, letter = divmod(remaining - 1, 26)
        letters = ascii_uppercase[letter] + letters
    return f"{letters}2"


_EXCEL = Notation(
    "excel",
    names=lambda names: [_cell(column) for column in range(len(names))],
    pi="PI()",
    power="POWER({0}, {1})",  # a spreadsheet reads -A2^2 as (-A2)^2
    function=None,
    max_length=8191,
)


def export(tree: Tree, names: Sequence[str], primitives: PrimitiveSet) -> str:
    text = write(tree, names, primitives, _EXCEL)
    if _nesting(text) > _MAX_NESTING:
        raise FormulaError(f"the formula is too deep for excel, which nests at most {_MAX_NESTING} functions")
    return "=" + text


def _nesting(text: str) -> int:
    """The most function calls that lie one inside another. Plain brackets do not count."""
    depths, deepest = [0], 0
    for name, bracket in re.findall(r"(\w?)([()])", text):
        if bracket == "(":
            depths.append(depths[-1] + bool(name))
        else:
            deepest = max(deepest, depths.pop())
    return deepest


def legend(tree: Tree, names: Sequence[str]) -> str:
    """Which cell the formula reads for which column."""
    return ", ".join(f"{_cell(column)} is {names[column]!r}" for column in columns_in(tree))
