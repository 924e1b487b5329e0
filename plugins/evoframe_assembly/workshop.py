"""What one call of an operator works with: the rows, the fragments and the forms to start from."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Dataset, Memory, Population, ranking
from evoframe_assembly.atoms import relevance
from evoframe_assembly.forms import Sum, columns_in
from evoframe_assembly.library import Library
from evoframe_assembly.parts import Part, part_of, whole
from evoframe_assembly.refining import Refinery
from evoframe_assembly.regimes import Regime, drawn_reading, regime
from evoframe_assembly.representation import Forms, to_genomes

NOISY_ROWS = 512
_SHARE_BY_COLUMNS = {1: 0.34, 2: 0.5}
"""A part in few columns needs few fragments, so several fit in one call."""


class Workshop:
    def __init__(
        self, rng: np.random.Generator, forms: Forms, memory: Memory, clock: Clock, dissent: float = 0.0
    ) -> None:
        self._rng, self._grammar, self._memory, self._clock = rng, forms.grammar, memory, clock
        reading = drawn_reading(rng, forms.bench.problem, memory, dissent)
        self.bench = forms.bench.under(reading).without_outliers(memory)
        self.regime = regime(memory)
        self.noisy = self.regime != Regime.EXACT
        self._effort = min(1.0, 0.1 + self.bench.data.rows / 40)  # a few rows can tell few forms apart

    def some(self, genomes: Array) -> Array:
        """Long forms are slow to fit, so a table without a law gets fewer parents, as does a tiny one."""
        share = self._effort * (0.6 if self.regime == Regime.EMPIRICAL else 1.0)
        return genomes[: math.ceil(share * len(genomes))]

    def rests(self, chance: float) -> bool:
        """Whether to skip work that seldom pays on a table without a law, or on a tiny one."""
        return bool(self._rng.random() > self._effort * (1 - chance * (self.regime == Regime.EMPIRICAL)))

    def view(self, rows: int) -> Dataset:
        """A few rows will do to test an exact law, but under noise the evidence is in their number."""
        if self.noisy:
            return self.bench.view(self._rng, max(rows, NOISY_ROWS))
        return self.bench.view(self._rng, rows, relative=self._rng.random() < 0.45)

    def library(self, view: Dataset, size: float, plain: float, replacing: Sum = ()) -> Library:
        count = math.ceil(size * self._effort)
        return Library(self._rng, self._grammar, self._memory, view, count, plain, replacing)

    def likeliest_columns(self, part: Part, count: int) -> list[int]:
        chances = relevance(self.bench, self._memory, columns_in(part.old))
        order = np.argsort(-chances * self._rng.lognormal(0, 0.5, len(chances)))
        return sorted(order[np.isin(order, self.bench.varying)][:count].tolist())

    def parts(
        self, parents: Array, population: Population, view: Dataset, afresh: float
    ) -> Iterator[tuple[Part, float]]:
        """The whole target, or parts of parents and of the best, each with its share of the work."""
        rng, best = self._rng, best_of(population, parents)
        hosts, spent = [*parents, *best], 0.0
        while spent < 1 and not (spent and self._clock.expired):
            share = 1.0
            with suppress(ArithmeticError):
                if not spent and rng.random() < afresh:
                    part = whole(view, best[0].terms if self.noisy else (), self.bench)
                else:
                    part = part_of(rng, hosts[rng.integers(len(hosts))].terms, view, self.bench, self.noisy)
                    share = _SHARE_BY_COLUMNS.get(len(columns_in(part.old)), 1.0)
                yield part, share
            spent += share

    def refined(self, guesses: Sequence[Sum], view: Dataset, keep: int) -> Array:
        refinery = Refinery(self._rng, self.bench, self._memory, self._clock)
        return to_genomes(refinery.refine(guesses, view, math.ceil(self._effort * keep)))


def best_of(population: Population, parents: Array) -> Array:
    """As many as there are parents, best first; the parents themselves before there is a population."""
    return population.genomes[ranking(population.costs)[: len(parents)]] if len(population) else parents
