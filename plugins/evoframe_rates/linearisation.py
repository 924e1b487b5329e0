"""A system of equations, with its course, as a linear least-squares problem in whatever changes its rates."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from evoframe import Floats, Indices
from evoframe_rates.collocation import (
    FASTEST_GROWTH,
    INTEGRAL,
    PLACES,
    RATE_AT_START,
    STAGES,
    integrated,
    stage_changes,
)
from evoframe_rates.kalman import Filter, Smoothed
from evoframe_rates.mesh import SMALL_SHARE, Mesh
from evoframe_rates.terms import Rates

RESOLUTION = 1e-6
"""Errors below this share of a state's scale are put down to solving the equations."""
LEAST_KICK = 1e-7
"""A course may stray by this share in any interval, as rounding makes a chaotic one do."""
VAGUE_START = 3.0
"""How far a run's start may be from its first guess, in scales."""
TRUSTED_MOVE = 0.05
"""A linearisation that moves a state by more of its scale says little about the likelihood."""
LARGEST_GAIN = 100.0
"""Of one state on another in one interval, in scales. With more, unseen changes explain anything."""
WILD = 25.0
"""A lone error whose square is so many times the usual one is an outlier."""
COLUMNS_AT_ONCE = 128


class System(NamedTuple):
    """A genome: equations, and the course by which they pass through the measurements."""

    rates: Rates
    pieces: Indices
    """The mesh."""
    states: Floats
    """Shape `(intervals, stages, states)`."""
    variances: Floats
    """Shape `(2, 2, states)`: of the noise and of the drift in a unit of time; even, and in proportion.

    Drift is how far a course strays from its equation at random. At 0 the course is an exact solution.
    """


NOISE, DRIFT = 0, 1


class Linearisation:
    """`derivatives` come from `Equations.linearised`. The starts and the drift are eliminated."""

    def __init__(self, mesh: Mesh, states: Floats, variances: Floats, derivatives: Floats) -> None:
        self.mesh, self.states, self.variances = mesh, states, variances
        intervals, _, count = states.shape
        self.derivatives = derivatives = derivatives.reshape(intervals, STAGES, count, -1)
        self._own, self._parameters = slice(1, 1 + count), slice(1 + count, derivatives.shape[3])
        self._jacobians = derivatives[..., self._own]

        # How each stage moves with: the defect, the interval's start, each parameter, and each kick.
        shifts = np.empty((intervals, STAGES, count, derivatives.shape[3] + count))
        shifts[..., :-count] = integrated(mesh.widths, derivatives)
        shifts[..., -count:] = PLACES[:, None, None] * np.eye(count)
        ends = states[:, -1]
        self._beginnings = np.where(mesh.starts[:, None], ends, np.roll(ends, 1, axis=0))
        shifts[..., 0] += self._beginnings[:, None] - states
        self._changes = changes = stage_changes(mesh.widths, self._jacobians, shifts)
        changes[..., self._own] += np.eye(count)
        changes[mesh.starts, :, :, self._own] = 0

        transitions, kicks = changes[:, -1, :, self._own].copy(), changes[:, -1, :, -count:].copy()
        self.multipliers = self._variance_multipliers()
        self.noise_variances, self._kick_variances = self._variances()
        self.filter = Filter(transitions, kicks, self._kick_variances, self.noise_variances)

        # The filter counts each state from its measurement.
        self._errors = errors = np.where(self.filter.measured, mesh.values - ends, 0)
        self._pushes = np.concatenate([changes[:, -1, :, :1], changes[:, -1, :, self._parameters]], axis=2)
        self._pushes[:, :, 0] += np.einsum("kab,kb->ka", transitions, np.roll(errors, 1, axis=0)) - errors
        innovations = self.filter.innovations(self._pushes)
        self.residuals, self.jacobian = innovations[:, 0], -innovations[:, 1:]
        """Standardised. A step in the parameters leaves `residuals - jacobian @ step`."""

    @cached_property
    def nats(self) -> float:
        """The negative log-likelihood, if the noise is normal."""
        spread = np.log(self.filter.variances[self.filter.measured]).sum()
        spread += (WILD - 1 - np.log(WILD)) * np.count_nonzero(
            self.inflations > 1
        )  # no jump at the threshold
        return float(np.nan_to_num((self.residuals @ self.residuals + spread) / 2, nan=np.inf, posinf=np.inf))

    @cached_property
    def standing(self) -> tuple[Floats, Smoothed]:
        """The `solution` with the parameters as they are."""
        return self.solution(np.zeros(self.jacobian.shape[1]))

    @property
    def is_sound(self) -> bool:
        """Whether its likelihood is that of the equations, and no artefact of the mesh or of linearising."""
        scales = self.mesh.courses.scales
        growths = np.einsum("ksaa,k->ksa", self._jacobians, self.mesh.widths)
        ranges = np.minimum(scales, np.abs(self.states).max(axis=(0, 1)))
        gains = np.abs(self._changes[:, -1, :, self._own]) * ranges / scales[:, None]
        is_resolved = (growths < FASTEST_GROWTH).all() and (gains < LARGEST_GAIN).all()
        return bool(
            is_resolved and self.nats < np.inf and (np.abs(self.standing[0]) < TRUSTED_MOVE * scales).all()
        )

    def responses(self, equation: int, terms: Floats) -> Floats:
        """Further columns of the Jacobian: for adding each of `terms`, given at the stages, to one rate."""
        intervals, _, count = self.states.shape
        units = np.zeros((intervals, STAGES, count, STAGES))
        units[:, :, equation] = np.eye(STAGES)
        widths = self.mesh.widths
        effects = -stage_changes(widths, self._jacobians, integrated(widths, units))[:, -1]
        found = np.empty((len(terms), len(self.residuals)))
        for first in range(0, len(terms), COLUMNS_AT_ONCE):
            some = slice(first, first + COLUMNS_AT_ONCE)
            values = np.ascontiguousarray(terms[some].T).reshape(intervals, STAGES, -1)
            found[some] = self.filter.innovations(effects @ values).T
        return found

    def solution(self, step: Floats) -> tuple[Floats, Smoothed]:
        """How the states move after a step in the parameters, and what is left to noise and drift."""
        smoothed = self.filter.smoothed(self._pushes @ np.r_[1, step])
        ends, (intervals, count) = smoothed.states + self._errors, self._errors.shape
        causes = np.empty((intervals, self._changes.shape[3]))
        causes[:, 0], causes[:, self._own], causes[:, self._parameters] = 1, np.roll(ends, 1, axis=0), step
        causes[:, -count:] = smoothed.kick_pulls * self._kick_variances
        moves = np.einsum("ksac,kc->ksa", self._changes, causes)
        moves[:, -1], moves[self.mesh.starts] = ends, ends[self.mesh.starts, None]
        return moves, smoothed

    def time_derivatives(self) -> tuple[Floats, Floats]:
        """The columns at the middle stage of each interval that has a width, and the states' rates there."""
        widths, rises = self.mesh.widths, self.states - self._beginnings[:, None]
        columns = self.mesh.columns(self.states)[:, 1::STAGES]
        derivatives = np.linalg.inv(INTEGRAL)[1] @ rises[widths > 0] / widths[widths > 0, None]
        return columns[:, widths > 0], derivatives

    def local_errors(self) -> Floats:
        """An estimate of each interval's error of integration, as a share of what the data can show."""
        rates, scales = self.derivatives[..., 0], self.mesh.courses.scales
        defects = self.mesh.widths[:, None] * (RATE_AT_START @ rates - np.roll(rates[:, -1], 1, axis=0))
        # That is the error of an embedded method of order three, once the stiff part is damped out.
        stiffness = -np.einsum("kaa->ka", self._jacobians[:, 0]).clip(max=0) * self.mesh.widths[:, None]
        errors = scales * (np.abs(defects) / (4 + stiffness) / scales) ** 1.5
        return np.where(self.mesh.starts, 0, (errors / np.sqrt(self.visible_variances())).max(axis=1))

    def visible_variances(self) -> Floats:
        """Of the least change that the data show in each interval. A hidden state is like the rest."""
        squares, is_measured = self.mesh.courses.scales**2, self.filter.measured.any(axis=0)
        noise = self.variances[NOISE, 0] + self.variances[NOISE, 1] * self.states[:, -1] ** 2
        noise = np.where(is_measured, noise, (noise / squares)[:, is_measured].mean() * squares)
        drift = np.where(self.mesh.starts[:, None], 0, self._kick_variances)
        visible: Floats = noise + drift + (RESOLUTION * self.mesh.sizes) ** 2
        return visible

    def _variance_multipliers(self) -> Floats:
        """Shape `(2, 2, intervals, states)`: what each of the variances is multiplied by."""
        mesh, squares = self.mesh, self.states[:, -1] ** 2
        multipliers = np.ones((2, 2, *squares.shape))
        # A course that passes through zero beside a measurement must not make that an exact one.
        multipliers[NOISE, 1] = np.fmax(squares, mesh.values**2 / 4)
        multipliers[DRIFT, 1] = (squares + self._beginnings**2) / 2
        multipliers[NOISE] /= mesh.weights[:, None]
        multipliers[DRIFT] *= mesh.widths[:, None]
        return multipliers

    def _variances(self) -> tuple[Floats, Floats]:
        mesh = self.mesh
        noise, drift = (self.variances[:, :, None] * self.multipliers).sum(axis=1)
        vague = VAGUE_START**2 * np.minimum(mesh.sizes**2 + noise / SMALL_SHARE**2, mesh.courses.scales**2)
        noise = np.where(np.isnan(mesh.values), np.nan, noise + (RESOLUTION * mesh.sizes) ** 2)
        self.inflations = _inflations(mesh, self.states[:, -1], noise)
        """By how much each measurement's variance is raised, because it is an outlier."""
        return noise * self.inflations, np.where(
            mesh.starts[:, None], vague, drift + (LEAST_KICK * mesh.sizes) ** 2
        )


def _inflations(mesh: Mesh, ends: Floats, noise: Floats) -> Floats:
    """Several large errors in a row are no outliers, but a fault of the equations."""
    inflations = np.ones_like(noise)
    squares = ((mesh.values - ends) ** 2 / noise)[mesh.ends]
    for state in np.flatnonzero((squares > WILD).any(axis=0)):
        known = np.flatnonzero(~np.isnan(squares[:, state]))
        own = np.pad(squares[known, state], 1)
        wild = own[1:-1] > WILD * np.maximum(np.minimum(own[:-2], own[2:]), max(2 * np.median(own), 1))
        wild &= own[1:-1] > np.maximum(own[:-2], own[2:]) * np.sqrt(WILD)
        inflations[mesh.ends[known[wild]], state] = own[1:-1][wild]
    return inflations
