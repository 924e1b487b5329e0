"""Fronts in a notebook."""

from evoframe.formula.exports import mathml
from evoframe.formula.results.formula import Formula


class FormulaList(list[Formula]):
    """An ordinary list that a notebook shows as a table."""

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


def shown(number: float | None) -> str:
    return "" if number is None else f"{number:.4g}"


def shown_r2(r2: float | None) -> str:
    return "" if r2 is None else f"{r2:z.6f}"
