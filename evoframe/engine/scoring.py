"""Gives costs to the unscored, and keeps the best ever."""

import time
from typing import Any

import numpy as np
from deap.base import Toolbox

from evoframe.arrays import Array, Floats
from evoframe.engine.bridge.batch import as_costs
from evoframe.engine.bridge.lifting import evaluate_each, unwrap
from evoframe.engine.population import Population
from evoframe.engine.schedule import Schedule, Task
from evoframe.engine.search import Search
from evoframe.errors import PluginError

CHUNK_SECONDS = 0.1
"""Scoring looks at the clock about this often."""


class Scorer:
    def __init__(self, toolbox: Toolbox, schedule: Schedule) -> None:
        self._toolbox, self._schedule = toolbox, schedule
        self._search: Search = toolbox.search
        self._batch = unwrap(toolbox.evaluate)
        self._chunk = 1
        self.lifted = self._batch is None

    def __call__(self, population: Population) -> Population:
        rows = np.isnan(population.costs[:, 0]).nonzero()[0]
        if not len(rows):
            return population
        genomes = population.genomes.take(rows, axis=0)
        fresh = self._tuned_costs(genomes)
        self._keep_best(genomes, fresh)
        if len(rows) == len(population):
            return Population(population.genomes, fresh)
        costs = population.costs.copy()
        costs[rows] = fresh
        return Population(population.genomes, costs)

    def _tuned_costs(self, genomes: Array) -> Floats:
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
        costs = latest = self._evaluate(phenotypes, genomes)
        rows = np.arange(len(genomes))
        for tuner in tuners:
            if search.clock.expired:
                break
            best = tuner.best_rows(latest)
            rows, phenotypes = rows[best], self._tune(tuner, phenotypes[best], latest[best])
            latest = self._evaluate(phenotypes, genomes[rows])
            better = latest[:, 0] < costs[rows, 0]
            costs[rows[better]] = latest[better]
        return costs

    def _tune(self, tuner: Task, phenotypes: Any, costs: Floats | None = None) -> Any:
        tuned = tuner(self._search.state.rng, phenotypes, costs=costs)
        if not isinstance(tuned, type(phenotypes)) or len(tuned) != len(phenotypes):
            raise PluginError(
                f"operator {tuner.name} must return {len(phenotypes)} phenotypes, as it was given"
            )
        return tuned

    def _evaluate(self, phenotypes: Any, genomes: Array) -> Floats:
        """Score in chunks sized to their measured speed. Rows left when the clock expires count as worst."""
        search, total, done = self._search, len(genomes), 0
        chunks: list[Floats] = []
        while done < total and not (done and search.clock.expired):
            rows, started = np.arange(done, min(total, done + self._chunk)), time.perf_counter()
            if self._batch:
                values = self._batch.apply(phenotypes[rows])
            else:
                values = evaluate_each(self._toolbox, phenotypes[rows], genomes[rows])
            chunks.append(as_costs(values, len(rows), search))
            affordable = int(len(rows) * CHUNK_SECONDS / (time.perf_counter() - started + 1e-9))
            if affordable < len(rows) or len(rows) == self._chunk:
                self._chunk = max(1, min(affordable, 16 * self._chunk) // search.n_jobs) * search.n_jobs
            done += len(rows)
        if done < total:
            chunks.append(np.full((total - done, chunks[0].shape[1]), np.inf))
        costs = chunks[0] if len(chunks) == 1 else np.concatenate(chunks)
        search.state.evaluations += done
        search.problem.observe(phenotypes, costs, search.state.memory)
        return costs

    def _keep_best(self, genomes: Array, costs: Floats) -> None:
        state = self._search.state
        if not len(state.best):
            state.best = Population(genomes, costs).champions()
        for objective, row in enumerate(costs.argmin(axis=0).tolist()):
            if costs[row, objective] < state.best.costs[objective, objective]:
                state.best = best = state.best.copy()
                best.genomes[objective], best.costs[objective] = genomes[row], costs[row]
