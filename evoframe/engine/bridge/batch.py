"""Our batch functions in a toolbox's slots: the loop calls `apply`, and stock DEAP code calls the slot."""

from collections.abc import Sequence
from typing import Any

from evoframe.engine.bridge.individuals import costs_of, lend_traits, to_genomes, to_population
from evoframe.engine.population import paired
from evoframe.engine.scores import scores_of_batch
from evoframe.engine.search import Search
from evoframe.errors import RecipeError
from evoframe.parts.operator import ROW_FACTS, Fitness, Operator
from evoframe.parts.parameters import supplied
from evoframe.parts.traits import ERRORS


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
        genomes = to_genomes(search, [individual])
        phenotypes = search.representation.decode(genomes, search.state.memory)
        costs = scores_of_batch(self.apply(phenotypes, **parameters), genomes, search).costs
        search.problem.observe(phenotypes, costs, search.state.memory)
        return tuple((costs[0] * search.signs).tolist())


class BatchSelection(Batch):
    def __call__(self, individuals: Sequence[Any], k: int, **parameters: Any) -> list[Any]:
        if not self.wants.isdisjoint({"population", *ROW_FACTS}):
            population = to_population(self.search, individuals)
            parameters |= population.facts(self.wants)
            if "population" in self.wants:
                parameters["population"] = population
            if (
                "errors" in self.wants
                and parameters["errors"].shape[1] == 1
                and ERRORS not in population.traits
            ):
                raise RecipeError(f"{self.__name__} needs an error for each case, which only `run` keeps")
        rows = self.apply(self.search.state.rng, costs_of(individuals), k, **parameters)
        return [individuals[row] for row in rows]


class BatchVariation(Batch):
    """A mutation, crossover or improvement. As DEAP expects, it changes the individuals in place."""

    def __call__(self, *individuals: Any, **parameters: Any) -> tuple[Any, ...]:
        search, is_pair = self.search, len(individuals) == 2
        parents = [to_population(search, [individual]) for individual in individuals]
        facts = [parent.facts(self.wants) for parent in parents]
        parameters |= paired(*facts) if is_pair else facts[0]
        children = self.apply(search.state.rng, *(parent.genomes for parent in parents), **parameters)
        for individual, child, own in zip(
            individuals, children if is_pair else [children], facts, strict=True
        ):
            genes = search.representation.to_individual(search.representation.confine(child)[0])
            list.__setitem__(individual, slice(None), genes)  # trees refuse a plain slice
            if "traits" in own:
                lend_traits([individual], own["traits"])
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
