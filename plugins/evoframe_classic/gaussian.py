"""The search distribution of CMA-ES, and how it learns from a ranked sample.

Symbols and constants are those of Hansen's "The CMA Evolution Strategy: A Tutorial", with negative weights.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from evoframe import Floats, Mask


@dataclass(frozen=True)
class Rates:
    """All that follows from the number of genes and of samples."""

    weights: Floats
    """By rank: positive for the better half, where they sum to 1, and negative for the rest."""
    mu: int
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float
    expected_norm: float


@lru_cache(maxsize=32)
def rates_for(n: int, samples: int) -> Rates:
    raw = math.log((samples + 1) / 2) - np.log(np.arange(1, samples + 1))
    mu = samples // 2
    good, bad = raw[:mu], raw[mu:]
    mu_eff, mu_eff_bad = (float(part.sum() ** 2 / (part**2).sum()) for part in (good, bad))
    c_sigma = (mu_eff + 2) / (n + mu_eff + 3)
    c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)
    c_mu = min(1 - c_1, 2 * (0.25 + mu_eff + 1 / mu_eff - 2) / ((n + 2) ** 2 + mu_eff))
    negative = min(1 + c_1 / c_mu, 1 + 2 * mu_eff_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu))
    return Rates(
        weights=np.concatenate([good / good.sum(), negative * bad / -bad.sum()]),
        mu=mu,
        mu_eff=mu_eff,
        c_sigma=c_sigma,
        d_sigma=1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma,
        c_c=(4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n),
        c_1=c_1,
        c_mu=c_mu,
        expected_norm=math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2)),
    )


@dataclass
class Gaussian:
    mean: Floats
    sigma: float
    covariance: Floats
    axes: Floats
    """The covariance's eigenvectors, as columns, when it was last decomposed."""
    lengths: Floats
    """The square roots of its eigenvalues, in rising order."""
    path_sigma: Floats
    path_c: Floats
    updates: int = 0

    @classmethod
    def around(cls, mean: Floats, sigma: float) -> "Gaussian":
        n = len(mean)
        return cls(mean, sigma, np.eye(n), np.eye(n), np.ones(n), np.zeros(n), np.zeros(n))

    def sample(self, rng: Generator, count: int) -> Floats:
        steps = rng.standard_normal((count, len(self.mean))) * (self.sigma * self.lengths)
        return self.mean + steps @ self.axes.T

    def learn(self, ranked: Floats, foreign: Mask) -> None:
        """From two or more points, the best first. `foreign` marks those that were not drawn from it."""
        n, rates = len(self.mean), rates_for(len(self.mean), len(ranked))
        steps = (ranked - self.mean) / self.sigma
        whitened = steps @ self.axes / self.lengths
        norms = np.sqrt(np.einsum("ij,ij->i", whitened, whitened)) + 1e-150
        # A point from elsewhere, such as a migrant, may pull no harder than a long step of its own would.
        shrink = np.minimum(
            1, (math.sqrt(n) + 2 * n / (n + 2)) / norms, where=foreign, out=np.ones(len(norms))
        )
        pulls = (rates.weights * shrink)[: rates.mu]
        step = pulls @ steps[: rates.mu]

        self.updates += 1
        self.mean = self.mean + self.sigma * step
        path_norm = self._extend_paths(rates, step, self.axes @ (pulls @ whitened[: rates.mu]))
        weights = rates.weights * np.concatenate([shrink[: rates.mu] ** 2, n / norms[rates.mu :] ** 2])
        self._reshape(rates, steps, weights)
        self.sigma *= math.exp(min(1, rates.c_sigma / rates.d_sigma * (path_norm / rates.expected_norm - 1)))

    def _extend_paths(self, rates: Rates, step: Floats, whitened_step: Floats) -> float:
        c_sigma, c_c = rates.c_sigma, rates.c_c
        self.path_sigma = (1 - c_sigma) * self.path_sigma + math.sqrt(
            c_sigma * (2 - c_sigma) * rates.mu_eff
        ) * whitened_step
        norm = math.sqrt(self.path_sigma @ self.path_sigma)
        # While sigma is growing fast, the covariance is not to grow with it.
        usual = rates.expected_norm * math.sqrt(1 - (1 - c_sigma) ** (2 * self.updates))
        is_steady = norm < (1.4 + 2 / (len(step) + 1)) * usual
        self.path_c = (1 - c_c) * self.path_c + is_steady * math.sqrt(c_c * (2 - c_c) * rates.mu_eff) * step
        return norm

    def _reshape(self, rates: Rates, steps: Floats, weights: Floats) -> None:
        kept = 1 - rates.c_1 - rates.c_mu * rates.weights.sum()
        rank_one = self.path_c[:, None] * (rates.c_1 * self.path_c)
        self.covariance = kept * self.covariance + rank_one + (steps.T * (rates.c_mu * weights)) @ steps
        # The covariance changes slowly, and decomposing it is the costliest step.
        if self.updates % math.ceil(0.5 / (len(self.mean) * (rates.c_1 + rates.c_mu))) == 0:
            variances, self.axes = np.linalg.eigh(self.covariance)
            self.lengths = np.sqrt(variances.clip(min=variances[-1] * 1e-20))
