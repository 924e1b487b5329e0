"""The error of many networks and its derivatives, in tiles that fit the cache, so that memory stays small."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from evoframe import Array, Floats
from evoframe_gabp.architecture import Architecture
from evoframe_gabp.narrow import back_propagate
from evoframe_gabp.tile import Tile

MAX_COMPILED_WEIGHTS, MAX_COMPILED_ROWS = 400, 30_000
"""With more weights BLAS is quicker. More rows need tiles, for the clock and for threads."""
TILE = 2**15
"""About how many numbers the signals of one tile hold."""
MIN_TILE_ROWS = 256
MIN_THREADED_TILES = 8
RIDGE = 1e-15
"""Adding this share of its trace to a matrix keeps it solvable."""


class OutOfTime(Exception):
    """Ends a pass over the rows early. The trainer's last finished step stands."""


@dataclass(frozen=True, eq=False)
class Objective:
    """The mean squared error, or for classes twice the cross-entropy, plus any weight decay."""

    architecture: Architecture
    inputs: Floats
    """Shape `(features + 1, rows)`; the last feature is 1."""
    targets: Floats
    """Shape `(outputs, rows)`; for classes, 1 in the right class and 0 elsewhere."""
    shares: Floats
    """Each row's part in the mean: shape `(1, rows)`, or `(networks, rows)` where they differ."""
    classifies: bool = False
    n_jobs: int = 1
    decay: Floats | float = 0.0
    """The cost of each squared weight."""
    expired: Callable[[], bool] = bool

    @property
    def rows(self) -> int:
        return len(self.inputs[0])

    def on(self, rows: Array) -> Objective:
        """The same on some of the rows."""
        inputs, targets = self.inputs.take(rows, axis=1), self.targets.take(rows, axis=1)
        return replace(self, inputs=inputs, targets=targets).weighted(self.shares[:, rows])

    def sample(self, rng: np.random.Generator, most: int) -> Objective:
        return self if self.rows <= most else self.on(rng.choice(self.rows, most, replace=False))

    def weighted(self, weights: Floats) -> Objective:
        """The same with shares in proportion to these weights."""
        return replace(
            self, shares=np.divide(weights, weights.sum(axis=1, keepdims=True) + 1e-300, order="C")
        )

    def errors(self, weights: Floats) -> Floats:
        """Without decay."""
        if self._is_narrow:
            return self._compiled(weights, derive=False)[0]
        return self._sum(weights, lambda tile: [tile.errors()])[0]

    def with_gradients(self, weights: Floats) -> tuple[Floats, Floats]:
        if self._is_narrow:
            return self._decayed(weights, *self._compiled(weights, derive=True))
        return self._decayed(
            weights, *self._sum(weights, lambda tile: [tile.errors(), tile.half_gradients()])
        )

    def with_curvatures(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Also the Gauss-Newton matrices, of shape `(networks, weights, weights)`."""
        errors, halves, matrices = self._sum(
            weights, lambda tile: [tile.errors(), tile.half_gradients(), tile.gauss_newton()]
        )
        diagonals(matrices)[...] += self.decay
        return *self._decayed(weights, errors, halves), 2 * matrices

    def with_output_solved(self, weights: Floats) -> Floats:
        """The same networks with the last layer that least squares gives."""
        products, goals = self._sum(weights, Tile.normal_equations)
        solved = weights.copy()
        decay = self.architecture.layers(np.broadcast_to(self.decay, weights.shape))[-1][:, 0]
        diagonals(products)[...] += decay + RIDGE * products.trace(axis1=1, axis2=2)[:, None]
        self.architecture.layers(solved)[-1][...] = np.linalg.solve(products, goals).mT
        return solved

    @property
    def _is_narrow(self) -> bool:
        size = self.architecture.weight_count
        return not self.classifies and size <= MAX_COMPILED_WEIGHTS and self.rows <= MAX_COMPILED_ROWS

    def _compiled(self, weights: Floats, derive: bool) -> list[Floats]:
        self._watch_the_clock()
        return back_propagate(self.architecture, weights, self.inputs, self.targets, self.shares, derive)

    def _watch_the_clock(self) -> None:
        if self.expired():
            raise OutOfTime

    def _decayed(self, weights: Floats, errors: Floats, halves: Floats) -> tuple[Floats, Floats]:
        pull = self.decay * weights
        return errors + np.vecdot(pull, weights), 2 * (halves + pull)

    def _sum(self, weights: Floats, measure: Callable[[Tile], list[Floats]]) -> list[Floats]:
        """Tiles are summed in one order, so the number of threads does not change the result."""

        def measured(networks: slice, rows: slice) -> list[Floats]:
            self._watch_the_clock()
            shares = self.shares[networks if len(self.shares) > 1 else slice(None), None, rows]
            data = self.inputs[:, rows], self.targets[:, rows], shares
            return measure(Tile(self.architecture, weights[networks], *data, self.classifies))

        width = sum(self.architecture.sizes[1:])
        height = min(self.rows, max(MIN_TILE_ROWS, TILE // width))
        groups, blocks = _slices(len(weights), max(1, TILE // (height * width))), _slices(self.rows, height)
        if len(groups) == len(blocks) == 1:
            return measured(*groups, *blocks)
        with ThreadPoolExecutor(self.n_jobs) as threads:
            spread = threads.map if self.n_jobs > 1 and len(blocks) >= MIN_THREADED_TILES else map
            sums = [reduce(_added, spread(partial(measured, networks), blocks)) for networks in groups]
        return [np.concatenate(parts) for parts in zip(*sums, strict=True)]


def diagonals(matrices: Floats) -> Floats:
    """A view, which can be written to."""
    view: Floats = np.einsum("nii->ni", matrices)
    return view


def _slices(total: int, most: int) -> list[slice]:
    return [slice(start, start + most) for start in range(0, max(total, 1), most)]


def _added(totals: list[Floats], parts: list[Floats]) -> list[Floats]:
    return [total + part for total, part in zip(totals, parts, strict=True)]
