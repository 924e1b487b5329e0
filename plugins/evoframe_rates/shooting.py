"""Multiple shooting with a node at every row: Gauss-Newton steps in the constants and the course together.

The course starts from the measurements and may drift from its equations, by as much as is likeliest. So a
poor guess neither blows up nor slips out of phase, and the drift dies away as the equations come right.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evoframe import Floats
from evoframe.formula import PrimitiveSet, Variable
from evoframe_rates.courses import Courses
from evoframe_rates.equations import Equations
from evoframe_rates.linearisation import DRIFT, NOISE, TRUSTED_MOVE, Linearisation, System
from evoframe_rates.mesh import Mesh
from evoframe_rates.steps import ParameterSteps, VarianceSteps
from evoframe_rates.terms import ZERO

USUAL_STEPS, SETTLED_NATS, SETBACK_NATS = 30, 0.03, 2.0
FIRST_STEPS, STEPS_AHEAD = 3, 4
"""A fit is hopeless if, after its first steps, so many more like its last would not do."""
LONGEST_MOVE = 0.5
"""The most that a state moves in one step, in scales."""
RETREATS, RETREAT_SHARE = 4, 0.25
"""How often a step that leaves the equations' domain is cut, and to how much."""


class SystemFit(NamedTuple):
    system: System
    equations: Equations
    linearisation: Linearisation


class _Point(NamedTuple):
    parameters: Floats
    states: Floats
    variances: Floats


@dataclass(frozen=True)
class Shooting:
    courses: Courses
    primitives: PrimitiveSet
    velocities: Mapping[int, int]
    """The state that is the rate of each state of second order. Such a definition never changes or drifts."""

    def smoothing(self, steps: int = USUAL_STEPS) -> System:
        """No rates, and a course that drifts to follow the measurements."""
        courses, mesh = self.courses, Mesh.of(self.courses, self.courses.first_pieces)
        states = mesh.through_the_rows()
        even = np.stack([courses.roughness() ** 2, courses.scales**2 * courses.pace])
        even[DRIFT, list(self.velocities)] = 0
        squares = np.fmax((states**2).mean(axis=(0, 1)), courses.scales**2)
        variances = np.stack([even, even / squares], axis=1) / 2
        variances[NOISE, 1] *= not np.ptp(courses.weights)  # unequal weights already say how the noise varies
        rates = (
            Variable(self.velocities[row]) if row in self.velocities else ZERO for row in range(len(squares))
        )
        system = System(tuple(rates), mesh.pieces, states, variances)
        return self.fitted(system, steps) or system

    @np.errstate(all="ignore")
    def as_it_stands(self, system: System) -> SystemFit:
        equations, mesh = Equations(system.rates, self.primitives), Mesh.of(self.courses, system.pieces)
        point = _Point(equations.parameters, system.states, system.variances)
        return SystemFit(system, equations, _linearised(equations, mesh, point))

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
        equations, mesh = Equations(system.rates, self.primitives), Mesh.of(self.courses, system.pieces)
        point = last = _Point(equations.parameters, system.states, system.variances)
        best, least, before, was_near, retreats = None, math.inf, math.inf, False, 0
        parameter_steps, variance_steps = ParameterSteps(equations), VarianceSteps()
        for taken in range(steps):
            linear = _linearised(equations, mesh, point)
            if not math.isfinite(linear.nats + linear.jacobian.sum()):
                if not taken or (retreats := retreats + 1) > RETREATS:
                    break
                point = _Point(
                    *(old + RETREAT_SHARE * (new - old) for old, new in zip(last, point, strict=True))
                )
                continue
            # A linearisation can flatter a course that is no solution, until the step from it shows that.
            if was_near and before < least and linear.nats < before + SETBACK_NATS:
                best, least = last, before

            step, gain = parameter_steps.step(linear, point.parameters)
            moves, smoothed = linear.solution(step)
            move = np.abs(moves / self.courses.scales).max()
            was_near, progress, before = move < TRUSTED_MOVE, abs(before - linear.nats), linear.nats
            if was_near and max(gain, progress) < settled:
                best = point if linear.nats < least else best
                break
            is_hopeless = taken >= FIRST_STEPS and linear.nats - gain - STEPS_AHEAD * progress > hopeless
            if is_hopeless or (best and expired()):
                break

            share, last = min(1.0, LONGEST_MOVE / move), point
            variances = variance_steps.updated(linear, smoothed)
            variances[DRIFT] = system.variances[DRIFT] if holds_drift else variances[DRIFT]
            point = _Point(point.parameters + share * step, point.states + share * moves, variances)
        return best and System(equations.with_parameters(best.parameters), system.pieces, *best[1:])

    @np.errstate(all="ignore")
    def remeshed(self, fit: SystemFit) -> System | None:
        """On a mesh that is as fine as the noise calls for. None if the present one will do."""
        mesh = fit.linearisation.mesh
        if (other := mesh.adapted(np.nan_to_num(fit.linearisation.local_errors()))) is mesh:
            return None
        return fit.system._replace(pieces=other.pieces, states=other.carried_over(mesh, fit.system.states))


def _linearised(equations: Equations, mesh: Mesh, point: _Point) -> Linearisation:
    derivatives = equations.linearised(mesh.columns(point.states), point.parameters)
    return Linearisation(mesh, point.states, point.variances, derivatives)
