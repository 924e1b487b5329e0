"""Reads a toolbox's slots in batch form: ours are unwrapped, and any other callable is lifted to it."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox

from evoframe.arrays import Array, Floats, Indices
from evoframe.engine.bridge.batch import Batch
from evoframe.engine.bridge.individuals import Score, seeded_globals, to_genomes, to_individuals
from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.errors import PluginError
from evoframe.parts.operator import Role
from evoframe.parts.parameters import supplied

Slot = Callable[..., Any]
_ROULETTES = ("selRoulette", "selStochasticUniversalSampling")


@dataclass(frozen=True)
class BatchForm:
    apply: Callable[..., Any]
    wants: frozenset[str] = frozenset()
    lifted: bool = False
    """True on the slow path, one individual at a time."""


def unwrap(slot: Slot) -> BatchForm | None:
    if isinstance(slot, partial) and isinstance(slot.func, Batch) and not slot.args:
        function = slot.func.apply if slot.func.wants else slot.func.part.function  # nothing to supply
        return BatchForm(partial(function, **slot.keywords), slot.func.wants)
    return None


def batch_form(search: Search, slot: Slot, name: str, role: Role) -> BatchForm:
    if ours := unwrap(slot):
        return ours
    if role in ("select", "survive"):
        return BatchForm(partial(_select, search, slot), frozenset({"population"}), lifted=True)
    # A decorated operator finds all that it asks for in the run, except its genomes' costs.
    wants = frozenset(
        "costs" for step in search.recipe.steps if step.name == name and "costs" in supplied(step.part)
    )
    if role in ("mate", "mutate", "improve"):
        return BatchForm(partial(_vary, search, slot, name), wants, lifted=True)
    # A decorated slot of a role that has only the batch form; it takes the generator from the run.
    return BatchForm(lambda _, *arguments, **keywords: slot(*arguments, **keywords), wants)


def evaluate_each(toolbox: Toolbox, phenotypes: Any, genomes: Array) -> list[Any]:
    """A fitness that takes one individual at a time, through the toolbox's `map` as in DEAP."""
    search: Search = toolbox.search
    slot = toolbox.evaluate
    as_registered = getattr(slot, "func", None) is search.fitness.part.function
    if not as_registered and any(step.part.role == "tune" for step in search.recipe.steps):
        raise PluginError(
            "a replaced or decorated evaluate sees genomes, so tuners would be lost; remove them"
        )
    if as_registered and not isinstance(phenotypes, Iterable):
        name, batch = search.fitness.part.name, type(phenotypes).__name__
        raise PluginError(f"fitness {name} must take a whole batch of {batch}; label it with @fitness()")
    # The recipe's own function gets what the representation decodes; DEAP's decorators need individuals.
    values = toolbox.map(slot, list(phenotypes) if as_registered else to_individuals(search, genomes))
    return [np.atleast_1d(value).tolist() if value is not None else None for value in values]


def _select(
    search: Search, slot: Slot, rng: np.random.Generator, costs: Floats, count: int, *, population: Population
) -> Indices:
    individuals = to_individuals(search, population.genomes, costs)
    if getattr(inspect.unwrap(getattr(slot, "func", slot)), "__name__", "") in _ROULETTES:
        # These read a value as a share of the wheel, which would favour the worst.
        for individual, share in zip(individuals, wheel_shares(costs), strict=True):
            individual.fitness = Score((1.0,), (share,))
    row_of = {id(individual): row for row, individual in enumerate(individuals)}
    with seeded_globals(rng):
        chosen = slot(individuals, count)
    if not isinstance(chosen, Sequence) or any(id(individual) not in row_of for individual in chosen):
        raise PluginError("a selection in DEAP's style must return a list of the individuals it was given")
    return np.array([row_of[id(individual)] for individual in chosen], dtype=np.intp)


def wheel_shares(costs: Floats) -> Floats:
    """Positive shares that fall as cost rises: `1/(1 + cost)`, with negative costs first shifted to 0."""
    first = np.clip(costs[:, 0], -1e300, 1e300)
    shares: Floats = 1 / (1 + (first - min(first.min(), 0.0)))
    return shares


def _vary(
    search: Search, slot: Slot, name: str, rng: np.random.Generator, *parents: Array, costs: Any = None
) -> Any:
    costs = costs if isinstance(costs, tuple) else [costs] * len(parents)
    families = zip(*map(partial(to_individuals, search), parents, costs), strict=True)
    with seeded_globals(rng):
        broods = [slot(*family) for family in families]
    try:
        children = [to_genomes(search, siblings) for siblings in zip(*broods, strict=True)]
    except (TypeError, ValueError):
        children = []
    if len(children) != len(parents) or any(
        a.shape != b.shape for a, b in zip(children, parents, strict=True)
    ):
        form = "(individual,)" if len(parents) == 1 else "(child, child)"
        raise PluginError(f"operator {name} must return the tuple {form}, with genomes of unchanged length")
    return children[0] if len(children) == 1 else children
