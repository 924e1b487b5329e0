"""Random places and values for a whole batch of genomes."""

import numpy as np
from numpy.random import Generator

from evoframe import Array, Indices


def random_runs(rng: Generator, count: int, size: int) -> tuple[Indices, Indices]:
    """For each genome, the first and last place of a run. They differ, if there are two places."""
    draws = rng.random((2, count))
    one = (draws[0] * size).astype(np.intp)
    other = (one + 1 + (draws[1] * (size - 1)).astype(np.intp)) % size
    return np.minimum(one, other), np.maximum(one, other)


def random_genes(rng: Generator, shape: tuple[int, ...], chance: float | None) -> tuple[Indices, Indices]:
    """Rows and columns, each cell with the given chance; by default, one in each genome on average."""
    count, size = shape
    chance = 1 / size if chance is None else chance
    cells = rng.choice(count * size, rng.binomial(count * size, chance), replace=False, shuffle=False)
    return np.divmod(cells, size)


def uniform(rng: Generator, low: Array, high: Array, shape: tuple[int, ...]) -> Array:
    """Values of the bounds' own type, from `low` to `high`."""
    return rng.integers(low, high + 1, shape) if low.dtype.kind == "i" else rng.uniform(low, high, shape)
