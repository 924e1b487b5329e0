"""A pool of flat programs that holds, for each level of loss, the shortest program that reaches it."""

from collections.abc import Sequence

import numpy as np

from evoframe import Dataset, Floats, Indices
from evoframe.formula import SQUARED, Constant, Programs, Tree, call, fit_constants
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.editing.mutation import mutation_for


class Pool:
    """Its members stand in order of loss. It raises ArithmeticError if no founder has a value on the rows."""

    def __init__(self, founders: Sequence[Tree], rows: Dataset, context: Context) -> None:
        self._rows, self._context, self._mutation = rows, context, mutation_for(context.primitives)
        self._floor = tuning.EXACT_LOSS * np.average(rows.target**2, weights=rows.weights)
        scaled = (call("add", call("mul", Constant(1.0), tree), Constant(0.0)) for tree in founders)
        programs = Programs.from_trees(scaled, context.primitives)
        programs = programs[programs.lengths <= tuning.POOL_WIDTH]
        self._members, self._losses, self._complexities = programs[:0], np.empty(0), np.empty(0, np.intp)
        self._admit(programs)
        if not len(self._members):
            raise ArithmeticError
        self._first_losses = self._losses

    @property
    def is_exact(self) -> bool:
        return bool(self._losses[0] <= self._floor)

    def breed(self, rng: np.random.Generator, leaves: Indices, usual: float) -> None:
        """One brood, mostly of the best parents near that complexity; once one is exact, near its own."""
        distances = np.log(self._complexities / (self._complexities[0] if self.is_exact else usual))
        chances = np.exp(-((distances / tuning.SIZE_SCATTER) ** 2) / 2) + tuning.ANY_SIZE
        chances /= (1.0 + self._ranks) ** tuning.GREED
        parents = rng.choice(len(chances), tuning.BROOD, p=chances / chances.sum())
        self._admit(self._mutation.children(rng, self._members, parents, leaves))

    def finds(self) -> list[Tree]:
        """The members that are shorter than every better one, but for the founders."""
        is_shorter = self._complexities < np.minimum.accumulate(np.r_[np.inf, self._complexities])[:-1]
        is_new = ~np.isin(self._losses, self._first_losses) | (self._losses <= self._floor)
        rows = np.flatnonzero(is_shorter & is_new)
        return [self._members.tree(row, self._context.primitives) for row in rows.tolist()]

    def _admit(self, young: Programs) -> None:
        """All get a rough fit, and those that would then have a place a close one."""
        members = len(self._members)
        young, losses = self._fitted(young, *tuning.ROUGH_FIT)
        losses = np.r_[self._losses, losses]
        complexities = np.r_[self._complexities, self._mutation.complexities(young)]
        kept, _ = self._survivors(losses, complexities)
        promising = kept[kept >= members]
        young, losses[promising] = self._fitted(young[promising - members], *tuning.CLOSE_FIT)
        contenders = np.r_[:members, promising]
        kept, self._ranks = self._survivors(losses[contenders], complexities[contenders])
        self._members = Programs.concatenate([self._members, young])[kept]
        self._losses, self._complexities = losses[contenders[kept]], complexities[contenders[kept]]

    def _fitted(self, programs: Programs, iterations: int, tolerance: float) -> tuple[Programs, Floats]:
        primitives, n_jobs = self._context.primitives, self._context.problem.n_jobs
        programs, losses = fit_constants(
            programs, self._rows, primitives, SQUARED, iterations, tolerance, n_jobs
        )
        return programs, np.maximum(losses, self._floor)

    def _survivors(self, losses: Floats, complexities: Indices) -> tuple[Indices, Indices]:
        """Best first, with each one's rank among those of its complexity."""
        rows = np.flatnonzero(losses < np.inf)
        rows = rows[complexities[rows].argsort(kind="stable")]
        levels = self._rows.rows / 2 * np.log(losses[rows]) // tuning.LEVEL_NATS
        rows = rows[np.unique(levels, return_index=True)[1]]
        order = complexities[rows].argsort(kind="stable")
        ranks, rising = np.empty(len(rows), np.intp), complexities[rows[order]]
        ranks[order] = np.arange(len(rows)) - rising.searchsorted(rising)
        return rows[ranks < tuning.MEMBERS_A_SIZE], ranks[ranks < tuning.MEMBERS_A_SIZE]
