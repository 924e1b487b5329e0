"""The search for rates: it reads the recipe's `[problem]` table, and joins the parts that do the work."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field

from evoframe import Array, Clock, Count, DataError, Dataset, Floats, Memory, Problem
from evoframe.formula import Formula, PrimitiveSource, find_column, read_primitives
from evoframe_rates.archive import SystemArchive
from evoframe_rates.evidence import Evidence
from evoframe_rates.finishing import final_fit
from evoframe_rates.library import Library
from evoframe_rates.model import RatesModel
from evoframe_rates.presenting import numbered, presented
from evoframe_rates.rate_problems import RateProblems
from evoframe_rates.rivals import with_rivals
from evoframe_rates.shooting import Shooting
from evoframe_rates.terms import Rates, multiplied_out, plain, spelled
from evoframe_rates.trials import Trials
from evoframe_rates.variables import Variables, target_names, turns_back

USUAL_PRIMITIVES = ("add", "sub", "mul", "div", "pow", "square", "sqrt", "exp", "log", "sin", "cos", "tan")
FINAL_ROWS, SECONDS_FOR_A_VALUE = 10_000, 1e-4
"""The last fit: the most rows, and about how long it takes."""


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
        variables, courses = self.variables, self.variables.courses(data)
        self.courses = courses.thinned(search_rows)
        self.final_courses = courses.thinned(max(FINAL_ROWS, search_rows))
        self.finishing_seconds = SECONDS_FOR_A_VALUE * self.final_courses.values.size

        self.shooting = Shooting(self.courses, self.primitives, dict(variables.velocities))
        self.free_equations = [
            row for row in range(len(variables.states)) if row not in self.shooting.velocities
        ]
        self.smoothing = self.shooting.smoothing()
        self.hints = [hint.rpartition("=")[2] for hint in hints]
        self.rate_problems = RateProblems(
            variables,
            data.encodings,
            self.shooting.as_it_stands(self.smoothing),
            primitives=primitives,
            costs=costs,
            hints=self.hints,
            max_size=max_size,
            nesting=nesting,
            units=units,
            dimensionless_constants=dimensionless_constants,
        )
        needed = [find_column(name, variables.names, "problem.required") for name in required]
        self.evidence = Evidence(self.courses, self.rate_problems.each, needed)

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
    def library(self) -> Library:
        first = self.rate_problems.each[0]
        hints = [term for hint in first.hints for term in multiplied_out(hint)]
        return Library(self.evidence, self.courses, first.data.columns, hints)

    def trials(self, clock: Clock) -> Trials:
        return Trials(self.shooting, self.evidence, clock)

    def written(self, rates: Rates) -> str:
        formulas = (Formula(plain(rate), self.variables.names, self.primitives, digits=4) for rate in rates)
        return "; ".join(f"{self.variables.left_side(row)} = {rate}" for row, rate in enumerate(formulas))

    def observe(self, phenotypes: Array, costs: Floats, memory: Memory) -> None:
        SystemArchive(memory, self.primitives).offer(list(phenotypes), costs[:, 0])

    def absorb(self, memory: Memory, other: Memory) -> None:
        theirs = SystemArchive(other, self.primitives)
        SystemArchive(memory, self.primitives).offer(theirs.systems, theirs.costs)

    def describe(self, memory: Memory) -> str:
        systems = SystemArchive(memory, self.primitives).systems
        return self.written(systems[0].rates) if systems else ""

    def model(self, memory: Memory) -> RatesModel:
        archive = SystemArchive(memory, self.primitives)
        if not (systems := archive.systems) or self.evidence.unmet(systems[0].rates):
            raise DataError("no equations were found that keep the constraints and follow the data")
        fit = final_fit(self.shooting, systems[0], self.final_courses, may_round=True)
        rates = tuple(spelled(plain(rate), self.primitives) for rate in fit.system.rates)
        model = presented(self.data, self.rate_problems, fit, rates, numbered(rates))
        return with_rivals(model, systems, archive.costs, self.rate_problems.each[0].data.columns)
