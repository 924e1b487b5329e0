"""A formula in other languages: one module for each, with its `Notation` and an `export` function."""

from evoframe.formula.exports import c, excel, latex, python, sympy

FORMATS = {
    "python": python.export,
    "sympy": sympy.export,
    "latex": latex.export,
    "c": c.export,
    "excel": excel.export,
}
