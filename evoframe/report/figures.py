"""The report's charts as Matplotlib figures. Each function draws on `ax` or on a new figure."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from evoframe.dataset import Dataset
from evoframe.engine.result import Result
from evoframe.errors import DataError, unknown
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.parts.chart import Chart, Series
from evoframe.parts.problem import Model
from evoframe.report import charts
from evoframe.report.diagram import Diagram, tree_diagram
from evoframe.report.fit import ModelOnData
from evoframe.report.rivals import rival_charts
from evoframe.report.styles import COLOURS, Style, legend, styled

_INCHES, _INCHES_A_CHARACTER = (5, 3.75), 0.085


def plot_fit(model: Formula | Model, X: Any, y: ArrayLike, ax: Axes | None = None) -> Figure:
    """The curve through the data for one input; predicted against measured for several."""
    return plot(charts.fit_chart(_fit(model, X, y)), ax)


def plot_residuals(model: Formula | Model, X: Any, y: ArrayLike, ax: Axes | None = None) -> Figure:
    return plot(charts.residual_chart(_fit(model, X, y)), ax)


def plot_input(model: Formula | Model, X: Any, y: ArrayLike, name: str, ax: Axes | None = None) -> Figure:
    """The prediction against one input, with the others at their medians."""
    if name not in model.names:
        raise DataError(unknown("input", name, model.names))
    return plot(charts.input_chart(_fit(model, X, y), model.names.index(name)), ax)


def plot_rivals(model: FormulaModel, X: Any, y: ArrayLike, ax: Axes | None = None) -> Figure:
    return plot(rival_charts(_fit(model, X, y), model)[0], ax)


def plot_front(front: Sequence[Formula], ax: Axes | None = None) -> Figure:
    return plot(charts.front_chart(front), ax)


def plot_convergence(result: Result, ax: Axes | None = None) -> Figure:
    return plot(charts.convergence_chart(result.history), ax)


def plot_tree(formula: Formula, ax: Axes | None = None) -> Figure:
    return plot(tree_diagram(formula), ax)


def plot(chart: Chart, ax: Axes | None = None) -> Figure:
    inches = (
        [0.2 + _INCHES_A_CHARACTER * side for side in chart.extent] if isinstance(chart, Diagram) else _INCHES
    )
    ax = ax or pyplot.subplots(figsize=inches, layout="constrained")[1]
    drawn = {style: _draw(series, style, ax) for series, style in styled(chart)}
    if entries := legend(chart):
        for text in ax.legend([drawn[style] for style in entries.values()], entries, frameon=False).texts:
            text.set_parse_math(False)
    if isinstance(chart, Diagram):
        ax.set(xlim=(0, chart.extent[0]), ylim=(chart.extent[1], 0))
        ax.set_axis_off()
    else:
        _label(chart, ax)
    return cast("Figure", ax.figure)


def _draw(series: Series, style: Style, ax: Axes) -> Any:
    x, y = series.x, series.y
    paint: dict[str, Any] = {"color": COLOURS[style.colour][0], "alpha": style.opacity}
    stroke: dict[str, Any] = {
        "linewidth": style.width,
        "linestyle": (0, style.dashes) if style.dashes else "-",
    }
    match style.shape:
        case "dots":
            return ax.plot(x, y, "o", markersize=style.width, markeredgewidth=0, **paint)[0]
        case "crosses":
            return ax.plot(x, y, "x", markersize=style.width, **paint)[0]
        case "path":
            return ax.plot(x, y, **stroke, **paint)[0]
        case "area":
            return ax.fill(x, y, linewidth=0, **paint)[0]
        case "upright":
            return ax.vlines(x, 0, 1, transform=ax.get_xaxis_transform(), **stroke, **paint)
        case "tag":
            centred: dict[str, Any] = {"ha": "center", "va": "center", "family": "monospace"}
            box = {"boxstyle": "round", "linewidth": 0, **paint}
            return ax.text(x[0], y[0], series.label, bbox=box, parse_math=False, **centred)


def _label(chart: Chart, ax: Axes) -> None:
    ax.set(xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    ax.set_title(chart.title, parse_math=False)
    ax.set_xlabel(chart.x.label, parse_math=False)
    ax.set_ylabel(chart.y.label, parse_math=False)
    if chart.x.whole:
        ax.locator_params(axis="x", integer=True)


def _fit(model: Formula | Model, X: Any, y: ArrayLike) -> ModelOnData:
    if any(isinstance(label, str) for label in getattr(X, "columns", ())):
        if missing := [name for name in model.names if name not in X.columns]:
            raise DataError(f"X has no column named {missing[0]!r}")
        X = np.column_stack([X[name] for name in model.names])
    target_name = getattr(y, "name", None) or getattr(model, "target_name", "y")
    return ModelOnData(model, Dataset.of(X, y, names=model.names, target_name=str(target_name)))
