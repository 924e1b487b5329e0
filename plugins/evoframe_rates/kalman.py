"""Kalman's filter and smoother for a chain of states, each of which is measured as zero or not at all.

    state[k] = transitions[k] @ state[k - 1] + pushes[k] + kicks[k] @ (a random vector)

Eliminating one interval after another like this is what keeps multiple shooting linear in the rows.
"""

from typing import NamedTuple

import numpy as np

from evoframe import Floats, inner, kernel


class Smoothed(NamedTuple):
    """Each has shape `(intervals, states)`.

    A pull is the smoothed value of a random term over its variance, and its precision is the pull's variance.
    """

    states: Floats
    noise_pulls: Floats
    noise_precisions: Floats
    kick_pulls: Floats
    kick_precisions: Floats


class Filter:
    """A noise variance is NaN where the state was not measured."""

    def __init__(
        self, transitions: Floats, kicks: Floats, kick_variances: Floats, noise_variances: Floats
    ) -> None:
        self._transitions, self._kicks = transitions, kicks
        self._covariances, self._gains = np.empty_like(kicks), np.empty_like(kicks)
        self.variances = np.empty_like(noise_variances)
        """Of each measurement, given the earlier ones. NaN where there is none."""
        given = transitions, kicks, kick_variances, noise_variances
        _filter(*given, self._covariances, self._gains, self.variances)
        self.measured = ~np.isnan(noise_variances)

    def innovations(self, pushes: Floats) -> Floats:
        """For pushes `(intervals, states, columns)`, standardised surprises `(measurements, columns)`."""
        return self._forecasts(pushes)[0]

    def smoothed(self, pushes: Floats) -> Smoothed:
        innovations, forecasts = self._forecasts(pushes[..., None])
        found = np.zeros((5, *pushes.shape))
        found[0] = forecasts
        model = self._transitions, self._kicks, self._covariances, self._gains, self.variances
        _smooth(*model, innovations.ravel(), found)
        return Smoothed(*found)

    def _forecasts(self, pushes: Floats) -> tuple[Floats, Floats]:
        innovations = np.empty((np.count_nonzero(self.measured), pushes.shape[2]))
        means = np.ascontiguousarray(pushes).copy()
        forecasts = np.empty(pushes.shape[:2])
        _innovate(
            self._transitions, self._gains, self.variances, self.measured, means, innovations, forecasts
        )
        return innovations, forecasts


@kernel
def _filter(
    transitions: Floats,
    kicks: Floats,
    kick_variances: Floats,
    noise_variances: Floats,
    covariances: Floats,
    gains: Floats,
    variances: Floats,
) -> None:
    states = kicks.shape[1]
    covariance, scratch = np.zeros((states, states)), np.zeros((states, states))
    for k in range(len(kicks)):
        _transform(covariance, transitions[k], False, scratch)
        for a in range(states):
            for b in range(states):
                for c in range(states):
                    covariance[a, b] += kicks[k, a, c] * kick_variances[k, c] * kicks[k, b, c]
                covariances[k, a, b] = covariance[a, b]
        for j in range(states):
            noise = noise_variances[k, j]
            variances[k, j] = variance = abs(covariance[j, j]) + noise
            if noise == noise:
                _measure(covariance, gains[k, j], j, noise, variance)


@inner
def _measure(covariance: Floats, gain: Floats, j: int, noise: float, variance: float) -> None:
    for a in range(len(gain)):
        gain[a] = covariance[a, j] / variance
    for a in range(len(gain)):
        for b in range(len(gain)):
            covariance[a, b] -= gain[a] * gain[b] * variance
    for a in range(len(gain)):  # the same, without the cancellation that a vague start brings
        covariance[a, j] = covariance[j, a] = gain[a] * noise


@inner
def _transform(symmetric: Floats, matrix: Floats, transposed: bool, scratch: Floats) -> None:
    """`symmetric = M @ symmetric @ M.T`, where M is the matrix or its transpose."""
    size = len(matrix)
    for a in range(size):
        for b in range(size):
            total = 0.0
            for c in range(size):
                total += (matrix[c, a] if transposed else matrix[a, c]) * symmetric[c, b]
            scratch[a, b] = total
    for a in range(size):
        for b in range(a + 1):
            total = 0.0
            for c in range(size):
                total += scratch[a, c] * (matrix[c, b] if transposed else matrix[b, c])
            symmetric[a, b] = symmetric[b, a] = total


@kernel
def _innovate(
    transitions: Floats,
    gains: Floats,
    variances: Floats,
    measured: Floats,
    means: Floats,
    innovations: Floats,
    forecasts: Floats,
) -> None:
    """`means` holds the pushes at first. The forecasts are those of the first column."""
    intervals, states, columns = means.shape
    row = 0
    for k in range(intervals):
        for a in range(states):
            for b in range(states if k else 0):
                _add_multiple(means[k, a], means[k - 1, b], transitions[k, a, b])
            forecasts[k, a] = means[k, a, 0]
        for j in range(states):
            if measured[k, j]:
                deviation = np.sqrt(variances[k, j])
                for column in range(columns):
                    innovations[row, column] = means[k, j, column] * (-1 / deviation)
                for a in range(states):
                    _add_multiple(means[k, a], innovations[row], gains[k, j, a] * deviation)
                row += 1


@inner
def _add_multiple(target: Floats, source: Floats, factor: float) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@kernel
def _smooth(
    transitions: Floats,
    kicks: Floats,
    covariances: Floats,
    gains: Floats,
    variances: Floats,
    innovations: Floats,
    found: Floats,
) -> None:
    """De Jong's backward pass, which inverts nothing, so a state that is known exactly does no harm."""
    states, row = kicks.shape[1], len(innovations)
    pull, precision, scratch = np.zeros(states), np.zeros((states, states)), np.zeros((states, states))
    for k in range(len(kicks) - 1, -1, -1):
        for j in range(states - 1, -1, -1):
            variance = variances[k, j]
            if variance == variance and row:
                row -= 1
                surprise = innovations[row] / np.sqrt(variance)
                found[1, k, j], found[2, k, j] = _look_back(
                    pull, precision, gains[k, j], j, surprise, variance, scratch[0]
                )
        for a in range(states):
            for b in range(states):
                found[0, k, a] += covariances[k, a, b] * pull[b]
                found[3, k, a] += kicks[k, b, a] * pull[b]
                for c in range(states):
                    found[4, k, a] += kicks[k, b, a] * precision[b, c] * kicks[k, c, a]
        for a in range(states):
            scratch[0, a], pull[a] = pull[a], 0
        for a in range(states):
            _add_multiple(pull, transitions[k, a], scratch[0, a])
        _transform(precision, transitions[k], True, scratch)


@inner
def _look_back(
    pull: Floats, precision: Floats, gain: Floats, j: int, surprise: float, variance: float, passed: Floats
) -> tuple[float, float]:
    """Take in one measurement, and give the pull and the precision of its noise."""
    own_pull, own_precision = surprise, 1 / variance
    for a in range(len(pull)):
        passed[a] = 0
        for b in range(len(pull)):
            passed[a] += precision[a, b] * gain[b]
        own_pull -= gain[a] * pull[a]
        own_precision += gain[a] * passed[a]
    for a in range(len(pull)):
        precision[a, j] -= passed[a]
        precision[j, a] -= passed[a]
    precision[j, j] += own_precision
    pull[j] += own_pull
    return own_pull, own_precision
