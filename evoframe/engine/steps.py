"""Each role as a step of the loop: a population goes in, and a population comes out.

Operators only ever get copies, so one that edits its input in place harms nothing.
"""

from typing import Any

import numpy as np
from deap.base import Toolbox

from evoframe.arrays import Array, Indices, Memory
from evoframe.engine.parallel.alongside import started
from evoframe.engine.population import Population, paired
from evoframe.engine.schedule import Schedule, ScheduledOperator
from evoframe.engine.scoring.evaluator import Evaluator
from evoframe.engine.scoring.noise import resampled, settle_best
from evoframe.engine.scoring.scorer import Evaluate, Scorer
from evoframe.engine.search import Search
from evoframe.errors import PluginError
from evoframe.parts.traits import ERRORS, SLOT
from evoframe.recipe.schema import Stage

type Rows = Indices | slice


class Steps:
    """`evaluate` takes the place of the toolbox's fitness."""

    def __init__(self, toolbox: Toolbox, evaluate: Evaluate | None = None) -> None:
        self.search: Search = toolbox.search
        self.schedule, self.evaluator = Schedule(toolbox), Evaluator(toolbox)
        self.score = Scorer(self.search, self.schedule, evaluate or self.evaluator)

    @property
    def rng(self) -> np.random.Generator:
        return self.search.state.rng

    def starting_points(self) -> Population:
        return self.search.newcomers(self.search.starting_points.copy())

    def sample(self, count: int) -> Population:
        return self.search.newcomers(
            self.search.representation.sample(self.rng, count, self.search.state.memory)
        )

    def complete(self, population: Population) -> Population:
        """A checkpoint may be older than its problem's scores, or the traits and errors now asked for."""
        blank, state = self.search.newcomers(population.genomes), self.search.state
        if self.search.problem.is_outdated(state.memory):
            state.best, state.milestone, population = blank.nobody(), state.milestone + np.inf, blank
        lacks_errors = self.schedule.reader_of_errors and ERRORS not in population.traits
        costs = blank.costs if lacks_errors and population.feasible.any() else population.costs
        return self.score(Population(population.genomes, costs, blank.traits | population.traits))

    def review(self, population: Population) -> Population:
        """Before a generation: number the slots, and evaluate a noisy fitness once more."""
        if SLOT in population.traits:
            population.traits[SLOT] = np.arange(len(population))
        if self.search.fitness.part.noisy:
            population = self.search.state.population = resampled(self.search, self.score, population)
        return population

    def settle(self, population: Population) -> Population:
        """After the last generation: find out which is truly the best under a noisy fitness."""
        if self.search.fitness.part.noisy:
            settle_best(self.search, self.score, population)
        return population

    def adapt(self, population: Population, stage: Stage = "generation") -> Population:
        for operator in self.schedule.due("adapt", stage):
            stale, traits = self._apply(operator, population, population.genomes.copy())
            if traits:
                population = Population(population.genomes, population.costs, population.traits | traits)
                self.search.state.population = population
            if stale is not None:
                if np.shape(stale) != (len(population),) or np.asarray(stale).dtype != bool:
                    expected = f"a mask of {len(population)} genomes, or None"
                    raise PluginError(f"operator {operator.name} must return {expected}")
                costs = population.costs.copy()
                costs[stale] = np.nan
                population = self.score(Population(population.genomes, costs, population.traits))
        return population

    def immigrate(self, room: int, stage: Stage = "generation") -> Population:
        arrivals = [self.search.state.population.nobody()]
        for operator in self.schedule.due("immigrate", stage):
            if count := min(room, operator.share_of(self.search.size)):
                arrivals.append(self._newcomers(operator, operator(self.rng, count), count))
                room -= len(arrivals[-1])
        return arrivals[0] if len(arrivals) == 1 else Population.join(*arrivals)

    def select(self, population: Population, count: int) -> Population:
        for operator in self.schedule.due("select"):
            return population[self._choose(operator, population, count)]
        order = self.rng.permutation(len(population))
        return population[order if count == len(order) else np.resize(order, count)]

    def survive(self, population: Population, count: int) -> Population:
        for operator in self.schedule.due("survive"):
            return population[self._choose(operator, population, min(count, len(population)))]
        return population if len(population) <= count else population.best(count)

    def vary(self, population: Population, stage: Stage = "generation") -> tuple[Population, Indices]:
        """Crossovers and mutations, in place on a population that the loop has just made.

        Also the rows that none of them got, which are still their parents.
        """
        unchanged = np.ones(len(population), bool)
        for operator in self.schedule.due("vary", stage):
            if "costs" in operator.form.wants or "errors" in operator.form.wants:
                population = self.score(population)
            unchanged[(self._mate if operator.role == "mate" else self._mutate)(operator, population)] = False
        return population, unchanged.nonzero()[0]

    def breed(self, parents: Population, stage: Stage = "generation") -> Population:
        """The parents and their further children."""
        if not (operators := self.schedule.due("breed", stage)):
            return parents
        broods = [parents]
        with started([each for each in operators if each.alongside], parents, self.search) as under_way:
            for operator in operators:
                solved = stage != "finish" and self.search.problem.solved(self.search.state.memory)
                if solved or self.search.clock.expired:
                    continue
                if operator.name in under_way:
                    children = under_way[operator.name]()
                else:
                    chosen = parents[operator.best_rows(parents.costs)]
                    children, _ = self._apply(operator, chosen, chosen.genomes)
                broods.append(self._newcomers(operator, children))
        return parents if len(broods) == 1 else Population.join(*broods)

    def improve(self, population: Population, stage: Stage = "generation") -> Population:
        for operator in self.schedule.due("improve", stage):
            if self.search.clock.expired:
                break
            rows = operator.best_rows(population.costs)
            before = population[rows]
            genomes, traits = self._apply(operator, before, before.genomes)
            genomes = self.search.representation.confine(operator.checked(genomes, before.genomes))
            after = self.score(Population.unscored(genomes, before.traits | traits))
            kept = np.flatnonzero((after.costs <= population.costs[rows]).all(axis=1))
            population = population.copy()
            population.put(rows[kept], after[kept])
        return population

    def _apply(self, operator: ScheduledOperator, group: Population, genomes: Array) -> tuple[Any, Memory]:
        """The operator's output, and the traits that it has left the group with."""
        if not operator.asks_about_rows:
            return operator.form.apply(self.rng, genomes), {}
        facts = group.facts(operator.form.wants)
        output = operator(self.rng, genomes, **facts, known_costs=group.costs)
        return output, operator.checked_traits(facts.get("traits"), group.traits)

    def _mutate(self, operator: ScheduledOperator, population: Population) -> Rows:
        rows = operator.random_rows(self.rng, len(population))
        if not len(rows):
            return rows
        # A slice is copied faster.
        place, chosen = (
            (slice(None), population) if len(rows) == len(population) else (rows, population[rows])
        )
        mutants, traits = self._apply(operator, chosen, chosen.genomes)
        self._replace(population, place, operator.checked(mutants, chosen.genomes), traits)
        return place

    def _mate(self, operator: ScheduledOperator, population: Population) -> Rows:
        hers = 2 * operator.random_rows(self.rng, len(population) // 2)
        if not len(hers):
            return hers
        his, end = hers + 1, 2 * len(hers)
        mothers, fathers = population[hers], population[his]
        are_all = operator.settings.count is None and end >= len(population) - 1
        places = (slice(0, end, 2), slice(1, end, 2)) if are_all else (hers, his)
        facts = {}
        if operator.asks_about_rows:
            facts = paired(mothers.facts(operator.form.wants), fathers.facts(operator.form.wants))
            facts["known_costs"] = mothers.costs, fathers.costs
        children = operator(self.rng, mothers.genomes, fathers.genomes, **facts)
        if not isinstance(children, tuple | list) or len(children) != 2:
            raise PluginError(f"operator {operator.name} must return two arrays of children")
        for side, traits in enumerate(facts.get("traits", (None, None))):
            genomes = operator.checked(children[side], mothers.genomes)
            self._replace(population, places[side], genomes, operator.checked_traits(traits, mothers.traits))
        return slice(end) if are_all else np.concatenate((hers, his))

    def _replace(self, population: Population, rows: Rows, genomes: Array, traits: Memory) -> None:
        population.genomes[rows] = self.search.representation.confine(genomes)
        population.costs[rows] = np.nan
        for name, values in traits.items():
            population.traits[name][rows] = values

    def _newcomers(self, operator: ScheduledOperator, output: Array, most: int | None = None) -> Population:
        genomes = operator.checked(output, self.search.state.population.genomes, any_count=True)[:most]
        return self.score(self.search.newcomers(self.search.representation.confine(genomes)))

    def _choose(self, operator: ScheduledOperator, population: Population, count: int) -> Indices:
        if not count:
            return np.arange(0)
        size, lent = len(population), population.copy() if "population" in operator.form.wants else None
        facts = population.facts(operator.form.wants) if operator.asks_about_rows else {}
        rows = np.array(operator(self.rng, population.costs.copy(), count, **facts, population=lent))
        if rows.shape != (count,) or rows.dtype.kind not in "iu" or not _all_below(rows, size):
            got = f"{rows.dtype} of shape {rows.shape}: {np.array2string(rows.ravel(), threshold=6)}"
            raise PluginError(f"operator {operator.name} must return {count} indices below {size}, not {got}")
        if operator.role == "select":  # neighbours mate, so parents must not arrive sorted
            self.rng.shuffle(rows)
        return rows


def _all_below(rows: Indices, size: int) -> bool:
    # On a small array, `argmin` and `argmax` are several times quicker than `min` and `max`.
    return 0 <= rows.item(rows.argmin()) <= rows.item(rows.argmax()) < size
