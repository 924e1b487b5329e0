"""The search may see a sample. Its finalists are compared on more rows, and the best is fitted to all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evoframe.dataset import Dataset
from evoframe.engine.clock import Clock, out_of_time, time_left
from evoframe.errors import EvoframeError
from evoframe.formula.evaluator.evaluation import losses
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.loss import SQUARED, Loss
from evoframe.formula.origins import Origins
from evoframe.formula.search.objective import Objective
from evoframe.formula.search.selection import Candidate

COMPARED_ROWS, REWEIGHTED_ROWS = 20_000, 100_000
"""The most rows on which formulas are compared; and for the last fit, unless it is by plain least squares."""
MEASURED_CELLS = 8_000_000
"""The most rows times formulas to measure under the squared loss. A larger table gets a thinner front."""
SECONDS_PER_ROW, LOSS_CALLS = 3e-7, 20
SLOWER = 4
"""How much longer measuring takes under any other loss, or with a primitive that runs in Python."""
REFITTING_SHARE, ITERATIONS = 0.25, 5
"""Of the time left. The sample's fit starts at its optimum, so it understates the work."""


class Choice(NamedTuple):
    candidates: Sequence[Candidate]
    """The chosen one first."""
    objective: Objective
    """On the rows that it was last fitted to."""
    noise: Noise


@dataclass
class WholeTable:
    objective: Objective
    """The search's own."""
    data: Dataset

    @cached_property
    def judge(self) -> Objective:
        """The objective on the rows where finalists are compared."""
        return self.objective.on(self._at_most(COMPARED_ROWS))

    def usual_seconds(self) -> float:
        """A user's loss may be slow at any size, so one call is timed."""
        data, clock = self.data, Clock()
        self.objective.loss.mean(data.target, data.target, data.weights)
        by_size = data.rows * SECONDS_PER_ROW * (SLOWER if self.objective.calls_python else 1)
        return max(LOSS_CALLS * clock.elapsed, by_size)

    def final_rows(self, loss: Loss) -> Dataset:
        """Those that the chosen formula's constants are fitted to, if there is time."""
        most = self.data.rows if loss is SQUARED else REWEIGHTED_ROWS
        return self._at_most(COMPARED_ROWS if self.objective.calls_python else most)

    def choice(self, ranked: Sequence[Candidate]) -> Choice:
        """The first that has a value on every row, and the later ones that there is time to measure."""
        for place, candidate in enumerate(ranked):
            best, objective, noise = self._last_fit(candidate)
            if losses(objective.programs([best.tree]), self.data, objective.primitives)[0] < np.inf:
                origins = Origins(self.objective.data.columns)
                kept = best, *self._affordable(ranked[place + 1 :], noise.loss)
                return Choice([c._replace(tree=origins.absorbed(c.tree)) for c in kept], objective, noise)
        raise EvoframeError("no formula was found that has a value on every row; search longer")

    def _last_fit(self, best: Candidate) -> tuple[Candidate, Objective, Noise]:
        judge, program = self.judge, self.judge.programs([best.tree])
        noise = (
            Noise.throughout(judge.data, judge.named_loss or SQUARED)
            if best.is_ridge
            else judge.noise(program)
        )
        if judge.data.rows == self.data.rows and (judge is self.objective or best.is_ridge):
            return best, judge, noise
        rows, clock = self.final_rows(noise.loss), Clock()
        judge.fitted(program, noise, ITERATIONS)
        affordable = judge.data.rows * max(1.0, REFITTING_SHARE * time_left() / clock.elapsed)
        final = judge.on(rows.spanning_sample(int(min(rows.rows, affordable))), noise.loss)
        noise = final.noise(program)
        tree = final.fitted(program, noise, ITERATIONS).tree(0, final.primitives)
        tree = final.knowledge.constraints.finished(tree, self.objective.data.columns) or best.tree
        return Candidate(tree, best.score, best.hint), final, noise

    def _affordable(self, others: Sequence[Candidate], loss: Loss) -> list[Candidate]:
        """The hints, the best, and the rest at even steps."""
        is_quick = loss is SQUARED and not self.objective.calls_python
        cells = 0 if out_of_time() else MEASURED_CELLS // (1 if is_quick else SLOWER)
        half = len(others) if self.data.rows <= COMPARED_ROWS else cells // self.data.rows // 2
        places = {*range(half), *np.linspace(len(others) - 1, 0, half + 1, dtype=int).tolist()}
        return [candidate for place, candidate in enumerate(others) if candidate.hint or place in places]

    def _at_most(self, rows: int) -> Dataset:
        seen = self.objective.data
        return seen if seen.rows >= min(rows, self.data.rows) else self.data.spanning_sample(rows)
