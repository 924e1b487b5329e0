"""Multiple shooting with a node at every row: Gauss-Newton steps in the constants and the course together.

The course starts from the measurements and may drift from its equations, by as much as is likeliest. So a
poor guess neither blows up nor slips out of phase, and the drift dies away as the equations come right.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evoframe import Floats
from evoframe.formula import PrimitiveSet
from evoframe_rates.courses import Courses, Mesh
from evoframe_rates.equations import Equations, Rates
from evoframe_rates.kalman import Smoothed
from evoframe_rates.linearisation import DRIFT, NOISE, TRUSTED_MOVE, Linearisation, System

USUAL_STEPS, SETTLED_NATS, SETBACK_NATS = 30, 0.03, 2.0
LONGEST_MOVE = 0.5
"""The most that a state moves in one step, in scales."""
FIRST_REACH, LONGEST_REACH = 0.5, 2.0
"""The most that an inner constant changes in one step, as a share of its size."""
RETREATS, TIGHTENING = 4, 30
LEAST_FREEDOM = 0.05
"""A variance that takes up fewer degrees of freedom shrinks no further, so that it can soon grow again."""
LARGEST_FACTOR, LARGEST_HASTE = 1e3, 8
SECOND_NOISE_NATS = 2.0
LOCAL_ERROR = 0.05
"""The error of integration to aim for, as a share of the noise."""
MOST_PIECES, SPARE_INTERVALS = 32, 1500


class Fit(NamedTuple):
    system: System
    equations: Equations
    linearisation: Linearisation


class Shooting:
    def __init__(self, courses: Courses, primitives: PrimitiveSet) -> None:
        self.courses, self.primitives = courses, primitives

    def mesh(self, system: System) -> Mesh:
        return Mesh.of(self.courses, system.pieces)

    def smoothing(self, rates: Rates, exact: Sequence[int], steps: int = USUAL_STEPS) -> System:
        """A first course, which drifts to follow the measurements. The `exact` equations are definitions."""
        courses = self.courses
        mesh = Mesh.of(courses, courses.first_pieces)
        states, even = (
            mesh.through_the_rows(),
            np.stack([courses.roughness() ** 2, courses.scales**2 * courses.pace]),
        )
        even[DRIFT, exact] = 0
        squares = np.fmax((states**2).mean(axis=(0, 1)), courses.scales**2)
        variances = np.stack([even, even / squares], axis=1) / 2
        variances[NOISE, 1] *= not np.ptp(courses.weights)  # unequal weights already say how the noise varies
        system = System(rates, mesh.pieces, states, variances)
        return self.fitted(system, steps) or system

    @np.errstate(all="ignore")
    def as_it_stands(self, system: System) -> Fit:
        equations, mesh = Equations(system.rates, self.primitives), self.mesh(system)
        slopes = equations.linearised(mesh.columns(system.states), equations.parameters)
        return Fit(system, equations, Linearisation(mesh, system.states, system.variances, slopes))

    @np.errstate(all="ignore")
    def fitted(
        self,
        system: System,
        steps: int = USUAL_STEPS,
        hopeless: float = math.inf,
        settled: float = SETTLED_NATS,
        expired: Callable[[], bool] = lambda: False,
        holds_drift: bool = False,
    ) -> System | None:
        """The likeliest constants, course and variances. None if no course was found.

        It gives up once the negative log-likelihood looks sure to stay above `hopeless`.
        """
        equations, mesh = Equations(system.rates, self.primitives), self.mesh(system)
        point = last = _Point(equations.parameters, system.states, system.variances)
        best, least, before, was_near, retreats = None, math.inf, math.inf, False, 0
        stepper, variances = _Stepper(equations), _VarianceUpdates()
        for taken in range(steps):
            slopes = equations.linearised(mesh.columns(point.states), point.parameters)
            linear = Linearisation(mesh, point.states, point.variances, slopes)
            if not (math.isfinite(linear.nats) and np.isfinite(linear.jacobian.sum())):
                if not taken or (retreats := retreats + 1) > RETREATS:
                    break
                point = _Point(*((3 * old + new) / 4 for old, new in zip(last, point, strict=True)))
                continue
            step, gain = stepper.step(linear, point.parameters)
            moves, smoothed = linear.solution(step)
            move = np.abs(moves / self.courses.scales).max()
            # A linearisation can flatter a course that is no solution, until the step from it shows that.
            if was_near and before < least and linear.nats < before + SETBACK_NATS:
                best, least = last, before
            was_near, progress, before = move < TRUSTED_MOVE, abs(before - linear.nats), linear.nats
            if was_near and max(gain, progress) < settled:
                best = point if linear.nats < least else best
                break
            if (taken > 2 and linear.nats - gain - _STEPS_AHEAD * progress > hopeless) or (
                best and expired()
            ):
                break
            share, last = min(1.0, LONGEST_MOVE / move), point
            states, parameters = point.states + share * moves, point.parameters + share * step
            point = _Point(parameters, states, variances.updated(linear, smoothed))
            if holds_drift:
                point.variances[DRIFT] = system.variances[DRIFT]
        return best and System(equations.with_parameters(best.parameters), system.pieces, *best[1:])

    def carried_over(self, system: System, blank: Rates, exact: Sequence[int]) -> System | None:
        """A system from other rows, fitted to these. `blank` and `exact` are for `smoothing`."""
        start = self.smoothing(blank, exact, steps=2)
        start.variances[NOISE] = system.variances[NOISE]
        found = self.fitted(start._replace(rates=system.rates))
        finer = found and self.remeshed(self.as_it_stands(found))
        found = (finer and self.fitted(finer)) or found
        return found if found is None or system.variances[DRIFT].any() else self.exact(found) or found

    def with_plainest_noise(self, system: System) -> System:
        """Each state's noise is only even, or else only in proportion, unless the data show both."""
        for state in np.flatnonzero(
            system.variances[NOISE].all(axis=0) & ~np.isnan(self.courses.values).all(axis=0)
        ):
            bar = self.as_it_stands(system).linearisation.nats + SECOND_NOISE_NATS
            parts = system.variances[NOISE, :, state] * [1, np.nanmean(self.courses.values[:, state] ** 2)]
            for kept in (0, 1):
                variances = system.variances.copy()
                variances[NOISE, :, state] *= np.where(np.arange(2) == kept, parts.sum() / parts, 0)
                found = self.fitted(system._replace(variances=variances), hopeless=bar)
                if found and self.as_it_stands(found).linearisation.nats < bar:
                    system = found
                    break
        return system

    def exact(self, system: System) -> System | None:
        """The best true solution, reached by taking the drift away little by little."""
        while system.variances[DRIFT].any():
            drift = (
                system.variances[DRIFT]
                / TIGHTENING
                * (freedoms(self.as_it_stands(system).linearisation)[DRIFT] > 1)
            )
            variances = np.stack([system.variances[NOISE], drift])
            if not (
                found := self.fitted(system._replace(variances=variances), 3 * USUAL_STEPS, holds_drift=True)
            ):
                return None
            system = found
        return system

    @np.errstate(all="ignore")
    def remeshed(self, fit: Fit) -> System | None:
        """On a mesh that is as fine as the noise calls for. None if the present one will do."""
        mesh, errors = fit.linearisation.mesh, np.nan_to_num(fit.linearisation.local_errors())
        worst = np.maximum.reduceat(errors, mesh.ends - mesh.pieces + 1)
        wanted = mesh.pieces * (worst / LOCAL_ERROR) ** (1 / 6)
        least = self.courses.first_pieces
        extra = (np.ceil(wanted).clip(max=MOST_PIECES) - least).clip(min=0)
        pieces = least + (extra * min(1, (SPARE_INTERVALS + len(least)) / (extra.sum() + 1))).astype(np.intp)
        if not (wanted > 1.25 * mesh.pieces)[pieces > mesh.pieces].any() and pieces.sum() > 0.7 * len(errors):
            return None
        states = Mesh.of(self.courses, pieces).carried_over(mesh, fit.system.states)
        return fit.system._replace(pieces=pieces, states=states)


_STEPS_AHEAD = 4


class _Point(NamedTuple):
    parameters: Floats
    states: Floats
    variances: Floats


class _Stepper:
    """Least squares, damped until no inner constant leaves its reach. That shrinks when one turns back."""

    def __init__(self, equations: Equations) -> None:
        self._inner, self._reach, self._last = equations.is_inner, FIRST_REACH, 0 * equations.parameters

    def step(self, linear: Linearisation, parameters: Floats) -> tuple[Floats, float]:
        """The step, and the nats that it promises."""
        jacobian = linear.jacobian
        norms = np.sqrt(np.einsum("np,np->p", jacobian, jacobian)) + 1e-300
        scaled = jacobian / norms
        normal, gradient = scaled.T @ scaled + 1e-13 * np.eye(len(norms)), linear.residuals @ scaled
        sizes = np.where(self._inner, np.abs(parameters) * norms + 1e-100, np.inf)
        step, damping = np.linalg.solve(normal, gradient), 1e-2
        while np.abs(step / sizes).max(initial=0) > self._reach and damping < 1e30:
            step, damping = np.linalg.solve(normal + np.diag(damping / sizes**2), gradient), 4 * damping
        relative = step / sizes
        turned = relative @ self._last < -0.25 * (self._last @ self._last)
        self._reach = np.abs(relative).max() / 2 if turned else min(1.5 * self._reach, LONGEST_REACH)
        self._last = relative
        return step / norms, float(step @ gradient - step @ normal @ step / 2)


class _VarianceUpdates:
    """MacKay's fixed point: each variance is scaled by the squares that it explains over those expected.

    That crawls where two variances compete, so each goes faster for as long as it keeps its direction.
    """

    def __init__(self) -> None:
        self._haste: Floats = np.ones(1)
        self._last: Floats = np.zeros(1)

    def updated(self, linear: Linearisation, smoothed: Smoothed) -> Floats:
        squares, expected = _totals(linear, smoothed)
        logs = np.nan_to_num(np.log(squares / expected), posinf=0, neginf=-1)
        self._haste = np.where(logs * self._last > 0, np.minimum(2 * self._haste, LARGEST_HASTE), 1)
        self._last = logs
        hasty = np.sign(logs) * np.maximum(np.abs(logs), np.minimum(np.abs(logs) * self._haste, 2))
        least = np.fmin(LEAST_FREEDOM / np.abs(linear.variances * expected), 1).clip(min=1 / LARGEST_FACTOR)
        updated: Floats = linear.variances * np.exp(hasty).clip(least, LARGEST_FACTOR)
        return updated


def freedoms(linear: Linearisation) -> Floats:
    """The degrees of freedom that each state's noise and drift take up: shape `(2, states)`."""
    expected = _totals(linear, linear.standing[1])[1]
    taken: Floats = (linear.variances * expected).sum(axis=1)
    return taken


def _totals(linear: Linearisation, smoothed: Smoothed) -> tuple[Floats, Floats]:
    """For each variance, the squared pulls on it and their expectation."""
    squares = np.stack([smoothed.noise_pulls, smoothed.kick_pulls]) ** 2
    expected = np.stack([smoothed.noise_precisions, smoothed.kick_precisions])
    return np.einsum("vpka,vka->vpa", linear.shapes, squares), np.einsum(
        "vpka,vka->vpa", linear.shapes, expected
    )
