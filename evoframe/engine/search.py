"""One run in progress: the parts that stay fixed, and the state that a checkpoint holds."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evoframe.arrays import Array, Floats, Memory
from evoframe.dataset import Dataset
from evoframe.engine.clock import Clock
from evoframe.engine.population import Population
from evoframe.engine.starting import starting_genomes
from evoframe.errors import PluginError, RecipeError
from evoframe.parts.operator import Fitness, Operator
from evoframe.parts.parameters import supplied
from evoframe.parts.traits import SLOT, VIOLATION, first_traits
from evoframe.recipe.resolve import Configured, Recipe
from evoframe.recipe.schema import MAX_POPULATION

MAX_RECORDS = 10_000
"""Past this, every second record is dropped, so that memory stays flat in a long run."""
SIZE = "population.size"
"""The key in memory by which an operator resizes the population."""


class Record(NamedTuple):
    """One generation. `best` is the best so far; it and `median` are values of the first objective."""

    generation: int
    evaluations: int
    seconds: float
    best: float
    median: float


@dataclass
class State:
    rng: np.random.Generator
    memory: Memory
    population: Population
    """Empty until the run has started."""
    best: Population
    """The best ever scored, a row for each objective."""
    generation: int = 0
    evaluations: int = 0
    stagnation: int = 0
    milestone: Floats = field(default_factory=lambda: np.array([np.inf]))
    """The best costs at the last improvement."""
    history: list[Record] = field(default_factory=list)
    history_stride: int = 1


class Search:
    def __init__(self, recipe: Recipe, data: Dataset | None, seed: int, n_jobs: int) -> None:
        if recipe.fitness is None:
            raise RecipeError(f"recipe {recipe.name!r} has no fitness; set fitness.use to module:function")
        self.recipe, self.data, self.seed, self.n_jobs = recipe, data, seed, n_jobs
        self.fitness: Configured[Fitness] = recipe.fitness
        self.clock = Clock(recipe.stop.time)
        with self.clock.running():
            self.problem = recipe.problem.part(data, n_jobs, **recipe.problem.parameters)
        self.set_clock(self.clock.elapsed)
        self.representation = recipe.representation.part(self.problem, **recipe.representation.parameters)
        self.signs = np.where(np.atleast_1d(self._maximise()), -1.0, 1.0)
        """Turn the fitness's values into costs, and back."""
        self._traits: dict[str, Any] = {}
        self._memory: dict[str, Any] = {}
        for step in recipe.steps:
            self.declare(step.part)
        self.state = self.fresh_state(np.random.default_rng(seed))
        self.starting_points = starting_genomes(
            recipe.population, self.representation, self.state.memory, like=self.state.population.genomes
        )
        self.islands: list[State] = []
        self.cut_short = False
        """Whether a stop has ended the islands' epoch early."""

    def _maximise(self) -> bool | tuple[bool, ...]:
        asked, own = self.fitness.part.maximise, self.representation.maximise
        if own is not None and "maximise" in self.recipe.table["fitness"]:
            raise RecipeError("fitness.maximise: the individuals' weights say that; change those instead")
        return asked if own is None else own

    def declare(self, operator: Operator) -> None:
        """Note the state that it keeps. Where two declare one name, the first has its way."""
        self._traits, self._memory = {**operator.traits, **self._traits}, {**operator.memory, **self._memory}
        if "slots" in supplied(operator):
            self._traits[SLOT] = -1

    def first_memory(self) -> Memory:
        return {
            name: np.array(start(self.representation) if callable(start) else start)
            for name, start in self._memory.items()
        }

    def newcomers(self, genomes: Array) -> Population:
        """Unscored, and with the traits of those who have no parent."""
        return Population.unscored(genomes, first_traits(self._traits, genomes))

    def set_clock(self, elapsed: float) -> None:
        self.clock = Clock(self.recipe.stop.time, elapsed)
        self.clock.keep_back(self.problem.finishing_seconds)

    def fresh_state(self, rng: np.random.Generator) -> State:
        memory = self.first_memory() | self.representation.start(rng)
        nobody = Population.unscored(self.representation.sample(rng, 1, memory)[:0])
        return State(rng, memory, nobody, nobody)

    @property
    def size(self) -> int:
        """The recipe's population size, unless an operator has changed it."""
        settings = self.recipe.population
        size = int(self.state.memory.get(SIZE, settings.size))
        if not settings.elites < size <= MAX_POPULATION:
            limits = f"from {settings.elites + 1} to {MAX_POPULATION:,}"
            raise PluginError(f"an operator has set memory[{SIZE!r}] to {size}, but it must be {limits}")
        return size

    @property
    def progress(self) -> float:
        """From 0 to 1. Time counts only where no amount of work is set, so a seed fixes the result."""
        stop, state = self.recipe.stop, self.state
        work = ((state.generation, stop.generations), (state.evaluations, stop.evaluations))
        shares = [done / limit for done, limit in work if limit]
        return min(1.0, max(shares) if shares else self.clock.elapsed / self.clock.limit)

    @property
    def at_rest(self) -> bool:
        """Between generations: whether nothing was cut short, so that a longer run passes this state too."""
        return not (self.clock.expired or self.cut_short)

    def supply(self, name: str) -> Any:
        """The value of one of the keyword parameters that the loop fills in."""
        value = getattr(self.state if name in ("rng", "memory", "population", "generation") else self, name)
        return value.copy() if name in ("population", "starting_points") else value

    def close_generation(self, population: Population) -> None:
        """Adopt the new population, count stagnation and add to the history."""
        state = self.state
        state.population = population
        best = state.best.costs.diagonal()
        if np.count_nonzero(best < state.milestone - self.recipe.stop.tolerance):  # quicker than `any`
            state.milestone, state.stagnation = best.copy(), 0
        else:
            state.stagnation += 1
        self.record()

    def record(self) -> None:
        state = self.state
        costs, sign = _reported_costs(state.population).copy(), self.signs.item(0)
        costs.partition(middle := len(costs) // 2)
        if state.history and state.history[-1].generation % state.history_stride:
            state.history.pop()
        values = sign * _reported_costs(state.best).item(0), sign * costs.item(middle)
        state.history.append(Record(state.generation, state.evaluations, self.clock.elapsed, *values))
        if len(state.history) > MAX_RECORDS and state.generation % (2 * state.history_stride) == 0:
            state.history, state.history_stride = state.history[::2], 2 * state.history_stride


def _reported_costs(population: Population) -> Floats:
    """In the first objective. The infeasible have no value to report."""
    first = population.costs[:, 0]
    return (
        np.where(population.traits[VIOLATION] > 0, np.inf, first) if VIOLATION in population.traits else first
    )
