"""The last fit of the chosen system: with the plainest noise, and to all the rows that there is room for."""

from dataclasses import replace

import numpy as np

from evoframe_rates.courses import Courses
from evoframe_rates.linearisation import DRIFT, NOISE, System
from evoframe_rates.shooting import USUAL_STEPS, Shooting, SystemFit
from evoframe_rates.simplifying import freed, simplified
from evoframe_rates.steps import freedoms

FINAL_NATS = 1e-3
SECOND_NOISE_NATS = 2.0
"""What noise that is both even and in proportion must gain over either alone."""
TIGHTENING = 30
"""By how much the drift is cut at a time."""
SMOOTHING_STEPS = 3


@np.errstate(all="ignore")
def final_fit(shooting: Shooting, system: System, courses: Courses, may_round: bool) -> SystemFit:
    """`courses` may have more rows than the search saw, and those may undo the rounding of a constant."""
    system = _with_plainest_noise(shooting, system)
    if len(courses) > len(shooting.courses):
        wider, rng = replace(shooting, courses=courses), np.random.default_rng(0)
        rates = freed(system.rates, rng, shooting.velocities) if may_round else system.rates
        if found := _carried_over(wider, system._replace(rates=rates)):
            rounded = simplified(wider.as_it_stands(found)) if may_round else None
            shooting, system = wider, (rounded and wider.fitted(found._replace(rates=rounded))) or found
    return shooting.as_it_stands(shooting.fitted(system, settled=FINAL_NATS) or system)


@np.errstate(all="ignore")
def without_drift(shooting: Shooting, system: System) -> System:
    """The best true solution, reached little by little. If that fails, the system as it was."""
    found = system
    while found.variances[DRIFT].any():
        matters = freedoms(shooting.as_it_stands(found).linearisation)[DRIFT] > 1
        variances = np.stack([found.variances[NOISE], found.variances[DRIFT] * matters / TIGHTENING])
        tighter = shooting.fitted(found._replace(variances=variances), 3 * USUAL_STEPS, holds_drift=True)
        if tighter is None:
            return system
        found = tighter
    return found


def _carried_over(shooting: Shooting, system: System) -> System | None:
    """A system from other rows, fitted to these."""
    start = shooting.smoothing(SMOOTHING_STEPS)
    start.variances[NOISE] = system.variances[NOISE]
    if (found := shooting.fitted(start._replace(rates=system.rates))) is None:
        return None
    finer = shooting.remeshed(shooting.as_it_stands(found))
    found = (finer and shooting.fitted(finer)) or found
    return found if system.variances[DRIFT].any() else without_drift(shooting, found)


def _with_plainest_noise(shooting: Shooting, system: System) -> System:
    """Each state's noise is only even, or else only in proportion, unless the data show both."""
    for state, values in enumerate(shooting.courses.values.T):
        if np.isnan(values).all() or not system.variances[NOISE, :, state].all():
            continue
        bar = shooting.as_it_stands(system).linearisation.nats + SECOND_NOISE_NATS
        parts = system.variances[NOISE, :, state] * [1, np.nanmean(values**2)]
        for is_kept in np.eye(2, dtype=np.bool_):
            variances = system.variances.copy()
            variances[NOISE, :, state] *= np.where(is_kept, parts.sum() / parts, 0)
            found = shooting.fitted(system._replace(variances=variances), hopeless=bar)
            if found and shooting.as_it_stands(found).linearisation.nats < bar:
                system = found
                break
    return system
