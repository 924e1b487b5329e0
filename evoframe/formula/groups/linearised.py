"""One Gauss-Newton step of a mixed model, and all that its Jacobian says about the fit."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.groups.bordered import FLOOR, Bordered, Solution, Unknowns
from evoframe.formula.groups.mixed import Deviations, Effect, MixedFit, MixedModel

DAMPINGS = (0.0, 1e-5, 1e-3, 0.1, 10.0)
REDUNDANT = 1e-9
"""A parameter with no more of its Jacobian outside the earlier ones' adds nothing to them."""
LEAST_FREEDOM = 1e-3


class Linearised:
    """The least-squares problem around a fit. The factor with most groups has the blocks."""

    def __init__(self, model: MixedModel, fit: MixedFit, free: list[int] | None = None) -> None:
        self.model, self.fit, data, factors = model, fit, model.data, model.factors
        self.predictions, derivatives = model.with_jacobian(fit)
        targets, weights = fit.noise.loss.least_squares(data.target, self.predictions)
        root_weights = np.sqrt(weights * data.weights * fit.noise.ordinary)
        self.residuals = (targets - self.predictions) * root_weights
        self._squares = float(model.squares(self.predictions, fit.noise).sum())
        if not math.isfinite(self._squares + self.residuals.sum()):
            raise FloatingPointError
        self.jacobian, self.scales = _normalised(derivatives * root_weights)
        self.free = self._free() if free is None else free
        """The parameters whose typical values are fitted."""

        self.main = max((e.factor for e in fit.effects), key=lambda f: (len(factors[f]), f), default=None)
        self.in_blocks = [effect for effect in fit.effects if effect.factor == self.main]
        self._in_border, border = {}, [self.jacobian[self.free]]
        for effect in (effect for effect in fit.effects if effect.factor != self.main):
            first, factor = sum(map(len, border)), factors[effect.factor]
            self._in_border[effect] = slice(first, first + len(factor))
            border.append(
                np.equal.outer(range(len(factor)), factor.group_of) * self.jacobian[effect.parameter]
            )
        blocks = self.jacobian[[effect.parameter for effect in self.in_blocks]]
        self._factor = model.ungrouped if self.main is None else factors[self.main]
        self._system = Bordered(np.vstack(border), blocks, self._factor, self.residuals)
        self.solution = self._solved()

    def entries(self, unknowns: Unknowns, effect: Effect) -> Floats:
        """The entries for an effect's groups."""
        if effect in self._in_border:
            return unknowns.border[self._in_border[effect]]
        return unknowns.blocks[:, self.in_blocks.index(effect)]

    @cached_property
    def freedoms(self) -> dict[Effect, float]:
        """How many constants each effect's deviations are worth."""
        variances = self.solution.variances
        return {
            effect: max(float(np.sum(1 - self._precision(effect) * self.entries(variances, effect))), 0)
            for effect in self.fit.effects
        }

    @property
    def constants(self) -> int:
        """Those that are fitted without a spread."""
        own = (len(values) for values, looseness, _ in self.fit.effects.values() if looseness == math.inf)
        return len(self.free) + sum(own)

    @cached_property
    def spare_rows(self) -> float:
        return max(float(self.fit.noise.ordinary.sum()) - self.constants, 1.0)

    @property
    def spare(self) -> float:
        """The degrees of freedom that are left for the noise."""
        return float(self.fit.noise.ordinary.sum()) - len(self.free) - sum(self.freedoms.values())

    @cached_property
    def sum_of_squares(self) -> float:
        return max(self._squares, self.model.least_squares(self.fit.noise.loss))

    @property
    def variance(self) -> float:
        """The noise's, on the scale of `residuals`."""
        return self.model.known_variance or float(self.residuals @ self.residuals) / max(self.spare, 1)

    @cached_property
    def deviation_nats(self) -> float:
        """What integrating over the deviations adds to the likelihood's nats for the same errors."""
        priors = [(len(own.values), self._precision(effect)) for effect, own in self.fit.effects.items()]
        if not priors or not all(precision for _, precision in priors):
            return 0.0
        shared = self._system.corner[: len(self.free), : len(self.free)]
        volume = self.solution.log_determinant - np.log(np.linalg.eigvalsh(shared).clip(0) + FLOOR).sum()
        volume -= sum((groups - 1) * math.log(p) + math.log(p + FLOOR) for groups, p in priors)
        squares = self.sum_of_squares
        return float(self.nats(squares + self.fit.penalty) - self.nats(squares) + volume / 2)

    def nats(self, squares: Any) -> Any:
        """How the likelihood's nats go with a sum of squares."""
        return squares if self.model.known_variance else self.spare_rows / 2 * np.log(squares)

    def improved(self) -> MixedFit:
        """After a step that lowers the penalised squares, with the spreads that then suit the deviations."""
        fit, squares = self.fit, self._squares
        for damping in DAMPINGS:
            trial = self._moved((self._solved(damping) if damping else self.solution).step)
            reached = float(self.model.squares(self.model.predictions(trial), fit.noise).sum())
            if reached + trial.penalty < squares + fit.penalty:
                fit, squares = trial, reached
                break
        variance = max(squares, self.model.least_squares(fit.noise.loss)) / max(self.spare, 1)
        variance, effects = self.model.known_variance or variance, dict(fit.effects)
        for effect, (values, looseness, are_ratios) in fit.effects.items():
            scale = self.scales[effect.parameter]
            if looseness < math.inf:
                ratio = np.sum((values * scale) ** 2) / max(self.freedoms[effect], LEAST_FREEDOM) / variance
                effects[effect] = Deviations(values, math.sqrt(max(ratio, LEAST_FREEDOM)) / scale, are_ratios)
        return replace(fit, effects=effects)

    def gains(self, factor: int, loosenesses: Floats) -> Floats:
        """About the nats that each parameter would gain by varying, for each looseness beside a group's own.

        The loosenesses count in units of the error that a typical group's value would have by itself.
        """
        groups = self.model.factors[factor]
        curvatures, pulls = groups.sums(self.jacobian**2), groups.sums(self.jacobian * self.residuals)
        if factor == self.main:
            overlaps = groups.products(self.jacobian, self.jacobian[[e.parameter for e in self.in_blocks]])
            curvatures -= np.einsum("gpk,gkl,gpl->pg", overlaps, self.solution.inverses, overlaps)
        ratios = (loosenesses**2 * len(groups))[:, None, None]
        stiffness = 1 + ratios * np.maximum(curvatures, 0)
        squares = self.sum_of_squares + self.fit.penalty
        left = np.maximum(squares - (ratios * pulls**2 / stiffness).sum(axis=-1), FLOOR * squares)
        gains: Floats = self.nats(squares) - self.nats(left) - np.log(stiffness).sum(axis=-1) / 2
        return gains

    def repeats(self, effect: Effect) -> bool:
        """Whether those that vary by its factor can do all that it would, so that no group could tell."""
        others = [other.parameter for other in self.fit.effects if other.factor == effect.factor]
        return bool(others) and self._is_redundant(effect.parameter, others)

    @cached_property
    def _typical_jacobian(self) -> Floats:
        return _normalised(self.model.with_jacobian(replace(self.fit, effects={}))[1])[0]

    def _is_redundant(self, parameter: int, others: list[int]) -> bool:
        span, own = self._typical_jacobian[others].T, self._typical_jacobian[parameter]
        return bool(np.linalg.norm(own - span @ np.linalg.lstsq(span, own)[0]) <= REDUNDANT)

    def _free(self) -> list[int]:
        """The constants, and each dormant parameter that varies and does what they cannot."""
        fit = self.fit
        apart = [effect.parameter for effect, own in fit.effects.items() if own.looseness == math.inf]
        free = [parameter for parameter in range(fit.skeleton.fitted) if parameter not in apart]
        for parameter in sorted(parameter for parameter in fit.varying if parameter >= fit.skeleton.fitted):
            if not self._is_redundant(parameter, free):
                free.append(parameter)
        return free

    def _precision(self, effect: Effect) -> float:
        return float((self.fit.effects[effect].looseness * self.scales[effect.parameter]) ** -2)

    def _solved(self, damping: float = 0) -> Solution:
        border, size = len(self._system.corner), len(self.in_blocks)
        precisions = Unknowns(np.zeros(border), np.zeros((1, size)))
        present = Unknowns(np.zeros(border), np.zeros((len(self._factor), size)))
        for effect, own in self.fit.effects.items():
            self.entries(precisions, effect)[:] = self._precision(effect)
            self.entries(present, effect)[:] = own.values * self.scales[effect.parameter]
        return Solution(self._system, precisions._replace(blocks=precisions.blocks[0]), present, damping)

    def _moved(self, step: Unknowns) -> MixedFit:
        typical, effects = self.fit.typical.copy(), {}
        typical[self.free] += step.border[: len(self.free)] / self.scales[self.free]
        for effect, (values, looseness, are_ratios) in self.fit.effects.items():
            parameter, growth = effect.parameter, 1.0
            values = values + self.entries(step, effect) / self.scales[parameter]
            if parameter in self.free or looseness == math.inf:
                typical[parameter] += values.mean()
                values -= values.mean()
            if are_ratios:
                growth = np.exp(typical[parameter] / self.fit.typical[parameter] - 1)
                typical[parameter] = growth * self.fit.typical[parameter]
            effects[effect] = Deviations(values * growth, looseness * growth, are_ratios)
        return replace(self.fit, typical=typical, effects=effects)


def _normalised(rows: Floats) -> tuple[Floats, Floats]:
    """Each at length 1, and the lengths that they had. Squaring them as they are could overflow."""
    peaks = np.abs(rows).max(axis=1)
    peaks[peaks == 0] = 1
    rows = rows / peaks[:, None]
    lengths = np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1))
    return rows / lengths[:, None], peaks * lengths
