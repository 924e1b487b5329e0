"""The report's pictures of fitted equations: each state's course, and phase portraits."""

from itertools import combinations, islice

import numpy as np

from evoframe import Axis, Chart, Dataset, Floats, Series
from evoframe.formula import Programs, evaluate
from evoframe_rates.fitted import FittedEquations
from evoframe_rates.terms import columns_of

DRAWN_RUNS, DRAWN_POINTS, PORTRAITS = 6, 600, 3
FIELD_MARKS, MARK_LENGTH = 13, 0.035
"""Along each axis of a phase portrait; and as a share of the axis."""


def charts(model: FittedEquations, data: Dataset) -> list[Chart]:
    variables, courses = model.variables, model.variables.courses(data)
    codes, stride = variables.run_codes(data)[courses.rows], -(-len(courses) // DRAWN_POINTS)
    drawn = []
    for run in model.runs[:DRAWN_RUNS]:
        rows = np.flatnonzero(codes == run.code)[::stride]
        measured, fitted = np.c_[courses.values[rows], courses.times[rows]], np.c_[run.states, run.times]
        drawn.append((run.label, measured, fitted))
    names, count = [*variables.states, variables.time], len(variables.states)
    notes = ["Points are measured, and lines are fitted."]
    notes += [f"The first {DRAWN_RUNS} runs are shown."] * (len(model.runs) > DRAWN_RUNS)
    notes += ["The lines drift from the equations to follow the points."] * bool(model.drifting)

    def chart(title: str, x: int, y: int, field: list[Series], caption: list[str]) -> Chart:
        series = [*field]
        for label, measured, fitted in drawn:
            if (known := np.isfinite(measured[:, [x, y]]).all(axis=1)).any():
                series.append(Series("points", measured[known, x], measured[known, y], group=label))
            series.append(Series("line", fitted[:, x], fitted[:, y], group=label))
        return Chart(title, Axis(names[x]), Axis(names[y]), series, " ".join(caption))

    found = [
        chart(f"The course of {names[state]}", -1, state, [], notes)
        for state in range(len(variables.measured))
    ]
    states = np.vstack([fitted[:, :-1] for *_, fitted in drawn])
    is_autonomous = columns_of(rate.tree for rate in model.rates) <= set(range(count))
    for x, y in islice(variables.velocities or combinations(range(count), 2), PORTRAITS):
        field = [_directions(model, states)] if count == 2 and is_autonomous else []
        found.append(chart("Phase portrait", x, y, field, ["Dashes lie along the flow."] * len(field)))
    if count == 1 and is_autonomous:
        grid = np.linspace(states.min(), states.max(), DRAWN_POINTS // 4)
        series = [Series("guide", grid, 0 * grid), Series("line", grid, _rates(model, grid[None])[0])]
        caption = "The state rests where its rate is zero."
        found.append(Chart("Phase portrait", Axis(names[0]), Axis(variables.left_side(0)), series, caption))
    return found


@np.errstate(all="ignore")
def _directions(model: FittedEquations, states: Floats) -> Series:
    """Short strokes of one length on the page."""
    low, spans = states.min(axis=0)[:, None], np.ptp(states, axis=0)[:, None]
    grid = low + spans * np.mgrid[:FIELD_MARKS, :FIELD_MARKS].reshape(2, -1) / (FIELD_MARKS - 1)
    rates = _rates(model, grid)
    half = MARK_LENGTH / 2 * rates / np.hypot(*(rates / spans))
    x, y = np.stack([grid - half, grid + half, np.nan * grid], axis=-1).reshape(2, -1)
    return Series("guide", x, y)


def _rates(model: FittedEquations, columns: Floats) -> Floats:
    primitives = model.rates[0].primitives
    return evaluate(Programs.from_trees([rate.tree for rate in model.rates], primitives), columns, primitives)
