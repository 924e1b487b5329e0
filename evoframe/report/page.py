"""One HTML page about a run, which opens offline and loads nothing."""

import platform
import re
from functools import cache
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

lazy from jinja2 import Environment, PackageLoader, StrictUndefined

from evoframe.dataset import Dataset
from evoframe.engine.result import Result
from evoframe.engine.stopping import ENDINGS
from evoframe.formula.results import display, rounding
from evoframe.formula.results.model import FormulaModel
from evoframe.report import charts, findings, svg
from evoframe.report.calculator import calculation, fields
from evoframe.report.diagram import tree_diagram
from evoframe.report.rivals import rival_charts
from evoframe.report.styles import COLOURS
from evoframe.report.views import plainly, views_of
from evoframe.saving import write_atomically

_PACKAGES = ("evoframe", "numpy", "numba", "deap")


def write_report(path: str | Path, result: Result, data: Dataset) -> None:
    """Write the report of a run on `data`."""
    model = result.model
    front, chosen = (model.front, model.chosen) if isinstance(model, FormulaModel) else ([], 0)
    page = _template().render(
        result=result,
        model=model,
        data=data,
        views=views_of(model, data) if model else [],
        front=front,
        chosen=chosen,
        ending=ENDINGS.get(result.reason, result.reason),
        versions={"Python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
    )
    write_atomically(Path(path), page)


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    return rounding.shown(value) if isinstance(value, float) else str(value)


def _breakable(formula: str) -> str:
    """HTML that breaks after an operator, and never within a number such as 3e-7."""
    html = re.sub("[*/]", r"\g<0><wbr>", escape(formula))
    return re.sub(r"\d[\d.]*e-\d+", r'<span class="whole">\g<0></span>', html)


@cache
def _template() -> Any:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        charts=charts,
        display=display,
        rounding=rounding,
        findings=findings,
        calculation=calculation,
        fields=fields,
        rival_charts=rival_charts,
        geometry=svg.geometry,
        tree_diagram=tree_diagram,
        colours=COLOURS,
    )
    environment.filters.update(cell=_cell, plainly=plainly, breakable=_breakable)
    return environment.get_template("page.html")
