"""A formula for row 2 of a spreadsheet that holds the input columns from A onwards."""

from collections.abc import Sequence
from string import ascii_uppercase

from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.notation import Notation
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree, columns_in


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
    return "=" + write(tree, names, primitives, _EXCEL)


def legend(tree: Tree, names: Sequence[str]) -> str:
    """Which cell the formula reads for which column."""
    return ", ".join(f"{_cell(column)} is {names[column]!r}" for column in columns_in(tree))
