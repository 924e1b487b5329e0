"""From rough guesses to finished forms: fit them all on a few rows, then polish the promising ones."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from evoframe import Clock, Dataset, Floats, Indices
from evoframe_assembly.forms import Sum, group
from evoframe_assembly.normalising import normal
from evoframe_assembly.regrouping import regrouped
from evoframe_assembly.snapping import snapped
from evoframe_assembly.tuning import fit
from evoframe_assembly.workbench import Workbench

TRIAL_ITERATIONS, TRIAL_TOLERANCE = 25, 3e-3
FINAL_ITERATIONS, FINAL_TOLERANCE = 25, 1e-4
SNAPPING_ROUNDS = 3
DOUBTS = (1.0, 25.0)


def refine(guesses: Sequence[Sum], keep: int, view: Dataset, bench: Workbench, clock: Clock) -> list[Sum]:
    trials = fit(guesses, bench, view, TRIAL_ITERATIONS, TRIAL_TOLERANCE)
    if not trials or clock.expired:
        return []
    # Guesses that reach the same loss have reached the same function.
    trials.sort(key=lambda trial: -len(trial.layout.nodes))
    trials = list({f"{trial.loss:.3e}": trial for trial in trials}.values())
    sizes = np.array(
        [len(trial.layout.sites) + sum(len(s.terms) for s in trial.layout.sites) for trial in trials]
    )
    losses = np.array([trial.loss for trial in trials])
    promising = np.lexsort((losses, dominators(sizes, losses)))[:keep]
    return polish([trials[row].form() for row in promising], bench, clock)


def polish(forms: Sequence[Sum], bench: Workbench, clock: Clock) -> list[Sum]:
    """Fit on all rows and snap, in turns. Gives the last form of each line, and the first that is snapped."""
    fits = fit(forms, bench, bench.data, FINAL_ITERATIONS, FINAL_TOLERANCE)
    finished: list[Sum] = []
    for turn in range(SNAPPING_ROUNDS):
        pending: dict[int, Sum] = {}
        for fitted in fits:
            if clock.expired:
                return [form for form in finished if form]
            doubts = DOUBTS if not turn else DOUBTS[:1]
            snaps = [
                _shortened(form, bench) for d in doubts if (form := snapped(fitted, bench, bench.data, d))
            ]
            pending |= {group(*form).shape: form for form in snaps}
            if turn or not snaps:
                finished.append(fitted.form())
        fits = fit(list(pending.values()), bench, bench.data, FINAL_ITERATIONS, FINAL_TOLERANCE)
    return [form for form in finished + [fitted.form() for fitted in fits] if form]


def _shortened(form: Sum, bench: Workbench) -> Sum:
    with suppress(ArithmeticError):
        if (shorter := regrouped(form, bench)) is not form:
            return normal(shorter)
    return form


def dominators(sizes: Floats, costs: Floats) -> Indices:
    """For each, how many others are no larger and cost less."""
    counts: Indices = ((sizes[:, None] >= sizes) & (costs[:, None] > costs)).sum(axis=1)
    return counts
