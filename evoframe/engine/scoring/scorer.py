"""Gives costs to the unscored, and keeps the best ever."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.engine.population import Population
from evoframe.engine.schedule import Schedule, ScheduledOperator
from evoframe.engine.search import Search
from evoframe.errors import PluginError, RecipeError
from evoframe.parts.traits import DRAWS, ERRORS, MEASURED

type Evaluate = Callable[[Any, Array], Population]
"""From phenotypes and their genomes to the scores of the first of them."""


class Scorer:
    def __init__(self, search: Search, schedule: Schedule, evaluate: Evaluate) -> None:
        self._search, self._schedule, self._evaluate = search, schedule, evaluate

    def __call__(self, population: Population) -> Population:
        rows = np.isnan(population.costs[:, 0]).nonzero()[0]
        if not len(rows):
            return population
        fresh = self._tuned_scores(population.genomes.take(rows, axis=0))
        self._keep_best(fresh)
        if len(rows) == len(population):
            declared = {name: values for name, values in population.traits.items() if name not in MEASURED}
            return Population(population.genomes, fresh.costs, declared | fresh.traits)
        population = population.copy()
        population.put(rows, fresh)
        return population

    def _tuned_scores(self, genomes: Array) -> Population:
        """Tuners form a funnel: each takes the best of what the one before it passed on."""
        search = self._search
        tuners = list(self._schedule.due("tune"))
        phenotypes = search.representation.decode(genomes.copy() if tuners else genomes, search.state.memory)
        while (
            tuners
            and tuners[0].share_of(len(genomes)) == len(genomes)
            and "costs" not in tuners[0].form.wants
        ):
            phenotypes = self._tune(tuners.pop(0), phenotypes)  # it takes all, so none need be scored first
        scores = latest = self._scores(phenotypes, genomes)
        rows = np.arange(len(genomes))
        for tuner in tuners:
            if search.clock.expired:
                break
            best = tuner.best_rows(latest.costs)
            rows, phenotypes = rows[best], self._tune(tuner, phenotypes[best], latest.costs[best])
            latest = self._scores(phenotypes, genomes[rows])
            better = (latest.costs[:, 0] < scores.costs[rows, 0]).nonzero()[0]
            scores.put(rows[better], latest[better])
        return scores

    def _tune(self, tuner: ScheduledOperator, phenotypes: Any, costs: Floats | None = None) -> Any:
        tuned = tuner(self._search.state.rng, phenotypes, costs=costs)
        if not isinstance(tuned, type(phenotypes)) or len(tuned) != len(phenotypes):
            raise PluginError(
                f"operator {tuner.name} must return {len(phenotypes)} phenotypes, as it was given"
            )
        return tuned

    def _scores(self, phenotypes: Any, genomes: Array) -> Population:
        """Rows that are left when the clock expires count as worst."""
        search = self._search
        scores = self._evaluate(phenotypes, genomes)
        search.state.evaluations += (done := len(scores))
        if not self._schedule.reader_of_errors:
            scores.traits.pop(ERRORS, None)
        elif ERRORS not in scores.traits and scores.feasible.any():
            scores.traits[ERRORS] = self._errors(phenotypes[np.arange(done)], scores)
        if done < len(genomes):
            left = genomes[done:]
            scores = Population.join(
                scores, Population(left, np.full((len(left), scores.costs.shape[1]), np.inf))
            )
        if search.fitness.part.noisy:
            scores.traits[DRAWS] = np.ones(len(scores))
        search.problem.observe(phenotypes, scores.costs, search.state.memory)
        return scores

    def _errors(self, phenotypes: Any, scores: Population) -> Floats:
        """The fitness gave none. Then they are the problem's, or as in DEAP each objective is a case."""
        if (errors := self._search.problem.errors(phenotypes)) is not None:
            return np.fmin(errors, np.inf)
        if scores.costs.shape[1] > 1:
            return scores.costs.copy()
        raise RecipeError(
            f"operators.{self._schedule.reader_of_errors} needs an error for each case, but fitness "
            f"{self._search.fitness.part.name} gives one number; return Evaluation(value, errors=...)"
        )

    def _keep_best(self, fresh: Population) -> None:
        state = self._search.state
        if not len(state.best):
            state.best = fresh.champions()
        elif not self._search.fitness.part.noisy:  # or the best draw would be the luckiest
            for objective, row in enumerate(fresh.costs.argmin(axis=0).tolist()):
                if fresh.costs[row, objective] < state.best.costs[objective, objective]:
                    state.best = state.best.copy()
                    state.best.put(slice(objective, objective + 1), fresh[np.array([row])])
