"""Searches a template's holes in turn, while polynomials mend those that are still open.

Holes can often trade an offset or a scale, and a hole is simple at one such gauge only. So the
gauge is left free whenever a formula is tried, and a hole that is settled is tried without its offset.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter

import numpy as np

from evoframe import Dataset
from evoframe.formula import Tree, call, size
from evoframe_given.templates.fitting import JointFit
from evoframe_given.templates.gauges import gauged, with_unit_coefficient, without_offset
from evoframe_given.templates.stand_ins import neutral_factors, power_product, relaxed
from evoframe_given.templates.template import Filling

MOST_TERMS, ROWS_PER_TERM = 45, 3
"""For the polynomial of one hole, and of all together."""
AS_GOOD, EXACT = 3.0, 1e-22
"""A loss within this factor of what a polynomial reaches, or below this share of a constant's, will do."""
OVERHEAD = 6
"""Nodes added to each formula's size, when formulas are compared by the digits that a node gains."""
MOST_FACTORS = 2
_MENDING, _TRIAL = (80, 3e-4), (40, 1e-3)
"""Iterations and tolerance."""
_REGAUGINGS, _REGAUGED_SLACK = ((without_offset, 0.8), (with_unit_coefficient, 0.6)), 100
"""Each with its chance; and the factor by which one may raise the loss, since mending follows."""


class Sweep:
    def __init__(
        self, rng: np.random.Generator, fit: JointFit, search: Callable[[Dataset], list[Tree]]
    ) -> None:
        self._rng, self._fit, self._search = rng, fit, search
        self._terms = min(MOST_TERMS, fit.data.rows // ROWS_PER_TERM // len(fit.template.names))

    def fillings(self, parents: Sequence[Filling]) -> Iterator[list[Filling]]:
        """Those that each search of a hole leads to, from the parent that polynomials mend best."""
        fit, holes = self._fit, self._rng.permutation(len(parents[0].holes)).tolist()
        starts = [parent._replace(holes=tuple(map(gauged, parent.holes))) for parent in parents]
        least, plain = min(((self._mended(start, holes)[1], start) for start in starts), key=itemgetter(0))
        unsettled = [h for h in holes if not self._will_do(self._mended(plain, {*holes} - {h})[1], least)]
        mended, least = self._mended(plain, unsettled := unsettled or holes[:1])
        while unsettled:
            hole = unsettled.pop(0)
            regauged = self._regauged(mended, least, [hole, *unsettled])
            if not (trials := self._trials(regauged, hole, unsettled)):
                return
            best, loss = max(trials, key=lambda trial: self._thrift(trial[0].holes[hole], trial[1]))
            yield [fit.fitted(_apart_from(trial, plain, unsettled))[0] for trial, _ in trials]
            plain = plain.with_hole(hole, best.holes[hole])
            if self._will_do(loss, least):
                mended, least = fit.fitted(best, *_MENDING)
                continue
            if not unsettled:  # its simplest formula has moved the gauge nearer to the right one
                mended, least = self._mended(best, [hole])
            unsettled.append(hole)

    def _trials(self, mended: Filling, hole: int, unsettled: list[int]) -> list[tuple[Filling, float]]:
        """Formulas for the hole, each fitted with all the rest, and their losses."""
        if not (wanted := self._fit.wanted(mended, hole)):
            return []
        holes = tuple(tree if h in unsettled else gauged(tree) for h, tree in enumerate(mended.holes))
        free = mended._replace(holes=holes)

        def tried(tree: Tree) -> tuple[Filling, float]:
            return self._fit.fitted(free.with_hole(hole, tree), *_TRIAL)

        trials = [] if unsettled else self._grown(free, hole, wanted)
        if any(loss <= EXACT * self._fit.baseline for _, loss in trials):
            return trials
        return trials + [tried(gauged(tree)) for tree in self._search(wanted)]

    def _grown(self, free: Filling, hole: int, wanted: Dataset) -> list[tuple[Filling, float]]:
        """A product of powers, then with its best further factors. Unlike a search, this suits any gauge."""
        if not (product := power_product(wanted)):
            return []
        steps = [self._fit.fitted(free.with_hole(hole, product), *_TRIAL)]
        while len(steps) <= MOST_FACTORS and steps[-1][1] > EXACT * self._fit.baseline:
            last = steps[-1][0]
            longer = [
                call("mul", last.holes[hole], factor) for factor in neutral_factors(self._rng, wanted.columns)
            ]
            trials = [self._fit.fitted(last.with_hole(hole, tree), *_TRIAL) for tree in longer]
            steps.append(min(trials, key=itemgetter(1)))
        return steps

    def _will_do(self, loss: float, least: float) -> bool:
        return loss <= AS_GOOD * least + EXACT * self._fit.baseline

    def _thrift(self, tree: Tree, loss: float) -> float:
        """Patches gain digits too, but fewer for each node than the right form does."""
        return float(-np.log(loss / self._fit.baseline + EXACT) / (size(tree) + OVERHEAD))

    def _mended(self, filling: Filling, holes: Iterable[int]) -> tuple[Filling, float]:
        template, data = self._fit.template, self._fit.data
        values = template.values_of_uses(filling, data)
        for hole in holes:
            use = template.first_use(hole)
            own = template.arguments(use, data), values[template.uses.index(use)]
            filling = filling.with_hole(hole, relaxed(self._rng, filling.holes[hole], *own, self._terms))
        return self._fit.fitted(filling, *_MENDING)

    def _regauged(self, mended: Filling, least: float, unsettled: list[int]) -> Filling:
        """Where the fit allows, with the settled holes' offsets at 0, or their scales at 1."""
        for hole in sorted({*range(len(mended.holes))} - {*unsettled}):
            for held, chance in _REGAUGINGS:
                if self._rng.random() < chance:
                    trial, loss = self._fit.fitted(
                        mended.with_hole(hole, held(mended.holes[hole])), *_MENDING
                    )
                    if self._will_do(loss, _REGAUGED_SLACK * least):
                        mended = trial
        return mended


def _apart_from(filling: Filling, plain: Filling, holes: list[int]) -> Filling:
    """With those holes as they were before they were mended."""
    return filling._replace(
        holes=tuple(plain.holes[h] if h in holes else tree for h, tree in enumerate(filling.holes))
    )
