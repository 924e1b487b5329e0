"""The search for rates: it reads the recipe's `[problem]` table, and joins the parts that do the work."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from evoframe import Array, Clock, Count, DataError, Dataset, Floats, Memory, Problem, RecipeError, run
from evoframe.formula import (
    Formula,
    FormulaModel,
    FormulaProblem,
    PrimitiveSource,
    Tree,
    Variable,
    find_column,
    read_primitives,
    split_header,
)
from evoframe_rates.archive import Archive
from evoframe_rates.equations import ZERO, Rates, columns_of, multiplied_out, plain
from evoframe_rates.evidence import Evidence
from evoframe_rates.library import Library
from evoframe_rates.linearisation import System
from evoframe_rates.model import RatesModel
from evoframe_rates.presenting import numbered, presented, with_rivals
from evoframe_rates.shooting import Fit, Shooting
from evoframe_rates.simplifying import freed, simplified
from evoframe_rates.trials import Trials
from evoframe_rates.variables import Variables, quotient, target_names, turns_back

USUAL_PRIMITIVES = ("add", "sub", "mul", "div", "pow", "square", "sqrt", "exp", "log", "sin", "cos", "tan")
FINAL_ROWS, FINAL_NATS, SECONDS_FOR_A_VALUE = 10_000, 1e-3, 1e-4
"""The last fit: the most rows, the gain at which it stops, and about how long it takes."""
SLOPE_ROWS = 200
"""The most slopes of a course that a formula search is given."""


class RatesProblem(Problem):
    """Find an equation for the rate of each target. Columns besides `time` and `group` are driving inputs.

    `time` is the first column unless it is named. Without `order`, a lone state that turns back is of the
    second. `search_rows` limits the rows that the search sees. Other keys are those of a formula search.
    """

    def __init__(
        self,
        data: Dataset | None,
        n_jobs: int,
        *,
        time: str | None = None,
        group: str | None = None,
        order: Literal[1, 2] | None = None,
        primitives: Sequence[PrimitiveSource] = USUAL_PRIMITIVES,
        costs: Mapping[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = {},
        hints: Sequence[str] = (),
        max_size: Count | None = None,
        nesting: Mapping[str, Mapping[str, Annotated[int, Field(ge=0)]]] = {},
        required: Sequence[str] = (),
        units: Mapping[str, Any] | bool = True,
        dimensionless_constants: bool = False,
        search_rows: Count = 600,
    ) -> None:
        super().__init__(data, n_jobs)
        if data is None or not data.names:
            raise DataError("rates need data with a column of times, and the states as its targets")
        self.primitives = read_primitives(primitives, costs)
        self.data, self.variables = data, self._variables(data, time, group, order)
        courses = self.variables.courses(data)
        self.courses, self._final_courses = (
            courses.thinned(search_rows),
            courses.thinned(max(FINAL_ROWS, search_rows)),
        )
        self.finishing_seconds = SECONDS_FOR_A_VALUE * self._final_courses.values.size
        self.definitions = {state for state, _ in self.variables.velocities}
        self.free_equations = [
            row for row in range(len(self.variables.states)) if row not in self.definitions
        ]

        self.hints = [hint.rpartition("=")[2] for hint in hints]
        self._units = units
        self._settings: dict[str, Any] = {
            "primitives": primitives,
            "costs": costs,
            "hints": self.hints,
            "max_size": max_size,
            "nesting": nesting,
            "dimensionless_constants": dimensionless_constants,
        }
        self.shooting = Shooting(self.courses, self.primitives)
        fit = self.shooting.as_it_stands(self.smoothing)
        self.rules = [
            FormulaProblem(self.slopes(fit, row), 1, **self._settings_for(row))
            for row in range(len(self.variables.states))
        ]
        needed = [find_column(name, self.variables.names, "problem.required") for name in required]
        self.evidence = Evidence(self.courses, self.rules, needed)

    def _variables(self, data: Dataset, time: str | None, group: str | None, order: int | None) -> Variables:
        time = data.names[find_column(time, data.names, "problem.time") if time else 0]
        group = group and data.names[find_column(group, data.names, "problem.group")]
        inputs = tuple(name for name in data.names if name not in (time, group))
        variables = Variables(time, group, measured := target_names(data), inputs)
        if order is None and len(measured) == 1 and not inputs:
            order = 2 if turns_back(variables.courses(data)) else 1
        if order != 2:
            return variables
        velocities = tuple((state, state + len(measured)) for state in range(len(measured)))
        return replace(variables, hidden=tuple(map(variables.velocity_of, measured)), velocities=velocities)

    @cached_property
    def smoothing(self) -> System:
        rates: list[Tree] = [ZERO] * len(self.variables.states)
        for state, velocity in self.variables.velocities:
            rates[state] = Variable(velocity)
        return self.shooting.smoothing(tuple(rates), list(self.definitions))

    @cached_property
    def library(self) -> Library:
        rule = self.rules[0]
        hints = [term for hint in rule.hints for term in multiplied_out(hint)]
        return Library(self.evidence, self.courses, rule.data.columns, hints)

    def trials(self, clock: Clock) -> Trials:
        return Trials(self.shooting, self.evidence, self.definitions, clock)

    def slopes(self, fit: Fit, equation: int) -> Dataset:
        """A state's slope along a fitted course, beside all that its rate may depend on."""
        columns, slopes = fit.linearisation.slopes_of_course()
        rows = np.linspace(0, len(slopes) - 1, min(len(slopes), SLOPE_ROWS)).astype(np.intp)
        name = self.variables.left_side(equation)
        return Dataset.of(columns.T[rows], slopes[rows, equation], None, self.variables.names, name)

    def searched(
        self, rng: np.random.Generator, fit: Fit, equation: int, recipe: str, generations: int, clock: Clock
    ) -> list[Tree]:
        """What a formula search finds for one rate. It takes a fifth of any time that is left at most."""
        data, settings = self.slopes(fit, equation), self._settings_for(equation)
        if len(data.names) - 1 not in columns_of([fit.system.rates[equation], *self.rules[equation].hints]):
            settings["units"] = settings["units"] and {**settings["units"], data.names[-1]: None}
            data = replace(data, columns=data.columns[:-1], names=data.names[:-1])  # time explains any course
        seconds = max(clock.remaining / 5, 1e-3) if clock.remaining < math.inf else None
        overrides = {
            "problem": settings | {"loss": "squared"},
            "stop": {"generations": generations, "time": seconds},
        }
        seed = int(rng.integers(2**32))
        model = run(recipe, data, overrides=overrides, callback=lambda _: clock.expired, seed=seed).model
        if not isinstance(model, FormulaModel):
            raise RecipeError(f"recipe {recipe!r} does not search for a formula")
        simple = sorted(model.front[: model.chosen + 1], key=lambda formula: -_gain(formula, model.front))
        return [formula.tree for formula in (*model.hints.values(), *simple, *model.rivals)]

    def written(self, rates: Rates) -> str:
        formulas = (Formula(plain(rate), self.variables.names, self.primitives, digits=4) for rate in rates)
        return "; ".join(f"{self.variables.left_side(row)} = {rate}" for row, rate in enumerate(formulas))

    def observe(self, phenotypes: Array, costs: Floats, memory: Memory) -> None:
        Archive(memory, self.primitives).offer(list(phenotypes), costs[:, 0])

    def absorb(self, memory: Memory, other: Memory) -> None:
        theirs = Archive(other, self.primitives)
        Archive(memory, self.primitives).offer(theirs.systems, theirs.costs)

    def describe(self, memory: Memory) -> str:
        systems = Archive(memory, self.primitives).systems
        return self.written(systems[0].rates) if systems else ""

    def model(self, memory: Memory) -> RatesModel:
        archive = Archive(memory, self.primitives)
        if not (systems := archive.systems) or self.evidence.unmet(systems[0].rates):
            raise DataError(
                "no equations were found that keep the constraints and have a course near the data"
            )
        fit = self.final_fit(systems[0], may_round=True)
        rates = tuple(map(plain, fit.system.rates))
        model = presented(self, fit, rates, numbered(rates))
        return with_rivals(model, systems, archive.costs, self.rules[0].data.columns)

    @np.errstate(all="ignore")
    def final_fit(self, system: System, may_round: bool = False) -> Fit:
        """To all the rows that there is room for. More rows may undo the rounding of a constant."""
        shooting, system = self.shooting, self.shooting.with_plainest_noise(system)
        if len(self._final_courses) > len(self.courses):
            wider = Shooting(self._final_courses, self.primitives)
            rates = (
                freed(system.rates, np.random.default_rng(0), self.definitions) if may_round else system.rates
            )
            if found := wider.carried_over(
                system._replace(rates=rates), self.smoothing.rates, list(self.definitions)
            ):
                fit = wider.as_it_stands(found)
                rounded = simplified(fit.equations, fit.linearisation) if may_round else None
                shooting, system = wider, found._replace(rates=rounded or found.rates)
        return shooting.as_it_stands(shooting.fitted(system, settled=FINAL_NATS) or system)

    def _settings_for(self, equation: int) -> dict[str, Any]:
        """Those of a formula search for one rate."""
        variables, given = self.variables, self._units
        if given is False:
            return self._settings | {"units": False}
        for name in given if isinstance(given, Mapping) else ():
            find_column(name, variables.names, "problem.units")
        units = variables.units(given if isinstance(given, Mapping) else {})
        if (state := variables.states[equation]) in units and variables.time in units:
            units[variables.left_side(equation)] = quotient(units[state], units[variables.time])
        if not isinstance(given, Mapping) and not any(split_header(name)[1] for name in variables.names):
            return self._settings | {"units": False}
        return self._settings | {"units": units}


def _gain(formula: Formula, front: Sequence[Formula]) -> float:
    """How sharply the loss falls at a member of a front, for each node."""
    place = front.index(formula)
    before = front[max(place - 1, 0)]
    ratio = ((before.loss or 0) + 1e-300) / ((formula.loss or 0) + 1e-300)
    return math.log(ratio) / max(formula.size - before.size, 1)
