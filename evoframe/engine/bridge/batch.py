"""Our batch functions in a toolbox's slots: the loop calls `apply`, and stock DEAP code calls the slot."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.engine.bridge.individuals import costs_of, to_genomes
from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.errors import PluginError
from evoframe.parts.operator import Fitness, Operator
from evoframe.parts.parameters import supplied


class Batch:
    """A function on arrays, bound to a run. The loop knows it by its type: `functools.wraps` would copy a
    marker attribute to a decorator, and the decoration would then be skipped."""

    def __init__(self, search: Search, part: Operator | Fitness) -> None:
        self.search, self.part, self.wants = search, part, supplied(part)
        self.__name__ = part.name

    def apply(self, *arguments: Any, **keywords: Any) -> Any:
        """Call the function, with whatever it asks the loop for and the caller has not given."""
        for name in self.wants:
            if name not in keywords:
                keywords[name] = self.search.supply(name)
        return self.part.function(*arguments, **keywords)


class BatchFitness(Batch):
    def __call__(self, individual: Any, **parameters: Any) -> tuple[float, ...]:
        search = self.search
        phenotypes = search.representation.decode(to_genomes(search, [individual]), search.state.memory)
        costs = as_costs(self.apply(phenotypes, **parameters), 1, search)
        search.problem.observe(phenotypes, costs, search.state.memory)
        return tuple((costs[0] * search.signs).tolist())


class BatchSelection(Batch):
    def __call__(self, individuals: Sequence[Any], k: int, **parameters: Any) -> list[Any]:
        costs = costs_of(individuals)
        if "population" in self.wants:
            parameters["population"] = Population(to_genomes(self.search, individuals), costs)
        return [individuals[row] for row in self.apply(self.search.state.rng, costs, k, **parameters)]


class BatchVariation(Batch):
    """A mutation, crossover or improvement. As DEAP expects, it changes the individuals in place."""

    def __call__(self, *individuals: Any, **parameters: Any) -> tuple[Any, ...]:
        search, paired = self.search, len(individuals) == 2
        if "costs" in self.wants:
            costs = costs_of(individuals)
            parameters["costs"] = (costs[:1], costs[1:]) if paired else costs
        parents = [to_genomes(search, [individual]) for individual in individuals]
        children = self.apply(search.state.rng, *parents, **parameters)
        for individual, child in zip(individuals, children if paired else [children], strict=True):
            genes = search.representation.to_individual(search.representation.confine(child)[0])
            list.__setitem__(individual, slice(None), genes)  # trees refuse a plain slice
        return individuals


class BatchOther(Batch):
    """A role that DEAP has no convention for: the slot takes and gives arrays."""

    def __call__(self, *arguments: Any, **parameters: Any) -> Any:
        return self.apply(self.search.state.rng, *arguments, **parameters)


def in_deap_form(search: Search, operator: Operator) -> Batch:
    if operator.role in ("select", "survive"):
        return BatchSelection(search, operator)
    varies = operator.role in ("mate", "mutate", "improve")
    return BatchVariation(search, operator) if varies else BatchOther(search, operator)


def as_costs(values: Any, count: int, search: Search) -> Floats:
    """A fitness's output as costs of shape `(count, objectives)`, with NaN as the worst."""
    try:
        array = np.asarray(values)
        if (
            array.dtype.kind not in "biuf"
            or array.ndim not in (1, 2)
            or len(array) != count
            or not array.size
        ):
            raise ValueError
        if len(search.signs) not in (1, array.size // count):
            raise ValueError
    except ValueError:
        part = search.fitness.part
        objectives = "a number" if len(search.signs) == 1 else f"{len(search.signs)} numbers"
        expected = f"{objectives} for each of its {count} rows" if part.batch else objectives
        got = f"{values if part.batch else values[0]!r:.80}"
        raise PluginError(f"fitness {part.name} must return {expected}, but returned {got}") from None
    costs: Floats = array.reshape(count, -1) * search.signs
    return np.fmin(costs, np.inf, out=costs)
