"""Which few of many columns explain a target best for their price: a beam search that adds and drops."""

import math
from heapq import nsmallest

import numpy as np

from evoframe import Floats, Indices, Mask

type Subset = tuple[int, ...]

_CHILDREN = 8
_DEPENDENT = 1e-11
"""A column with less of its square left beside the chosen ones adds nothing."""


class Selection:
    """`columns` has one in each row. `own` marks the measurements of the state whose rate they explain."""

    def __init__(self, columns: Floats, target: Floats, nats: Floats, own: Mask, most: int) -> None:
        norms = np.sqrt(np.einsum("ln,ln->l", columns, columns))
        self._usable = np.isfinite(norms) & (norms > 0)
        self._columns = np.where(self._usable[:, None], columns / norms[:, None], 0)
        self._target, self._nats, self._most = target, nats, most
        self._total, self._products = target @ target, self._columns @ target
        self._gram, self._known = np.empty((len(nats), len(nats))), np.zeros(len(nats), np.bool_)
        self._rows, self._others, self._least = own.sum(), 0.0, self._total * 1e-15 + 1e-300

        # The other states' errors would mask how much better this one has become.
        self._levels: list[dict[frozenset[int], tuple[float, Subset]]] = []
        subset: Subset = ()
        for _ in range(most + 2):
            squares = self._additions(np.array([subset], np.intp))[0]
            subset = (*subset, int(squares.argmin())) if np.isfinite(squares.min(initial=np.inf)) else subset
        chosen = self._columns[list(subset)].T
        residuals = target - chosen @ np.linalg.lstsq(chosen, target)[0]
        self._others = float(residuals[~own] @ residuals[~own])
        self._least += max(float(residuals[own] @ residuals[own]), 1e-3 * self._others) / 2

    def best(
        self, starts: list[Subset], width: int, kinds: Indices, each: int, sweeps: int = 2
    ) -> list[Subset]:
        """The best that were met, up to `each` of one size. Of those of the same `kinds`, one counts."""
        self._levels, self._kinds = [{} for _ in range(self._most + 1)], kinds.tolist()
        expanded, reduced = set[Subset](), set[Subset]()
        starts = [(), *(start for start in starts if len(start) <= self._most)]
        for size in range(self._most + 1):
            self._offer([start for start in starts if len(start) == size])
        starts = starts[:2]
        for _ in range(sweeps):
            for size in range(self._most):
                due = {*self._beam(size, width), *(start for start in starts if len(start) == size)}
                self._extend(sorted(due - expanded), _CHILDREN * width)
                expanded |= due
            starts = []
            for size in range(self._most, 0, -1):
                beam = [subset for subset in self._beam(size, width // 2) if subset not in reduced]
                self._offer([smaller for subset in beam for smaller in _without_one(subset)])
                starts += _without_one(beam[0]) if beam else []
                reduced.update(beam)
        return [
            subset
            for _, subset in sorted(
                pair for level in self._levels for pair in nsmallest(each, level.values())
            )
        ]

    def completions(self, subset: Subset, among: Mask, count: int) -> list[Subset]:
        """The subset with each of the best few kinds of column. These are long shots, at half price."""
        costs = self._costs(self._additions(np.array([subset], np.intp))[0]) + self._nats / 2
        order = [column for column in costs.argsort().tolist() if among[column] and costs[column] < np.inf]
        firsts = {self._kinds[column]: column for column in reversed(order)}
        return [(*subset, column) for column in sorted(firsts.values(), key=costs.__getitem__)[:count]]

    def _beam(self, size: int, width: int) -> list[Subset]:
        return [subset for _, subset in nsmallest(width, self._levels[size].values())]

    def _note(self, subset: Subset, cost: float) -> None:
        level, kinds = self._levels[len(subset)], frozenset(self._kinds[column] for column in subset)
        if len(kinds) == len(subset) and cost < level.get(kinds, (math.inf,))[0]:
            level[kinds] = cost, subset

    def _costs(self, squares: Floats) -> Floats:
        costs: Floats = self._rows / 2 * np.log(np.maximum(squares - self._others, self._least))
        return costs

    def _offer(self, subsets: list[Subset]) -> None:
        """All of one size."""
        if subsets:
            chosen = np.array(subsets, np.intp)
            costs = self._costs(self._factorised(chosen)[2]) + self._nats[chosen].sum(axis=1)
            costs[~self._usable[chosen].all(axis=1)] = np.inf
            for subset, cost in zip(subsets, costs.tolist(), strict=True):
                self._note(subset, cost)

    def _extend(self, subsets: list[Subset], count: int) -> None:
        """Each by its best few columns, `count` in all."""
        if not subsets:
            return
        chosen = np.array(subsets, np.intp)
        costs = self._costs(self._additions(chosen)) + self._nats + self._nats[chosen].sum(axis=1)[:, None]
        each = min(count // len(subsets) + 1, costs.shape[1])
        columns = costs.argpartition(each - 1)[:, :each]
        for subset, best, own in zip(
            subsets, columns.tolist(), np.take_along_axis(costs, columns, 1).tolist(), strict=True
        ):
            for column, cost in zip(best, own, strict=True):
                self._note(tuple(sorted((*subset, column))), cost)

    def _additions(self, chosen: Indices) -> Floats:
        """For each subset and each further column, the sum of squares that is left."""
        inverse, explained, left = self._factorised(chosen)
        overlaps = inverse @ self._gram[chosen]
        novelty = 1 - np.einsum("wkl,wkl->wl", overlaps, overlaps)
        products = self._products - (explained[:, None] @ overlaps)[:, 0]
        return np.where(self._usable & (novelty > _DEPENDENT), left[:, None] - products**2 / novelty, np.inf)

    def _factorised(self, chosen: Indices) -> tuple[Floats, Floats, Floats]:
        """Inverse Cholesky factors, the target in each subset's basis, and the squares that are left."""
        if len(new := np.unique(chosen[~self._known[chosen]])):
            self._gram[new], self._known[new] = self._columns[new] @ self._columns.T, True
        gram = self._gram[chosen[:, :, None], chosen[:, None]] + _DEPENDENT / 100 * np.eye(chosen.shape[1])
        inverse = np.linalg.inv(np.linalg.cholesky(gram))
        explained = (inverse @ self._products[chosen][..., None])[..., 0]
        return inverse, explained, self._total - (explained**2).sum(axis=1)


def _without_one(subset: Subset) -> list[Subset]:
    return [subset[:place] + subset[place + 1 :] for place in range(len(subset))]
