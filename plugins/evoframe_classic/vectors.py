"""Genomes of a fixed length: bounded reals and integers, bit strings and permutations."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field
lazy from hypothesis import strategies as st
lazy from hypothesis.strategies import SearchStrategy, integers

from evoframe import Array, Count, Memory, Problem, RecipeError, Representation, kernel
from evoframe_classic.draws import uniform

# Limited so that the difference of two bounds cannot overflow.
type Real = Annotated[float, Field(ge=-1e300, le=1e300)]
type Whole = Annotated[int, Field(ge=-(2**53), le=2**53)]
type Size = Annotated[Count, Field(le=10_000_000)]


class Vector(Representation):
    """Each gene lies between `low` and `high`, both included. Operators may read these two arrays."""

    kinds = frozenset({"vector"})
    dtype: ClassVar[type]

    def set_bounds(self, size: int | None, low: Any, high: Any) -> None:
        lengths = {len(bound) for bound in (low, high) if isinstance(bound, list)} | {size} - {None}
        given = {"size": lengths or None, "low": low, "high": high}
        if missing := [f"representation.{key}" for key, value in given.items() if value is None]:
            raise RecipeError(f"give a value for {' and '.join(missing)}")
        if len(lengths) > 1 or 0 in lengths:
            raise RecipeError("representation: a list of bounds needs one entry for each gene")
        self.size: int = lengths.pop() or 0
        self.low: Array = np.full(self.size, low, self.dtype)
        self.high: Array = np.full(self.size, high, self.dtype)
        if (crossed := self.low > self.high).any():
            raise RecipeError(f"representation: low is above high for gene {crossed.argmax()}")

    def sample(self, rng: Generator, count: int, memory: Memory) -> Array:
        return uniform(rng, self.low, self.high, (count, self.size))

    def confine(self, genomes: Array) -> Array:
        _clip(genomes, self.low, self.high)
        return genomes

    def violations(self, genome: Array, memory: Memory) -> Iterator[str]:
        if genome.shape != (self.size,):
            yield f"there must be {self.size} genes"
        elif not ((self.low <= genome) & (genome <= self.high)).all():
            yield "every gene must lie within its bounds"

    def describe(self, genome: Array, memory: Memory) -> str:
        return str(genome.tolist())

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        value = st.integers(-9, 9) if cls.dtype is np.int64 else st.floats(-1e3, 1e3, width=32)
        bounds = st.lists(st.tuples(value, value), min_size=1, max_size=8)
        return bounds.map(lambda b: {"representation": {"low": [*map(min, b)], "high": [*map(max, b)]}})


class Reals(Vector):
    """Real numbers within bounds. A bound is one number, or a list with one for each gene."""

    name = "reals"
    dtype = np.float64

    def __init__(
        self,
        problem: Problem,
        *,
        size: Size | None = None,
        low: Real | list[Real] | None = None,
        high: Real | list[Real] | None = None,
    ) -> None:
        self.set_bounds(size, low, high)


class Integers(Vector):
    """Whole numbers from `low` to `high`, both included. A bound is one number, or a list."""

    name = "integers"
    dtype = np.int64

    def __init__(
        self,
        problem: Problem,
        *,
        size: Size | None = None,
        low: Whole | list[Whole] | None = None,
        high: Whole | list[Whole] | None = None,
    ) -> None:
        self.set_bounds(size, low, high)


class Bits(Vector):
    """A string of zeros and ones."""

    name = "bits"
    dtype = np.int64  # a narrower type would overflow, silently, in a fitness as plain as `sum`

    def __init__(self, problem: Problem, *, size: Size | None = None) -> None:
        self.set_bounds(size, 0, 1)

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        return _sizes()


class Permutation(Representation):
    """An order of the numbers from 0 to `size - 1`."""

    name = "permutation"

    def __init__(self, problem: Problem, *, size: Size | None = None) -> None:
        if size is None:
            raise RecipeError("give a value for representation.size")
        self.size = size

    def sample(self, rng: Generator, count: int, memory: Memory) -> Array:
        return rng.permuted(np.tile(np.arange(self.size), (count, 1)), axis=1)

    def violations(self, genome: Array, memory: Memory) -> Iterator[str]:
        if sorted(genome.tolist()) != list(range(self.size)):
            yield f"each number below {self.size} must occur once"

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        return _sizes()


@kernel
def _clip(genomes: Array, low: Array, high: Array) -> None:
    """NaN becomes the low bound."""
    if genomes.shape[1] != len(low):
        raise ValueError("the genomes have the wrong number of genes")
    for row in range(len(genomes)):
        for gene in range(len(low)):
            value = genomes[row, gene]
            genomes[row, gene] = min(value, high[gene]) if value >= low[gene] else low[gene]


def _sizes() -> SearchStrategy[dict[str, Any]]:
    return integers(1, 12).map(lambda size: {"representation": {"size": size}})
