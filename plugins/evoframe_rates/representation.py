"""Systems of equations as genomes."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
lazy from hypothesis.strategies import SearchStrategy, just

from evoframe import Array, Dataset, Memory, ObjectRepresentation, Problem, to_genomes
from evoframe_rates.linearisation import System
from evoframe_rates.packing import pack, unpack
from evoframe_rates.problem import RatesProblem


class Systems(ObjectRepresentation):
    """A rate for each state, with the course that the rates take through the measurements."""

    name = "rates"
    kinds = frozenset({"fitted-courses"})
    problem_type: ClassVar[type[Problem]] = RatesProblem

    def __init__(self, problem: RatesProblem) -> None:
        self.problem = problem

    def start(self, rng: np.random.Generator) -> Memory:
        return {"tried": np.zeros(0, np.int64)}

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Array:
        """Every search starts from no rates at all, and a course that only smooths the measurements."""
        return to_genomes([self.problem.smoothing] * count)

    def pack(self, genomes: Array) -> Memory:
        return pack(list(genomes), self.problem.primitives)

    def unpack(self, arrays: Memory) -> Array:
        return to_genomes(unpack(arrays, self.problem.primitives))

    def violations(self, genome: Any, memory: Memory) -> Iterator[str]:
        if not isinstance(genome, System) or len(genome.rates) != len(self.problem.variables.states):
            yield "a genome is a system with a rate for each state"
        elif len(genome.states) != genome.pieces.sum() or not np.isfinite(genome.states).all():
            yield "the course has finite states on each interval of its mesh"

    def describe(self, genome: System, memory: Memory) -> str:
        return self.problem.written(genome.rates)

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        times = np.linspace(0, 3, 12)
        return just({"data": Dataset.of(times, np.exp(-times) + np.sin(40 * times) / 100)})
