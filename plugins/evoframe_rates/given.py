"""Fits the parameters of equations that the user gives, with no starting values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
lazy from hypothesis.strategies import SearchStrategy

from evoframe import (
    Array,
    Clock,
    Count,
    Dataset,
    Floats,
    FormulaError,
    Memory,
    RecipeError,
    operator,
    to_genomes,
)
from evoframe.formula import (
    STANDARD,
    Call,
    Constant,
    Family,
    PrimitiveSource,
    Tree,
    Variable,
    fit_parameters,
    fitted_values,
    parse_with_parameters,
    read_guess,
    split_header,
    walk,
    with_variables,
)
from evoframe_rates.archive import SystemArchive
from evoframe_rates.finishing import final_fit, without_drift
from evoframe_rates.linearisation import System
from evoframe_rates.model import RatesModel
from evoframe_rates.presenting import presented
from evoframe_rates.problem import RatesProblem
from evoframe_rates.representation import Systems
from evoframe_rates.sides import sides_of
from evoframe_rates.terms import Rates, columns_of
from evoframe_rates.variables import Variables

DRAWS, ITERATIONS, TOLERANCE = 24, 30, 1e-4
BLIND_CHANCE = 0.5
"""That a rate's parameters are merely drawn, since a hidden state's guessed level can mislead their fit."""
HIDDEN_SPREAD = 1.0
"""Of the logarithm of a hidden state's first guess."""


class GivenRates(RatesProblem):
    """Fit `formula`: equations such as `x' = -k*x; y' = k*x`. Any name but a state or column is a parameter.

    A state with an equation and no column is hidden. A column with no equation may be an input.
    """

    def __init__(
        self,
        data: Dataset | None,
        n_jobs: int,
        *,
        formula: str = "",
        time: str | None = None,
        group: str | None = None,
        primitives: Sequence[PrimitiveSource] = (),
        units: Mapping[str, Any] | bool = True,
        search_rows: Count = 600,
    ) -> None:
        if not formula.strip():
            raise RecipeError("problem.formula: give the equations to fit, such as x' = -k*x")
        self.text, self._given_primitives = formula, [*STANDARD.names, *primitives]
        settings: dict[str, Any] = {"units": units, "search_rows": search_rows}
        super().__init__(
            data, n_jobs, time=time, group=group, order=1, primitives=self._given_primitives, **settings
        )
        rates = self.with_values(np.linspace(1.1, 1.9, len(self.parameters)))
        if isinstance(units, Mapping) and not all(
            self.evidence.permits(row, [rate])[0] for row, rate in enumerate(rates)
        ):
            raise FormulaError(f"no units of its parameters make {formula!r} agree with the given ones")
        self.evidence.has_constraints = False  # the user's own equations count for more than the headers

    def _variables(self, data: Dataset, time: str | None, group: str | None, order: int | None) -> Variables:
        table = super()._variables(data, time, group, order)
        sides = sides_of(self.text, table)
        measured = tuple(name for name in table.measured if name in sides)
        states = [*measured, *(name for name in sides if name not in measured)]
        if not measured:
            raise FormulaError(f"no equation is for a column; the columns are {', '.join(table.measured)}")
        seconds = [name for name in states if sides[name][0] == 2]
        velocities = tuple((states.index(name), len(states) + place) for place, name in enumerate(seconds))
        hidden = (*states[len(measured) :], *map(table.velocity_of, seconds))
        inputs = (*table.inputs, *(name for name in table.measured if name not in measured))
        variables = Variables(table.time, table.group, measured, inputs, hidden, velocities)

        texts = [sides[name][1] for name in states]
        for state, velocity in velocities:
            bare, dotted = (split_header(variables.states[place])[0] for place in (state, velocity))
            texts = [re.sub(rf"(?<!\w){re.escape(bare)}['′]", f"`{dotted}`", text) for text in texts]
            texts.append(texts[state])
            texts[state] = f"`{dotted}`"
        used = columns_of(self._read(texts, variables.names)[0])
        variables = replace(
            variables, inputs=tuple(name for name in inputs if variables.names.index(name) in used)
        )
        self.templates, self.parameters = self._read(texts, variables.names)
        return variables

    def _read(self, texts: list[str], names: Sequence[str]) -> tuple[list[Tree], tuple[str, ...]]:
        """As one sum, so that a name is the same parameter in all of them."""
        primitives, bare = self.primitives, [split_header(name)[0] for name in names]
        for text in texts:  # so that an error quotes only the equation that has it
            parse_with_parameters(text, [*names, *bare], primitives)
        whole, parameters = read_guess(
            " + ".join([f"`{names[-1]}`", *(f"({text})" for text in texts)]), names, primitives
        )
        trees: list[Tree] = []
        while len(trees) < len(texts) and isinstance(whole, Call):
            whole, last = whole.arguments
            trees.insert(0, last)
        return trees, parameters

    def with_values(self, parameters: Floats) -> Rates:
        leaves: list[Tree] = [
            *map(Variable, range(len(self.variables.names))),
            *map(Constant, parameters.tolist()),
        ]
        return tuple(with_variables(template, leaves) for template in self.templates)

    def values_of(self, rates: Rates) -> Floats:
        first, values = len(self.variables.names), np.empty(len(self.parameters))
        leaves = (
            node for template in self.templates for node in walk(template) if isinstance(node, Variable)
        )
        places = [leaf.column - first for leaf in leaves if leaf.column >= first]
        values[places] = [value for rate in rates for value in fitted_values(rate)]
        return values

    @np.errstate(all="ignore")
    def guess(self, rng: np.random.Generator) -> System:
        """Values that match each rate to that of the smoothed course, and a level for each hidden state."""
        system, variables = self.smoothing, self.variables
        velocities, states = [velocity for _, velocity in variables.velocities], system.states.copy()
        hidden = [
            row for row in range(len(variables.measured), len(variables.states)) if row not in velocities
        ]
        states[..., hidden] = self.courses.scales[hidden] * rng.lognormal(0, HIDDEN_SPREAD, len(hidden))
        fit = self.shooting.as_it_stands(system := system._replace(states=states))
        values, first = np.empty(len(self.parameters)), len(variables.names)
        # Each equation overwrites what the ones before it found, so those of hidden states come first.
        for row in sorted(rng.permutation(self.free_equations).tolist(), key=lambda row: row not in hidden):
            data, template = self.rate_problems.dataset(fit, row), self.templates[row]
            if row in hidden:
                data = replace(data, target=np.full(data.rows, self.courses.scales[row] * self.courses.pace))
            if own := sorted(column - first for column in columns_of([template]) if column >= first):
                starts = Family(template, len(values), data, self.primitives).starts(rng, DRAWS)
                found, losses = fit_parameters(
                    template, starts, data, self.primitives, iterations=ITERATIONS, tolerance=TOLERANCE
                )
                is_blind = row in hidden or (hidden and rng.random() < BLIND_CHANCE)
                values[own] = np.abs(starts[0, own]) if is_blind else found[losses.argmin(), own]
        distinct = values * (1 + 1e-9 * rng.random(len(values))) + 1e-300  # equal ones would be one parameter
        return system._replace(rates=self.with_values(distinct))

    def written(self, rates: Rates) -> str:
        values = self.values_of(rates) if any(map(fitted_values, rates)) else ()
        return ", ".join(
            f"{name} = {value:.4g}" for name, value in zip(self.parameters, values, strict=False)
        )

    def model(self, memory: Memory) -> RatesModel:
        if not (systems := SystemArchive(memory, self.primitives).systems):
            raise FormulaError(f"no values were found for which {self.text!r} has a solution near the data")
        fit = final_fit(
            self.shooting, without_drift(self.shooting, systems[0]), self.final_courses, may_round=False
        )
        sizes = np.abs(self.values_of(fit.system.rates)).tolist()
        return presented(
            self.data,
            self.rate_problems,
            fit,
            fit.system.rates,
            dict(zip(sizes, self.parameters, strict=True)),
        )

    @cached_property
    def first_guess(self) -> System:
        return self.guess(np.random.default_rng(0))


class GivenSystems(Systems):
    """Given equations, with values for their parameters and the course that they take."""

    name = "given-rates"
    kinds = frozenset({"fitted-courses"})
    problem_type = GivenRates
    problem: GivenRates

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Array:
        return to_genomes([self.problem.first_guess] * count)

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        return super().strategy().map(lambda tables: tables | {"problem": {"formula": "y' = -k*y"}})


@operator("mutate", suits="given-rates")
@np.errstate(all="ignore")
def restart_rates(rng: np.random.Generator, genomes: Array, *, problem: GivenRates, clock: Clock) -> Array:
    """Guess the parameters afresh from the smoothed course, and fit from there."""
    trials, children = problem.trials(clock), genomes.copy()
    for row in range(len(genomes)):
        if not (row and clock.expired) and (fitted := trials.fitted(problem.guess(rng), steps=60)):
            children[row] = trials.tightened(trials.remeshed(fitted)).fit.system
    return children
