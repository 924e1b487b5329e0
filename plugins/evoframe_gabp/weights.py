"""A network's genome: all its weights and biases, as real numbers within bounds."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field
lazy from hypothesis import strategies as st
lazy from hypothesis.strategies import SearchStrategy

from evoframe import Floats, Memory, Representation
from evoframe_gabp.architecture import ACTIVATIONS
from evoframe_gabp.cells import Grid
from evoframe_gabp.problem import NetworkProblem
from evoframe_gabp.trainers import within

HEADROOM = 1.5
"""Widened bounds are this many times the largest weight, so that training can go on."""


class Weights(Representation):
    """The weights of a feed-forward network, within `bound` of zero. Each range has `divisions` parts.

    Random networks fill the bounds, or with `start_small` have weights that suit gradient methods.
    """

    name = "network"
    kinds = frozenset({"reals", "vector"})
    problem_type = NetworkProblem

    def __init__(
        self,
        problem: NetworkProblem,
        *,
        bound: Annotated[float, Field(gt=0, le=1e9)] = 5.0,
        divisions: Annotated[int, Field(ge=1, le=1000)] = 2,
        start_small: bool = False,
    ) -> None:
        self.architecture, self.bound, self.start_small = problem.architecture, bound, start_small
        self.high = np.full(self.architecture.weight_count, bound)
        self.low = -self.high
        self.grid = Grid(len(self.high), divisions, bound)

    def start(self, rng: Generator) -> Memory:
        """Genes keep their bounds. To widen the weights' bounds, all genes are read at a larger scale."""
        return {"stretch": np.array(1.0), "visited": np.empty(0, np.int64)}

    def sample(self, rng: Generator, count: int, memory: Memory) -> Floats:
        if self.start_small:
            return self.encode(self.architecture.small_weights(rng, count), memory)
        return rng.uniform(-self.bound, self.bound, (count, len(self.high)))

    def decode(self, genomes: Floats, memory: Memory) -> Floats:
        weights: Floats = genomes * memory["stretch"]
        return weights

    def encode(self, weights: Floats, memory: Memory) -> Floats:
        return self.confine(weights / memory["stretch"])

    def limit(self, memory: Memory) -> float:
        """The largest weight that a genome can hold."""
        return self.bound * float(memory["stretch"])

    def widen_for(self, weights: Floats, memory: Memory) -> None:
        """By a power of two, so that encoding stays exact."""
        needed = max(1.0, HEADROOM * np.abs(weights).max() / self.bound)
        memory["stretch"] = np.array(2 ** np.ceil(np.log2(needed)))

    def confine(self, genomes: Floats) -> Floats:
        return within(genomes, self.bound)

    def violations(self, genome: Floats, memory: Memory) -> Iterator[str]:
        if genome.shape != self.high.shape or not (np.abs(genome) <= self.bound).all():
            yield f"there must be {len(self.high)} genes within {self.bound} of zero"

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        own = {
            "bound": st.sampled_from([0.5, 5.0]),
            "divisions": st.integers(1, 3),
            "start_small": st.booleans(),
        }
        shape = {
            "hidden": st.lists(st.integers(1, 3), max_size=2),
            "activation": st.sampled_from(ACTIVATIONS),
        }
        return st.fixed_dictionaries(
            {"representation": st.fixed_dictionaries(own), "problem": st.fixed_dictionaries(shape)}
        )
