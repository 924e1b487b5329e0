"""Genomes as DEAP sees them: lists with a `fitness`."""

import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from deap import base

from evoframe.arrays import Array, Floats
from evoframe.engine.search import Search

WORST = 1e300
"""Stands for infinity, which makes DEAP's crowding distances NaN."""


class Individual(list[Any]):
    """An ordinary class: those from `deap.creator` come back from pickle as new classes."""

    fitness: "Score"


class Score(base.Fitness):  # type: ignore[misc]
    """A DEAP fitness that carries its own weights, and ranks NaN last."""

    def __init__(self, weights: Sequence[float] = (-1.0,), values: Sequence[float] = ()) -> None:
        self.weights = tuple(weights)
        super().__init__(values)

    def setValues(self, values: Sequence[float]) -> None:
        if len(self.weights) == 1:
            self.weights *= len(values)
        weighted = (value * weight for value, weight in zip(values, self.weights, strict=True))
        self.wvalues = tuple(value if value > -WORST else -WORST for value in weighted)

    values = property(base.Fitness.getValues, setValues, base.Fitness.delValues)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Score":
        copy = Score(self.weights)
        copy.wvalues = self.wvalues
        return copy


def to_individuals(search: Search, genomes: Array, costs: Floats | None = None) -> list[Any]:
    weights = (-search.signs).tolist()
    values = [()] * len(genomes) if costs is None else (costs * search.signs).tolist()
    individuals = []
    for genome, value in zip(genomes, values, strict=True):
        genes = search.representation.to_individual(genome)
        individual: Any = Individual(genes) if type(genes) is list else genes
        individual.fitness = Score(weights, value)
        individuals.append(individual)
    return individuals


def to_genomes(search: Search, individuals: Sequence[Any]) -> Array:
    genomes = search.representation.from_individuals(individuals)
    return genomes.astype(search.state.population.genomes.dtype, copy=False)


def costs_of(individuals: Sequence[Any]) -> Floats:
    """Costs of individuals with any DEAP fitness; the unscored are worst."""
    objectives = max(len(individual.fitness.wvalues) for individual in individuals) or 1
    unscored = (-np.inf,) * objectives
    costs = -np.array([individual.fitness.wvalues or unscored for individual in individuals], dtype=float)
    return np.where(costs < WORST, costs, np.inf)


_global_generators = threading.RLock()


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Stock operators draw from the global generators: seed those from the run's, and restore them after."""
    seed = int(rng.integers(2**32))
    with _global_generators:
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
