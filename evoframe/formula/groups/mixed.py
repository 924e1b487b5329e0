"""A skeleton in which some constants vary by group: a nonlinear mixed model.

A varying constant is its typical value plus a normal or log-normal deviation for each group.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.formula.evaluator.evaluation import evaluate, jacobian
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.groups.panel import GroupingFactor, Panel
from evoframe.formula.groups.skeletons import Skeleton
from evoframe.formula.knowledge.curves import Curve
from evoframe.formula.programs import CONSTANT, VARIABLE, Programs
from evoframe.formula.search.objective import Objective
from evoframe.formula.tree import Tree, columns_in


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
class MixedFit:
    skeleton: Skeleton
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

    @property
    def tree(self) -> Tree:
        """The formula of a typical group."""
        return self.skeleton.closed(self.typical, self.varying)[0]

    @property
    def ties(self) -> list[int]:
        """The parameter of each of that formula's constants."""
        return self.skeleton.closed(self.typical, self.varying)[1]

    def curve_on(self, columns: Floats) -> Curve | None:
        """The textbook curve that a typical group follows, if its constants deserve the name."""
        curve, own = self.skeleton.curve, self.typical[None, : self.skeleton.fitted]
        return curve if curve and curve.allows(columns[columns_in(self.skeleton.model)[0]], own)[0] else None

    def without(self, effect: Effect) -> MixedFit:
        typical, effects = self.typical.copy(), {e: own for e, own in self.effects.items() if e != effect}
        if effect.parameter >= self.skeleton.fitted:
            typical[effect.parameter] = self.skeleton.start[effect.parameter]
        return replace(self, typical=typical, effects=effects)


class MixedModel:
    """Evaluates fits on one panel. `objective` is on the panel's numbers."""

    def __init__(self, panel: Panel, objective: Objective) -> None:
        self.panel, self.objective, self.data, self.factors = panel, objective, objective.data, panel.factors
        self.ungrouped = GroupingFactor(-1, np.zeros(self.data.rows))
        least = math.exp(2 * np.log(objective.likelihood.tolerances).mean()) * self.data.weights.sum()
        self.least_squares = cache(lambda loss: float(least / loss.unit(self.data.target)))
        """The sum under a loss that errors of floating point alone would leave."""
        loss = objective.named_loss
        self.known_variance = 0.5 if loss and loss.knows_variance(self.data.target) else None
        """That of counts and of trials, whose squares are half their deviance."""
        self._programs: dict[Skeleton, Programs] = {}

    def predictions(self, fit: MixedFit) -> Floats:
        values: Floats = evaluate(*self.program(fit)[:2], self.objective.primitives)[0]
        return values

    def with_jacobian(self, fit: MixedFit) -> tuple[Floats, Floats]:
        """The predictions, and their Jacobian in every parameter."""
        program, columns, owners = self.program(fit)
        nodes = np.flatnonzero(owners >= 0)
        predictions, derivatives = jacobian(program, 0, columns, self.objective.primitives, nodes)
        derivatives[~np.isfinite(derivatives)] = 0
        derivatives = np.equal.outer(range(len(fit.typical)), owners[nodes]) @ derivatives
        for (parameter, factor), own in fit.effects.items():
            derivatives[parameter] *= own.stretches(fit.typical[parameter])[self.factors[factor].group_of]
        return predictions, derivatives

    def program(self, fit: MixedFit) -> tuple[Programs, Floats, Indices]:
        """With a further column for each varying parameter; those columns; and each node's parameter."""
        skeleton, features = fit.skeleton, fit.skeleton.features
        if skeleton not in self._programs:
            self._programs[skeleton] = self.objective.programs([skeleton.model])
        program = self._programs[skeleton][[0]]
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
