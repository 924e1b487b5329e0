"""The standard charts, each defined once, whether it is then drawn as SVG or by Matplotlib."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

import numpy as np

from evoframe.arrays import Floats
from evoframe.engine.search import Record
from evoframe.formula.results.formula import Formula
from evoframe.parts.chart import Axis, Chart, Series
from evoframe.report.fit import LEVEL, ModelOnData

CURVE_POINTS = 1000
_MOST_CURVES, _GROUP_STRIDE = 48, 3
"""The groups that get a curve, and how much sparser its points are."""
_REACH = 0.5
"""How far a curve may leave the data's range, as a share of it. A pole must not flatten the rest."""
_LOGARITHMIC_FALL = 20
_INTERVAL = f"{LEVEL:.0%} interval"


def fit_chart(fit: ModelOnData) -> Chart:
    """The curve through the data if there is one input, and otherwise predicted against measured."""
    if fit.only_input is not None:
        return input_chart(fit, fit.only_input)._replace(title="Fit")
    measured, name = fit.data.target, fit.data.target_name
    axis = Axis.suiting(f"measured {name}", measured, fit.predicted)
    ends = np.array([measured.min(), measured.max()])
    series = [Series("guide", ends, ends, "perfect fit"), *row_points(fit, measured, fit.predicted)]
    return Chart("Fit", axis, axis._replace(label=f"predicted {name}"), series)


@np.errstate(all="ignore")
def input_chart(fit: ModelOnData, column: int) -> Chart:
    """The prediction against one input with the others at their medians, over the rows moved there too."""
    x, y = fit.data.columns[column], _adjusted(fit, column)
    across, up = suited_axes(fit, column, y)
    grid = _grid(fit, column, across)
    table = fit.along(column, grid)
    low, high = window(y, up)
    if fit.groups:
        curves = _group_curves(
            fit, column, table[:: 1 if fit.breaks(column).size else _GROUP_STRIDE], low, high
        )
        return Chart(across.label, across, up, [*row_points(fit, x, y), *curves, *_breaks(fit, column)])
    lower, upper = fit.interval(table).clip(low, high)
    series = [
        *interval_band(grid, lower, upper),
        *row_points(fit, x, y),
        Series("line", grid, within(fit.model.predict(table), low, high), "prediction"),
        *_breaks(fit, column),
    ]
    return Chart(across.label, across, up, series)


@np.errstate(all="ignore")
def residual_chart(fit: ModelOnData) -> Chart:
    """Where the fit is drawn on a logarithmic axis, errors are ratios."""
    measured, column, name = fit.data.target, fit.only_input, fit.data.target_name
    if column is None:
        x = fit.predicted
        across = up = Axis.suiting(f"predicted {name}", measured, x)
    else:
        x = fit.data.columns[column]
        across, up = suited_axes(fit, column, measured)
    compare, sign, perfect = comparison(up)
    errors = compare(measured, fit.predicted)
    up = Axis(f"measured {sign} predicted", up.log)
    series = [
        Series("guide", np.array([np.nanmin(x), np.nanmax(x)]), np.full(2, perfect)),
        *row_points(fit, x, errors),
    ]
    if column is not None and not fit.groups:
        table = fit.along(column, grid := _grid(fit, column, across))
        lower, upper = compare(fit.interval(table), fit.model.predict(table)).clip(*window(errors, up))
        series = [*interval_band(grid, lower, upper), *series, *_breaks(fit, column)]
    return Chart("Residuals", across, up, series)


def front_chart(front: Sequence[Formula]) -> Chart:
    sizes, losses = np.array([(formula.size, formula.loss) for formula in front], float).T
    series = _steps("guide", sizes, losses), Series("members", sizes, losses)
    return Chart("Loss against size", Axis("size", whole=True), _falling_axis("loss", losses), series)


def score_chart(front: Sequence[Formula]) -> Chart:
    sizes, scores = np.array([(formula.size, formula.score) for formula in front], float).T
    series = Series("guide", sizes, scores), Series("members", sizes, scores)
    return Chart("Score against size", Axis("size", whole=True), Axis("score (lowest is best)"), series)


def convergence_chart(history: Sequence[Record]) -> Chart:
    generations, best = np.array([(record.generation, record.best) for record in history], float).T
    changes = np.r_[True, best[1:] != best[:-1]]
    changes[-1] = True
    generations, best = generations[changes], best[changes]
    series = _steps("line", generations, best), Series("points", generations[-1:], best[-1:])
    fitness = _falling_axis("best fitness so far", best)
    return Chart("Convergence", Axis("generation", whole=True), fitness, series)


def comparison(axis: Axis) -> tuple[np.ufunc, str, float]:
    """How values on this axis are compared, the sign for that, and what equal values give."""
    return (np.divide, "/", 1.0) if axis.log else (np.subtract, "−", 0.0)


def row_points(fit: ModelOnData, x: Floats, y: Floats) -> list[Series]:
    """A point for each row, and for each of several targets."""
    if x.ndim == 2:
        return [
            Series("points", x[:, i], y[:, i], group=name) for i, name in enumerate(fit.data.target_names)
        ]
    aside = np.zeros(len(x), np.bool_) if fit.set_aside is None else fit.set_aside
    groups = {name: rows & ~aside for name, rows in fit.groups.items()} or {"": ~aside}
    points = [Series("points", x[rows], y[rows], group=name) for name, rows in groups.items()]
    return [*points, Series("crosses", x[aside], y[aside], "set aside")] if aside.any() else points


def _group_curves(fit: ModelOnData, column: int, table: Floats, low: float, high: float) -> Iterator[Series]:
    for name, rows in islice(fit.groups.items(), _MOST_CURVES):
        table[:, fit.labelled] = fit.data.columns[fit.labelled, rows.argmax()]
        yield Series("line", table[:, column], within(fit.model.predict(table), low, high), group=name)


def _adjusted(fit: ModelOnData, column: int) -> Floats:
    """What each row would have measured with the other inputs at their medians: partial residuals."""
    if column == fit.only_input:
        return fit.data.target
    table = fit.along(column, fit.data.columns[column])
    table[:, fit.labelled] = fit.data.columns[fit.labelled].T
    noise_ratio = np.ptp(fit.interval(table), axis=0) / np.ptp(fit.bounds, axis=0)
    errors = (fit.data.target - fit.predicted) * np.where(np.isfinite(noise_ratio), noise_ratio, 1)
    adjusted: Floats = fit.model.predict(table) + errors
    return adjusted


def suited_axes(fit: ModelOnData, column: int, y: Floats) -> tuple[Axis, Axis]:
    x, names = fit.data.columns[column], (fit.label(column), fit.data.target_name)
    if x.min() > 0 and y.min() > 0 and _is_power_law(fit, column):
        return Axis(names[0], log=True), Axis(names[1], log=True)
    return Axis.suiting(names[0], x), Axis.suiting(names[1], y, fit.predicted)


def _is_power_law(fit: ModelOnData, column: int) -> bool:
    """Whether the curve is straight on logarithmic axes, and only on those."""
    x = fit.data.columns[column]
    grid = np.geomspace(x.min(), x.max(), 8)
    exponents = np.diff(np.log(fit.model.predict(fit.along(column, grid)))) / np.diff(np.log(grid))
    return bool(np.allclose(exponents, exponents[0]) and not np.isclose(exponents[0], [0, 1]).any())


def _grid(fit: ModelOnData, column: int, axis: Axis) -> Floats:
    """Values across an input's range, with a gap at each break."""
    x = fit.data.columns[column]
    grid = (np.geomspace if axis.log else np.linspace)(x.min(), x.max(), CURVE_POINTS)
    for place in fit.breaks(column):
        grid = np.insert(grid, np.argmax(grid > place), [place, np.nan, np.nextafter(place, np.inf)])
    return grid


def _breaks(fit: ModelOnData, column: int) -> list[Series]:
    places = fit.breaks(column)
    label = f"break at {', '.join(f'{place:.4g}' for place in places)}"
    return [Series("threshold", places, places * np.nan, label)] if len(places) else []


def interval_band(x: Floats, lower: Floats, upper: Floats) -> list[Series]:
    lower = np.where(np.isnan(x), np.nan, lower)
    return [Series.band(x, lower, upper, _INTERVAL)] if (lower < upper).any() else []


def window(y: Floats, axis: Axis) -> tuple[float, float]:
    """The range in which curves are drawn."""
    levels = np.log(y) if axis.log else y
    levels = levels[np.isfinite(levels)]
    low, high = (levels.min(), levels.max()) if len(levels) else (0, 0)
    reach = _REACH * (high - low or abs(high))
    return (np.exp(low - reach), np.exp(high + reach)) if axis.log else (low - reach, high + reach)


def within(curve: Floats, low: float, high: float) -> Floats:
    return np.where((low <= curve) & (curve <= high), curve, np.nan)


def _falling_axis(label: str, values: Floats) -> Axis:
    finite = values[np.isfinite(values)]
    return Axis(label, log=bool(len(finite) and 0 < finite.min() < finite.max() / _LOGARITHMIC_FALL))


def _steps(kind: Literal["line", "guide"], x: Floats, y: Floats) -> Series:
    return Series(kind, np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1])
