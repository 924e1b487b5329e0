"""Programs in, scores out: one table, its likelihood and the prior."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.dataset import Dataset
from evoframe.engine.clock import out_of_time
from evoframe.formula.evaluator.dispatch import dispatch
from evoframe.formula.evaluator.evaluation import batches, evaluate, jacobian, losses
from evoframe.formula.evaluator.fitting import fit_constants
from evoframe.formula.evidence.discrete import likelihood_of
from evoframe.formula.evidence.likelihood import Likelihood
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.evidence.prior import Prior
from evoframe.formula.evidence.structure import Weights
from evoframe.formula.knowledge.knowledge import Knowledge
from evoframe.formula.loss import LOSSES, SQUARED, Loss
from evoframe.formula.programs import Programs
from evoframe.formula.results.assessment import decomposed
from evoframe.formula.tree import Constant, Tree

FEW_CONSTANTS = 5
"""More can bring a wrong formula to the edge of exactness, but seldom a hundred times beyond it."""
ANNOUNCED_ORDINARY, LONE_LEVERAGE = 0.9, 0.9999
ITERATIONS, TOLERANCE = 20, 1e-7


class Objective:
    """A score is the negative log evidence in nats, above the likelihood's for the best constant.

    `loss` is the one that the user named. Without it, the noise is fitted with each formula.
    """

    def __init__(
        self, data: Dataset, knowledge: Knowledge, loss: Loss | None, weights: Weights, n_jobs: int
    ) -> None:
        self.data, self.knowledge, self.named_loss, self.n_jobs = data, knowledge, loss, n_jobs
        self.primitives = primitives = knowledge.primitives
        self.loss = (loss or SQUARED).never_negative(data.target)
        """What `losses` measures."""
        self.calls_python = bool(primitives.custom) and dispatch(primitives).calls_python
        self._weights = weights

    @cached_property
    def likelihood(self) -> Likelihood:
        return likelihood_of(self.data, self.named_loss, self._weights.digits)

    @cached_property
    def prior(self) -> Prior:
        known = self.knowledge.known_shapes(len(self.data.names), self._weights.curve)
        return Prior(self.data, self.primitives, self._weights, known, self.loss)

    def on(self, data: Dataset, loss: Loss | None = None) -> Objective:
        """The same for other rows; given a `loss`, with that noise model alone, which is quicker."""
        if data is self.data:
            return self
        other = Objective(data, self.knowledge, self.named_loss, self._weights, self.n_jobs)
        if loss and not self.named_loss:
            other.likelihood = Likelihood(
                data, {loss: 0.0}, self.likelihood.allows_outliers, self._weights.digits
            )
        return other

    def programs(self, trees: Iterable[Tree]) -> Programs:
        return Programs.from_trees(trees, self.primitives)

    def losses(self, programs: Programs) -> Floats:
        """The mean loss of each program; infinite where it breaks a constraint or has no value on a row."""
        if not self.knowledge.constraints.any:
            return losses(programs, self.data, self.primitives, self.loss, self.n_jobs)
        means, permitted = np.full(len(programs), np.inf), self.knowledge.constraints.permit(programs)
        if permitted.any():
            means[permitted] = losses(programs[permitted], self.data, self.primitives, self.loss, self.n_jobs)
        return means

    def scores(self, programs: Programs, error_nats: Floats | None = None) -> Floats:
        """Infinite where `losses` are. A model that is more than its program brings its own `error_nats`."""
        scores, constraints = self.prior.nats(programs), self.knowledge.constraints
        if constraints.any:
            scores[~constraints.permit(programs)] = np.inf
        if len(possible := np.flatnonzero(scores < np.inf)):
            errors = self.error_nats(programs[possible]) if error_nats is None else error_nats[possible]
            behaviour = self.prior.behaviour_nats(programs[possible], self.unexplained(errors))
            scores[possible] += errors - self.constant_nats + behaviour
        return scores

    def error_nats(self, programs: Programs) -> Floats:
        """The likelihood's part of each score."""
        nats, constants = np.empty(len(programs)), programs.tunable.sum(axis=1, dtype=np.float64)
        for batch in batches(len(programs), self.data.rows * len(self.likelihood.losses), self.n_jobs):
            nats[batch] = self.likelihood.nats(self._values(programs[batch]), constants[batch])
        return nats

    def noise(self, program: Programs) -> Noise:
        """Around one program. It is exact only if that cannot be put down to its many constants."""
        prediction, constants = self._values(program)[0], int(program.tunable.sum())
        noise = self.likelihood.noise(prediction, constants)
        if noise.is_exact and constants > FEW_CONSTANTS:
            error = np.median(np.abs(prediction - self.data.target) / self.likelihood.tolerances)
            return noise._replace(is_exact=bool(error < 0.01))
        return noise._replace(is_exact=noise.is_exact and (constants == 1 or self.data.rows > 2 * constants))

    def guidance(self, program: Programs) -> tuple[Noise, bool]:
        """The noise for a search to work under while this program leads; and whether it may stop.

        A needle can pass through any one row, so a row that a constant rests on alone counts as an outlier.
        """
        noise, constants = self.noise(program), program.tunable.sum()
        if not (noise.is_exact or self.likelihood.allows_outliers):
            return noise, False
        tolerances, (_, derivatives) = (
            self.likelihood.tolerances,
            jacobian(program, 0, self.data.columns, self.primitives),
        )
        leverages, _, _ = decomposed(
            np.nan_to_num(derivatives, posinf=0, neginf=0) * (tolerances.min() / tolerances)
        )
        ordinary = noise.ordinary & (leverages < LONE_LEVERAGE)
        # Outliers that nobody announced may be the part of the law that is still missing.
        is_solved = noise.is_exact and ordinary.mean() >= (ANNOUNCED_ORDINARY if self.named_loss else 1)
        is_solved = is_solved and len(np.unique(self.data.target)) > 2 * constants + 2  # else many would be
        return noise._replace(ordinary=ordinary) if ordinary.mean() > 0.5 else noise, bool(is_solved)

    def fitted(self, programs: Programs, noise: Noise, iterations: int = ITERATIONS) -> Programs:
        """With their likeliest constants under that noise. A robust loss sees its outliers too."""
        is_robust = noise.loss.is_robust(self.data.target)
        data = self.data if is_robust or noise.ordinary.all() else self.data.take(noise.ordinary)
        loss, tolerance = noise.loss.never_negative(data.target), 0 if is_robust else TOLERANCE
        return fit_constants(programs, data, self.primitives, loss, iterations, tolerance, self.n_jobs)[0]

    def refitted(self, programs: Programs, afresh: bool = False) -> Programs:
        """With their constants and their noise fitted in turn; `afresh`, from each kind of noise first."""
        if self.named_loss or not len(programs):
            return self.fitted(programs, Noise.throughout(self.data, self.named_loss or SQUARED))
        best, least = programs[np.arange(len(programs))], self.scores(programs)

        def keep_better(rows: Indices, noise: Noise) -> None:
            if not out_of_time():
                trials = self.fitted(best[rows], noise)
                better = (scores := self.scores(trials)) <= least[rows]
                best.values[rows[better]], least[rows[better]] = trials.values[better], scores[better]

        for loss in (*self.likelihood.extremes, LOSSES["huber"]) if afresh else ():
            keep_better(np.arange(len(best)), Noise.throughout(self.data, loss))
        noises = [self.noise(best[[row]]) for row in range(len(best))]
        kinds = np.array([hash((noise.loss, noise.ordinary.tobytes())) for noise in noises])
        for first in np.unique(kinds, return_index=True)[1]:
            keep_better(np.flatnonzero(kinds == kinds[first]), noises[first])
        return best

    @cached_property
    def constant(self) -> Constant:
        """The one that fits best."""
        data, middle = self.data, float(np.median(self.data.target))
        starts = [
            Constant(middle + float(np.average(data.target - middle, weights=data.weights))),
            Constant(middle),
        ]
        programs = self.programs(starts)
        if self.named_loss is not SQUARED:
            best = programs[[int(self.error_nats(programs).argmin())]]
            programs = self.fitted(best, self.noise(best))
        return Constant(float(programs.values[0, 0]))

    @cached_property
    def constant_nats(self) -> float:
        return float(np.nan_to_num(self.error_nats(self.programs([self.constant]))[0], posinf=0))

    def unexplained(self, error_nats: Floats) -> Floats:
        """About the noise's variance as a share of a constant's."""
        shares: Floats = np.exp(np.minimum(2 * (error_nats - self.constant_nats) / self.data.rows, 0))
        return shares

    def _values(self, programs: Programs) -> Floats:
        values: Floats = evaluate(programs, self.data.columns, self.primitives, self.n_jobs)
        return values
