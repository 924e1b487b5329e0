"""A formula for the first row of data in a spreadsheet, to be filled down."""

import re
from collections.abc import Mapping, Sequence

from evoframe.encodings import Encoding, Labels
from evoframe.errors import FormulaError
from evoframe.formula.lookups import Lookup
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.notation import Notation
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree
from evoframe.tables.writing import cell_name

_MAX_NESTING = 64


def cells_of(names: Sequence[str], known: Mapping[str, str]) -> list[str]:
    """The fitted file's own cells. Without a file, the inputs stand in row 2, from column A on."""
    if all(name in known for name in names):
        return [known[name] for name in names]
    return [cell_name(position, 2) for position in range(len(names))]


def checked_cells(names: Sequence[str], cells: Sequence[str]) -> dict[str, str]:
    """From a saved file, whose text must not reach a spreadsheet as code."""
    if not all(re.fullmatch("[A-Z]+[0-9]+", cell) for cell in cells):
        raise FormulaError("the saved formula is damaged: its cells must have names such as B2")
    return dict(zip(names, cells, strict=True)) if len(cells) == len(names) else {}


_EXCEL = Notation(
    "excel",
    names=lambda cells: cells,
    pi="PI()",
    power="POWER({0}, {1})",  # a spreadsheet reads -A2^2 as (-A2)^2
    function=None,
    max_length=8191,
)


def export(
    tree: Tree,
    cells: Sequence[str],
    primitives: PrimitiveSet,
    encoded: Mapping[int, Encoding],
    lookups: Sequence[Lookup],
) -> str:
    numbers = [encoded[i].in_spreadsheet(cell) if i in encoded else cell for i, cell in enumerate(cells)]
    for lookup in lookups:
        labels = encoded[lookup.column]
        assert isinstance(labels, Labels)
        values, place = (
            ", ".join(map(repr, lookup.values)),
            labels.place_in_spreadsheet(cells[lookup.column], lookup.labels),
        )
        numbers.append(f"INDEX({{{lookup.typical!r}, {values}}}, 1, 1 + {place})")
    text = write(tree, numbers, primitives, _EXCEL)
    if len(text) > _EXCEL.max_length:
        raise FormulaError(
            "the formula has too many groups for excel; look their values up in the table of constants"
        )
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


def legend(needed: Sequence[str], names: Sequence[str], known: Mapping[str, str]) -> str:
    """A sentence on where the formula goes and what it reads; empty if it reads nothing."""
    cells = cells_of(names, known)
    read = ", ".join(f"{cells[names.index(name)]} is {name!r}" for name in needed)
    return read and f"Here {read}. Paste it in line with that, and fill it along the data."
