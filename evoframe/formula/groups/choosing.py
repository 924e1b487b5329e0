"""Which constants vary by group: a local search over the sets of them, led by the evidence."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter

import numpy as np

from evoframe.engine.clock import out_of_time
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.groups.mixed import Deviations, Effect, Fit, Fitter, Linearised
from evoframe.formula.groups.shapes import Shape
from evoframe.formula.programs import CONSTANT

MOST_BORDERED = 300
"""The groups' values that may be fitted outside the factor with most groups, where work grows as a cube."""
MOST_EFFECTS = 12
BREADTH, CLOSE_NATS = 3, 25.0
"""So many changes are tried at each step of a thorough search, on fits that are this close to the best."""
_LOOSENESSES = np.geomspace(0.3, 1e6, 24)
_SCAN = np.outer([-1, 1], np.geomspace(1e-3, 0.7, 32)).ravel()
"""The shares by which a constant is moved, to find each group's own valley."""
by_score = attrgetter("score")


def ranked(fitter: Fitter, shapes: Sequence[Shape], noise: Noise, thoroughly: int) -> list[Fit]:
    """Each shape with its varying constants, the best first. So many of the best get a thorough search."""
    fits = []
    for shape in shapes:
        fits.append(improved(fitter, fitter.fitted(Fit(shape, shape.start, {}, noise)), breadth=1))
        if out_of_time() and fits[-1].score < math.inf:
            break
    return refined(fitter, fits, thoroughly)


def refined(fitter: Fitter, fits: list[Fit], count: int) -> list[Fit]:
    fits = sorted(fits, key=by_score)
    for place, fit in enumerate(fits[:count]):
        if fit.score <= fits[0].score + CLOSE_NATS + fitter.data.rows / 10:
            fits[place] = improved(fitter, fit, BREADTH)
    return sorted(fits, key=by_score)


def improved(fitter: Fitter, fit: Fit, breadth: int) -> Fit:
    """With a breadth of 1, effects are only added. Otherwise they are also dropped and exchanged."""
    tried = {frozenset(fit.effects)}

    def fitted(starts: Iterator[Fit]) -> list[Fit]:
        fresh = [start for start in starts if frozenset(start.effects) not in tried]
        tried.update(frozenset(start.effects) for start in fresh)
        return [fitter.fitted(start) for start in fresh]

    while True:
        trials = fitted(_additions(fitter, fit, breadth))
        if breadth > 1 and not out_of_time():
            for fewer in [fitter.fitted(fit.without(effect)) for effect in fit.effects]:
                trials += [fewer, *fitted(_additions(fitter, fewer, breadth))]
        if breadth > 1 and min(map(by_score, [fit, *trials])) > fit.score - 1:
            trials += map(fitter.fitted, scanned(fitter, fit))
        best = min(trials, key=by_score, default=fit)
        if not best.score < fit.score - 0.1:
            return fit
        fit = best


def scanned(fitter: Fitter, fit: Fit, effects: Sequence[Effect] | None = None) -> Iterator[Fit]:
    """Starts in which a constant has jumped to each group's best value, as a place or a frequency must.

    A jump is worth a fit if it halves the squares.
    """
    present = fitter.squares(fitter.predictions(fit), fit.noise)
    program, columns, owners = fitter.program(fit)
    for effect in _possible(fitter, fit, range(fit.shape.fitted), True) if effects is None else effects:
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
            values = np.where(best, typical * _SCAN[best - 1], old.values)
            looseness = math.sqrt(np.mean(values**2) * len(present) / sums.min(axis=0).sum())
            yield replace(fit, effects={**fit.effects, effect: Deviations(values, max(looseness, old[1]))})


def is_affordable(fitter: Fitter, effects: Sequence[Effect]) -> bool:
    widest = max(effects, key=lambda effect: len(fitter.factors[effect.factor])).factor
    return sum(len(fitter.factors[e.factor]) for e in effects if e.factor != widest) <= MOST_BORDERED


def _possible(fitter: Fitter, fit: Fit, parameters: range, present_too: bool = False) -> list[Effect]:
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


def _additions(fitter: Fitter, fit: Fit, count: int) -> Iterator[Fit]:
    """Starts with one more effect: those that promise most, where that may cover its price."""
    with suppress(ArithmeticError, np.linalg.LinAlgError):
        state, effects = Linearised(fitter, fit), _possible(fitter, fit, range(len(fit.typical)))
        gains = {factor: state.gains(factor, _LOOSENESSES) for factor in {e.factor for e in effects}}
        # Of two that do the same, the formula's own constant comes first.
        promise = {e: round(gains[e.factor][:, e.parameter].max(), 3) - fitter.price(e) / 2 for e in effects}
        for effect in sorted(effects, key=lambda effect: -promise[effect])[:count]:
            if promise[effect] > 0 and not fit.noise.is_exact:
                groups = len(fitter.factors[effect.factor])
                best = _LOOSENESSES[gains[effect.factor][:, effect.parameter].argmax()]
                own = Deviations(np.zeros(groups), best * math.sqrt(groups) / state.scales[effect.parameter])
                yield replace(fit, effects={**fit.effects, effect: own})
