"""Fitted differential equations, which predict by integrating."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from evoframe import (
    DataError,
    Encodings,
    EvoframeError,
    Floats,
    Model,
)
from evoframe.formula import (
    Estimate,
    Formula,
    find_column,
)
from evoframe_rates.integration import solved
from evoframe_rates.terms import columns_of
from evoframe_rates.variables import Variables


@dataclass(frozen=True)
class Run:
    code: float
    """Its number in the group's column."""
    label: str
    times: list[float]
    states: list[list[float]]
    """The fitted course at those times. Its first row is the start; runs that are not drawn have no other."""
    first_values: list[float | None]
    """What was measured at the start."""


@dataclass(frozen=True)
class StateFit:
    """How the equations fit one measured state."""

    typical_error: float | None
    r2: float | None
    noise: str
    set_aside: list[int]
    """The outliers' numbers in the file, or their indices in the arrays."""


@dataclass(frozen=True)
class Rival:
    probability: float
    rates: list[Formula]


@dataclass
class FittedEquations(Model):
    """All that was fitted. `RatesModel` adds its words, pictures and files."""

    variables: Variables
    rates: list[Formula]
    """In the order of `variables.states`. They read `variables.names`."""
    runs: list[Run]
    scales: list[float]
    fits: list[StateFit]
    drifting: list[str]
    """The states whose fitted course is no exact solution."""
    rivals: list[Rival] = field(default_factory=list)
    """Other systems that the data cannot tell from this one, the likeliest first."""
    probability: float = 1.0
    encodings: Encodings = field(default_factory=dict)
    start: list[float] | None = None
    """From `starting_from`."""

    def __post_init__(self) -> None:
        variables = self.variables
        self.names = (variables.time, *filter(None, [variables.group]), *variables.inputs, *variables.states)
        self.target_names, self.target_name = variables.measured, ", ".join(variables.measured)

    @property
    def needed_names(self) -> tuple[str, ...]:
        variables, used = self.variables, columns_of(rate.tree for rate in self.rates)
        inputs = (name for name in variables.inputs if variables.names.index(name) in used)
        return (variables.time, *inputs)

    @property
    def optional_names(self) -> tuple[str, ...]:
        return (*filter(None, [self.variables.group]), *self.variables.states)

    @property
    def constants(self) -> list[Estimate]:
        """Each once, though several equations may share it."""
        return list({c.name: c for rate in self.rates for c in rate.constants}.values())

    @property
    def fits_by_name(self) -> dict[str, StateFit]:
        return dict(zip(self.variables.bare_names, self.fits, strict=False))

    def starting_from(self, start: Mapping[str, float]) -> Self:
        states, values = self.variables.states, np.full(len(self.rates), np.nan)
        values[[find_column(name, states, "the start") for name in start]] = [*start.values()]
        if lacking := [repr(states[state]) for state in np.flatnonzero(~np.isfinite(values))]:
            raise DataError(f"the start needs a value for {', '.join(lacking)} too")
        return replace(self, start=values.tolist())

    def predict(self, X: ArrayLike) -> Floats:
        """The measured states at each row's time, shape `(rows, states)`; `(rows,)` for a single one.

        A run starts as `starting_from` says, or else from its earliest row, or else as it was fitted.
        """
        table = self.input_rows(X)
        found = np.full((len(table), len(self.rates)), np.nan)
        times, has_group = table[:, 0], self.variables.group is not None
        codes = table[:, 1] if has_group else np.zeros(len(table))
        inputs, states = np.hsplit(table[:, 1 + has_group :], [len(self.variables.inputs)])
        runs, fitted = np.unique(codes, return_inverse=True)[1], {run.code: run for run in self.runs}
        order = np.lexsort((times, runs))
        order = order[np.isfinite(times[order])]
        for rows in np.split(order, np.flatnonzero(np.diff(runs[order])) + 1) if len(order) else ():
            is_nameless = np.isnan(codes[rows[0]]) and len(self.runs) == 1
            run = self.runs[0] if is_nameless else fitted.get(codes[rows[0]])
            origin, start = self._start(run, times[rows], states[rows[0]])
            found[rows] = solved(self.rates, np.array(self.scales), origin, start, times[rows], inputs[rows])
        return found[:, : len(self.fits)] if len(self.fits) > 1 else found[:, 0]

    def interval(self, X: ArrayLike, level: float = 0.95, weights: Any = None) -> tuple[Floats, Floats]:
        raise EvoframeError("differential equations have no prediction intervals")

    def _start(self, run: Run | None, times: Floats, first: Floats) -> tuple[float, Floats]:
        if self.start is not None:
            return times[0], np.array(self.start)
        is_at_start = run is not None and times[0] == run.times[0]
        is_fitted_row = run and np.array_equal(first, np.array(run.first_values, float), equal_nan=True)
        given = np.isfinite(first) & (not (is_at_start and is_fitted_row))
        if given.all():
            return times[0], first
        if run is None or (is_at_start and given.any()):
            states, group = ", ".join(self.variables.states), self.variables.group
            named = f", or name a fitted run in a column {group!r}" if group else ""
            raise DataError(f"a run has no start: give {states} in its earliest row or as the start{named}")
        if self.needed_names[1:] and not times[0] <= (origin := run.times[0]) <= times[-1]:
            raise DataError(f"the inputs must reach to the fitted start at {origin:g}; or give a start")
        return run.times[0], np.array(run.states[0])
