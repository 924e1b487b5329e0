"""A formula in other languages. Each module has `export(tree, names, primitives)`."""

from collections.abc import Sequence
from importlib import import_module

from evoframe.errors import FormulaError, unknown
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.tree import Tree

FORMATS = {"python": "python", "sympy": "symbolic", "latex": "latex", "c": "c", "excel": "excel"}
"""The module of each format, imported on use because SymPy is slow to load."""


def export(format: str, tree: Tree, names: Sequence[str], primitives: PrimitiveSet) -> str:
    if format not in FORMATS:
        raise FormulaError(unknown("format", format, FORMATS))
    text: str = import_module(f"{__name__}.{FORMATS[format]}").export(tree, names, primitives)
    return text
