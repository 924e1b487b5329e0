"""The report's charts as Matplotlib figures. Each function draws on `ax` or on a new figure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from evoframe.dataset import Dataset
from evoframe.engine.result import Result
from evoframe.errors import DataError
from evoframe.formula.results.formula import Formula
from evoframe.parts.chart import Chart
from evoframe.parts.problem import Model
from evoframe.report import charts
from evoframe.report.diagram import lay_out

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DATA, _MODEL, _GUIDE = "#2563a8", "#d9581e", "#98a2b0"
_STYLES: dict[str, dict[str, Any]] = {
    "points": {
        "linestyle": "",
        "marker": "o",
        "markersize": 4,
        "markeredgewidth": 0,
        "alpha": 0.7,
        "color": _DATA,
    },
    "members": {"linestyle": "", "marker": "o", "color": _DATA},
    "line": {"color": _MODEL},
    "guide": {"color": _GUIDE, "linewidth": 1},
}
_NODE_TEXT: dict[str, Any] = {"ha": "center", "va": "center", "family": "monospace", "parse_math": False}
_NODE_COLOURS = {"call": "#eef1f5", "variable": "#dbe9f9", "constant": "#fce8dc"}


def plot_fit(model: Formula | Model, X: Any, y: ArrayLike, ax: "Axes | None" = None) -> "Figure":
    """The curve through the data for one input; predicted against measured for several."""
    return _draw(charts.fit_chart(model, _dataset(model, X, y)), ax)


def plot_residuals(model: Formula | Model, X: Any, y: ArrayLike, ax: "Axes | None" = None) -> "Figure":
    return _draw(charts.residual_chart(model, _dataset(model, X, y)), ax)


def plot_front(front: Sequence[Formula], ax: "Axes | None" = None) -> "Figure":
    return _draw(charts.front_chart(front), ax)


def plot_convergence(result: Result, ax: "Axes | None" = None) -> "Figure":
    return _draw(charts.convergence_chart(result.history), ax)


def plot_tree(formula: Formula, ax: "Axes | None" = None) -> "Figure":
    nodes = lay_out(formula)
    width, rows = max(node.right for node in nodes), 1 + max(node.row for node in nodes)
    figure, ax = _canvas(ax, figsize=(0.2 + 0.085 * width, 0.2 + 0.3 * rows))
    for node in nodes:
        centre = (node.left + node.right) / 2
        if node.stem:
            fork = (node.stem[0] + node.left) / 2
            path = [
                (node.stem[0] - 1, node.stem[1]),
                (fork, node.stem[1]),
                (fork, node.row),
                (centre, node.row),
            ]
            ax.plot(*np.transpose(path), **_STYLES["guide"])
        box = {"boxstyle": "round", "facecolor": _NODE_COLOURS[node.kind], "edgecolor": "none"}
        ax.text(centre, node.row, node.label, bbox=box, **_NODE_TEXT)
    ax.set(xlim=(0, width), ylim=(rows - 0.5, -0.5))
    ax.set_axis_off()
    return figure


def _dataset(model: Formula | Model, X: Any, y: ArrayLike) -> Dataset:
    if any(isinstance(label, str) for label in getattr(X, "columns", ())):
        if missing := [name for name in model.names if name not in X.columns]:
            raise DataError(f"X has no column named {missing[0]!r}")
        X = np.column_stack([X[name] for name in model.names])
    target_name = getattr(y, "name", None) or getattr(model, "target_name", "y")
    return Dataset.of(X, y, names=model.names, target_name=str(target_name))


def _draw(chart: Chart, ax: "Axes | None") -> "Figure":
    figure, ax = _canvas(ax, figsize=(5, 3.75))
    for series in chart.series:
        ax.plot(series.x, series.y, **_STYLES[series.kind])
    ax.set(
        title=chart.title,
        xscale="log" if chart.x.log else "linear",
        yscale="log" if chart.y.log else "linear",
    )
    ax.set_xlabel(chart.x.label, parse_math=False)
    ax.set_ylabel(chart.y.label, parse_math=False)
    if chart.x.whole:
        ax.locator_params(axis="x", integer=True)
    return figure


def _canvas(ax: "Axes | None", figsize: tuple[float, float]) -> tuple["Figure", "Axes"]:
    from matplotlib import pyplot

    ax = ax or pyplot.subplots(figsize=figsize, layout="constrained")[1]
    figure: Any = ax.figure
    return figure, ax
