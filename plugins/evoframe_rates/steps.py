"""One step of a fit: in the constants by damped least squares, and in the variances by a fixed point."""

import numpy as np

from evoframe import Floats
from evoframe_rates.equations import Equations
from evoframe_rates.kalman import Smoothed
from evoframe_rates.linearisation import Linearisation

FIRST_REACH, LONGEST_REACH, REACH_GROWTH = 0.5, 2.0, 1.5
"""The most that an inner constant changes in one step, as a share of its size."""
TURN_SHARE = 0.25
"""A step that takes back so much of the last one has overshot."""
LEAST_DAMPING, MOST_DAMPING = 1e-2, 1e30
LEAST_FREEDOM = 0.05
"""A variance that takes up fewer degrees of freedom shrinks no further, so that it can soon grow again."""
LARGEST_FACTOR, LARGEST_HASTE, LONGEST_HASTY = 1e3, 8, 2.0
"""For a variance's step; for speeding it up; and the logarithm of the longest that is sped up."""


class ParameterSteps:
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
        step, damping = np.linalg.solve(normal, gradient), LEAST_DAMPING
        while np.abs(step / sizes).max(initial=0) > self._reach and damping < MOST_DAMPING:
            step, damping = np.linalg.solve(normal + np.diag(damping / sizes**2), gradient), 4 * damping
        relative = step / sizes
        turned = relative @ self._last < -TURN_SHARE * (self._last @ self._last)
        self._reach = np.abs(relative).max() / 2 if turned else min(REACH_GROWTH * self._reach, LONGEST_REACH)
        self._last = relative
        return step / norms, float(step @ gradient - step @ normal @ step / 2)


class VarianceSteps:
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
        hasty = np.sign(logs) * np.maximum(
            np.abs(logs), np.minimum(np.abs(logs) * self._haste, LONGEST_HASTY)
        )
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
    pulls = np.stack([smoothed.noise_pulls, smoothed.kick_pulls])
    precisions = np.stack([smoothed.noise_precisions, smoothed.kick_precisions])
    squares, expected = (
        np.einsum("vpka,vka->vpa", linear.multipliers, part) for part in (pulls**2, precisions)
    )
    return squares, expected
