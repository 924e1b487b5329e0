"""Has the toolbox's `evaluate` score phenotypes, a chunk at a time, so that the clock is heeded."""

import time
from collections.abc import Iterable
from typing import Any

import numpy as np
from deap.base import Toolbox

from evoframe.arrays import Array, Indices
from evoframe.engine.bridge.individuals import to_individuals
from evoframe.engine.bridge.lifting import unwrap
from evoframe.engine.parallel.spreading import Spreader
from evoframe.engine.population import Population
from evoframe.engine.scores import join_scores, scores_of_batch, scores_of_each
from evoframe.engine.scoring.calls import Answer, Chunk, FitnessCall
from evoframe.engine.search import Search
from evoframe.errors import PluginError
from evoframe.parts.operator import Fitness
from evoframe.parts.parameters import supplied

CHUNK_SECONDS = 0.1
"""Scoring looks at the clock about this often."""
CHUNK_GROWTH = 16


class Evaluator:
    def __init__(self, toolbox: Toolbox) -> None:
        self._search: Search = toolbox.search
        slot, batch = toolbox.evaluate, unwrap(toolbox.evaluate)
        self.lifted = batch is None
        # The recipe's own function gets what the representation decodes; DEAP's decorators need individuals.
        self._on_genomes = self.lifted and slot is not toolbox.recipe_evaluate
        wants = supplied(self._search.fitness.part)
        own_map = self.lifted and getattr(toolbox.map, "func", None) is not map
        self._call = FitnessCall(
            batch.apply if batch else slot,
            batch=not self.lifted,
            takes_rng="rng" in (batch.wants if batch else getattr(slot, "keywords", ())) and "rng" in wants,
            watched="problem" not in wants,  # a plugin's, which its checks hold to `rng`
            map=toolbox.map if own_map else None,
        )
        self._draws_from_globals: bool | None = None if self._call.watched else False
        """Unknown until the first call."""
        # A fitness that reads the run's state must stay with it, and a `map` of the user's own is respected.
        stays = self._search.n_jobs == 1 or wants - {"rng"} or own_map
        self._spreader = None if stays else Spreader(self._search.n_jobs, self._call)
        self._chunk = 1

    def __call__(self, phenotypes: Any, genomes: Array) -> Population:
        """The scores of the first rows: all, unless the clock expires."""
        search, total, done = self._search, len(genomes), 0
        read = scores_of_each if self.lifted else scores_of_batch
        parts: list[Population] = []
        while done < total and not (done and search.clock.expired):
            size = max(1, (CHUNK_GROWTH - 1) * done) if self._is_random_batch else self._chunk
            rows, started = np.arange(done, min(total, done + size)), time.perf_counter()
            seeded = self._draws_from_globals is not False
            answers = self._answers(
                Chunk(self._arguments(phenotypes, genomes, rows), self._seed(done), seeded)
            )
            if not self._draws_from_globals:
                self._draws_from_globals = any(answer.drew for answer in answers)
                if self._draws_from_globals and not seeded:
                    return self(phenotypes, genomes)
            self._resize_chunk(len(rows), time.perf_counter() - started)
            for answer in answers:
                parts.append(read(answer.returned, genomes[done : done + answer.rows], search))
                done += answer.rows
        return join_scores(parts, search)

    def close(self) -> None:
        if self._spreader:
            self._spreader.close()

    @property
    def _is_random_batch(self) -> bool:
        """Its values depend on how the rows are divided, so that must not depend on their speed."""
        return self._call.batch and bool(self._call.takes_rng or self._draws_from_globals)

    def _answers(self, chunk: Chunk) -> list[Answer]:
        return self._spreader(chunk) if self._spreader and not self._is_random_batch else [self._call(chunk)]

    def _seed(self, row: int) -> int:
        """Each evaluation of each island has its own, which takes nothing from the run's generator."""
        if self._draws_from_globals is False and not self._call.takes_rng:
            return 0
        state = self._search.state
        sequence: Any = state.rng.bit_generator.seed_seq
        # The first words of the sequence have seeded that generator.
        return int(sequence.generate_state(5, np.uint64)[-1]) + state.evaluations + row

    def _arguments(self, phenotypes: Any, genomes: Array, rows: Indices) -> Any:
        search = self._search
        if not self.lifted:
            return phenotypes[rows]
        if self._on_genomes:
            if any(step.part.role == "tune" for step in search.recipe.steps):
                raise PluginError(
                    "a replaced or decorated evaluate sees genomes, so tuners would be lost; remove them"
                )
            return to_individuals(search, Population.unscored(genomes[rows]))
        return one_by_one(phenotypes[rows], search.fitness.part)

    def _resize_chunk(self, rows: int, seconds: float) -> None:
        affordable, n_jobs = int(rows * CHUNK_SECONDS / (seconds + 1e-9)), self._search.n_jobs
        if affordable < rows or rows == self._chunk:
            self._chunk = max(1, min(affordable, CHUNK_GROWTH * self._chunk) // n_jobs) * n_jobs


def one_by_one(phenotypes: Any, fitness: Fitness) -> list[Any]:
    if not isinstance(phenotypes, Iterable):
        batch = type(phenotypes).__name__
        raise PluginError(
            f"fitness {fitness.name} must take a whole batch of {batch}; label it with @fitness()"
        )
    return list(phenotypes)
