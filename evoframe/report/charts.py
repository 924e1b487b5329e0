"""What each chart shows, whether it is then drawn as SVG or by Matplotlib."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.engine.search import Record
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.tree import columns_in
from evoframe.parts.chart import Axis, Chart, Series
from evoframe.parts.problem import Model

MAX_POINTS = 800
_CURVE_POINTS = 240
_LOGARITHMIC_SPAN = 100


def plotted_rows(data: Dataset) -> Dataset:
    """A fixed sample, because a regular stride could hide a periodic pattern."""
    if data.rows <= MAX_POINTS:
        return data
    return data.take(np.sort(np.random.default_rng(0).choice(data.rows, MAX_POINTS, replace=False)))


def fit_chart(model: Formula | Model, data: Dataset) -> Chart:
    """The curve through the data if there is one input, and otherwise predicted against measured."""
    measured, column = data.target.ravel(), _only_input(model, data)
    if column is None:
        predicted = model.predict(data.columns.T).ravel()
        axis = Axis.suiting(f"measured {data.target_name}", measured, predicted)
        ends = np.array([measured.min(), measured.max()])
        series = Series("guide", ends, ends), Series("points", measured, predicted)
        return Chart("Fit", axis, axis._replace(label=f"predicted {data.target_name}"), series)
    x = data.columns[column]
    axis = Axis.suiting(data.names[column], x)
    table = np.zeros((_CURVE_POINTS, len(data.names)))
    table[:, column] = grid = (np.geomspace if axis.log else np.linspace)(x.min(), x.max(), _CURVE_POINTS)
    curve, fitted = model.predict(table), model.predict(data.columns.T)
    shown = np.concatenate([measured, fitted[np.isfinite(fitted)]])
    reach = 2 * (np.ptp(shown) or abs(shown.mean()))
    curve[abs(curve - shown.mean()) > reach] = np.nan  # a pole must not flatten the rest
    series = Series("points", x, measured), Series("line", grid, curve)
    return Chart("Fit", axis, Axis.suiting(data.target_name, measured, fitted), series)


def residual_chart(model: Formula | Model, data: Dataset) -> Chart:
    predicted, column = model.predict(data.columns.T).ravel(), _only_input(model, data)
    label = f"predicted {data.target_name}" if column is None else data.names[column]
    x = predicted if column is None else data.columns[column]
    zero = Series("guide", np.array([np.nanmin(x), np.nanmax(x)]), np.zeros(2))
    series = zero, Series("points", x, data.target.ravel() - predicted)
    return Chart("Residuals", Axis.suiting(label, x), Axis("measured − predicted"), series)


def _only_input(model: Formula | Model, data: Dataset) -> int | None:
    formula = model.formula if isinstance(model, FormulaModel) else model
    used = columns_in(formula.tree) if isinstance(formula, Formula) else []
    if data.target.ndim == 1 and (len(used) == 1 or len(data.names) == 1):
        return used[0] if used else 0
    return None


def front_chart(front: Sequence[Formula]) -> Chart:
    sizes = np.array([formula.size for formula in front], float)
    losses = np.array([math.nan if formula.loss is None else formula.loss for formula in front])
    series = _steps("guide", sizes, losses), Series("members", sizes, losses)
    return Chart("Loss against size", Axis("size", whole=True), _falling_axis("loss", losses), series)


def convergence_chart(history: Sequence[Record]) -> Chart:
    generations, best = np.array([(record.generation, record.best) for record in history], float).T
    changes = np.r_[True, best[1:] != best[:-1]]
    changes[-1] = True
    generations, best = generations[changes], best[changes]
    series = _steps("line", generations, best), Series("points", generations[-1:], best[-1:])
    fitness = _falling_axis("best fitness so far", best)
    return Chart("Convergence", Axis("generation", whole=True), fitness, series)


def _falling_axis(label: str, values: Floats) -> Axis:
    finite = values[np.isfinite(values)]
    return Axis(label, log=bool(len(finite) and 0 < finite.min() < finite.max() / _LOGARITHMIC_SPAN))


def _steps(kind: Literal["line", "guide"], x: Floats, y: Floats) -> Series:
    return Series(kind, np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1])
