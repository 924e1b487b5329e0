"""Representations: how a candidate is laid out in one row of an array."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
lazy from hypothesis.strategies import SearchStrategy, just

from evoframe.arrays import Array, Floats, Memory
from evoframe.parts.problem import Problem


class Representation(ABC):
    """A population's genomes are one array with a row for each: numbers, records or immutable objects.

    A subclass takes the problem, then the recipe's `[representation]` table as keyword parameters.
    """

    name: ClassVar[str]
    kinds: ClassVar[frozenset[str]] = frozenset()
    """Operators that suit one of these kinds, or the name, may be used with it."""
    genome_kinds: ClassVar[frozenset[str]] = frozenset()
    """Kinds that its genomes are of, and its phenotypes not: fitnesses and tuners do not match these."""
    problem_type: ClassVar[type[Problem]] = Problem
    maximise: tuple[bool, ...] | None = None
    """Where the individuals themselves say which objectives to maximise, as DEAP's weights do."""

    def __init__(self, problem: Problem) -> None:  # noqa: B027 - the base has no parameters
        pass

    def start(self, rng: np.random.Generator) -> Memory:
        """What a run remembers at first, such as a pool of constants."""
        return {}

    @abstractmethod
    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Array:
        """Random valid genomes."""

    def decode(self, genomes: Array, memory: Memory) -> Any:
        """The phenotypes that the fitness takes: anything that has a length and takes an index array."""
        return genomes

    def confine(self, genomes: Array) -> Array:
        """Bring an operator's output back within bounds. It may work in place."""
        return genomes

    def details(self, memory: Memory) -> dict[str, list[dict[str, Any]]]:
        """Tables about the finished run for its report, by title."""
        return {}

    # Users see solutions: in a result, and as starting points.

    def to_solutions(self, genomes: Array, values: Floats) -> Array:
        """`values` are their fitnesses, a row for each."""
        return genomes

    def from_solutions(self, solutions: Sequence[Any]) -> Array:
        return self.from_individuals(solutions)

    # Stock DEAP code sees individuals as lists.

    def to_individual(self, genome: Any) -> list[Any]:
        """A fresh list that DEAP's operators may edit."""
        return list(genome.tolist())

    def from_individuals(self, individuals: Sequence[Any]) -> Array:
        return np.array(individuals)

    # Checkpoints and migrants are plain arrays, so genomes that are objects override these two.

    def pack(self, genomes: Array) -> Memory:
        return {"genomes": genomes}

    def unpack(self, arrays: Memory) -> Array:
        return arrays["genomes"]

    # `evoframe.testing` checks every operator against these.

    def violations(self, genome: Any, memory: Memory) -> Iterable[str]:
        """Name each invariant that the genome breaks."""
        return ()

    def describe(self, genome: Any, memory: Memory) -> str:
        return str(genome)

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        """Draws recipes' `representation` and `problem` tables, as `{"representation": {...}, ...}`."""
        return just({})


class ObjectRepresentation(Representation):
    """Each genome is one immutable object, which DEAP sees as an individual's only gene."""

    def to_individual(self, genome: Any) -> list[Any]:
        return [genome]

    def from_individuals(self, individuals: Sequence[Any]) -> Array:
        return to_genomes(individual[0] for individual in individuals)


def to_genomes(objects: Iterable[Any]) -> Array:
    """A row for each, though they be tuples."""
    return np.fromiter(objects, object)
