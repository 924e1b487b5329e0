"""From proposed rates to scored systems: fit each, then round, share and remesh the promising ones."""

import math
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from evoframe import Clock, Memory
from evoframe_rates.evidence import Evidence
from evoframe_rates.linearisation import DRIFT, NOISE, System
from evoframe_rates.shooting import USUAL_STEPS, Shooting, SystemFit
from evoframe_rates.simplifying import simplified
from evoframe_rates.steps import freedoms
from evoframe_rates.terms import Rates, structure

PROMISING_NATS = 25.0
"""A system this close to the best may overtake it once it is simplified."""
SLIGHT_DRIFT = 12.0
"""Drift that takes up fewer degrees of freedom may be chance, so the system is tried without it."""
LEAST_DRIFT = 0.1
"""Over a whole run, as a share of the noise: where drift starts again from none."""
REMESHINGS, REMEMBERED, RETRY_SHARE = 4, 2000, 0.05


class Scored(NamedTuple):
    nats: float
    fit: SystemFit


class Trials:
    def __init__(self, shooting: Shooting, evidence: Evidence, clock: Clock) -> None:
        self._shooting, self._evidence, self._clock = shooting, evidence, clock

    def scored(self, system: System) -> Scored:
        fit = self._shooting.as_it_stands(system)
        return Scored(self._evidence.nats(fit), fit)

    def drifting(self, system: System, per_run: float = LEAST_DRIFT) -> System:
        """With at least so much drift, in variances of the noise."""
        courses, variances = self._shooting.courses, system.variances.copy()
        relative = variances[NOISE] / np.stack([courses.scales**2, np.ones_like(courses.scales)])
        is_measured = ~np.isnan(courses.values).all(axis=0)
        relative[:, ~is_measured] = relative[:, is_measured].mean(axis=1, keepdims=True)
        relative[0] *= courses.scales**2
        variances[DRIFT] = np.maximum(variances[DRIFT], per_run * relative / courses.duration)
        variances[DRIFT][:, list(self._shooting.velocities)] = 0
        return system._replace(variances=variances)

    def children(self, parent: Scored, start: System, proposals: Iterable[Rates]) -> list[Scored]:
        """Each proposal, fitted from the course of `start`: best first, without those that are hopeless."""
        best, children = parent, []
        for rates in proposals:
            if self._clock.expired:
                break
            saving = self._evidence.rough_nats(best.fit.system.rates) - self._evidence.rough_nats(rates)
            if math.isnan(saving) or saving == -math.inf:
                continue
            hopeless = best.fit.linearisation.nats + saving + PROMISING_NATS
            child = self.fitted(start._replace(rates=rates), hopeless)
            if child and child.nats < best.nats + PROMISING_NATS:
                children.append(child := self.polished(child))
                best = min(best, child, key=_nats)
        return sorted(children, key=_nats)

    def fitted(self, system: System, hopeless: float = math.inf, steps: int = USUAL_STEPS) -> Scored | None:
        found = self._shooting.fitted(system, steps, hopeless, expired=lambda: self._clock.expired)
        return found and self.scored(found)

    def polished(self, scored: Scored) -> Scored:
        scored = self.tightened(self.remeshed(scored))
        if rates := simplified(scored.fit):
            scored = self._better(scored, scored.fit.system._replace(rates=rates))
        return scored

    def tightened(self, scored: Scored) -> Scored:
        """Without its slight drift, and then without any, if that is likelier."""
        for most in (SLIGHT_DRIFT, math.inf):
            system = scored.fit.system
            variances = system.variances.copy()
            variances[DRIFT][:, freedoms(scored.fit.linearisation)[DRIFT] < most] = 0
            if (variances != system.variances).any():
                scored = self._better(scored, system._replace(variances=variances))
        return scored

    def remeshed(self, scored: Scored) -> Scored:
        for _ in range(REMESHINGS):
            system = None if self._clock.expired else self._shooting.remeshed(scored.fit)
            if not (found := system and self.fitted(system)):
                break
            scored = found
        return scored

    def _better(self, scored: Scored, other: System) -> Scored:
        found = (
            None
            if self._clock.expired
            else self.fitted(other, scored.fit.linearisation.nats + PROMISING_NATS)
        )
        return found if found and found.nats < scored.nats else scored


def is_untried(rates: Rates, memory: Memory, rng: np.random.Generator) -> bool:
    """Notes it as tried. Now and then one gets another chance, since a fit can go astray."""
    key = zlib.crc32(repr(structure(rates)).encode())
    if key in memory["tried"]:
        return rng.random() < RETRY_SHARE
    memory["tried"] = np.append(memory["tried"][-REMEMBERED:], key)
    return True


def _nats(scored: Scored) -> float:
    return scored.nats
