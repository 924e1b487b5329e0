"""From rough guesses to finished forms: fit them all on a few rows, then polish the promising ones."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from evoframe import Clock, Dataset, Floats, Indices, Memory
from evoframe_assembly.context import Context
from evoframe_assembly.forms import Block, Sum, group
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining.layout import FittedForm, fit
from evoframe_assembly.refining.regrouping import regrouped
from evoframe_assembly.refining.relaxing import Freedom, relaxed
from evoframe_assembly.refining.snapping import snapped
from evoframe_assembly.regimes import Regime, regime

_TRIAL, _BRIEF_TRIAL, _FINAL, _BRIEF_FINAL = (30, 3e-3), (5, 5e-3), (25, 1e-4), (8, 1e-3)
"""Iterations and tolerance. A long form without a law gains little from its last digits."""
SNAPPING_ROUNDS = 3
LARGEST_IF_NOISY, LARGEST_IF_EXACT = 160, 58
_FREEDOMS_IF_NOISY = (Freedom.NONE, Freedom.COEFFICIENTS, Freedom.POWERS, Freedom.NEW_POWERS)
_FREEDOMS = (Freedom.COEFFICIENTS, Freedom.POWERS, Freedom.NEW_POWERS, Freedom.NEW_POWERS)


class Refiner:
    def __init__(self, rng: np.random.Generator, context: Context, memory: Memory, clock: Clock) -> None:
        self._rng, self._context, self._clock = rng, context, clock
        self._regime = regime(memory)
        self._noisy = self._regime != Regime.EXACT
        # Without noise a wrong form can be patched for ever, and the patches lead nowhere.
        self._largest = LARGEST_IF_NOISY if self._noisy else max(LARGEST_IF_EXACT, 4 * context.features)

    def refine(
        self, guesses: Iterable[Sum], view: Dataset, keep: int, freedoms: Sequence[Freedom] = ()
    ) -> list[Sum]:
        """Each guess is tried with each of the `freedoms`, or with a random one."""
        forms, sizes, groups = [], [], []
        choices = _FREEDOMS_IF_NOISY if self._noisy else _FREEDOMS
        always = [Freedom.NONE] * (self._regime == Regime.NOISY)
        for guess in guesses:
            with suppress(ArithmeticError):
                if (whole := group(*(form := normal(guess)))).size <= self._largest:
                    for freedom in freedoms or {choices[int(self._rng.random() * len(choices))], *always}:
                        forms.append(relaxed(form, freedom, self._context))
                        sizes.append(whole.size + 2 * freedom)
                        groups.append(whole)
        trials = fit(
            forms, self._context, view, *(_BRIEF_TRIAL if self._regime == Regime.EMPIRICAL else _TRIAL)
        )
        if not trials or self._clock.expired:
            return []
        # Guesses that reach the same loss have reached the same function.
        trials.sort(key=lambda trial: -sizes[trial.origin])
        floor = self._context.floor
        trials = list({f"{trial.loss + floor * self._rng.random():.3e}": trial for trial in trials}.values())
        losses = np.array([max(trial.loss, floor) for trial in trials])
        beaten = dominators(
            [groups[t.origin] for t in trials], losses, np.array([sizes[t.origin] for t in trials])
        )
        promising = np.lexsort((losses, beaten))[:keep].tolist()
        if self._noisy:  # a form with round numbers may fit a little worse and still be the better one
            node = self._context.problem.objective.prior.node_nats
            constant = self._context.constant_nats(losses.min(), view.rows)
            nats = [node * groups[t.origin].size + constant * len(t.layout.slots) for t in trials]
            shortest = (0.5 * view.rows * np.log(losses) + nats).argsort()[:keep].tolist()
            promising = list(dict.fromkeys(shortest + promising[: (keep + 1) // 2]))
        return self.polish([trials[row].form() for row in promising])

    def about_as_good(self, forms: Sequence[Sum], rival: Sum) -> list[Sum]:
        """Those that, once fitted, lose so little against the rival that being shorter could repay it."""
        fits = self._fit([rival, *forms])
        if not fits or self._clock.expired:
            return []
        first = fits.pop(0)
        allowed = max(first.loss * (1 + 40 / self._context.data.rows), self._context.floor)
        return [fitted.form() for fitted in fits if fitted.loss <= allowed]

    def polish(self, forms: Sequence[Sum]) -> list[Sum]:
        """Fit on all rows and snap, in turns, until nothing more snaps."""
        context = self._context
        fits = self._fit(forms)
        finished: list[FittedForm] = []
        for turn in range(SNAPPING_ROUNDS):
            pending: dict[int, Sum] = {}
            for fitted in fits:
                if self._clock.expired:
                    break
                exact = fitted.loss <= 1e4 * context.floor
                coarse = not turn and self._rng.random() < (0.25 if self._noisy else 0.9)
                snaps = [
                    snapped(fitted, context, context.data, c, self._noisy and not exact)
                    for c in ((True, False) if exact else (coarse,))
                ]
                pending |= {group(*form).skeleton: form for form in map(self._shortened, filter(None, snaps))}
                if exact or not any(snaps) or self._regime == Regime.NOISY or (turn and self._noisy):
                    finished.append(fitted)
            fits = self._fit(list(pending.values()))
        forms = [fitted.form() for fitted in finished + fits]
        return [form for form in forms if form and group(*form).size <= self._largest]

    def _fit(self, forms: Sequence[Sum]) -> list[FittedForm]:
        return fit(
            forms,
            self._context,
            self._context.data,
            *(_BRIEF_FINAL if self._regime == Regime.EMPIRICAL else _FINAL),
        )

    def _shortened(self, form: Sum) -> Sum:
        with suppress(ArithmeticError):
            if (shorter := regrouped(form, self._context)) is not form:
                return normal(shorter)
        return form


def dominators(genomes: Iterable[Block], costs: Floats, lengths: Indices | None = None) -> Indices:
    """For each, how many others cost less, are no larger, and use no other family of functions.

    Without the last rule, forms that imitate everything with `exp` would crowd out the rest.
    """
    own_sizes, families = (
        np.array([(genome.size, genome.families) for genome in genomes], np.int64).reshape(-1, 2).T
    )
    sizes = own_sizes if lengths is None else lengths
    beaten = (sizes[:, None] >= sizes) & (costs[:, None] > costs)
    counts: Indices = (beaten & (families & ~families[:, None] == 0)).sum(axis=1) + beaten.sum(axis=1) // 8
    return counts
