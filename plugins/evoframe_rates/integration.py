"""Solves fitted equations from a start, with a solver that notices stiffness and a stop for blow-ups."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
lazy from scipy.integrate import LSODA

from evoframe import Floats
from evoframe.formula import Formula, Programs, evaluate
from evoframe_rates.courses import interpolated

TOLERANCE, LEAST_SHARE = 1e-10, 1e-13
"""Of each state's value, and of its scale where it is near zero."""
MOST_STEPS, STEPS_FOR_A_ROW = 100_000, 20
STALLED = 1e-14
"""A step this small a share of the time that has passed no longer moves the time."""


class SolutionWarning(UserWarning):
    """A solution ends before the last time that was asked for."""


@np.errstate(all="ignore")
def solved(
    rates: Sequence[Formula], scales: Floats, origin: float, start: Floats, times: Floats, inputs: Floats
) -> Floats:
    """The states at `times`, in any order and on either side of the `origin`. NaN past a blow-up.

    `inputs` has a row for each time.
    """
    primitives = rates[0].primitives
    programs = Programs.from_trees([rate.tree for rate in rates], primitives)
    drivers = [interpolated(times, column) for column in inputs.T]

    def rates_at(elapsed: float, states: Floats) -> Floats:
        time = np.array([origin + elapsed])
        column = np.concatenate([states, *(driver(time) for driver in drivers), time])
        return evaluate(programs, column[:, None], primitives)[:, 0]

    found, elapsed = np.tile(start, (len(times), 1)), times - origin
    for way in (1, -1):
        wanted, places = np.unique(way * elapsed[(rows := way * elapsed > 0)], return_inverse=True)
        if len(wanted):
            # No step may pass over a pulse in an input.
            longest = np.median(np.diff(wanted, prepend=0)) if np.ptp(inputs, axis=0).any() else np.inf
            course, reached, fault = _course(rates_at, start, way * wanted, scales, longest)
            found[rows] = course[places]
            if fault:
                place = f"{rates[0].names[-1]} = {origin + reached:.6g}"
                warnings.warn(
                    f"The solution {fault} near {place}, and ends there.", SolutionWarning, stacklevel=4
                )
    return found


def _course(
    rates_at: Callable[[float, Floats], Floats], start: Floats, times: Floats, scales: Floats, longest: float
) -> tuple[Floats, float, str]:
    """The states at times that lead away from 0; the time that was reached; and why no further."""
    found, done, distances = np.full((len(times), len(start)), np.nan), 0, np.abs(times)
    solver = LSODA(
        rates_at, 0.0, start, times[-1], rtol=TOLERANCE, atol=LEAST_SHARE * scales, max_step=longest
    )
    for _ in range(MOST_STEPS + STEPS_FOR_A_ROW * len(times)):
        before = solver.t
        with warnings.catch_warnings(action="ignore"):  # the caller says it more plainly
            solver.step()
        if solver.status == "failed" or not np.isfinite(solver.y).all():
            return found, before, "blows up, or leaves the domain of its equations,"
        if (passed := int(distances.searchsorted(abs(solver.t), "right"))) > done:
            found[done:passed], done = solver.dense_output()(times[done:passed]).T, passed
        if done == len(times):
            return found, solver.t, ""
        if abs(solver.t - before) <= STALLED * abs(solver.t):
            return found, before, "blows up"
    return found, solver.t, f"has taken the limit of {MOST_STEPS:,} steps"
