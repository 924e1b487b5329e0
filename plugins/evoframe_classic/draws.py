"""Random places and values for a whole batch of genomes."""

import numpy as np
from numpy.random import Generator

from evoframe import Array, Floats, Indices, Mask, kernel


def random_runs(rng: Generator, count: int, size: int) -> tuple[Indices, Indices]:
    """For each genome, the first and last place of a run. They differ, if there are two places."""
    first, last = np.empty(count, np.intp), np.empty(count, np.intp)
    _place_runs(rng.random((2, count)), size, first, last)
    return first, last


def random_cells(rng: Generator, genomes: Array, chance: float | None) -> Indices:
    """Flat indices of genes, each with the given chance; by default, one in each genome on average."""
    cells = np.empty(rng.binomial(genomes.size, 1 / genomes.shape[1] if chance is None else chance), np.intp)
    _pick_distinct(rng.random(len(cells)), np.zeros(genomes.size, np.bool_), cells)
    return cells


def uniform(rng: Generator, low: Array, high: Array, shape: tuple[int, ...]) -> Array:
    """Values of the bounds' own type, from `low` to `high`."""
    return rng.integers(low, high + 1, shape) if low.dtype.kind == "i" else rng.uniform(low, high, shape)


@kernel
def _place_runs(draws: Floats, size: int, first: Indices, last: Indices) -> None:
    for row in range(len(first)):
        one = int(draws[0, row] * size)
        other = (one + 1 + int(draws[1, row] * (size - 1))) % size
        first[row], last[row] = min(one, other), max(one, other)


@kernel
def _pick_distinct(draws: Floats, taken: Mask, picks: Indices) -> None:
    """Floyd's sampling: the range grows by one for each pick, and a repeat gives way to its newest place."""
    for turn in range(len(picks)):
        newest = len(taken) - len(picks) + turn
        place = int(draws[turn] * (newest + 1))
        picks[turn] = newest if taken[place] else place
        taken[picks[turn]] = True
