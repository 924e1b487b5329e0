"""The individuals of a user's own toolbox as a representation, whatever class they are of."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from deap import base

from evoframe.arrays import Array, Floats, Memory
from evoframe.engine.adoption.codec import Codec
from evoframe.engine.adoption.freezing import freeze, thaw
from evoframe.engine.bridge.individuals import TRAITS, Score, set_values
from evoframe.engine.seeding import seeded_globals
from evoframe.errors import RecipeError
from evoframe.parts.operator import operator
from evoframe.parts.problem import Problem
from evoframe.parts.representation import Representation

STRATEGY = "toolbox.strategy"
"""The key in memory of the state behind `generate` and `update`."""


class Individuals(Representation):
    """Whatever the toolbox's `generate`, `population` or `individual` makes. A genome is one, frozen."""

    name = "individuals"

    def __init__(self, problem: Problem, *, toolbox: Any) -> None:
        self.toolbox, self._strategy = toolbox, strategy_of(toolbox)
        self._example = example = examples(toolbox)[0]
        own = getattr(example, "fitness", None)
        self._new_fitness: Callable[[], Any] = Score if own is None else type(own)
        self.maximise = None if own is None else tuple(weight > 0 for weight in own.weights)
        self._codec = Codec(example, toolbox)

    def start(self, rng: np.random.Generator) -> Memory:
        return {} if self._strategy is None else {STRATEGY: self._saved_strategy()}

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Array:
        individuals: list[Any] = []
        with seeded_globals(rng), self.strategy_from(memory):
            while len(individuals) < count:
                individuals += _draw(self.toolbox, count - len(individuals))
            return self.from_individuals(individuals[:count])

    @contextmanager
    def strategy_from(self, memory: Memory) -> Iterator[None]:
        """For a while, give the user's strategy the state that the run has brought it to."""
        with _preserved(self._strategy):
            if self._strategy is not None:
                self._strategy.__dict__ = thaw(self._codec.load(memory[STRATEGY]))
            yield
            if self._strategy is not None:
                memory[STRATEGY] = self._saved_strategy()

    def _saved_strategy(self) -> Array:
        return self._codec.dump(freeze(vars(self._strategy)))

    def decode(self, genomes: Array, memory: Memory) -> Array:
        return _array(map(self.to_individual, genomes))

    def to_individual(self, genome: Any) -> Any:
        individual = thaw(genome)
        if hasattr(individual, "__dict__"):
            individual.fitness = self._new_fitness()
        return individual

    def from_individuals(self, individuals: Sequence[Any]) -> Array:
        return _array(freeze(individual, without=("fitness", TRAITS)) for individual in individuals)

    def to_solutions(self, genomes: Array, values: Floats) -> Array:
        individuals = self.decode(genomes, {})
        if self.maximise is not None:
            for individual, own in zip(individuals, values.tolist(), strict=True):
                set_values(individual, own)
        return individuals

    def from_solutions(self, solutions: Sequence[Any]) -> Array:
        kind = type(self._example)
        individuals = [one if isinstance(one, kind) else kind(one) for one in solutions]
        if any(_holds_containers(one) != _holds_containers(self._example) for one in individuals):
            raise ValueError("a list of individuals is no individual")
        return self.from_individuals(individuals)

    def pack(self, genomes: Array) -> Memory:
        return {"genomes": self._codec.dump(genomes.tolist())}

    def unpack(self, arrays: Memory) -> Array:
        return _array(self._codec.load(arrays["genomes"]))

    def describe(self, genome: Any, memory: Memory) -> str:
        return str(thaw(genome))


@operator("immigrate")
def generate(rng: np.random.Generator, count: int, *, representation: Individuals, memory: Memory) -> Array:
    """A whole new population from the toolbox's `generate`."""
    return representation.sample(rng, count, memory)


@operator("adapt")
def update(
    rng: np.random.Generator, genomes: Array, *, costs: Floats, representation: Individuals, memory: Memory
) -> None:
    """Show the scored population to the toolbox's `update`."""
    values = np.where(representation.maximise or False, -costs, costs)
    with seeded_globals(rng), representation.strategy_from(memory):
        representation.toolbox.update(list(representation.to_solutions(genomes, values)))


def strategy_of(toolbox: base.Toolbox) -> Any:
    """The object whose methods `generate` and `update` are, if the toolbox has those."""
    if not hasattr(toolbox, "generate") or not hasattr(toolbox, "update"):
        return None
    for slot in toolbox.update, toolbox.generate:
        if inspect.ismethod(method := inspect.unwrap(getattr(slot, "func", slot))):
            return method.__self__
    raise RecipeError(
        "the toolbox's generate and update must be methods of one object, which holds their state"
    )


def examples(toolbox: base.Toolbox) -> list[Any]:
    """One draw of individuals, which leaves no trace."""
    with seeded_globals(np.random.default_rng(0)), _preserved(strategy_of(toolbox)):
        return _draw(toolbox, 1)


def _draw(toolbox: base.Toolbox, count: int) -> list[Any]:
    """At least one individual, and `count` where the toolbox takes a number."""
    if strategy_of(toolbox) is not None:
        drawn = toolbox.generate()
    elif hasattr(toolbox, "population"):
        takes_n = "n" in inspect.signature(toolbox.population, annotation_format=Format.STRING).parameters
        drawn = toolbox.population(n=count) if takes_n else toolbox.population()
    elif hasattr(toolbox, "individual"):
        drawn = [toolbox.individual() for _ in range(count)]
    else:
        raise RecipeError("the toolbox needs an `individual` or a `population`, or `generate` and `update`")
    if not len(drawn):
        raise RecipeError("the toolbox made an empty population")
    return list(drawn)


@contextmanager
def _preserved(strategy: Any) -> Iterator[None]:
    """Whatever is done to the strategy meanwhile is done to a copy of its state."""
    if strategy is None:
        yield
        return
    own = vars(strategy)
    strategy.__dict__ = thaw(freeze(own))
    try:
        yield
    finally:
        strategy.__dict__ = own


def _holds_containers(individual: Any) -> bool:
    return isinstance(individual, Iterable) and any(
        isinstance(gene, list | set | np.ndarray) for gene in individual
    )


def _array(items: Iterable[Any]) -> Array:
    return np.fromiter(items, object)
