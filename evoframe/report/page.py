"""One HTML page about a run, which opens offline and loads nothing."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evoframe.dataset import Dataset
from evoframe.engine.result import Result
from evoframe.engine.stopping import ENDINGS
from evoframe.errors import FormulaError
from evoframe.formula.exports import excel
from evoframe.formula.results import display
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.parts.problem import Model
from evoframe.report import charts, diagram, svg
from evoframe.saving import write_atomically

_PACKAGES = ("evoframe", "numpy", "numba", "deap")
_EXPORTS = {"latex": "LaTeX", "python": "Python", "sympy": "SymPy", "c": "C", "excel": "Spreadsheet"}


def write_report(path: str | Path, result: Result, data: Dataset) -> None:
    """Write the report of a run on `data`."""
    model = result.model
    front, chosen = (model.front, model.chosen) if isinstance(model, FormulaModel) else ([], None)
    page = _template().render(
        result=result,
        data=data,
        plotted=charts.plotted_rows(data),
        front=front,
        chosen=chosen,
        facts={} if model is None or front else _facts(model),
        ending=ENDINGS.get(result.reason, result.reason),
        versions={"Python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
    )
    write_atomically(Path(path), page)


def _facts(model: Model) -> dict[str, Any]:
    """What any model can say of itself in a word or two."""
    summary = {key.replace("_", " "): value for key, value in model.summary().items()}
    return {key: value for key, value in summary.items() if value is not None and len(_cell(value)) <= 40}


def _exports(formula: Formula) -> list[tuple[str, str, str]]:
    """The title, text and footnote of each form that the formula's primitives allow."""
    notes = {
        "excel": excel.legend(formula.tree, formula.names, formula.cells),
        "latex": "Rounded as shown above.",
    }
    forms = [("Text", formula.text, "")]
    for format, title in _EXPORTS.items():
        try:
            text = formula.export(format, formula.digits if format == "latex" else None)
            forms.append((title, text.strip(), notes.get(format, "")))
        except FormulaError as error:
            forms.append((title, "", f"Not available: {error}."))
    return forms


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    return display.shown(value) if isinstance(value, float) else str(value)


@cache
def _template() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        charts=charts, display=display, exports=_exports, geometry=svg.geometry, lay_out=diagram.lay_out
    )
    environment.filters["cell"] = _cell
    return environment.get_template("page.html")
