"""Each role as a step of the loop: a population goes in, and a population comes out.

Operators only ever get copies, so one that edits its input in place harms nothing.
"""

import numpy as np
from deap.base import Toolbox

from evoframe.arrays import Array, Indices
from evoframe.engine.population import Population
from evoframe.engine.schedule import Schedule, Task
from evoframe.engine.scoring import Scorer
from evoframe.engine.search import Search
from evoframe.errors import PluginError
from evoframe.recipe.schema import Stage


class Steps:
    def __init__(self, toolbox: Toolbox) -> None:
        self.search: Search = toolbox.search
        self.schedule = Schedule(toolbox)
        self.score = Scorer(toolbox, self.schedule)

    @property
    def rng(self) -> np.random.Generator:
        return self.search.state.rng

    def sample(self, count: int) -> Population:
        genomes = self.search.representation.sample(self.rng, count, self.search.state.memory)
        return Population.unscored(genomes)

    def adapt(self, population: Population, stage: Stage = "generation") -> Population:
        for task in self.schedule.due("adapt", stage):
            stale = task(self.rng, population.genomes.copy(), costs=population.costs.copy())
            if stale is not None:
                if np.shape(stale) != (len(population),) or np.asarray(stale).dtype != bool:
                    expected = f"a mask of {len(population)} genomes, or None"
                    raise PluginError(f"operator {task.name} must return {expected}")
                costs = population.costs.copy()
                costs[stale] = np.nan
                population = self.score(Population(population.genomes, costs))
        return population

    def immigrate(self, room: int, stage: Stage = "generation") -> Population:
        arrivals = [self.search.state.population.nobody()]
        for task in self.schedule.due("immigrate", stage):
            if count := min(room, task.share_of(self.search.recipe.population.size)):
                arrivals.append(self._newcomers(task, task(self.rng, count), count))
                room -= len(arrivals[-1])
        return arrivals[0] if len(arrivals) == 1 else Population.join(*arrivals)

    def select(self, population: Population, count: int) -> Population:
        for task in self.schedule.due("select"):
            return population[self._choose(task, population, count)]
        return population[np.resize(self.rng.permutation(len(population)), count)]

    def survive(self, population: Population, count: int) -> Population:
        for task in self.schedule.due("survive"):
            return population[self._choose(task, population, min(count, len(population)))]
        return population if len(population) <= count else population.best(count)

    def vary(self, population: Population, stage: Stage = "generation") -> Population:
        """Crossovers and mutations, in place on a population that the loop has just made."""
        for task in self.schedule.due("vary", stage):
            if "costs" in task.form.wants:
                population = self.score(population)
            if task.role == "mate":
                self._mate(task, population)
            else:
                self._mutate(task, population)
        return population

    def breed(self, parents: Population, stage: Stage = "generation") -> Population:
        """The parents and their further children."""
        broods = [parents]
        for task in self.schedule.due("breed", stage):
            solved = stage != "finish" and self.search.problem.solved(self.search.state.memory)
            if not (solved or self.search.clock.expired):
                chosen = parents[task.best_rows(parents.costs)]
                broods.append(self._newcomers(task, task(self.rng, chosen.genomes, costs=chosen.costs)))
        return parents if len(broods) == 1 else Population.join(*broods)

    def improve(self, population: Population, stage: Stage = "generation") -> Population:
        for task in self.schedule.due("improve", stage):
            if self.search.clock.expired:
                break
            rows = task.best_rows(population.costs)
            before = population[rows]
            genomes = task.checked(task(self.rng, before.genomes, costs=before.costs), before.genomes)
            after = self.score(Population.unscored(self.search.representation.confine(genomes)))
            kept = (after.costs <= population.costs[rows]).all(axis=1)
            population = population.copy()
            population.genomes[rows[kept]] = after.genomes[kept]
            population.costs[rows[kept]] = after.costs[kept]
        return population

    def _mutate(self, task: Task, population: Population) -> None:
        if len(rows := task.random_rows(self.rng, len(population))):
            everyone = len(rows) == len(population)
            chosen = population if everyone else population[rows]
            mutants = task.checked(task(self.rng, chosen.genomes, costs=chosen.costs), chosen.genomes)
            self._replace(population, slice(None) if everyone else rows, mutants)  # a slice is copied faster

    def _mate(self, task: Task, population: Population) -> None:
        if len(hers := 2 * task.random_rows(self.rng, len(population) // 2)):
            his = hers + 1
            mothers, fathers = population[hers], population[his]
            children = task(self.rng, mothers.genomes, fathers.genomes, costs=(mothers.costs, fathers.costs))
            if not isinstance(children, tuple | list) or len(children) != 2:
                raise PluginError(f"operator {task.name} must return two arrays of children")
            self._replace(population, hers, task.checked(children[0], mothers.genomes))
            self._replace(population, his, task.checked(children[1], fathers.genomes))

    def _replace(self, population: Population, rows: Indices | slice, genomes: Array) -> None:
        population.genomes[rows] = self.search.representation.confine(genomes)
        population.costs[rows] = np.nan

    def _newcomers(self, task: Task, output: Array, most: int | None = None) -> Population:
        genomes = task.checked(output, self.search.state.population.genomes, any_count=True)[:most]
        return self.score(Population.unscored(self.search.representation.confine(genomes)))

    def _choose(self, task: Task, population: Population, count: int) -> Indices:
        if not count:
            return np.arange(0)
        size, lent = len(population), population.copy() if "population" in task.form.wants else None
        rows = np.array(task(self.rng, population.costs.copy(), count, population=lent))
        if rows.shape != (count,) or rows.dtype.kind not in "iu" or not _all_below(rows, size):
            got = f"{rows.dtype} of shape {rows.shape}: {np.array2string(rows.ravel(), threshold=6)}"
            raise PluginError(f"operator {task.name} must return {count} indices below {size}, not {got}")
        if task.role == "select":  # neighbours mate, so parents must not arrive sorted
            self.rng.shuffle(rows)
        return rows


def _all_below(rows: Indices, size: int) -> bool:
    # On a small array, `argmin` and `argmax` are several times quicker than `min` and `max`.
    return 0 <= rows.item(rows.argmin()) <= rows.item(rows.argmax()) < size
