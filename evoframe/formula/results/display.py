"""Formulas and their figures as people read them: in the terminal, the report, a notebook and JSON."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from evoframe.formula.exports import mathml
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.rounding import percent, shown, shown_r2, shown_score, value_and_error
from evoframe.formula.results.varying import Varying
from evoframe.formula.text.cases import as_cases
from evoframe.formula.text.notation import READABLE
from evoframe.formula.text.printing import write
from evoframe.formula.tree import (
    Tree,
    with_parameters,
)

HELD_OUT = "Held out: constants are refitted without each row; the search saw all rows."
SCORE = "Score: the evidence against a formula, in nats. The lowest is chosen."
_LISTED_CONSTANTS, _LISTED_RIVALS, _LISTED_LENGTH, _LISTED_GROUPS = 8, 3, 72, 20
"""What fits on one screen."""
_LEAST_PROBABILITY = 0.01


class FormulaList(list[Formula]):
    """An ordinary list that a notebook shows as a table."""

    def __init__(self, formulas: Iterable[Formula] = (), chosen: Formula | None = None) -> None:
        super().__init__(formulas)
        self.chosen = chosen

    def table(self) -> list[dict[str, Any]]:
        """A row for each formula, as `pandas.DataFrame` and `polars.DataFrame` take them."""
        figures = ("size", "loss", "held_out", "validation", "r2", "score")
        return [
            {
                "formula": str(formula),
                "chosen": formula is self.chosen,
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


def overview(front: Sequence[Formula], chosen: int, has_outliers: bool) -> list[dict[str, str]]:
    """A row of cells for each formula."""
    is_validated = any(formula.validation is not None for formula in front)
    is_scored = len(front) > 1 and any(formula.score is not None for formula in front)
    return [
        {
            "": "*" if index == chosen else "",
            "size": str(formula.size),
            "loss": shown(formula.loss),
            "held out": shown(formula.held_out),
            **({"validation": shown(formula.validation)} if is_validated else {}),
            **({} if has_outliers else {"R2": shown_r2(formula.r2)}),  # they would drown it
            **({"score": shown_score(formula.score)} if is_scored else {}),
            "formula": str(formula),
        }
        for index, formula in enumerate(front)
    ]


def summary(formula: Formula) -> dict[str, Any]:
    """What `--json` says of it."""
    keys = ("size", "loss", "r2", "held_out", "validation", "score", "probability", "template")
    constants = [constant._asdict() for constant in formula.constants]
    varying = [
        {"name": name.constant, "by": name.column, "typical": typical, "standard_deviation": each.deviation}
        for each, (name, *_, typical) in zip(formula.varying, formula.lookups, strict=True)
    ]
    figures = {key: getattr(formula, key) for key in keys}
    return {"formula": formula.text, **figures, "constants": constants, "varying": varying}


def typeset(formula: Formula, target: str | None = None) -> str:
    return mathml.export(formula.displayed, formula.symbols, formula.primitives, target)


def with_names(formula: Formula) -> Tree:
    """The tree of `formula.template`, for show. The constants' names follow the columns'."""
    first, ties = len(formula.names), formula.uncertainty.ties if formula.uncertainty else []
    values = {first + place: constant.value for place, constant in enumerate(formula.parameters)}
    return as_cases(with_parameters(formula.tree, ties, first), values)


def readable_template(formula: Formula) -> str:
    names = [*formula.names, *(constant.name for constant in formula.parameters)]
    return write(with_names(formula), names, formula.primitives, READABLE)


def constants_paragraph(formula: Formula) -> str:
    if len(formula.parameters) > _LISTED_CONSTANTS:
        return f"The report and --json give its {len(formula.constants)} constants with their errors."
    spreads = {each.parameter: spread_in_words(formula, each) for each in formula.varying}
    lines = "".join(f"\n  {spreads.get(place, own)}" for place, own in enumerate(formula.parameters))
    return lines and f"In {readable_template(formula)}:{lines}"


def spread_in_words(formula: Formula, varying: Varying) -> str:
    name, typical, _, unit = formula.parameters[varying.parameter]
    size = f"{shown(typical)}{f' {unit}' if unit else ''}"
    return f"{name} is typically {size}, with a standard deviation of {shown(varying.deviation, 2)}"


def group_tables(formula: Formula) -> list[list[list[str]]]:
    """For each column of labels: a row of headings, and a row for each group with its values and errors."""
    tables: dict[int, list[list[str]]] = {}
    for each, lookup in zip(formula.varying, formula.lookups, strict=True):
        cells = (
            " +/- ".join(filter(None, value_and_error(*own)))
            for own in zip(each.values, each.standard_errors, strict=True)
        )
        columns = tables.setdefault(
            each.column, [[lookup.name.column, *(label or "(blank)" for label in lookup.labels)]]
        )
        columns.append([lookup.name.constant, *cells])
    return [list(map(list, zip(*columns, strict=True))) for columns in tables.values()]


def group_paragraphs(formula: Formula) -> Iterator[str]:
    for table in group_tables(formula):
        listed = table if len(table) <= 1 + _LISTED_GROUPS else table[: 1 + _LISTED_GROUPS // 2]
        widths = [max(map(len, column)) for column in zip(*listed, strict=True)]
        lines = ["  " + "   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in listed]
        more = len(table) - len(listed)
        yield "\n".join(lines) + f"\n  and {more:,} more; the report and --json give all." * bool(more)


def notable(rivals: Sequence[Formula]) -> list[Formula]:
    """Those that are worth a reader's time. The others still count towards the intervals."""
    return [rival for rival in rivals if (rival.probability or 0) >= _LEAST_PROBABILITY]


def rivals_paragraph(formula: Formula, rivals: Sequence[Formula]) -> str:
    if not rivals:
        return ""
    listed = [*takewhile(lambda rival: len(str(rival)) <= _LISTED_LENGTH, rivals)][:_LISTED_RIVALS]
    count = "a rival" if len(rivals) == 1 else f"{len(rivals)} rivals"
    ending = ":" if listed == rivals else ", led by:" if listed else "; see the report or --json."
    lines = "".join(f"\n  {percent(rival.probability):>4}  {rival}" for rival in listed)
    return f"Its probability is {percent(formula.probability)}. The data also allow {count}{ending}{lines}"


def next_measurement(inputs: Mapping[str, float]) -> str:
    place = ", ".join(f"{name} = {shown(value, 12)}" for name, value in inputs.items())
    return place and f"One more measurement at {place} would best tell them apart."


def hints_paragraph(formula: Formula, hints: Mapping[str, Formula]) -> str:
    lines = "".join(f"\n  {text}: {hint}, score {shown_score(hint.score)}" for text, hint in hints.items())
    return lines and f"The hints, against its score of {shown_score(formula.score)} (lower is better):{lines}"
