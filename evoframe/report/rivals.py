"""The chosen formula and its rivals, drawn through the place where a measurement would tell them apart."""

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.tree import columns_in
from evoframe.parts.chart import Axis, Chart, Series
from evoframe.report import charts
from evoframe.report.fit import ModelOnData


@np.errstate(all="ignore")
def rival_charts(fit: ModelOnData, model: FormulaModel) -> tuple[Chart, Chart]:
    """Their curves along the input on which they differ most, and their distances from the chosen one."""
    formulas = [*map(model.predictor, [model.formula, *model.rivals])]
    data, place = fit.data, fit.typical_row.copy()
    place[[data.names.index(name) for name in model.next_measurement]] = [*model.next_measurement.values()]
    used = sorted({column for formula in formulas for column in columns_in(formula.tree)})

    def values(table: Floats) -> Floats:
        return np.array([formula.predict(table) for formula in formulas])

    def through_the_place(column: int, log: bool = False) -> Floats:
        x = np.r_[data.columns[column], place[column]]
        grid = (np.geomspace if log and x.min() > 0 else np.linspace)(x.min(), x.max(), charts.CURVE_POINTS)
        return fit.along(column, grid, place)

    def parting(column: int) -> float:
        curves = values(through_the_place(column))
        return float(np.nan_to_num(curves - curves[0], posinf=0, neginf=0).std(axis=1).sum())

    column = max(used, key=parting, default=0)
    across, up = charts.suited_axes(fit, column, data.target)
    table = through_the_place(column, across.log)
    grid, curves, there = table[:, column], values(table), values(place[None])[:, 0]

    def lines(heights: Floats, window: tuple[float, float]) -> list[Series]:
        chosen, *rivals = charts.within(heights, *window)
        return [
            Series("line", grid, chosen, "chosen"),
            *(Series("dashed", grid, curve, group=f"rival {rank}") for rank, curve in enumerate(rivals, 1)),
            Series("threshold", place[[column]], np.full(1, np.nan), "measure next"),
        ]

    points = charts.row_points(fit, data.columns[column], data.target) if len(used) <= 1 else []
    groups = [*model.formula.groups(place[None])]
    points = [series for series in points if series.group in groups] if groups else points
    held = ", ".join(f"{data.names[other]} = {place[other]:.4g}" for other in used if other != column)
    series = [*points, *lines(curves, charts.window(np.r_[data.target, there[:2]], up))]
    together = Chart("Where they part", across, up, series, held and f"At {held}.")

    compare, sign, _ = charts.comparison(up)
    noise = compare(ModelOnData(model.formula, data).interval(table), curves[0])
    window = charts.window(np.r_[np.median(noise, axis=1), compare(there, there[0])], up)
    series = [*charts.interval_band(grid, *noise.clip(*window)), *lines(compare(curves, curves[0]), window)]
    return together, Chart(
        "By how much", across, Axis(f"rival {sign} chosen", up.log), series, together.caption
    )
