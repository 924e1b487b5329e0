"""Each rate as an ordinary formula problem: a fitted course's derivative, with all that the user knows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evoframe import Clock, Dataset, Elapsed, Encodings
from evoframe.formula import (
    Formula,
    FormulaProblem,
    Tree,
    find_column,
    nested_search,
)
from evoframe_rates.shooting import SystemFit
from evoframe_rates.terms import columns_of
from evoframe_rates.variables import Variables, quotient

DERIVATIVE_ROWS = 200
TIME_SHARE = 0.2
"""Of the time that is left, the most that one formula search takes."""


class RateProblems:
    """`settings` are keys of a formula's `[problem]`. Its `units` are those of the table's columns."""

    def __init__(
        self, variables: Variables, encodings: Encodings, smoothed: SystemFit, **settings: Any
    ) -> None:
        self.variables, self._settings = variables, settings
        given = settings["units"] if isinstance(settings["units"], Mapping) else {}
        for name in given:
            find_column(name, variables.names, "problem.units")
        self._units = {} if settings["units"] is False else variables.units(given)
        if self._units and isinstance(dates := encodings.get(variables.time), Elapsed):
            self._units = variables.units({**given, variables.time: dates.unit})
        self.each = [
            FormulaProblem(self.dataset(smoothed, row), 1, **self._settings_for(row, variables.names))
            for row in range(len(variables.states))
        ]
        """They hold each rate's constraints, hints and prior."""

    def dataset(self, fit: SystemFit, equation: int) -> Dataset:
        """A state's derivative along a fitted course, beside all that its rate may depend on."""
        columns, derivatives = fit.linearisation.time_derivatives()
        rows = np.linspace(0, len(derivatives) - 1, min(len(derivatives), DERIVATIVE_ROWS)).astype(np.intp)
        name = self.variables.left_side(equation)
        return Dataset.of(columns.T[rows], derivatives[rows, equation], None, self.variables.names, name)

    def searched(
        self,
        rng: np.random.Generator,
        fit: SystemFit,
        equation: int,
        recipe: str,
        generations: int,
        clock: Clock,
    ) -> list[Tree]:
        """What a formula search finds for one rate: the hints, the best of its front, and its rivals."""
        data = self.dataset(fit, equation)
        if len(data.names) - 1 not in columns_of([fit.system.rates[equation], *self.each[equation].hints]):
            data = replace(data, columns=data.columns[:-1], names=data.names[:-1])  # time explains any course
        problem, seed = (
            self._settings_for(equation, data.names) | {"loss": "squared"},
            int(rng.integers(2**32)),
        )
        model = nested_search(
            recipe, data, problem, {"generations": generations}, TIME_SHARE, seed=seed, clock=clock
        )
        simple = sorted(model.front[: model.chosen + 1], key=lambda formula: -_gain(formula, model.front))
        return [formula.tree for formula in (*model.hints.values(), *simple, *model.rivals)]

    def _settings_for(self, equation: int, names: Sequence[str]) -> dict[str, Any]:
        variables, known = self.variables, self._units
        units = {name: known[name] for name in names if name in known}
        if (state := variables.states[equation]) in known and variables.time in known:
            units[variables.left_side(equation)] = quotient(known[state], known[variables.time])
        return self._settings | {"units": units or False}


def _gain(formula: Formula, front: Sequence[Formula]) -> float:
    """How sharply the loss falls at a member of a front, for each node."""
    before = front[max(front.index(formula) - 1, 0)]
    ratio = ((before.loss or 0) + 1e-300) / ((formula.loss or 0) + 1e-300)
    return math.log(ratio) / max(formula.size - before.size, 1)
