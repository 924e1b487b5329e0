"""Which constants vary by group: a local search over the sets of them, led by the evidence."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse, islice
from operator import attrgetter

import numpy as np

from evoframe.engine.clock import out_of_time
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.groups.fitting import ROUGH, USUAL, Effort, MixedFitter
from evoframe.formula.groups.linearised import Linearised
from evoframe.formula.groups.mixed import Deviations, Effect, MixedFit
from evoframe.formula.groups.skeletons import Skeleton
from evoframe.formula.programs import CONSTANT

MOST_BORDERED = 300
"""The groups' values that may be fitted outside the factor with most groups, where work grows as a cube."""
MOST_EFFECTS = 12
BREADTH = 3
"""The effects that a thorough search tries adding to each fit."""
CLOSE_NATS, CLOSE_NATS_A_ROW = 6.0, 0.05
"""What such a search may make up."""
_LOOSENESSES = np.geomspace(0.3, 1e6, 24)
_SCAN = np.outer([-1, 1], np.geomspace(1e-3, 0.7, 32)).ravel()
"""The shares by which a constant is moved, to find each group's own valley."""
by_score = attrgetter("score")


def screened(fitter: MixedFitter, skeletons: Sequence[Skeleton], noise: Noise) -> list[MixedFit]:
    """Each skeleton, roughly fitted with the effects that plainly pay."""
    fits = []
    for skeleton in skeletons:
        fits.append(grown(fitter, fitter.fitted(MixedFit(skeleton, skeleton.start, {}, noise), ROUGH), ROUGH))
        if out_of_time() and fits[-1].score < math.inf:
            break
    return fits


def refined(
    fitter: MixedFitter, fits: Sequence[MixedFit], count: int, best: float = math.inf
) -> list[MixedFit]:
    """The best first, after a thorough search on so many of them, if they are close to the `best` score."""
    fits = sorted(fits, key=by_score)
    for place, fit in enumerate(fits[:count]):
        if fit.score <= best + CLOSE_NATS + CLOSE_NATS_A_ROW * fitter.data.rows:
            fits[place] = improved(fitter, min(fit, fitter.fitted(fit), key=by_score))
            best = min(best, fits[place].score)
    return sorted(fits, key=by_score)


def grown(fitter: MixedFitter, fit: MixedFit, effort: Effort = USUAL) -> MixedFit:
    """With the most promising effect added, for as long as that lowers the score."""
    for start in _additions(fitter, fit, 1):
        if (larger := fitter.fitted(start, effort)).score < fit.score:
            return grown(fitter, larger, effort)
    return on_best_scales(fitter, fit, effort)


def on_best_scales(fitter: MixedFitter, fit: MixedFit, effort: Effort = USUAL) -> MixedFit:
    """With log-normal deviations in place of normal ones, or the reverse, wherever that is likelier."""
    effects = dict(fit.effects)
    for effect, own in fit.effects.items():
        typical = fit.typical[effect.parameter]
        ratios = own.around(typical) / typical
        if (ratios > 0).all():
            logarithms, spare = np.log(ratios), len(ratios) - 1
            gain = spare * np.log(ratios.std() / logarithms.std()) - logarithms.sum() + logarithms.mean()
            if (-gain if own.are_ratios else gain) > ROUGH.tolerance:
                values = typical * (ratios - 1 if own.are_ratios else logarithms)
                effects[effect] = Deviations(values, own.looseness, not own.are_ratios)
    if all(effects[effect] is own for effect, own in fit.effects.items()):
        return fit
    return min(fit, fitter.fitted(replace(fit, effects=effects), effort), key=by_score)


def improved(fitter: MixedFitter, fit: MixedFit) -> MixedFit:
    """Once no effect is worth adding, dropping or exchanging."""
    tried = {frozenset(fit.effects)}

    def fitted(starts: Iterable[MixedFit]) -> list[MixedFit]:
        fresh = [start for start in starts if frozenset(start.effects) not in tried]
        tried.update(frozenset(start.effects) for start in fresh)
        return [fitter.fitted(start) for start in fresh]

    while not out_of_time():
        trials = fitted(_additions(fitter, fit, BREADTH))
        for fewer in [fitter.fitted(fit.without(effect), ROUGH) for effect in fit.effects]:
            trials += [fewer, *fitted(_additions(fitter, fewer, BREADTH))]
        if min(map(by_score, [fit, *trials])) > fit.score - 1:
            trials += map(fitter.fitted, scanned(fitter, fit))
        if not (best := min(trials, key=by_score, default=fit)).score < fit.score - USUAL.tolerance:
            break
        fit = best
    return on_best_scales(fitter, fit)


def scanned(
    fitter: MixedFitter, fit: MixedFit, effects: Sequence[Effect] | None = None
) -> Iterator[MixedFit]:
    """Starts in which a constant has jumped to each group's best value, as a place or a frequency must.

    A jump is worth a fit if it halves the squares.
    """
    present = fitter.squares(fitter.predictions(fit), fit.noise)
    program, columns, owners = fitter.program(fit)
    for effect in _possible(fitter, fit, range(fit.skeleton.fitted), True) if effects is None else effects:
        if out_of_time():
            return
        factor, typical = fitter.factors[effect.factor], fit.typical[effect.parameter]
        programs, nodes = program[np.zeros(len(_SCAN), np.intp)], owners == effect.parameter
        programs.codes[:, nodes], programs.values[:, nodes] = CONSTANT, typical * (1 + _SCAN[:, None])
        squares = fitter.squares(evaluate(programs, columns, fitter.objective.primitives), fit.noise)
        sums = np.nan_to_num(factor.sums(np.vstack([present, squares])), nan=np.inf)
        if 2 * sums.min(axis=0).sum() < present.sum():
            old = fit.effects.get(effect, Deviations(np.zeros(len(factor)), 0.0))
            best = sums.argmin(axis=0)
            values = np.where(best, typical * _SCAN[best - 1], old.around(typical) - typical)
            looseness = math.sqrt(np.mean(values**2) * len(present) / sums.min(axis=0).sum())
            yield replace(
                fit, effects={**fit.effects, effect: Deviations(values, max(looseness, old.looseness))}
            )


def is_affordable(fitter: MixedFitter, effects: Sequence[Effect]) -> bool:
    widest = max(effects, key=lambda effect: len(fitter.factors[effect.factor])).factor
    return sum(len(fitter.factors[e.factor]) for e in effects if e.factor != widest) <= MOST_BORDERED


def _possible(
    fitter: MixedFitter, fit: MixedFit, parameters: range, present_too: bool = False
) -> list[Effect]:
    """A parameter varies by one factor at most."""
    new = [
        Effect(parameter, factor)
        for factor, groups in enumerate(fitter.factors)
        for parameter in parameters
        if len(groups) > 1 and parameter not in fit.varying and len(fit.effects) < MOST_EFFECTS
    ]
    return [
        *(fit.effects if present_too else ()),
        *(e for e in new if is_affordable(fitter, [e, *fit.effects])),
    ]


def _additions(fitter: MixedFitter, fit: MixedFit, count: int) -> Iterator[MixedFit]:
    """Starts with one more effect: those that promise most, where that may cover its price."""
    with suppress(ArithmeticError, np.linalg.LinAlgError):
        state, effects = Linearised(fitter, fit), _possible(fitter, fit, range(len(fit.typical)))
        gains = {factor: state.gains(factor, _LOOSENESSES) for factor in {e.factor for e in effects}}
        promise = {
            e: gains[e.factor][:, e.parameter].max() - fitter.price(fit.skeleton, e) / 2 for e in effects
        }
        promising = (e for e in sorted(effects, key=lambda effect: -promise[effect]) if promise[e] > 0)
        for effect in islice(filterfalse(state.repeats, promising), count):
            if not fit.noise.is_exact:
                groups = len(fitter.factors[effect.factor])
                best = _LOOSENESSES[gains[effect.factor][:, effect.parameter].argmax()]
                own = Deviations(np.zeros(groups), best * math.sqrt(groups) / state.scales[effect.parameter])
                yield replace(fit, effects={**fit.effects, effect: own})
