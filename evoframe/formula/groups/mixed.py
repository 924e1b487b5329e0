"""Fits a shape in which some constants vary by group: a nonlinear mixed model, by Laplace's approximation.

A varying constant is its typical value plus a normal or log-normal deviation for each group.
The deviations' spread is fitted too, by MacKay's fixed point, so each group's value costs only as much as
its rows say about it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.engine.clock import out_of_time
from evoframe.formula.evaluator.evaluation import evaluate, jacobian
from evoframe.formula.evidence.likelihood import NOISE_PARAMETER_NATS
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.groups.bordered import FLOOR, Bordered, Solution, Unknowns
from evoframe.formula.groups.panel import Factor, Panel
from evoframe.formula.groups.shapes import Shape
from evoframe.formula.programs import CONSTANT, VARIABLE, Programs
from evoframe.formula.search.objective import Objective

DAMPINGS = (0.0, 1e-5, 1e-3, 0.1, 10.0)
REDUNDANT = 1e-9
"""A parameter with no more of its Jacobian outside the earlier ones' adds nothing to them."""
LEAST_FREEDOM = 1e-3


class Effort(NamedTuple):
    tolerance: float
    """A fit stops once a step changes its evidence by fewer nats."""
    iterations: int
    noise_changes: int


ROUGH, USUAL, FINE, FINEST = Effort(0.5, 7, 1), Effort(0.1, 15, 1), Effort(1e-4, 50, 2), Effort(1e-11, 100, 0)
"""To screen shapes, to compare them, for the chosen one, and for a user's own formula."""


class Effect(NamedTuple):
    """A parameter that varies by a factor."""

    parameter: int
    factor: int


class Deviations(NamedTuple):
    values: Floats
    """For each group."""
    looseness: float
    """Their standard deviation over the noise's. If it is infinite, each is fitted by itself."""
    are_ratios: bool = False
    """Whether they are normal on a logarithmic scale, which is stretched to agree at the typical value."""

    def around(self, typical: float) -> Floats:
        """Each group's value."""
        return typical * self.stretches(typical) if self.are_ratios else typical + self.values

    def stretches(self, typical: float) -> Floats:
        """How far each group's value moves with its deviation."""
        return np.exp(self.values / typical) if self.are_ratios else np.ones(len(self.values))


@dataclass(frozen=True, eq=False)
class Fit:
    shape: Shape
    typical: Floats
    effects: Mapping[Effect, Deviations]
    noise: Noise
    score: float = math.inf

    @property
    def penalty(self) -> float:
        """The prior's part of the sum of squares."""
        return sum(float(np.sum((own.values / own.looseness) ** 2)) for own in self.effects.values())

    @property
    def varying(self) -> list[int]:
        return [effect.parameter for effect in self.effects]

    def without(self, effect: Effect) -> "Fit":
        typical, effects = self.typical.copy(), {e: own for e, own in self.effects.items() if e != effect}
        if effect.parameter >= self.shape.fitted:
            typical[effect.parameter] = self.shape.start[effect.parameter]
        return replace(self, typical=typical, effects=effects)


class Fitter:
    """Fits and scores shapes on one panel. `objective` is on the panel's numbers."""

    def __init__(self, panel: Panel, objective: Objective) -> None:
        self.panel, self.objective, self.data, self.factors = panel, objective, objective.data, panel.factors
        self.ungrouped = Factor(-1, np.zeros(self.data.rows))
        least = math.exp(2 * np.log(objective.likelihood.tolerances).mean()) * self.data.weights.sum()
        self.least_squares = cache(lambda loss: float(least / loss.unit(self.data.target)))
        """The sum under a loss that errors of floating point alone would leave."""
        loss = objective.named_loss
        self.known_variance = 0.5 if loss and loss.knows_variance(self.data.target) else None
        """That of counts and of trials, whose squares are half their deviance."""
        self._programs: dict[Shape, Programs] = {}

    def fitted(self, fit: Fit, effort: Effort = USUAL) -> Fit:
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

    def under(self, fit: Fit, noise: Noise) -> Fit:
        """With the same spreads under another noise model."""
        old, new = (math.sqrt(loss.unit(self.data.target)) for loss in (fit.noise.loss, noise.loss))
        effects = {e: own._replace(looseness=own.looseness * old / new) for e, own in fit.effects.items()}
        return replace(fit, effects=effects, noise=noise)

    def adopted(self, fit: Fit) -> Fit:
        """A start on these rows, from a fit to others."""
        effects = {
            effect: own._replace(values=np.zeros(len(self.factors[effect.factor])))
            for effect, own in fit.effects.items()
        }
        return replace(fit, effects=effects, noise=Noise.throughout(self.data, fit.noise.loss))

    def predictions(self, fit: Fit) -> Floats:
        values: Floats = evaluate(*self.program(fit)[:2], self.objective.primitives)[0]
        return values

    def slopes(self, fit: Fit) -> tuple[Floats, Floats]:
        """The predictions, and their Jacobian in every parameter."""
        program, columns, owners = self.program(fit)
        nodes = np.flatnonzero(owners >= 0)
        predictions, slopes = jacobian(program, 0, columns, self.objective.primitives, nodes)
        slopes[~np.isfinite(slopes)] = 0
        slopes = np.equal.outer(range(len(fit.typical)), owners[nodes]) @ slopes
        for (parameter, factor), own in fit.effects.items():
            slopes[parameter] *= own.stretches(fit.typical[parameter])[self.factors[factor].group_of]
        return predictions, slopes

    def program(self, fit: Fit) -> tuple[Programs, Floats, Indices]:
        """With a further column for each varying parameter; those columns; and each node's parameter."""
        shape, features = fit.shape, fit.shape.features
        if shape not in self._programs:
            self._programs[shape] = self.objective.programs([shape.model])
        program = self._programs[shape][[0]]
        codes, values = program.codes[0], program.values[0]
        owners = np.where(codes == VARIABLE, values - features, -1).astype(np.intp)
        codes[owners >= 0], values[owners >= 0] = CONSTANT, fit.typical[owners[owners >= 0]]
        columns = np.empty((features + len(fit.effects), self.data.rows))
        columns[:features] = self.data.columns
        for column, ((parameter, factor), own) in enumerate(fit.effects.items(), features):
            codes[owners == parameter], values[owners == parameter] = VARIABLE, column
            columns[column] = own.around(fit.typical[parameter])[self.factors[factor].group_of]
        return program, columns, owners

    def squares(self, predictions: Floats, noise: Noise) -> Floats:
        """Each row's, weighted."""
        return noise.loss.deviance(self.data.target, predictions) * (self.data.weights * noise.ordinary)

    def _noise(self, state: "Linearised") -> Noise:
        noise = self.objective.likelihood.noise(state.predictions, state.constants)
        is_exact = noise.is_exact and 2 * state.spare > self.data.rows
        if loss := self.objective.named_loss:  # a robust one weighs its outliers down by itself
            noise = Noise.throughout(self.data, loss)
        return noise._replace(is_exact=is_exact)

    def _score(self, state: "Linearised") -> float:
        """That of the typical formula, with the errors that the groups' own leave, and the groups' price."""
        fit, objective = state.fit, self.objective
        errors = objective.likelihood.nats(state.predictions[None], np.array([state.constants]))
        program = objective.programs([fit.shape.closed(fit.typical, fit.varying)[0]])
        score = objective.scores(program, errors + state.deviation_nats)[0]
        prices = sum(self.price(fit.shape, effect) for effect in fit.effects)
        return float(np.nan_to_num(score, nan=np.inf, posinf=np.inf)) + prices

    def price(self, shape: Shape, effect: Effect) -> float:
        """For choosing the factor and any dormant parameter, and for a spread that more groups fix better."""
        dormant = len(shape.start) - shape.fitted if effect.parameter >= shape.fitted else 0
        choices, groups = len(self.factors) * (1 + dormant), len(self.factors[effect.factor])
        return NOISE_PARAMETER_NATS + math.log(choices) + math.log(max(groups - 1, 1)) / 2

    def _converged(self, fit: Fit, tolerance: float, iterations: int) -> "Linearised | None":
        state, before = None, math.inf
        for left in reversed(range(iterations)):
            try:
                state = Linearised(self, fit, state.free if state else None)
                nats = state.nats(state.sum_of_squares) + state.deviation_nats
                if not left or abs(before - nats) < tolerance or (before < math.inf and out_of_time()):
                    break
                fit, before = state.improved(), nats
            except (np.linalg.LinAlgError, ArithmeticError):
                break
        return state


class Linearised:
    """The least-squares problem around a fit. The factor with most groups has the blocks."""

    def __init__(self, fitter: Fitter, fit: Fit, free: list[int] | None = None) -> None:
        self.fitter, self.fit, data, factors = fitter, fit, fitter.data, fitter.factors
        self.predictions, slopes = fitter.slopes(fit)
        targets, weights = fit.noise.loss.least_squares(data.target, self.predictions)
        roots = np.sqrt(weights * data.weights * fit.noise.ordinary)
        self.residuals = (targets - self.predictions) * roots
        self._squares = float(fitter.squares(self.predictions, fit.noise).sum())
        if not math.isfinite(self._squares + self.residuals.sum()):
            raise FloatingPointError
        self.jacobian, self.scales = _normalised(slopes * roots)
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
        self._factor = fitter.ungrouped if self.main is None else factors[self.main]
        self._system = Bordered(np.vstack(border), blocks, self._factor, self.residuals)
        self.solution = self._solved()

    def part(self, unknowns: Unknowns, effect: Effect) -> Floats:
        """The entries for an effect's groups."""
        if effect in self._in_border:
            return unknowns.border[self._in_border[effect]]
        return unknowns.blocks[:, self.in_blocks.index(effect)]

    @cached_property
    def freedoms(self) -> dict[Effect, float]:
        """How many constants each effect's deviations are worth."""
        variances = self.solution.variances
        return {
            effect: max(float(np.sum(1 - self._precision(effect) * self.part(variances, effect))), 0)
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
        return max(self._squares, self.fitter.least_squares(self.fit.noise.loss))

    @property
    def variance(self) -> float:
        """The noise's, on the scale of `residuals`."""
        return self.fitter.known_variance or float(self.residuals @ self.residuals) / max(self.spare, 1)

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
        return squares if self.fitter.known_variance else self.spare_rows / 2 * np.log(squares)

    def improved(self) -> Fit:
        """After a step that lowers the penalised squares, with the spreads that then suit the deviations."""
        fit, squares = self.fit, self._squares
        for damping in DAMPINGS:
            trial = self._moved((self._solved(damping) if damping else self.solution).step)
            reached = float(self.fitter.squares(self.fitter.predictions(trial), fit.noise).sum())
            if reached + trial.penalty < squares + fit.penalty:
                fit, squares = trial, reached
                break
        variance = max(squares, self.fitter.least_squares(fit.noise.loss)) / max(self.spare, 1)
        variance, effects = self.fitter.known_variance or variance, dict(fit.effects)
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
        groups = self.fitter.factors[factor]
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
        return _normalised(self.fitter.slopes(replace(self.fit, effects={}))[1])[0]

    def _is_redundant(self, parameter: int, others: list[int]) -> bool:
        span, own = self._typical_jacobian[others].T, self._typical_jacobian[parameter]
        return bool(np.linalg.norm(own - span @ np.linalg.lstsq(span, own)[0]) <= REDUNDANT)

    def _free(self) -> list[int]:
        """The constants, and each dormant parameter that varies and does what they cannot."""
        fit = self.fit
        apart = [effect.parameter for effect, own in fit.effects.items() if own.looseness == math.inf]
        free = [parameter for parameter in range(fit.shape.fitted) if parameter not in apart]
        for parameter in sorted(parameter for parameter in fit.varying if parameter >= fit.shape.fitted):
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
            self.part(precisions, effect)[:] = self._precision(effect)
            self.part(present, effect)[:] = own.values * self.scales[effect.parameter]
        return Solution(self._system, precisions._replace(blocks=precisions.blocks[0]), present, damping)

    def _moved(self, step: Unknowns) -> Fit:
        typical, effects = self.fit.typical.copy(), {}
        typical[self.free] += step.border[: len(self.free)] / self.scales[self.free]
        for effect, (values, looseness, are_ratios) in self.fit.effects.items():
            parameter, growth = effect.parameter, 1.0
            values = values + self.part(step, effect) / self.scales[parameter]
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
