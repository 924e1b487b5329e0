"""The search distribution of CMA-ES, and how it learns from a ranked sample.

Symbols and constants are those of the standard algorithm with negative weights. Steps are drawn and whitened
with the covariance's Cholesky factor, which is cheaper to find than its eigenvectors.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evoframe import Array, Floats, Mask, inner, kernel

WIDEST = 0.25
"""The largest deviation of a gene. Folded into its bounds, a wider Gaussian would show no direction."""
CAUTION = 2.0
"""Above the standard 1, so that a large population narrows slowly enough to see past local optima."""


class Gaussian(NamedTuple):
    """Learning changes its arrays in place."""

    mean: Floats
    sigma: Floats
    """The step size, as an array of one."""
    covariance: Floats
    factor: Floats
    """The Cholesky factor of the covariance, as that was a few generations ago at most."""
    path_sigma: Floats
    path_c: Floats
    updates: Array

    @classmethod
    def around(cls, mean: Floats, sigma: float) -> Gaussian:
        n = len(mean)
        return cls(mean, np.array([sigma]), np.eye(n), np.eye(n), np.zeros(n), np.zeros(n), np.zeros(1, int))

    def sample(self, rng: Generator, count: int) -> Floats:
        return self.mean + rng.standard_normal((count, len(self.mean))) @ (self.sigma * self.factor).T

    def learn(self, ranked: Floats, foreign: Mask) -> None:
        """From two or more points, the best first. `foreign` marks those that were not drawn from it."""
        _learn(*self, ranked, foreign)


class Rates(NamedTuple):
    mu: int
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float
    total_weight: float


@kernel
def _learn(
    mean: Floats,
    sigma: Floats,
    covariance: Floats,
    factor: Floats,
    path_sigma: Floats,
    path_c: Floats,
    updates: Array,
    ranked: Floats,
    foreign: Mask,
) -> None:
    gaussian, (count, n) = (
        Gaussian(mean, sigma, covariance, factor, path_sigma, path_c, updates),
        ranked.shape,
    )
    weights, steps, whitened = np.empty(count), np.empty((count, n)), np.empty((count, n))
    rates = _fill_weights(weights, n)
    for rank in range(count):
        _measure_step(gaussian, ranked[rank], foreign[rank], steps[rank], whitened[rank])
    updates[0] += 1
    path_length = _advance(gaussian, rates, weights, steps, whitened)
    _reshape(gaussian, rates, weights, steps, whitened)
    sigma[0] *= math.exp(min(1, rates.c_sigma / rates.d_sigma * (path_length - 1)))
    sigma[0] = min(sigma[0], WIDEST / math.sqrt(np.diag(covariance).max()))
    if updates[0] % math.ceil(0.1 / (n * (rates.c_1 + rates.c_mu))) == 0:  # with many genes it changes slowly
        _factorise(covariance, factor)


@inner
def _fill_weights(weights: Floats, n: int) -> Rates:
    """By rank: positive for the better half, where they sum to 1, and negative for the rest."""
    mu = len(weights) // 2
    for rank in range(len(weights)):
        weights[rank] = math.log((len(weights) + 1) / (2 * rank + 2))
    good, bad = weights[:mu].sum(), -weights[mu:].sum()
    mu_eff, mu_eff_bad = good**2 / _squared_norm(weights[:mu]), bad**2 / _squared_norm(weights[mu:])
    c_sigma = (mu_eff + 2) / (n + mu_eff + 3)
    d_sigma = 1 + 2 * max(0, CAUTION * math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
    c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)
    c_mu = min(1 - c_1, 2 * (0.25 + mu_eff + 1 / mu_eff - 2) / ((n + 2) ** 2 + mu_eff))
    negative = min(1 + c_1 / c_mu, 1 + 2 * mu_eff_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu))
    for rank in range(len(weights)):
        weights[rank] *= 1 / good if rank < mu else negative / bad
    return Rates(mu, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu, 1 - negative)


@inner
def _measure_step(
    gaussian: Gaussian, point: Floats, is_foreign: bool, step: Floats, whitened: Floats
) -> None:
    """From the mean to the point, in step sizes, and as the standard normal draw that would make it."""
    n = len(point)
    for i in range(n):
        step[i] = rest = (point[i] - gaussian.mean[i]) / gaussian.sigma[0]
        for j in range(i):
            rest -= gaussian.factor[i, j] * whitened[j]
        whitened[i] = rest / gaussian.factor[i, i]
    if is_foreign:  # a migrant, say, may pull no harder than a long step of the Gaussian's own
        shrink = min(1, (math.sqrt(n) + 2 * n / (n + 2)) / math.sqrt(_squared_norm(whitened)))
        for i in range(n):
            step[i], whitened[i] = shrink * step[i], shrink * whitened[i]


@inner
def _advance(gaussian: Gaussian, rates: Rates, weights: Floats, steps: Floats, whitened: Floats) -> float:
    """Move the mean and extend both paths. Gives the length of sigma's, as a share of a random one's."""
    n, c_sigma, c_c = len(gaussian.mean), rates.c_sigma, rates.c_c
    for i in range(n):
        pull = math.sqrt(c_sigma * (2 - c_sigma) * rates.mu_eff) * _weighted(weights[: rates.mu], whitened, i)
        gaussian.path_sigma[i] = (1 - c_sigma) * gaussian.path_sigma[i] + pull
    length = math.sqrt(_squared_norm(gaussian.path_sigma) / n) / (1 - 1 / (4 * n) + 1 / (21 * n**2))
    # While sigma is growing fast, the covariance is not to grow with it.
    is_steady = length < (1.4 + 2 / (n + 1)) * math.sqrt(1 - (1 - c_sigma) ** (2 * gaussian.updates[0]))
    for i in range(n):
        step = _weighted(weights[: rates.mu], steps, i)
        gaussian.mean[i] += gaussian.sigma[0] * step
        pull = is_steady * math.sqrt(c_c * (2 - c_c) * rates.mu_eff) * step
        gaussian.path_c[i] = (1 - c_c) * gaussian.path_c[i] + pull
    return length


@inner
def _reshape(gaussian: Gaussian, rates: Rates, weights: Floats, steps: Floats, whitened: Floats) -> None:
    """Only the covariance's lower triangle is kept."""
    covariance, n = gaussian.covariance, len(gaussian.mean)
    kept = 1 - rates.c_1 - rates.c_mu * rates.total_weight
    for i in range(n):
        for j in range(i + 1):
            covariance[i, j] = kept * covariance[i, j] + rates.c_1 * gaussian.path_c[i] * gaussian.path_c[j]
    for rank in range(len(steps)):
        # A bad step counts as one of the usual length, so that no variance can turn negative.
        scale = 1.0 if rank < rates.mu else n / max(_squared_norm(whitened[rank]), 1e-300)
        for i in range(n):
            share = rates.c_mu * weights[rank] * scale * steps[rank, i]
            for j in range(i + 1):
                covariance[i, j] += share * steps[rank, j]


@inner
def _factorise(covariance: Floats, factor: Floats) -> None:
    """Rounding may make the covariance singular. The factor then stays finite, and shows as degenerate."""
    for i in range(len(factor)):
        for j in range(i + 1):
            rest = covariance[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = (
                rest / factor[j, j] if j < i else math.sqrt(max(rest, 1e-16 * covariance[i, i], 1e-300))
            )


@inner
def _weighted(weights: Floats, rows: Floats, column: int) -> float:
    total = 0.0
    for row in range(len(weights)):
        total += weights[row] * rows[row, column]
    return total


@inner
def _squared_norm(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value * value
    return total
