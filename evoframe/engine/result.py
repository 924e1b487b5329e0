"""What a run tells its caller, while it goes and at its end."""

import math
import warnings
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

lazy from deap.tools import Logbook

from evoframe.arrays import Array, Floats, Memory
from evoframe.engine.population import Population
from evoframe.engine.search import Record, Search
from evoframe.engine.steps import Steps
from evoframe.engine.stopping import Reason
from evoframe.errors import InfeasibleWarning, RecipeError
from evoframe.parts.problem import Model
from evoframe.parts.traits import STANDARD_ERROR
from evoframe.recipe.resolve import Recipe


class Progress:
    """What a callback sees after each generation."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self.generation, self.evaluations, self.seconds, self.best, self.median = search.state.history[-1]
        self._population = search.state.population

    @cached_property
    def population(self) -> Population:
        return self._population.copy()

    @property
    def memory(self) -> Memory:
        """A copy of what the operators remember now."""
        return deepcopy(self._search.state.memory)

    @property
    def fraction(self) -> float:
        """The share of the work or time limit that is used up."""
        return max(self._search.progress, min(1.0, self.seconds / self._search.clock.limit))

    def describe(self) -> str:
        """The best answer so far, in a line."""
        return self._search.problem.describe(self._search.state.memory) or f"best {self.best:.6g}"


@dataclass(frozen=True)
class Result:
    model: Model | None
    """The fitted formulas or network; None for a run without data."""
    best: Any
    """The best solution ever scored; with several objectives, the best in the first."""
    value: float
    """Its fitness; the worst there is, if it is not feasible."""
    violation: float
    """How far it is from keeping its constraints: 0 if it does, and infinity if it has no value."""
    standard_error: float
    """Of `value`; 0 unless the fitness is noisy."""
    population: Population
    solutions: Array
    """The population as users know it: for most representations, its genomes."""
    memory: Memory
    """What the operators remembered at the end."""
    reason: Reason
    generations: int
    evaluations: int
    seconds: float
    history: list[Record]
    recipe: Recipe
    seed: int
    details: dict[str, list[dict[str, Any]]]
    """Tables that the representation supplies, such as IFDA's strongest fragments."""
    slow_path: tuple[str, ...]
    """The toolbox's slots that ran one individual at a time."""
    _champions: Population
    _signs: Floats

    @classmethod
    def of(cls, steps: Steps, population: Population, reason: Reason) -> Result:
        search, state = steps.search, steps.search.state
        lifted = [task.name for task in steps.schedule.operators if task.form.lifted]
        search.clock.begin_modelling()
        champions = _with_solutions(search, state.best)
        return cls(
            model=search.problem.model(state.memory),
            best=champions.genomes[0],
            value=float((champions.costs[0, 0] if champions.feasible[0] else math.inf) * search.signs[0]),
            violation=float(champions.violations[0]),
            standard_error=float(
                champions.traits.get(STANDARD_ERROR, [math.nan if search.fitness.part.noisy else 0.0])[0]
            ),
            population=population,
            solutions=_with_solutions(search, population).genomes,
            memory=deepcopy(state.memory),
            reason=reason,
            generations=state.generation,
            evaluations=state.evaluations,
            seconds=search.clock.elapsed,
            history=list(state.history),
            recipe=search.recipe,
            seed=search.seed,
            details=search.representation.details(state.memory),
            slow_path=(*lifted, *["evaluate"] * steps.evaluator.lifted),
            _champions=champions,
            _signs=search.signs,
        )

    def __repr__(self) -> str:
        answer = self.shortfall or f"value {self.value:.6g}" if self.model is None else self.model
        return f"<Result of {self.recipe.name} after {self.generations:,} generations: {answer}>"

    @property
    def feasible(self) -> bool:
        return self.violation == 0

    @property
    def shortfall(self) -> str:
        """Why `best` is no answer, if it is not."""
        if self.feasible:
            return ""
        if math.isinf(self.violation):
            return f"the fitness gave no usable value in {self.evaluations:,} evaluations"
        least = f"the least violation is {self.violation:.3g}"
        return f"nothing feasible was found in {self.evaluations:,} evaluations; {least}"

    def warn_if_infeasible(self) -> None:
        """A problem that makes a model has its own answer to that."""
        if not self.feasible and self.model is None:
            warnings.warn(self.shortfall, InfeasibleWarning, stacklevel=4)

    @cached_property
    def front(self) -> tuple[Array, Floats]:
        """The feasible solutions that none dominates, and a row of values for each."""
        candidates = Population.join(replace(self.population, genomes=self.solutions), self._champions)
        front = candidates[candidates.feasible.nonzero()[0]].non_dominated()
        return front.genomes, front.costs * self._signs

    @cached_property
    def logbook(self) -> Logbook:
        """The history as DEAP keeps it. It leaves out times, so one seed gives one logbook."""
        logbook = Logbook()
        logbook.header = ["gen", "evaluations", "best", "median"]
        for generation, evaluations, _, best, median in self.history:
            logbook.record(gen=generation, evaluations=evaluations, best=best, median=median)
        return logbook


def _with_solutions(search: Search, population: Population) -> Population:
    solutions = search.representation.to_solutions(population.genomes, population.costs * search.signs)
    return replace(population, genomes=solutions)


def model_of(result: Result) -> Model:
    if result.model is None:
        raise RecipeError(f"recipe {result.recipe.name!r} does not fit a model to a table")
    return result.model
