"""Reads a toolbox's slots in batch form: ours are unwrapped, and any other callable is lifted to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats, Indices
from evoframe.engine.bridge.batch import Batch
from evoframe.engine.bridge.individuals import Score, to_genomes, to_individuals, traits_of
from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.engine.seeding import seeded_globals
from evoframe.errors import PluginError
from evoframe.parts.operator import ROW_FACTS, Role
from evoframe.parts.parameters import supplied

type Slot = Callable[..., Any]
_ROULETTES = ("selRoulette", "selStochasticUniversalSampling")
_LEXICASES = ("selLexicase", "selEpsilonLexicase", "selAutomaticEpsilonLexicase")


@dataclass(frozen=True)
class BatchForm:
    apply: Callable[..., Any]
    wants: frozenset[str] = frozenset()
    lifted: bool = False
    """True on the slow path, one individual at a time."""
    is_decorated: bool = False


def unwrap(slot: Slot) -> BatchForm | None:
    if isinstance(slot, partial) and isinstance(slot.func, Batch) and not slot.args:
        from_the_run = slot.func.wants - ROW_FACTS - {"rng"}
        function = slot.func.apply if from_the_run else slot.func.part.function
        return BatchForm(partial(function, **slot.keywords), slot.func.wants)
    return None


def batch_form(search: Search, slot: Slot, name: str, role: Role) -> BatchForm:
    if ours := unwrap(slot):
        return ours
    part = next((step.part for step in search.recipe.steps if step.name == name), None)
    asked = frozenset() if part is None else supplied(part)
    # A decorated operator finds all that it asks for in the run, except what concerns its own rows.
    wants = asked & ROW_FACTS
    if role in ("select", "survive"):
        by_case = {"errors"} if function_name(slot) in _LEXICASES else set()
        return BatchForm(partial(_select, search, slot), wants | {"population", *by_case}, lifted=True)
    if role in ("mate", "mutate", "improve"):
        sees_all = part is not None and not part.batch and "population" in asked
        apply = partial(_vary, search, slot, name, sees_all)
        return BatchForm(apply, wants | {"traits", "known_costs"}, lifted=True)
    # A decorated slot of a role that has only the batch form; it takes the generator from the run.
    return BatchForm(lambda _, *arguments, **keywords: slot(*arguments, **keywords), wants, is_decorated=True)


def function_name(slot: Slot) -> str:
    """Of the function beneath any partial applications and decorators."""
    while isinstance(slot, partial) or hasattr(slot, "__wrapped__"):
        slot = slot.func if isinstance(slot, partial) else slot.__wrapped__
    return getattr(slot, "__name__", type(slot).__name__)


def _select(
    search: Search,
    slot: Slot,
    rng: np.random.Generator,
    costs: Floats,
    count: int,
    *,
    population: Population,
    **facts: Any,
) -> Indices:
    individuals = to_individuals(search, population)
    if function_name(slot) in _ROULETTES:
        # These read a value as a share of the wheel, which would favour the worst.
        for individual, share in zip(individuals, wheel_shares(costs), strict=True):
            individual.fitness = Score((1.0,), (share,))
    elif function_name(slot) in _LEXICASES:
        # These read each value of a fitness as a case.
        for individual, errors in zip(individuals, facts["errors"].tolist(), strict=True):
            individual.fitness = Score((-1.0,), errors)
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
    search: Search,
    slot: Slot,
    name: str,
    sees_all: bool,
    rng: np.random.Generator,
    *parents: Array,
    known_costs: Any,
    traits: Any,
    **_: Any,
) -> Any:
    """As in DEAP, an individual has its fitness until it is changed."""
    known_costs, traits = (known_costs, traits) if len(parents) == 2 else ([known_costs], [traits])
    sides = [
        to_individuals(search, side) for side in map(Population, parents, known_costs, traits, strict=True)
    ]
    keywords = {"population": to_individuals(search, search.supply("population"))} if sees_all else {}
    with seeded_globals(rng):
        broods = [slot(*family, **keywords) for family in zip(*sides, strict=True)]
    for side, own in zip(sides, traits, strict=True):
        if own:
            own.update(traits_of(side))
    try:
        children = [to_genomes(search, siblings) for siblings in zip(*broods, strict=True)]
    except TypeError, ValueError:
        children = []
    if len(children) != len(parents) or any(
        a.shape != b.shape for a, b in zip(children, parents, strict=True)
    ):
        form = "(individual,)" if len(parents) == 1 else "(child, child)"
        raise PluginError(f"operator {name} must return the tuple {form}, with genomes of unchanged length")
    return children[0] if len(children) == 1 else children
