"""Checks an operator by running the loop's own steps, alone and between other operators."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from evoframe.engine.checkpoints.states import pack
from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.engine.steps import Steps
from evoframe.engine.toolbox import toolbox_for
from evoframe.errors import DataError, PluginError, RecipeError
from evoframe.parts.operator import Fitness, Operator
from evoframe.parts.parameters import check_settings, supplied
from evoframe.parts.traits import ERRORS, SLOT
from evoframe.recipe.resolve import Step
from evoframe.recipe.schema import StepSettings
from evoframe.testing.cases import SIZES, Example, require_valid, stand_in_errors
from evoframe.testing.contracts import REPEATABLE, SHAPES, Breach, no_global_randomness, require
from evoframe.testing.falsify import falsify
from evoframe.testing.parameters import drawn_parameters
from evoframe.testing.witness import Witness

FRESH_SCORES = "no stale scores"
SUSPECT_EXAMPLES = 300
_SELECTIONS = ("select", "survive")


@dataclass(frozen=True)
class OperatorTest:
    """One operator, with the others that run before and after it."""

    name: str
    operator: Operator
    fitness: Fitness | None
    partners: list[tuple[str, Operator]]
    """Those that may fill its memory."""
    case: Example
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
        population = search.newcomers(genomes)
        if self.partners or role not in _SELECTIONS:
            search.state.population = _Steps(search).score(population)
            self._let_partners_begin(search)
        if role in _SELECTIONS:
            population.costs = np.resize(case.costs, (len(genomes), len(case.costs[0])))
            population.traits[ERRORS] = stand_in_errors(np.arange(len(genomes)) + case.seed)
            search.state.population = population
        try:
            for name, operator in self.before:
                self._take_turn(search, name, operator, {})
        except Breach:
            return  # the fault is not this operator's, which has yet to run
        self._take_turn(search, self.name, self.operator, parameters, twice=True)
        for name, operator in self.after:
            self._take_turn(search, name, operator, {})

    def _let_partners_begin(self, search: Search) -> None:
        """As in a run's first two generations, so that memory holds what they leave there for each other."""
        population = search.state.population
        for generation in (0, 1):
            search.state.generation = generation
            for name, operator in self.partners:
                with suppress(Breach):  # it may need another to go first, and has a check of its own
                    replace(self, count=len(population))._take_turn(search, name, operator, {})
                search.state.population = population
        search.state.generation = self.case.generation

    def _take_turn(
        self, search: Search, name: str, operator: Operator, parameters: dict[str, Any], twice: bool = False
    ) -> None:
        start = search.state
        with self.case.reported(search, start.population.genomes, self.parameters):
            try:
                search.declare(operator)
                start.memory = search.first_memory() | start.memory
                outcomes = []
                for _ in range(1 + twice):
                    search.state = copy.deepcopy(start)
                    witness = Witness(operator, search, self.out_of_time)
                    _Steps(search, Step(witness.operator, parameters, name, StepSettings())).apply(self.count)
                    outcomes.append(witness.outcomes)
                detail = "a second call gave another result; draw from `rng`, and keep state in `memory`"
                require(outcomes[0] == outcomes[-1], REPEATABLE, detail)
            except RecipeError, DataError:
                raise
            except Exception as error:
                search.state = start
                raise self._explained(error, name, start.population)  # noqa: B904 - it knows its cause

    def _explained(self, error: Exception, name: str, given: Population) -> Breach:
        breach = Breach(SHAPES, str(error)) if isinstance(error, PluginError) else Breach.of(error)
        breach.culprit = name
        if isinstance(error, KeyError):
            breach.add_note("if that is a key of `memory` or `traits`, declare it in @operator")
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
            population = self.complete(state.population)
            if SLOT in population.traits:  # some share a parent, and some have none
                population.traits[SLOT] = self.rng.integers(-1, len(population), len(population))
            state.population = self._step(role, population, count)
        pack(state, self.search.representation)  # refuses a memory that a checkpoint could not hold

    def _step(self, role: str, population: Population, count: int) -> Population:
        match role:
            case "select":
                return self.select(population, count)
            case "survive":
                return self.survive(population, count)
            case "mate" | "mutate":
                return self.score(self.vary(population.copy())[0])
            case "breed":
                return self.breed(population)
            case "immigrate":
                return Population.join(population, self.immigrate(count))
            case "improve":
                return self.improve(population)
            case "tune":
                return self.score(Population.unscored(population.genomes, population.traits))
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
    cases: st.SearchStrategy[Example],
    *,
    fixed: Mapping[str, Any],
    fitness: Fitness | None,
    neighbours: Mapping[str, Operator],
    partners: Mapping[str, Operator],
    examples: int,
    label: str,
) -> Breach | None:
    def first_breach(
        name: str, operator: Operator, fixed: Mapping[str, Any], others: Mapping[str, Operator], examples: int
    ) -> Breach | None:
        chain = st.lists(st.sampled_from([*others.items()]), max_size=2) if others else st.just([])
        trials = st.builds(
            partial(OperatorTest, name, operator, fitness, []),
            cases,
            drawn_parameters(operator, fixed),
            count=SIZES,
            out_of_time=st.booleans() if "clock" in supplied(operator) else st.just(False),
            before=chain,
            after=chain,
        )
        breach = falsify(OperatorTest.run, trials, examples, label)
        if breach and breach.culprit == name and isinstance(breach.__cause__, KeyError) and partners:
            together = trials.map(lambda trial: replace(trial, partners=[*partners.items()]))
            return falsify(OperatorTest.run, together, examples, label)
        return breach

    others = {} if operator.role in (*_SELECTIONS, "tune") else dict(neighbours)
    while (breach := first_breach(name, operator, fixed, others, examples)) and breach.culprit != name:
        # A neighbour that also fails by itself leaves the chains.
        suspect = breach.culprit or ""
        if suspect not in others or not first_breach(suspect, others.pop(suspect), {}, {}, SUSPECT_EXAMPLES):
            break
    return breach
