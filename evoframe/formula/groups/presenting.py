"""From fits by group to a model: each group's constants, with their errors."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
lazy from scipy.special import stdtrit

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.encodings import Labels
from evoframe.formula.groups.bordered import FLOOR
from evoframe.formula.groups.fitting import MixedFitter
from evoframe.formula.groups.linearised import Linearised
from evoframe.formula.groups.mixed import Effect, MixedFit
from evoframe.formula.groups.panel import Panel
from evoframe.formula.results.assessment import fresh_names
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.uncertainty import Uncertainty
from evoframe.formula.results.varying import Varying, values_and_errors
from evoframe.formula.search.naming import Law
from evoframe.formula.search.presenting import Presentation
from evoframe.formula.search.selection import Candidate
from evoframe.formula.search.whole_table import Choice
from evoframe.formula.tree import (
    Tree,
    Variable,
    with_variables,
)

LEVERAGE_ROWS = 2000
UNFIXED = 1e-2 / FLOOR
"""A variance this large, in the solver's own units, comes from its floor and not from the data."""


class GroupedPresentation(Presentation):
    """The first fit is the chosen one. They were made on the fitter's rows, and `whole` has all."""

    def __init__(
        self, fitter: MixedFitter, fits: Sequence[MixedFit], whole: Panel, validation: Dataset | None
    ) -> None:
        self._fitter, self._fits, self._inputs = fitter, fits, whole.inputs
        trees = [self._on_all_columns(fit.tree) for fit in fits]
        scores = [fit.score if math.isfinite(fit.score) else None for fit in fits]
        candidates = list(map(Candidate, trees, scores, (fit.skeleton.hint for fit in fits), strict=True))
        choice = Choice(candidates, fitter.objective.on(fitter.panel.data), fits[0].noise)
        law = Law(self._law_of(fits[0]), trees[0])
        super().__init__(choice, whole.data, validation, law)

    def _measured(self, candidates: Sequence[Candidate]) -> list[Formula]:
        *formulas, baseline = super()._measured(candidates)
        return [*map(self._by_group, formulas, self._fits, strict=True), baseline]

    def _assessed(self, formula: Formula, sample: Dataset, law: Law | None = None) -> Formula:
        return formula.rounded_for(sample) if formula.uncertainty else super()._assessed(formula, sample)

    def _by_group(self, typical: Formula, fit: MixedFit) -> Formula:
        errors, data = _Errors(self._fitter, fit), self._data
        known = errors.uncertainty(data.names)
        known = self._with_units(known, fit.tree, fit.skeleton.features)
        formula = replace(typical, uncertainty=known, varying=errors.varying())
        labels = {data.names[each.column]: each.codes for each in formula.varying}
        numbered = {name: Labels.of(codes) for name, codes in labels.items() if name not in data.encodings}
        formula = replace(formula, encodings={**data.encodings, **numbered})
        predictions = formula.predict(data.columns.T)
        loss = float(self._loss.mean(data.target, predictions, data.weights))
        squared = np.average((predictions - data.target) ** 2, weights=data.weights)
        variance = np.cov(data.target, aweights=data.weights, ddof=0)
        held_out = loss + self._cost_of_leaving_out(formula, fit, errors.variance)
        r2 = float(1 - squared / variance) if variance else typical.r2
        return replace(formula, loss=loss, r2=r2, held_out=held_out if math.isfinite(held_out) else None)

    def _cost_of_leaving_out(self, formula: Formula, fit: MixedFit, variance: float) -> float:
        """A row's leverage is the variance of its value, as a share of its noise's."""
        rows, known = self._fitted.sample(LEVERAGE_ROWS), formula.uncertainty
        if not known or not known.names:
            return 0.0
        values, errors = values_and_errors(
            formula.tree, formula.primitives, known, formula.varying, rows.columns.T
        )
        targets, weights = fit.noise.loss.least_squares(rows.target, values)
        leverages = np.nan_to_num(errors**2 * weights * rows.weights / variance)
        left_out = values - (targets - values) * leverages / (1 - leverages)
        before, after = (self._loss.mean(rows.target, p, rows.weights) for p in (values, left_out))
        return float(after - before) if leverages.max() < 1 - 1e-6 else math.inf

    def _on_all_columns(self, tree: Tree) -> Tree:
        return with_variables(tree, [*map(Variable, self._inputs)])

    def _law_of(self, fit: MixedFit) -> str:
        curve = fit.curve_on(self._fitter.data.columns)
        return curve.name if curve and max(fit.varying, default=0) < fit.skeleton.fitted else ""


class _Errors:
    """Each constant's error, as a row of loadings on independent normal variables.

    Those are the border's, then those of one group's block, and then one for each effect in a new group.
    """

    def __init__(self, fitter: MixedFitter, fit: MixedFit) -> None:
        self._fitter, self._fit, self._state = fitter, fit, (state := Linearised(fitter, fit))
        self._freedom = max(round(state.spare), 0)
        self.variance = state.variance
        self._loadings = state.solution.loadings
        self._owners = fit.ties
        self._parameters = list(dict.fromkeys(self._owners))
        self._typical = np.zeros((len(fit.typical), self._loadings.border.shape[1]))
        self._typical[state.free] = self._loadings.border[: len(state.free)]

    def uncertainty(self, taken: Sequence[str]) -> Uncertainty:
        fit, data, parameters = self._fit, self._fitter.data, self._parameters
        own = [] if {*fit.skeleton.names} & {*taken} else list(fit.skeleton.names)
        fresh = iter(fresh_names([*taken, *own], len(parameters)))
        residuals = fit.noise.loss.residuals(data.target, self._state.predictions)
        squares = np.nan_to_num(residuals[fit.noise.ordinary]) ** 2 @ data.weights[fit.noise.ordinary]
        return Uncertainty(
            [own[p] if p < len(own) else next(fresh) for p in parameters],
            list(map(parameters.index, self._owners)),
            [None] * len(parameters),
            [*self._standard_errors(self._typical[[p]], p) for p in parameters],
            [self._scaled(self._typical[[p]], p)[0].tolist() for p in parameters],
            self._freedom,
            float(squares / max(self._state.spare, 1)),
            fit.noise.loss.noise_power,
            float(1 / np.mean(1 / data.weights)),
            fit.noise.loss.noise_floor,
        )

    def varying(self) -> tuple[Varying, ...]:
        effects = sorted(self._fit.effects, key=lambda effect: self._parameters.index(effect.parameter))
        return tuple(self._varying(effect, place) for place, effect in enumerate(effects))

    def _varying(self, effect: Effect, place: int) -> Varying:
        parameter, factor = effect.parameter, self._fitter.factors[effect.factor]
        own, typical = self._fit.effects[effect], self._fit.typical[parameter]
        loadings = self._typical[parameter] + self._state.entries(self._loadings, effect)
        loadings *= own.stretches(typical)[:, None]
        spreads = self._scaled(np.vstack([loadings, self._typical[parameter]]), parameter)
        others = max(len(factor) - 1, 1)
        deviation = for_new = own.looseness * math.sqrt(self.variance)
        if own.looseness == math.inf:
            deviation = float(np.hypot.reduce(own.values)) / math.sqrt(others)
            for_new = deviation * math.sqrt(1 + 1 / len(factor))
        # A few groups say little about their spread, so a new one's interval has longer tails than the noise.
        tails = max(stdtrit(others, 0.975) / stdtrit(max(self._freedom, 1), 0.975), 1)
        spreads[-1, loadings.shape[1] + place] = for_new * tails
        return Varying(
            self._parameters.index(parameter),
            factor.column,
            factor.codes.tolist(),
            own.around(typical).tolist(),
            self._standard_errors(loadings, parameter),
            float(deviation),
            spreads.tolist(),
        )

    def _scaled(self, loadings: Floats, parameter: int) -> Floats:
        scaled = loadings * (math.sqrt(self.variance) / self._state.scales[parameter])
        return np.pad(np.nan_to_num(scaled), ((0, 0), (0, len(self._fit.effects))))

    def _standard_errors(self, loadings: Floats, parameter: int) -> list[float | None]:
        variances = (loadings**2).sum(axis=1)
        errors = np.sqrt(variances * self.variance) / self._state.scales[parameter]
        are_known = (variances > 0) & (variances < UNFIXED) & (self._freedom > 0)
        return [
            error if is_known else None for error, is_known in zip(errors.tolist(), are_known, strict=True)
        ]
