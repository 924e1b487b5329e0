"""Formulas and their figures as people read them: in the terminal, the report and a notebook."""

import math
from typing import TYPE_CHECKING, Any

from evoframe.formula.exports import mathml
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.uncertainty import Estimate, with_parameters
from evoframe.formula.text.cases import as_cases
from evoframe.formula.text.notation import READABLE, shortest_decimal
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Tree

if TYPE_CHECKING:
    from evoframe.formula.results.model import FormulaModel

HELD_OUT = "Held out: the loss on each row with the constants fitted to the others; the search saw them all."
_R2_DIGITS = range(3, 7)


class FormulaList(list[Formula]):
    """An ordinary list that a notebook shows as a table."""

    def table(self) -> list[dict[str, Any]]:
        """A row for each formula, as `pandas.DataFrame` and `polars.DataFrame` take them."""
        figures = ("size", "loss", "held_out", "validation", "r2")
        return [
            {
                "formula": str(formula),
                **{figure: getattr(formula, figure) for figure in figures},
                "inputs": list(formula.needed_names),
                "constants": len(formula.constants),
            }
            for formula in self
        ]

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{formula.size}</td><td>{shown(formula.loss)}</td>"
            f"<td>{shown(formula.held_out)}</td><td>{shown_r2(formula.r2)}</td>"
            f'<td style="text-align: left">{typeset(formula)}</td></tr>'
            for formula in self
        )
        headings = "<th>Size</th><th>Loss</th><th>Held out</th><th>R²</th>"
        headings += '<th style="text-align: left">Formula</th>'
        return f"<table><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table>"


def typeset(formula: Formula, target: str | None = None) -> str:
    return mathml.export(formula.displayed, formula.names, formula.primitives, target)


def with_names(formula: Formula) -> Tree:
    """The tree of `formula.template`, for show. The constants' names follow the columns'."""
    first, ties = len(formula.names), formula.uncertainty.ties if formula.uncertainty else []
    values = {first + place: constant.value for place, constant in enumerate(formula.constants)}
    return as_cases(with_parameters(formula.tree, ties, first), values)


def readable_template(formula: Formula) -> str:
    names = [*formula.names, *(constant.name for constant in formula.constants)]
    return write(with_names(formula), names, formula.primitives, READABLE)


def sentences(model: "FormulaModel") -> list[str]:
    return [noise] if (noise := model.noise or model.loss_note) else []


def shown(number: float | None, digits: int = 4) -> str:
    if number is None:
        return ""
    return shortest_decimal(float(f"{number:.{digits}g}") + 0).text if math.isfinite(number) else str(number)


def shown_r2(r2: float | None) -> str:
    """With the digits that tell it from 1, up to a point."""
    if r2 is None or not r2 > -10:
        return shown(r2, 3)
    return f"{r2:z.{next((d for d in _R2_DIGITS if 1 - r2 >= 10.0 ** (1 - d)), _R2_DIGITS[-1])}f}"


def value_and_error(constant: Estimate) -> tuple[str, str]:
    """Two digits of the standard error, and the value to the same place: `212.7` and `6.9`."""
    value, error = constant.value, constant.standard_error
    if not (error and value):
        return shown(value, 6), shown(error, 2)
    place = math.floor(math.log10(float(f"{error:.2g}"))) - 1
    if -7 <= place <= 3:
        return f"{round(value, -place):z.{max(-place, 0)}f}", f"{round(error, -place):.{max(-place, 0)}f}"
    return shown(value, min(max(math.floor(math.log10(abs(value))) + 1 - place, 2), 15)), shown(error, 2)
