"""From the best systems to a model: standard errors, starts, figures of fit, and rivals."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from evoframe import Dataset, Floats
from evoframe.formula import Formula, Programs, Uncertainty, evaluate, parameter_exponents, with_parameters
from evoframe_rates.charts import DRAWN_POINTS, DRAWN_RUNS
from evoframe_rates.equations import Rates, fitted_constants, plain, structure
from evoframe_rates.integration import SolutionWarning, solved
from evoframe_rates.linearisation import DRIFT, NOISE, RESOLUTION, System
from evoframe_rates.model import RatesModel, Rival, Run, StateFit
from evoframe_rates.shooting import Fit
from evoframe_rates.simplifying import covariance_root
from evoframe_rates.steps import freedoms

if TYPE_CHECKING:
    from evoframe_rates.problem import RatesProblem

RIVALS, RIVAL_NATS = 5, 5.0
PROBED, SAME_SHARE = 3.0, 0.01
"""Rates that differ by less than this share, up to so many times beyond the data, are the same."""
FEWEST_DIGITS, MOST_DIGITS = 4, 6
ROUNDING = 10 * RESOLUTION
"""An amount that is measured as 0 may be fitted so little below it, and is then 0."""
UNDETERMINED = 1e4
"""A constant whose standard error is so many times its size has none."""


@np.errstate(all="ignore")
def presented(problem: "RatesProblem", fit: Fit, rates: Rates, parameters: dict[float, str]) -> RatesModel:
    """`rates` are the fit's as they are to be written. `parameters` names each constant, by its size."""
    variables, courses = problem.variables, fit.linearisation.mesh.courses
    formulas, runs = _formulas(problem, fit, rates, parameters), _runs(problem, fit)
    drifts = freedoms(fit.linearisation)[DRIFT] >= 1
    course = fit.system.states[fit.linearisation.mesh.ends, -1]
    if drifts.any():  # then the course flatters the equations, so their own solution is judged
        with warnings.catch_warnings(action="ignore", category=SolutionWarning):
            for rows in courses.each_run:
                times = courses.times[rows]
                course[rows] = solved(
                    formulas, courses.scales, times[0], course[rows.start], times, courses.inputs[rows]
                )
    fits = [
        _state_fit(fit, state, course[:, state], problem.data) for state in range(len(variables.measured))
    ]
    drifting = [name for name, drifts in zip(variables.states, drifts, strict=True) if drifts]
    return RatesModel(
        variables, formulas, runs, courses.scales.tolist(), fits, drifting, encodings=problem.data.encodings
    )


def numbered(rates: Rates) -> dict[float, str]:
    sizes = dict.fromkeys(abs(value) for rate in rates for value in fitted_constants(rate))
    return {size: f"c{number}" for number, size in enumerate(sizes, 1)}


@np.errstate(all="ignore")
def with_rivals(model: RatesModel, systems: Sequence[System], costs: Floats, columns: Floats) -> RatesModel:
    """A system that only adds terms to a likelier one, or respells it, is no rival of it."""
    primitives, rng = model.rates[0].primitives, np.random.default_rng(0)
    off_course = rng.permuted(columns, axis=1) * rng.uniform(1 / PROBED, PROBED, columns.shape)
    values = [
        evaluate(Programs.from_trees(system.rates, primitives), off_course, primitives) for system in systems
    ]
    terms = [[set(kinds) for kinds in structure(system.rates)] for system in systems]

    def repeats(row: int, likelier: int) -> bool:
        apart, sizes = (
            np.nansum(np.abs(part), axis=1) for part in (values[row] - values[likelier], values[likelier])
        )
        extends = [*map(set.issubset, terms[likelier], terms[row])]
        return bool((extends | (apart <= SAME_SHARE * sizes)).all())

    kept: list[int] = []
    for row in np.flatnonzero(costs < costs[0] + RIVAL_NATS).tolist():
        if not any(repeats(row, likelier) for likelier in kept):
            kept.append(row)
    chances = np.exp(costs[0] - costs[kept[: RIVALS + 1]])
    chances, like = (chances / chances.sum()).tolist(), model.rates[0]
    rivals = [
        Rival(
            chance,
            [
                Formula(plain(rate), like.names, like.primitives, digits=FEWEST_DIGITS)
                for rate in systems[row].rates
            ],
        )
        for row, chance in zip(kept[1:], chances[1:], strict=False)
    ]
    return replace(model, rivals=rivals, probability=chances[0])


@np.errstate(all="ignore")
def _formulas(problem: "RatesProblem", fit: Fit, rates: Rates, parameters: dict[float, str]) -> list[Formula]:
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
    for rate, rule in zip(rates, problem.slopes.problems, strict=True):
        values = fitted_constants(rate)
        places = sizes.searchsorted(np.abs(values)).tolist()
        own = list(dict.fromkeys(places))
        ties, units = [own.index(place) for place in places], list[str | None]([None] * len(own))
        signed = [values[places.index(place)] for place in own]
        if (measured := rule.knowledge.units) and own:
            template = with_parameters(rate, ties, len(problem.variables.names))
            units = [
                *map(measured.write, parameter_exponents(template, signed, measured.written, rule.primitives))
            ]
        names, spread = [parameters[sizes[place]] for place in own], np.sign(signed)[:, None] * root[own]
        uncertainty = Uncertainty(
            names, ties, units, [known[p] for p in own], spread.tolist(), int(spare), 0.0, 0, 1.0
        )
        formulas.append(
            Formula(rate, problem.variables.names, problem.primitives, digits=digits, uncertainty=uncertainty)
        )
    return formulas


def _runs(problem: "RatesProblem", fit: Fit) -> list[Run]:
    mesh, variables = fit.linearisation.mesh, problem.variables
    codes, runs = np.unique(variables.run_codes(problem.data)), list[Run]()
    for rows, intervals in zip(mesh.courses.each_run, mesh.each_run, strict=True):
        times, states = (
            mesh.times[intervals].ravel(),
            fit.system.states[intervals].reshape(-1, len(variables.states)),
        )
        drawn = (
            slice(2, None, math.ceil(len(times) / DRAWN_POINTS)) if len(runs) < DRAWN_RUNS else slice(2, 3)
        )
        is_nonnegative = ~(mesh.courses.values[rows] < 0).any(axis=0) & ~np.isnan(
            mesh.courses.values[rows.start]
        )
        states = np.where(
            is_nonnegative & (states < 0) & (-states < ROUNDING * mesh.courses.scales), 0, states
        )
        code = float(codes[mesh.courses.runs[rows.start]])
        first = [None if math.isnan(value) else value for value in mesh.courses.values[rows.start].tolist()]
        runs.append(
            Run(
                code,
                variables.run_label(problem.data, code),
                times[drawn].tolist(),
                states[drawn].tolist(),
                first,
            )
        )
    return runs


@np.errstate(all="ignore")
def _state_fit(fit: Fit, state: int, course: Floats, data: Dataset) -> StateFit:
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


def _noise(fit: Fit, state: int, values: Floats) -> str:
    even, relative = fit.system.variances[NOISE, :, state]
    if (
        even + relative * np.mean(values**2)
        < (RESOLUTION * fit.linearisation.mesh.courses.scales[state]) ** 2
    ):
        return "too small to measure"
    parts = [f"{math.sqrt(even):.2g}"] * bool(even)
    parts += [f"{100 * math.sqrt(relative):.2g}% of each value"] * bool(relative)
    return f"about {' plus '.join(parts)}"
