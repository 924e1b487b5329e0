"""From rough guesses to finished forms: fit them all on a few rows, then polish the promising ones."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from evoframe import Clock, Dataset, Floats, Indices, Memory
from evoframe_assembly.forms import Sum, group
from evoframe_assembly.normalising import normal
from evoframe_assembly.regrouping import regrouped
from evoframe_assembly.relaxing import Freedom, relaxed
from evoframe_assembly.snapping import snapped
from evoframe_assembly.tuning import Fit, fit
from evoframe_assembly.workbench import Workbench

TRIAL_ITERATIONS, TRIAL_TOLERANCE = 30, 3e-3
FINAL_ITERATIONS, FINAL_TOLERANCE = 25, 1e-4
SNAPPING_ROUNDS = 3
LARGEST_IF_NOISY, LARGEST_IF_EXACT = 110, 55
_FREEDOMS = (Freedom.COEFFICIENTS, Freedom.POWERS, Freedom.NEW_POWERS, Freedom.NEW_POWERS)


def is_noisy(memory: Memory) -> bool:
    """Whether the best form's errors look like noise, in that no fragment explains much of them."""
    return bool(memory.get("assembly.headroom", 1.0) < 0.12)


class Refinery:
    def __init__(self, rng: np.random.Generator, bench: Workbench, memory: Memory, clock: Clock) -> None:
        self._rng, self._bench, self._clock = rng, bench, clock
        self._noisy = is_noisy(memory)
        # Without noise a wrong form can be patched for ever, and the patches lead nowhere.
        self._largest = LARGEST_IF_NOISY if self._noisy else max(LARGEST_IF_EXACT, 4 * bench.features)

    def refine(
        self, guesses: Iterable[Sum], view: Dataset, keep: int, freedoms: Sequence[Freedom] = ()
    ) -> list[Sum]:
        """Each guess is tried with each of the `freedoms`, or with a random one."""
        forms, sizes = [], []
        for guess in guesses:
            with suppress(ArithmeticError):
                if (size := group(*(form := normal(guess))).size) <= self._largest:
                    for freedom in freedoms or (_FREEDOMS[int(self._rng.random() * len(_FREEDOMS))],):
                        forms.append(relaxed(form, freedom, self._bench))
                        sizes.append(size + 2 * freedom)
        trials = fit(forms, self._bench, view, TRIAL_ITERATIONS, TRIAL_TOLERANCE)
        if not trials or self._clock.expired:
            return []
        # Guesses that reach the same loss have reached the same function.
        trials.sort(key=lambda trial: -sizes[trial.index])
        floor = self._bench.problem.exact_loss
        trials = list({f"{trial.loss + floor * self._rng.random():.3e}": trial for trial in trials}.values())
        losses = np.array([max(trial.loss, floor) for trial in trials])
        beaten = dominators(np.array([sizes[trial.index] for trial in trials]), losses)
        return self.polish([trials[row].form() for row in np.lexsort((losses, beaten))[:keep]])

    def about_as_good(self, forms: Sequence[Sum], rival: Sum) -> list[Sum]:
        """Those that, once fitted, lose so little against the rival that being shorter could repay it."""
        first, *fits = self._fit([rival, *forms]) or [None]
        if first is None or self._clock.expired:
            return []
        allowed = max(first.loss * (1 + 40 / self._bench.data.rows), self._bench.problem.exact_loss)
        return [fitted.form() for fitted in fits if fitted.loss <= allowed]

    def polish(self, forms: Sequence[Sum]) -> list[Sum]:
        """Fit on all rows and snap, in turns, until nothing more snaps."""
        bench = self._bench
        fits = self._fit(forms)
        finished: list[Fit] = []
        for turn in range(SNAPPING_ROUNDS):
            pending: dict[int, Sum] = {}
            for fitted in fits:
                if self._clock.expired:
                    break
                exact = fitted.loss <= 1e4 * bench.problem.exact_loss
                coarse = not turn and self._rng.random() < (0.25 if self._noisy else 0.9)
                snaps = [
                    snapped(fitted, bench, bench.data, c) for c in ((True, False) if exact else (coarse,))
                ]
                pending |= {group(*form).shape: form for form in map(self._shortened, filter(None, snaps))}
                if exact or not any(snaps) or (turn and self._noisy):
                    finished.append(fitted)
            fits = self._fit(list(pending.values()))
        forms = [fitted.form() for fitted in finished + fits]
        return [form for form in forms if form and group(*form).size <= self._largest]

    def _fit(self, forms: Sequence[Sum]) -> list[Fit]:
        return fit(forms, self._bench, self._bench.data, FINAL_ITERATIONS, FINAL_TOLERANCE)

    def _shortened(self, form: Sum) -> Sum:
        with suppress(ArithmeticError):
            if (shorter := regrouped(form, self._bench)) is not form:
                return normal(shorter)
        return form


def dominators(sizes: Floats, costs: Floats) -> Indices:
    """For each, how many others are no larger and cost less."""
    counts: Indices = ((sizes[:, None] >= sizes) & (costs[:, None] > costs)).sum(axis=1)
    return counts
