"""Checks an operator by running the loop's own steps, alone and between other operators."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from evoframe.engine.bridge.toolbox import toolbox_for
from evoframe.engine.checkpoints.states import pack
from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.engine.steps import Steps
from evoframe.errors import DataError, PluginError, RecipeError
from evoframe.parts.operator import Fitness, Operator
from evoframe.parts.parameters import check_settings, supplied
from evoframe.recipe.resolve import Step
from evoframe.recipe.schema import StepSettings
from evoframe.testing.cases import SIZES, Case, require_valid
from evoframe.testing.contracts import REPEATABLE, SHAPES, Breach, no_global_randomness, require
from evoframe.testing.falsify import falsify
from evoframe.testing.parameters import drawn_parameters
from evoframe.testing.witness import Witness

FRESH_SCORES = "no stale scores"
SUSPECT_EXAMPLES = 300
_SELECTIONS = ("select", "survive")


@dataclass(frozen=True)
class Trial:
    """One operator, with the others that run before and after it."""

    name: str
    operator: Operator
    fitness: Fitness | None
    case: Case
    parameters: dict[str, Any]
    count: int
    """How many to select, or to let in."""
    out_of_time: bool
    before: list[tuple[str, Operator]]
    after: list[tuple[str, Operator]]

    def run(self) -> None:
        case, role = self.case, self.operator.role
        search = case.search(self.fitness)
        parameters = check_settings(self.operator, self.parameters, self.name)
        genomes = case.genomes(search, case.size + case.size % 2 if role == "mate" else None)
        if role in _SELECTIONS:
            costs = np.resize(case.costs, (len(genomes), len(case.costs[0])))
            search.state.population = Population(genomes, costs)
        else:
            search.state.population = _Steps(search).score(Population.unscored(genomes))
        try:
            for name, operator in self.before:
                self._take_turn(search, name, operator, {})
        except Breach:
            return  # the fault is not this operator's, which has yet to run
        self._take_turn(search, self.name, self.operator, parameters, twice=True)
        for name, operator in self.after:
            self._take_turn(search, name, operator, {})

    def _take_turn(
        self, search: Search, name: str, operator: Operator, parameters: dict[str, Any], twice: bool = False
    ) -> None:
        start = search.state
        with self.case.reported(search, start.population.genomes, self.parameters):
            try:
                outcomes = []
                for _ in range(1 + twice):
                    search.state = copy.deepcopy(start)
                    witness = Witness(operator, search, self.out_of_time)
                    _Steps(search, Step(witness.operator, parameters, name, StepSettings())).apply(self.count)
                    outcomes.append(witness.outcomes)
                detail = "a second call gave another result; draw from `rng`, and keep state in `memory`"
                require(outcomes[0] == outcomes[-1], REPEATABLE, detail)
            except (RecipeError, DataError):
                raise
            except Exception as error:
                search.state = start
                raise self._explained(error, name, start.population)  # noqa: B904 - it knows its cause

    def _explained(self, error: Exception, name: str, given: Population) -> Breach:
        breach = Breach(SHAPES, str(error)) if isinstance(error, PluginError) else Breach.of(error)
        breach.culprit = name
        if self.before or self.after:
            chain = [*(name for name, _ in self.before), self.name, *(name for name, _ in self.after)]
            breach.add_note(f"chain: {', then '.join(chain)}; this is the turn of {name}")
        if self.operator.role in (*_SELECTIONS, "immigrate"):
            breach.add_note(f"count: {self.count}")
        if self.out_of_time:
            breach.add_note("clock: expired")
        breach.add_note(f"costs: {given.costs.tolist()}")
        return breach


class _Steps(Steps):
    """The loop's steps with one operator at most. Genomes are inspected before a fitness sees them."""

    def __init__(self, search: Search, *steps: Step) -> None:
        search.recipe = replace(search.recipe, steps=steps)
        super().__init__(toolbox_for(search))
        self._scorer = self.score
        self.score = self._inspect_and_score  # type: ignore[assignment]

    def apply(self, count: int) -> None:
        state, role = self.search.state, self.search.recipe.steps[0].part.role
        with no_global_randomness():
            state.population = self._step(role, state.population, count)
        pack(state, self.search.representation)  # refuses a memory that a checkpoint could not hold

    def _step(self, role: str, population: Population, count: int) -> Population:
        match role:
            case "select":
                return self.select(population, count)
            case "survive":
                return self.survive(population, count)
            case "mate" | "mutate":
                return self.score(self.vary(population[np.arange(len(population))]))
            case "breed":
                return self.breed(population)
            case "immigrate":
                return Population.join(population, self.immigrate(count))
            case "improve":
                return self.improve(population)
            case "tune":
                return self.score(Population.unscored(population.genomes))
        adapted = self.adapt(population)
        afresh = self.score(Population.unscored(adapted.genomes))
        detail = "it changed the cost of a genome that its mask leaves out"
        require(np.allclose(adapted.costs, afresh.costs), FRESH_SCORES, detail)
        return adapted

    def _inspect_and_score(self, population: Population) -> Population:
        source = "it made" if self.search.recipe.steps else "the representation sampled"
        require_valid(self.search, population.genomes[np.isnan(population.costs[:, 0])], source)
        return self._scorer(population)


def falsify_operator(
    name: str,
    operator: Operator,
    cases: st.SearchStrategy[Case],
    *,
    fixed: Mapping[str, Any],
    fitness: Fitness | None,
    neighbours: Mapping[str, Operator],
    examples: int,
    label: str,
) -> Breach | None:
    def first_breach(
        name: str, operator: Operator, fixed: Mapping[str, Any], others: Mapping[str, Operator], examples: int
    ) -> Breach | None:
        chain = st.lists(st.sampled_from([*others.items()]), max_size=2) if others else st.just([])
        trials = st.builds(
            partial(Trial, name, operator, fitness),
            cases,
            drawn_parameters(operator, fixed),
            count=SIZES,
            out_of_time=st.booleans() if "clock" in supplied(operator) else st.just(False),
            before=chain,
            after=chain,
        )
        return falsify(Trial.run, trials, examples, label)

    others = {} if operator.role in (*_SELECTIONS, "tune") else dict(neighbours)
    while (breach := first_breach(name, operator, fixed, others, examples)) and breach.culprit != name:
        # A neighbour that also fails by itself leaves the chains.
        suspect = breach.culprit or ""
        if suspect not in others or not first_breach(suspect, others.pop(suspect), {}, {}, SUSPECT_EXAMPLES):
            break
    return breach
