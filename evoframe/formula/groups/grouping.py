"""Finds one law for all groups, by turns: align the groups, search the aligned rows, and fit by group again.

A search never sees a label. It sees each row as it would have been measured in a typical group.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from evoframe.dataset import Dataset
from evoframe.engine.clock import out_of_time
from evoframe.errors import EvoframeError, FormulaError
from evoframe.formula.algebra.sizes import size
from evoframe.formula.evidence.noise import COUNTING, Noise
from evoframe.formula.groups import guesses
from evoframe.formula.groups.choosing import (
    MOST_BORDERED,
    by_score,
    grown,
    improved,
    is_affordable,
    on_best_scales,
    refined,
    scanned,
    screened,
)
from evoframe.formula.groups.fitting import FINE, FINEST, MixedFitter
from evoframe.formula.groups.mixed import Deviations, Effect, MixedFit
from evoframe.formula.groups.panel import Panel
from evoframe.formula.groups.presenting import GroupedPresentation
from evoframe.formula.groups.skeletons import Skeleton
from evoframe.formula.knowledge.headers import find_column
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.search.objective import Objective
from evoframe.formula.search.selection import Candidate, ever_better
from evoframe.formula.search.whole_table import COMPARED_ROWS
from evoframe.formula.tree import Tree

EXPLORED_ROWS, FINAL_ROWS = 1200, 200_000
FOUND, CURVES, THOROUGHLY = 8, 8, 3
"""The skeletons that each round takes from the search and from the textbook, and those studied closely."""
SHOWN, COMPARED = 6, 3
"""The best fits that reach the model; and those that do, where each must be fitted again to more rows."""
ROWS_FOR_A_CURVE = 15
"""A group with so many may show the law by itself, where the groups together only blur it."""
STILL = 0.1
"""Rows that a new alignment moves by less, in standard deviations of the noise, need no new search."""
EQUAL_NATS = 0.3
"""Scores this close are as good as equal."""

type Search = Callable[[Dataset, Sequence[Tree]], list[Candidate]]
"""From aligned rows and formulas to start from, to the formulas that it finds."""


class Grouping:
    """`objective` is on the whole panel's numbers, or on some of them."""

    def __init__(self, whole: Panel, objective: Objective, validation: Dataset | None) -> None:
        self._whole, self._objective, self._validation = whole, objective, validation
        self._fitter = self._fitter_on(whole.few_groups(EXPLORED_ROWS))
        self._tried: set[object] = set()

    @cached_property
    @np.errstate(all="ignore")
    def first_alignment(self) -> Dataset:
        return self._aligned(self._pilots[0])

    @np.errstate(all="ignore")
    def model(self, found: Sequence[Candidate], search: Search, searches: int) -> FormulaModel:
        """From what was `found` in the first alignment, and so many further searches at most."""
        if not self._whole.inputs:
            return self._presented(self._pilots)
        self._tried.clear()
        searched, fits = self.first_alignment, self._with(self._pilots, found)
        for _ in range(searches):
            best, aligned = fits[0], self._aligned(fits[0])
            if out_of_time() or self._is_still(best, searched, aligned):
                break
            starts = [fit.tree for fit in fits[:THOROUGHLY]]
            searched, fits = aligned, self._with(fits, search(aligned, starts))
            if fits[0].score > best.score - 1:
                break
        if fits[0].score == math.inf:
            raise EvoframeError(
                "no formula was found that keeps the constraints; loosen them, or search longer"
            )
        return self._presented(fits)

    @np.errstate(all="ignore")
    def model_of(
        self, trees: Sequence[Tree], names: Sequence[str], ties: Sequence[int], indexed: Mapping[str, str]
    ) -> FormulaModel:
        """A user's formula, in which these parameters vary by these columns; or else as the evidence says.

        The `trees` are equally good fits to all groups together. The first wins a tie.
        """
        fitter, headers = self._fitter_on(self._whole.sample(FINAL_ROWS)), self._whole.data.names
        columns = {
            names.index(name): find_column(by, headers, "problem.formula") for name, by in indexed.items()
        }
        first, fits = fitter if indexed else self._fitter, []
        for tree in trees if indexed else trees[:1]:
            skeleton = Skeleton.given(tree, len(fitter.data.names), names, ties)
            for noise in first.starting_noises(tree):
                fit = MixedFit(skeleton, skeleton.start, {}, noise)
                fits.append(
                    _each_by_itself(first, fit, columns) if indexed else improved(first, first.fitted(fit))
                )
        fit = next(fit for fit in fits if fit.score <= min(map(by_score, fits)) + EQUAL_NATS)
        if first is not fitter:
            fit = grown(fitter, fitter.fitted(fitter.adopted(fit)))
        fit = replace(fitter.fitted(fit, FINEST), score=math.inf)
        return GroupedPresentation(
            fitter, self._within_shape_constraints([fit]), self._whole, self._validation
        ).model()

    @cached_property
    @np.errstate(all="ignore")
    def _pilots(self) -> list[MixedFit]:
        fitter, noise = self._fitter, self._first_noise(self._fitter)
        skeletons = guesses.regressions(fitter.objective, noise)
        skeletons += guesses.curves(fitter.objective, fitter.data, noise, CURVES)
        widest = max(fitter.factors, key=len)
        if widest.counts.max() >= ROWS_FOR_A_CURVE:
            largest = fitter.data.take(widest.group_of == widest.counts.argmax())
            skeletons += guesses.curves(fitter.objective, largest, noise, THOROUGHLY)
        return refined(fitter, screened(fitter, skeletons, noise), THOROUGHLY)

    def _with(self, fits: list[MixedFit], found: Sequence[Candidate]) -> list[MixedFit]:
        """These fits and those of further skeletons, with the best of each skeleton."""
        fitter, best = self._fitter, fits[0]
        chosen = [*found[:FOUND], *(candidate for candidate in found[FOUND:] if candidate.hint)]
        skeletons = [Skeleton.of(c.tree, len(fitter.data.names), hint=c.hint) for c in chosen]
        fits = self._joined(
            fits, skeletons + guesses.curves(fitter.objective, self._aligned(best), best.noise, CURVES)
        )
        while not out_of_time():
            best, aligned = fits[0], fitter.objective.on(self._aligned(fits[0]))
            simpler = guesses.simpler(aligned, best, THOROUGHLY)
            fits = self._joined(fits, [*simpler, *islice(guesses.with_covariates(fitter, best), FOUND)])
            if fits[0] is best:
                break
        return fits

    def _joined(self, fits: list[MixedFit], skeletons: Sequence[Skeleton]) -> list[MixedFit]:
        """A pilot's skeleton gets a second chance, since it began from rows that were not aligned."""
        self._tried.add(fits[0].skeleton.key)
        fresh = {s.key: s for s in skeletons if s.key not in self._tried and not s.hint}
        self._tried.update(fresh)
        new = screened(self._fitter, [*(s for s in skeletons if s.hint), *fresh.values()], fits[0].noise)
        return _best_of_each([*fits, *refined(self._fitter, new, THOROUGHLY, fits[0].score)])

    def _aligned(self, fit: MixedFit) -> Dataset:
        fitter, loss, y = self._fitter, fit.noise.loss, self._fitter.data.target
        if not fit.effects or loss.has_link:  # a yes or a no cannot be moved to another group
            return fitter.data
        typical = fitter.predictions(replace(fit, effects={}))
        target = loss.measurements(typical, loss.residuals(y, fitter.predictions(fit)))
        target = target.clip(0) if loss.noise_power == COUNTING and y.min() >= 0 else target
        return replace(fitter.data, target=np.where(np.isfinite(target), target, y))

    def _is_still(self, fit: MixedFit, old: Dataset, new: Dataset) -> bool:
        errors = fit.noise.loss.residuals(self._fitter.data.target, self._fitter.predictions(fit))
        moves = fit.noise.loss.residuals(old.target, new.target)
        return bool(np.std(moves) <= STILL * np.std(errors[fit.noise.ordinary]))

    def _presented(self, fits: list[MixedFit]) -> FormulaModel:
        fitter, whole = self._fitter, self._whole
        fits = _shortlist(self._within_shape_constraints(fits), SHOWN if fitter.panel is whole else COMPARED)
        if fitter.panel is not whole:
            fitter = self._fitter_on(whole.sample(COMPARED_ROWS))
            fits = [on_best_scales(fitter, fit) for fit in _refitted(fitter, fits)]
            fits = _best_of_each(refined(fitter, fits, 1))
        if fitter.panel is not whole:
            fitter = self._fitter_on(whole.sample(FINAL_ROWS))
            final = zip(_refitted(fitter, fits[:COMPARED]), fits, strict=False)
            fits = [replace(new, score=old.score) for new, old in final if new.score < math.inf]
        if not (fits := [fit for fit in fits if fit.score < math.inf]):
            raise EvoframeError("no formula was found that has a value on every row; search longer")
        if (polished := fitter.fitted(fits[0], FINE)).score < math.inf:
            fits[0] = replace(polished, score=fits[0].score)
        return GroupedPresentation(
            fitter, self._within_shape_constraints(fits), whole, self._validation
        ).model()

    def _within_shape_constraints(self, fits: list[MixedFit]) -> list[MixedFit]:
        """Those that keep the user's shape constraints in every group."""
        if not (required := self._objective.knowledge.constraints.shape):
            return fits

        def keeps_it(fit: MixedFit) -> bool:
            ranges = np.column_stack([fit.typical, fit.typical])
            for (parameter, _), own in fit.effects.items():
                values = np.append(own.around(fit.typical[parameter]), fit.typical[parameter])
                ranges[parameter] = values.min(), values.max()
            return bool(required.permits(self._objective.programs([fit.skeleton.model]), ranges)[0])

        if kept := list(filter(keeps_it, fits)):
            return kept
        raise EvoframeError(f"no formula was found that provably {required} in every group")

    def _fitter_on(self, panel: Panel) -> MixedFitter:
        return MixedFitter(panel, self._objective.on(panel.numbers))

    @staticmethod
    def _first_noise(fitter: MixedFitter) -> Noise:
        return Noise.throughout(fitter.data, fitter.objective.likelihood.extremes[0])


def _each_by_itself(fitter: MixedFitter, pooled: MixedFit, indexed: Mapping[int, int]) -> MixedFit:
    """Plain least squares, in which no group's value is drawn towards the others'."""
    effects = [
        Effect(parameter, fitter.panel.labelled.index(column)) for parameter, column in indexed.items()
    ]
    if not is_affordable(fitter, effects):
        raise FormulaError(f"outside its column with most labels, a formula may have {MOST_BORDERED} values")
    apart = {e: Deviations(np.zeros(len(fitter.factors[e.factor])), math.inf) for e in effects}
    fit = fitter.fitted(replace(pooled, effects=apart))
    for _ in range(2 * len(effects)):
        starts = list(scanned(fitter, fit, effects)) + list(
            scanned(fitter, replace(pooled, effects=apart), effects)
        )
        best = min(map(fitter.fitted, starts), key=by_score, default=fit)
        if not best.score < fit.score - 1:
            break
        fit = best
    return fit


def _best_of_each(fits: Iterable[MixedFit]) -> list[MixedFit]:
    """The best first. Of two that are as good, the one whose constants have names."""
    best: dict[object, MixedFit] = {}
    for fit in sorted(fits, key=lambda fit: fit.score - EQUAL_NATS * bool(fit.skeleton.curve)):
        best.setdefault((fit.skeleton.key, fit.skeleton.hint), fit)
    return list(best.values())


def _shortlist(fits: list[MixedFit], count: int) -> list[MixedFit]:
    """The best, the hints, and the smaller ones that fit best for their size."""
    fits = [fit for fit in fits if fit.score < math.inf]
    sizes = np.array([size(f.tree) for f in fits])
    front = ever_better(sizes, np.array([fit.score for fit in fits]))[-count:].tolist()
    return [fit for place, fit in enumerate(fits) if place < count or place in front or fit.skeleton.hint]


def _refitted(fitter: MixedFitter, fits: Sequence[MixedFit]) -> list[MixedFit]:
    """On other rows, for as long as there is time."""
    return [
        fitter.fitted(fitter.adopted(fit)) for place, fit in enumerate(fits) if not (place and out_of_time())
    ]
