"""What one call of an operator works with: the rows, the fragments and the forms to start from."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Dataset, Memory, Population, ranking
from evoframe.formula import LOSSES, Block, Sum
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.forms import columns_in
from evoframe_assembly.fragments.atoms import relevance
from evoframe_assembly.fragments.library import Library
from evoframe_assembly.refining.refiner import Refiner
from evoframe_assembly.refining.relaxing import Freedom
from evoframe_assembly.regimes import Regime, regime
from evoframe_assembly.representation import Forms, genomes_of
from evoframe_assembly.subproblems import Subproblem, part_of, whole


class Task:
    def __init__(
        self, rng: np.random.Generator, forms: Forms, memory: Memory, clock: Clock, dissent: float = 0.0
    ) -> None:
        self.rng, self._grammar, self.memory, self.clock = rng, forms.grammar, memory, clock
        self.regime = regime(memory)
        self.noisy = self.regime != Regime.EXACT
        self.context = self._under_drawn_noise(forms.context, dissent)
        self.breadth = tuning.BREADTH_BY_COLUMNS.get(len(self.context.own_columns), 1.0)

    def _under_drawn_noise(self, context: Context, dissent: float) -> Context:
        """The best form's noise or, with the chance `dissent`, another: a wrong form's errors mislead."""
        rng, leader = self.rng, context.problem.noise(self.memory)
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
            self.memory, outliers=not self.noisy and rng.random() < tuning.DISSENT_IF_EXACT
        )

    def some(self, genomes: Array) -> Array:
        """Long forms are slow to fit, so a table without a law gets fewer parents, as does a tiny one."""
        share = self.context.effort * (tuning.EMPIRICAL_PARENTS if self.regime == Regime.EMPIRICAL else 1.0)
        return genomes[: math.ceil(share * len(genomes))]

    def rests(self, chance: float) -> bool:
        """Whether to skip work that seldom pays on a tiny table or, with this `chance`, late under noise."""
        is_late = self.noisy and self.memory.get("assembly.turns", 0) > tuning.EARLY_TURNS
        return bool(self.rng.random() > self.context.effort * (1 - chance * is_late))

    def broods(self, generation: int, most: int) -> int:
        """Assembly is quickest at first. The longer a flawed form leads, the more editing is worth."""
        wanted = {
            Regime.EXACT: tuning.BROODS_A_GENERATION * (generation - tuning.GENERATIONS_WITHOUT_BROODS),
            Regime.NOISY: tuning.BROODS_IF_NOISY,
            Regime.EMPIRICAL: 0,
        }[self.regime]
        most = 1 if self.context.problem.objective.calls_python else most
        return math.ceil(self.context.effort * min(most, wanted))

    def view(self, rows: int, noisy_rows: int = tuning.NOISY_ROWS) -> Dataset:
        """A few rows will do to test an exact law, but under noise the evidence is in their number."""
        if self.noisy:
            return self.context.view(self.rng, max(rows, noisy_rows))
        return self.context.view(self.rng, rows, relative=self.rng.random() < tuning.RELATIVE_VIEW_CHANCE)

    def library(self, view: Dataset, size: float, plain: float, replacing: Sum = ()) -> Library:
        count = math.ceil(size * self.context.effort)
        return Library(self.rng, self._grammar, self.memory, view, count, plain, replacing)

    def likeliest_columns(self, part: Subproblem, count: int) -> list[int]:
        chances = relevance(self.context, self.memory, columns_in(part.old))
        order = np.argsort(-chances * self.rng.lognormal(0, tuning.RELEVANCE_SCATTER, len(chances)))
        return sorted(order[np.isin(order, self.context.varying)][:count].tolist())

    def host(self, parents: Array, best: Array) -> Sum:
        """A form to work on: a parent, or one of the best, and most likely the very best."""
        draw, is_leader = self.rng.random(), self.rng.random() < tuning.BEST_HOST_CHANCE
        host: Block = best[int(len(best) * draw**2)] if is_leader else parents[int(len(parents) * draw)]
        return host.terms

    def parts(
        self, parents: Array, population: Population, view: Dataset, afresh: float
    ) -> Iterator[tuple[Subproblem, float]]:
        """The whole target, or parts of parents and of the best, each with its share of the work."""
        rng, best = self.rng, best_of(population, parents)
        spent = 0.0
        while spent < self.breadth and not (spent and self.clock.expired):
            share = self.breadth
            with suppress(ArithmeticError):
                if not spent and rng.random() < afresh:
                    part = whole(view, best[0].terms if self.noisy else (), self.context)
                else:
                    part = part_of(rng, self.host(parents, best), view, self.context, self.noisy)
                    share = tuning.BREADTH_BY_COLUMNS.get(len(columns_in(part.old)), share)
                yield part, share
            spent += share

    def refined(
        self, guesses: Sequence[Sum], view: Dataset, keep: int, freedom: Freedom | None = None
    ) -> Array:
        refiner = Refiner(self.rng, self.context, self.memory, self.clock)
        return genomes_of(refiner.refine(guesses, view, math.ceil(self.context.effort * keep), freedom))


def is_fresh(memory: Memory, work: str, skeleton: int, turns: int) -> bool:
    """Whether some work has yet to take all its turns on the best form, which has this skeleton."""
    last, taken = memory.get(f"assembly.{work}", (0, 0))
    taken = 1 + taken * (last == skeleton)
    memory[f"assembly.{work}"] = np.array([skeleton, taken])
    return bool(taken <= turns)


def best_of(population: Population, parents: Array) -> Array:
    """As many as there are parents, best first; the parents themselves before there is a population."""
    return population.genomes[ranking(population.costs)[: len(parents)]] if len(population) else parents
