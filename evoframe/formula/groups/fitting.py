"""Fits and scores a mixed model, by Laplace's approximation.

The deviations' spread is fitted too, by MacKay's fixed point, so each group's value costs only as much as
its rows say about it.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evoframe.engine.clock import out_of_time
from evoframe.formula.evidence.likelihood import NOISE_PARAMETER_NATS
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.evidence.prior import Prior
from evoframe.formula.groups.linearised import Linearised
from evoframe.formula.groups.mixed import Effect, MixedFit, MixedModel
from evoframe.formula.groups.skeletons import Skeleton
from evoframe.formula.programs import Programs
from evoframe.formula.tree import Tree, columns_in


class Effort(NamedTuple):
    tolerance: float
    """A fit stops once a step changes its evidence by fewer nats."""
    iterations: int
    noise_changes: int


ROUGH, USUAL, FINE, FINEST = Effort(0.5, 7, 1), Effort(0.1, 15, 1), Effort(1e-4, 50, 2), Effort(1e-11, 100, 0)
"""To screen skeletons, to compare them, for the chosen one, and for a user's own formula."""


class MixedFitter(MixedModel):
    def fitted(self, fit: MixedFit, effort: Effort = USUAL) -> MixedFit:
        """From that start, with the noise fitted in turn, and scored."""
        tolerance, iterations, changes = effort
        while state := self._converged(fit, tolerance, iterations):
            fit, noise = state.fit, self._noise(state)
            is_same = noise.loss == fit.noise.loss and np.array_equal(noise.ordinary, fit.noise.ordinary)
            if is_same or not changes:
                noise = fit.noise._replace(is_exact=noise.is_exact)
                return replace(fit, noise=noise, score=self._score(state))
            fit, changes = self.under(fit, noise), changes - 1
        return replace(fit, score=math.inf)

    def under(self, fit: MixedFit, noise: Noise) -> MixedFit:
        """With the same spreads under another noise model."""
        old, new = (math.sqrt(loss.unit(self.data.target)) for loss in (fit.noise.loss, noise.loss))
        effects = {e: own._replace(looseness=own.looseness * old / new) for e, own in fit.effects.items()}
        return replace(fit, effects=effects, noise=noise)

    def adopted(self, fit: MixedFit) -> MixedFit:
        """A start on these rows, from a fit to others."""
        effects = {
            effect: own._replace(values=np.zeros(len(self.factors[effect.factor])))
            for effect, own in fit.effects.items()
        }
        noise = Noise.throughout(self.data, fit.noise.loss)
        if not fit.noise.ordinary.all():
            noise = noise._replace(ordinary=self.starting_noises(fit.tree)[-1].ordinary)
        return replace(fit, effects=effects, noise=noise)

    def starting_noises(self, pooled: Tree) -> list[Noise]:
        """Even noise; and without the outliers from a fit to all groups, lest one group bend to them."""
        even = Noise.throughout(self.data, self.objective.likelihood.extremes[0])
        noise = even if self.objective.named_loss else self.objective.noise(self.objective.programs([pooled]))
        return [even] if noise.ordinary.all() else [even, noise._replace(is_exact=False)]

    def _noise(self, state: Linearised) -> Noise:
        noise = self.objective.likelihood.noise(state.predictions, state.constants)
        is_exact = noise.is_exact and 2 * state.spare > self.data.rows
        if loss := self.objective.named_loss:  # a robust one weighs its outliers down by itself
            noise = Noise.throughout(self.data, loss)
        return noise._replace(is_exact=is_exact)

    def _score(self, state: Linearised) -> float:
        """That of the typical formula, with the errors that the groups' own leave, and the groups' price."""
        fit, objective = state.fit, self.objective
        errors = objective.likelihood.nats(state.predictions[None], np.array([state.constants]))
        program = objective.programs([fit.tree])
        score = objective.scores(program, errors + state.deviation_nats)[0]
        prices = sum(self.price(fit.skeleton, effect) for effect in fit.effects)
        return float(np.nan_to_num(score + self._unearned(fit, program), nan=np.inf, posinf=np.inf)) + prices

    def _unearned(self, fit: MixedFit, program: Programs) -> float:
        """The prior knows a textbook curve by its build, and so favours one with the wrong signs too.

        Here each curve is fitted under its own name, so a look-alike is priced as any other formula.
        """
        if fit.skeleton.hint or len(columns_in(fit.tree)) != 1 or fit.curve_on(self.data.columns):
            return 0.0
        return float(self._prior_without_curves.nats(program)[0] - self.objective.prior.nats(program)[0])

    @cached_property
    def _prior_without_curves(self) -> Prior:
        prior, knowledge = self.objective.prior, replace(self.objective.knowledge, curves=())
        known = knowledge.known_shapes(len(self.data.names), prior.weights.curve)
        return Prior(self.data, self.objective.primitives, prior.weights, known)

    def price(self, skeleton: Skeleton, effect: Effect) -> float:
        """For choosing the factor and any dormant parameter, and for a spread that more groups fix better."""
        dormant = len(skeleton.start) - skeleton.fitted if effect.parameter >= skeleton.fitted else 0
        choices, groups = len(self.factors) * (1 + dormant), len(self.factors[effect.factor])
        return NOISE_PARAMETER_NATS + math.log(choices) + math.log(max(groups - 1, 1)) / 2

    def _converged(self, fit: MixedFit, tolerance: float, iterations: int) -> Linearised | None:
        state, before = None, math.inf
        for left in reversed(range(iterations)):
            try:
                state = Linearised(self, fit, state.free if state else None)
                nats = state.nats(state.sum_of_squares) + state.deviation_nats
                if not left or abs(before - nats) < tolerance or (before < math.inf and out_of_time()):
                    break
                fit, before = state.improved(), nats
            except np.linalg.LinAlgError, ArithmeticError:
                break
        return state
