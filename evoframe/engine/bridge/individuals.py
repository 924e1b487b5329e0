"""Genomes as DEAP sees them: lists with a `fitness`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import base

from evoframe.arrays import Array, Floats, Memory
from evoframe.engine.population import Population
from evoframe.engine.search import Search

WORST = 1e300
"""Stands for infinity, which makes DEAP's crowding distances NaN."""
TRAITS = "traits"


class Individual(list[Any]):
    """An ordinary class: those from `deap.creator` come back from pickle as new classes."""

    fitness: Score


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

    def __deepcopy__(self, memo: dict[int, Any]) -> Score:
        copy = Score(self.weights)
        copy.wvalues = self.wvalues
        return copy


def to_individuals(search: Search, population: Population) -> list[Any]:
    """Each has a `fitness`, valid if it is scored, and in a run with traits a dict of its `traits`."""
    weights = (-search.signs).tolist()
    individuals = []
    for genome, values in zip(population.genomes, (population.costs * search.signs).tolist(), strict=True):
        genes = search.representation.to_individual(genome)
        individual: Any = Individual(genes) if type(genes) is list else genes
        if search.representation.maximise is None:  # or else it has a fitness of the user's class
            individual.fitness = Score(weights)
        if not math.isnan(values[0]):
            set_values(individual, values)
        individuals.append(individual)
    if population.traits:
        lend_traits(individuals, population.traits)
    return individuals


def set_values(individual: Any, values: Sequence[float]) -> None:
    individual.fitness.values = tuple(min(max(value, -WORST), WORST) for value in values)


def lend_traits(individuals: Sequence[Any], traits: Memory) -> None:
    for row, individual in enumerate(individuals):
        setattr(individual, TRAITS, {name: values[row] for name, values in traits.items()})


def traits_of(individuals: Sequence[Any]) -> Memory:
    own = [getattr(individual, TRAITS, {}) for individual in individuals]
    return {
        name: np.array([each[name] for each in own]) for name in own[0] if all(name in each for each in own)
    }


def to_population(search: Search, individuals: Sequence[Any]) -> Population:
    population = search.newcomers(to_genomes(search, individuals))
    return Population(population.genomes, costs_of(individuals), population.traits | traits_of(individuals))


def to_genomes(search: Search, individuals: Sequence[Any]) -> Array:
    genomes = search.representation.from_individuals(individuals)
    return genomes.astype(search.state.population.genomes.dtype, copy=False)


def costs_of(individuals: Sequence[Any]) -> Floats:
    """Costs of individuals with any DEAP fitness; the unscored are worst."""
    objectives = max(len(individual.fitness.wvalues) for individual in individuals) or 1
    unscored = (-np.inf,) * objectives
    costs = -np.array([individual.fitness.wvalues or unscored for individual in individuals], dtype=float)
    return np.where(costs < WORST, costs, np.inf)
