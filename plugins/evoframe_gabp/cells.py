"""The space of weights cut into cells, of which only the visited ones are stored."""

import numpy as np
from numpy.random import Generator

from evoframe import Array, Floats


class Grid:
    """A cell's key is its number, or a hash where there are too many cells to number."""

    def __init__(self, genes: int, divisions: int, bound: float) -> None:
        self._divisions, self._bound, self._width = divisions, bound, 2 * bound / divisions
        self._cell_count = divisions**genes if genes * np.log2(divisions) <= 62 else None
        hashing = np.random.default_rng(0).integers(2**62, size=genes)
        self._place_values = divisions ** np.arange(genes) if self._cell_count else hashing

    def keys(self, genomes: Floats) -> Array:
        parts = np.minimum(((genomes + self._bound) / self._width).astype(np.int64), self._divisions - 1)
        return parts @ self._place_values

    def marked(self, visited: Array, genomes: Floats) -> Array:
        """The sorted keys in `visited`, with those of these genomes."""
        keys = np.array(sorted(set(self.keys(genomes).tolist())), np.int64)
        keys = keys[~_among(keys, visited)]
        return np.insert(visited, visited.searchsorted(keys), keys) if len(keys) else visited

    def draw_unvisited(self, rng: Generator, count: int, visited: Array) -> Floats:
        """Genomes in as many different cells that are not in `visited`; once none is left, anywhere."""
        genomes = self._inside(rng, rng.integers(self._divisions, size=(count, len(self._place_values))))
        keys = self.keys(genomes)
        if len(set(keys.tolist())) == count and not _among(keys, visited).any():
            return genomes
        if self._cell_count is None:
            return self.draw_unvisited(rng, count, visited)
        # Draw places in the list of free cells, and add the number of visited cells that come before each.
        free = self._cell_count - len(visited)
        places = rng.choice(free, min(count, free), replace=False)
        keys = places + (visited - np.arange(len(visited))).searchsorted(places, side="right")
        genomes[: len(keys)] = self._inside(rng, keys[:, None] // self._place_values % self._divisions)
        return genomes

    def _inside(self, rng: Generator, parts: Array) -> Floats:
        """Clear of the cells' walls, where rounding could put a gene on the other side."""
        genomes: Floats = (parts + rng.uniform(1e-9, 1 - 1e-9, parts.shape)) * self._width - self._bound
        return genomes


def _among(keys: Array, visited: Array) -> Array:
    return np.asarray(visited.searchsorted(keys) != visited.searchsorted(keys, side="right"))
