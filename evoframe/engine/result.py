"""What a run tells its caller, while it goes and at its end."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evoframe.arrays import Array, Floats
from evoframe.engine.population import Population
from evoframe.engine.search import Record, Search
from evoframe.engine.steps import Steps
from evoframe.engine.stopping import Reason
from evoframe.parts.problem import Model
from evoframe.recipe.resolve import Recipe

if TYPE_CHECKING:
    from deap.tools import Logbook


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
    best: Array
    """The best genome ever scored; with several objectives, the best in the first."""
    value: float
    """Its fitness."""
    population: Population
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
    def of(cls, steps: Steps, population: Population, reason: Reason) -> "Result":
        search, state = steps.search, steps.search.state
        lifted = [task.name for task in steps.schedule.tasks if task.form.lifted]
        search.clock.begin_modelling()
        return cls(
            model=search.problem.model(state.memory),
            best=state.best.genomes[0],
            value=float(state.best.costs[0, 0] * search.signs[0]),
            population=population,
            reason=reason,
            generations=state.generation,
            evaluations=state.evaluations,
            seconds=search.clock.elapsed,
            history=list(state.history),
            recipe=search.recipe,
            seed=search.seed,
            details=search.representation.details(state.memory),
            slow_path=(*lifted, *["evaluate"] * steps.score.lifted),
            _champions=state.best,
            _signs=search.signs,
        )

    @cached_property
    def front(self) -> tuple[Array, Floats]:
        """For several objectives: the non-dominated genomes, and a row of values for each."""
        front = Population.join(self.population, self._champions).non_dominated()
        return front.genomes, front.costs * self._signs

    @cached_property
    def logbook(self) -> "Logbook":
        """The history as DEAP keeps it. It leaves out times, so one seed gives one logbook."""
        from deap.tools import Logbook

        logbook = Logbook()
        logbook.header = ["gen", "evaluations", "best", "median"]
        for generation, evaluations, _, best, median in self.history:
            logbook.record(gen=generation, evaluations=evaluations, best=best, median=median)
        return logbook
