"""What one call of an operator works with: the rows, the fragments and the forms to start from."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Dataset, Memory, Population, ranking
from evoframe.formula import LOSSES, Sum
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.forms import columns_in
from evoframe_assembly.fragments.atoms import relevance
from evoframe_assembly.fragments.library import Library
from evoframe_assembly.refining.refiner import Refiner
from evoframe_assembly.regimes import Regime, regime
from evoframe_assembly.representation import Forms, to_genomes
from evoframe_assembly.subproblems import Subproblem, part_of, whole


class Task:
    def __init__(
        self, rng: np.random.Generator, forms: Forms, memory: Memory, clock: Clock, dissent: float = 0.0
    ) -> None:
        self._rng, self._grammar, self._memory, self._clock = rng, forms.grammar, memory, clock
        self.regime = regime(memory)
        self.noisy = self.regime != Regime.EXACT
        self.context = self._under_drawn_noise(forms.context, dissent)
        self._effort = min(1.0, tuning.LEAST_EFFORT + self.context.data.rows / tuning.ROWS_FOR_FULL_EFFORT)

        self.breadth = tuning.BREADTH_BY_COLUMNS.get(len(self.context.own_columns), 1.0)

    def _under_drawn_noise(self, context: Context, dissent: float) -> Context:
        """The best form's noise or, with the chance `dissent`, another: a wrong form's errors mislead."""
        rng, leader = self._rng, context.problem.noise(self._memory)
        likelihood = context.problem.objective.likelihood
        others = [loss for loss in likelihood.extremes if loss != leader.loss or not leader.ordinary.all()]
        if dissent and not self.noisy and others[:1] == likelihood.extremes[:1]:
            dissent = max(dissent, tuning.DISSENT_IF_EXACT)
        if others and rng.random() < dissent:
            return context.under_only(others[rng.integers(len(others))])
        if (
            len(likelihood.losses) > 1
            and dissent < 1
            and rng.random() < dissent * tuning.MASKED_ROWS / context.data.rows
        ):
            return context.under_only(LOSSES["huber"])
        return context.under_best(
            self._memory, outliers=not self.noisy and rng.random() < tuning.DISSENT_IF_EXACT
        )

    def some(self, genomes: Array) -> Array:
        """Long forms are slow to fit, so a table without a law gets fewer parents, as does a tiny one."""
        share = self._effort * (tuning.EMPIRICAL_PARENTS if self.regime == Regime.EMPIRICAL else 1.0)
        return genomes[: math.ceil(share * len(genomes))]

    def rests(self, chance: float) -> bool:
        """Whether to skip work that seldom pays on a tiny table or, with this `chance`, on one without a law.

        Under a law's noise, it pays less once the first generations are over.
        """
        is_late = self.regime == Regime.NOISY and self._memory.get("assembly.turns", 0) > tuning.EARLY_TURNS
        share = 1.0 if self.regime == Regime.EMPIRICAL else tuning.NOISY_REST * is_late
        return bool(self._rng.random() > self._effort * (1 - chance * share))

    def view(self, rows: int) -> Dataset:
        """A few rows will do to test an exact law, but under noise the evidence is in their number."""
        if self.noisy:
            return self.context.view(self._rng, max(rows, tuning.NOISY_ROWS))
        return self.context.view(self._rng, rows, relative=self._rng.random() < tuning.RELATIVE_VIEW_CHANCE)

    def library(self, view: Dataset, size: float, plain: float, replacing: Sum = ()) -> Library:
        count = math.ceil(size * self._effort)
        return Library(self._rng, self._grammar, self._memory, view, count, plain, replacing)

    def likeliest_columns(self, part: Subproblem, count: int) -> list[int]:
        chances = relevance(self.context, self._memory, columns_in(part.old))
        order = np.argsort(-chances * self._rng.lognormal(0, tuning.RELEVANCE_SCATTER, len(chances)))
        return sorted(order[np.isin(order, self.context.varying)][:count].tolist())

    def parts(
        self, parents: Array, population: Population, view: Dataset, afresh: float
    ) -> Iterator[tuple[Subproblem, float]]:
        """The whole target, or parts of parents and of the best, each with its share of the work."""
        rng, best = self._rng, best_of(population, parents)
        hosts, spent = [*parents, *best], 0.0
        while spent < self.breadth and not (spent and self._clock.expired):
            share = self.breadth
            with suppress(ArithmeticError):
                if not spent and rng.random() < afresh:
                    part = whole(view, best[0].terms if self.noisy else (), self.context)
                else:
                    part = part_of(rng, hosts[rng.integers(len(hosts))].terms, view, self.context, self.noisy)
                    share = tuning.BREADTH_BY_COLUMNS.get(len(columns_in(part.old)), share)
                yield part, share
            spent += share

    def refined(self, guesses: Sequence[Sum], view: Dataset, keep: int) -> Array:
        refiner = Refiner(self._rng, self.context, self._memory, self._clock)
        return to_genomes(refiner.refine(guesses, view, math.ceil(self._effort * keep)))


def is_fresh(memory: Memory, work: str, skeleton: int, turns: int) -> bool:
    """Whether some work has yet to take all its turns on the best form, which has this skeleton."""
    last, taken = memory.get(f"assembly.{work}", (0, 0))
    taken = 1 + taken * (last == skeleton)
    memory[f"assembly.{work}"] = np.array([skeleton, taken])
    return bool(taken <= turns)


def best_of(population: Population, parents: Array) -> Array:
    """As many as there are parents, best first; the parents themselves before there is a population."""
    return population.genomes[ranking(population.costs)[: len(parents)]] if len(population) else parents
