"""From the best system to a model: standard errors, starts, and figures of fit."""

import math
import warnings

import numpy as np

from evoframe import Dataset, Floats
from evoframe.formula import (
    Formula,
    Uncertainty,
    fitted_values,
    parameter_exponents,
    with_parameters,
)
from evoframe_rates.charts import DRAWN_POINTS, DRAWN_RUNS
from evoframe_rates.collocation import STAGES
from evoframe_rates.fitted import Run, StateFit
from evoframe_rates.integration import SolutionWarning, solved
from evoframe_rates.linearisation import DRIFT, NOISE, RESOLUTION
from evoframe_rates.model import RatesModel
from evoframe_rates.rate_problems import RateProblems
from evoframe_rates.shooting import SystemFit
from evoframe_rates.simplifying import covariance_root
from evoframe_rates.steps import freedoms
from evoframe_rates.terms import Rates
from evoframe_rates.variables import Variables

FEWEST_DIGITS, MOST_DIGITS = 4, 6
ROUNDING = 10 * RESOLUTION
"""An amount that is measured as 0 may be fitted so little below it, and is then 0."""
UNDETERMINED = 1e4
"""A constant whose standard error is so many times its size has none."""


@np.errstate(all="ignore")
def presented(
    data: Dataset, problems: RateProblems, fit: SystemFit, rates: Rates, parameters: dict[float, str]
) -> RatesModel:
    """`rates` are the fit's as they are to be written. `parameters` names each constant, by its size."""
    variables, courses = problems.variables, fit.linearisation.mesh.courses
    formulas, runs = _formulas(problems, fit, rates, parameters), _runs(variables, data, fit)
    drifts = freedoms(fit.linearisation)[DRIFT] >= 1
    course = fit.system.states[fit.linearisation.mesh.ends, -1]
    if drifts.any():  # then the course flatters the equations, so their own solution is judged
        with warnings.catch_warnings(action="ignore", category=SolutionWarning):
            for rows in courses.each_run:
                times = courses.times[rows]
                course[rows] = solved(
                    formulas, courses.scales, times[0], course[rows.start], times, courses.inputs[rows]
                )
    fits = [_state_fit(fit, state, course[:, state], data) for state in range(len(variables.measured))]
    drifting = [name for name, drifts in zip(variables.states, drifts, strict=True) if drifts]
    return RatesModel(
        variables, formulas, runs, courses.scales.tolist(), fits, drifting, encodings=data.encodings
    )


def numbered(rates: Rates) -> dict[float, str]:
    sizes = dict.fromkeys(abs(value) for rate in rates for value in fitted_values(rate))
    return {size: f"c{number}" for number, size in enumerate(sizes, 1)}


@np.errstate(all="ignore")
def _formulas(
    problems: RateProblems, fit: SystemFit, rates: Rates, parameters: dict[float, str]
) -> list[Formula]:
    linear, sizes = fit.linearisation, fit.equations.parameters
    spare = freedoms(linear).sum() - len(sizes)
    # The variances were fitted as if the constants were known.
    root = covariance_root(linear) * math.sqrt(1 + len(sizes) / max(spare, 1))
    errors = np.linalg.norm(root, axis=1)
    known = [
        float(error) if error < UNDETERMINED * size and spare >= 1 else None
        for error, size in zip(errors, sizes, strict=True)
    ]
    digits = int(np.clip(np.ceil(np.log10(sizes / errors)).max(initial=0), FEWEST_DIGITS, MOST_DIGITS))
    formulas = []
    for rate, rule in zip(rates, problems.each, strict=True):
        values = fitted_values(rate)
        places = sizes.searchsorted(np.abs(values)).tolist()
        own = list(dict.fromkeys(places))
        ties, units = [own.index(place) for place in places], list[str | None]([None] * len(own))
        signed = [values[places.index(place)] for place in own]
        if (measured := rule.knowledge.units) and own:
            template = with_parameters(rate, ties, len(problems.variables.names))
            units = [
                *map(measured.write, parameter_exponents(template, signed, measured.written, rule.primitives))
            ]
        names, spread = [parameters[sizes[place]] for place in own], np.sign(signed)[:, None] * root[own]
        uncertainty = Uncertainty(names, ties, units, [known[p] for p in own], spread.tolist(), int(spare))
        formulas.append(
            Formula(rate, problems.variables.names, rule.primitives, digits=digits, uncertainty=uncertainty)
        )
    return formulas


def _runs(variables: Variables, data: Dataset, fit: SystemFit) -> list[Run]:
    mesh, courses = fit.linearisation.mesh, fit.linearisation.mesh.courses
    codes, runs = np.unique(variables.run_codes(data)), list[Run]()
    for rows, intervals in zip(courses.each_run, mesh.each_run, strict=True):
        times, measured = mesh.times[intervals].ravel(), courses.values[rows]
        states = fit.system.states[intervals].reshape(len(times), -1)
        is_amount = ~(measured < 0).any(axis=0) & ~np.isnan(measured[0])
        states = np.where(is_amount & (states < 0) & (-states < ROUNDING * courses.scales), 0, states)
        # The first interval has no width, and its last stage is the start.
        stride = math.ceil(len(times) / DRAWN_POINTS) if len(runs) < DRAWN_RUNS else len(times)
        times, states = times[STAGES - 1 :: stride], states[STAGES - 1 :: stride]
        code = float(codes[courses.runs[rows.start]])
        first = [None if math.isnan(value) else value for value in measured[0].tolist()]
        runs.append(Run(code, variables.run_label(data, code), times.tolist(), states.tolist(), first))
    return runs


@np.errstate(all="ignore")
def _state_fit(fit: SystemFit, state: int, course: Floats, data: Dataset) -> StateFit:
    mesh = fit.linearisation.mesh
    courses, wild = mesh.courses, fit.linearisation.inflations[mesh.ends, state] > 1
    known = ~np.isnan(courses.values[:, state]) & ~wild
    values, weights = courses.values[known, state], courses.weights[known]
    squares = float(np.average((values - course[known]) ** 2, weights=weights))
    spread = float(np.average((values - np.average(values, weights=weights)) ** 2, weights=weights))
    error = math.sqrt(squares) if math.isfinite(squares) else None
    r2 = 1 - squares / spread if error is not None and np.ptp(values) else None
    numbers = courses.rows if data.row_numbers is None else data.row_numbers[courses.rows]
    return StateFit(error, r2, _noise(fit, state, values), sorted(numbers[wild].tolist()))


def _noise(fit: SystemFit, state: int, values: Floats) -> str:
    even, relative = fit.system.variances[NOISE, :, state]
    if (
        even + relative * np.mean(values**2)
        < (RESOLUTION * fit.linearisation.mesh.courses.scales[state]) ** 2
    ):
        return "too small to measure"
    parts = [f"{math.sqrt(even):.2g}"] * bool(even)
    parts += [f"{100 * math.sqrt(relative):.2g}% of each value"] * bool(relative)
    return f"about {' plus '.join(parts)}"
