"""Fits the parameters and all holes' constants together, and works out what one hole should be."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from evoframe import Dataset, Floats, Memory
from evoframe.formula import (
    SQUARED,
    Archive,
    Tree,
    evaluate,
    exactly,
    fitted_values,
    tidy,
    with_constants,
)
from evoframe_given.templates.problem import TemplateProblem
from evoframe_given.templates.template import Filling

NEWTON_STEPS, NUDGE = 5, 1e-6
MILD_SHARE = 0.05
"""A correction is mild if the form's curvature changes it by less."""
EVEN_NOISE_CHANCE = 0.3
"""That the noise is taken as even, since a wrong formula's errors mislead about it."""
SNAPPING_PASSES = 2


class JointFit:
    """On a sample of the rows, weighted to suit the noise around the best formula so far."""

    def __init__(self, rng: np.random.Generator, problem: TemplateProblem, memory: Memory, rows: int) -> None:
        self.problem, self.template = problem, problem.template
        best, noise, data = Archive(memory).best, problem.noise(memory), problem.data
        drawn = rng.permutation(data.rows)
        if problem.objective.named_loss:
            self.data, self.loss = data.take(drawn[:rows]), problem.objective.loss
        elif rng.random() < EVEN_NOISE_CHANCE:
            self.data, self.loss = data.take(drawn[:rows]), SQUARED
        else:
            guide = evaluate(best, data.columns, problem.primitives)[0] if len(best) else None
            data, self.loss = noise.loss.working(data, guide)
            self.data = data.take(drawn[noise.ordinary[drawn]][:rows])

    def from_starts(
        self, filling: Filling, starts: Floats, iterations: int, tolerance: float
    ) -> tuple[Floats, Floats]:
        settings = self.problem.primitives, self.loss, iterations, tolerance
        return self.problem.bounds.fitted(self.template.model(filling), starts, self.data, *settings)

    def fitted(
        self, filling: Filling, iterations: int = 40, tolerance: float = 1e-6
    ) -> tuple[Filling, float]:
        values, losses = self.from_starts(filling, filling.values[None], iterations, tolerance)
        return filling.with_values(values[0]), float(losses[0])

    @cached_property
    def baseline(self) -> float:
        """The loss of a constant."""
        y, weights = self.data.target, self.data.weights
        mean = self.loss.link(np.full(len(y), np.average(y, weights=weights)))
        return float(self.loss.mean(y, mean, weights)) or 1.0

    def tidied(self, filling: Filling) -> Filling:
        return filling._replace(holes=tuple(tidy(tree, self.problem.primitives) for tree in filling.holes))

    def score(self, filling: Filling) -> float:
        return float(self.problem.scores(self.problem.programs([self.template.tree(filling)]))[0])

    def wanted(self, filling: Filling, hole: int) -> Dataset | None:
        """The values that the hole should have for the whole to fit, weighted by how much each matters."""
        template, data, use = self.template, self.data, self.template.first_use(hole)
        uses, place = template.values_of_uses(filling, data), template.uses.index(use)
        present = uses[place].copy()

        def outer(values: Floats) -> Floats:
            uses[place] = values
            return template.outer_values(filling, data, uses)

        target, weights = self.loss.least_squares(data.target, outer(present))
        nudge = NUDGE * (np.abs(present) + (np.median(np.abs(present)) or 1.0))
        derivatives = (outer(present + nudge) - outer(present - nudge)) / (2 * nudge)
        linear = solved = present + (target - outer(present)) / derivatives
        for _ in range(NEWTON_STEPS):
            solved = solved + (target - outer(solved)) / derivatives
        # Small errors can be undone exactly. Undoing noise through a curved form would bias it.
        is_mild = np.abs(solved - linear) <= MILD_SHARE * np.abs(linear - present)
        values, weights = np.where(is_mild, solved, linear), data.weights * weights * derivatives**2
        known = np.isfinite(values * weights) & (weights > 0) & (np.abs(values) < 1e100)
        if known.sum() < 2:
            return None
        shares = weights[known] / weights[known].max()
        return Dataset.of(template.arguments(use, data).T[known], values[known], shares)

    def snapped(self, filling: Filling) -> Filling:
        """With each constant of the holes made exact or dropped, if that improves the score.

        This also removes those that only repeat what a parameter or another hole does.
        """
        best, least = filling, self.score(filling)
        for hole in [*range(len(best.holes))] * SNAPPING_PASSES:
            for place in reversed(range(len(fitted_values(best.holes[hole])))):
                for trial in self._snaps(best, hole, place):
                    if (score := self.score(trial)) < least:
                        best, least = trial, score
                        break
        return best

    def _snaps(self, filling: Filling, hole: int, place: int) -> Iterator[Filling]:
        """Each fitted afresh. Another constant may have to make up for a change of scale, however large."""
        tree = filling.holes[hole]
        for value in fitted_values(tree)[place : place + 1]:
            for number in dict.fromkeys([0.0, round(2 * value) / 2, float(np.sign(value))]):
                held = filling.with_hole(hole, tidy(_held(tree, place, number), self.problem.primitives))
                each = np.eye(len(held.values))
                powers = np.vstack([np.zeros(len(each)), each, -each, np.ones(len(each))])
                starts, losses = self.from_starts(
                    held, held.values * (number / value if number else 1) ** powers, 1, 0
                )
                yield self.fitted(held.with_values(starts[losses.argmin()]), tolerance=1e-9)[0]


def _held(tree: Tree, place: int, number: float) -> Tree:
    count = len(fitted_values(tree))
    return with_constants(tree, (exactly(number) if other == place else None for other in range(count)))
