"""The noise that is found, and the evidence that a table gives."""

import numpy as np
import pytest
from scipy import integrate, stats

from evoframe import Dataset
from evoframe.formula import SQUARED, Likelihood
from evoframe.formula.evidence.noise import COUNTING, PROPORTIONAL, Growing

X = np.geomspace(1, 1000, 200)
ERRORS = np.random.default_rng(0).normal(size=len(X))
SIGNED = X * (-1) ** np.arange(len(X))


def noise_around(prediction, y, weights=None):
    return Likelihood.of(Dataset.of(X[: len(y)], y, weights)).noise(prediction, 1)


@pytest.mark.parametrize(
    ("mean", "y", "power", "is_pure"),
    [
        (X, X + 5 * ERRORS, 0, False),
        (X, X * (1 + 0.03 * ERRORS), PROPORTIONAL, True),
        (X, X * 2**ERRORS, PROPORTIONAL, True),
        (SIGNED, SIGNED * (1 + 0.02 * ERRORS), PROPORTIONAL, True),
        (X, X + (2 + 0.05 * X) * ERRORS, PROPORTIONAL, False),
        (3 * X, np.random.default_rng(0).poisson(3 * X).astype(float), COUNTING, False),
    ],
)
def test_each_kind_of_noise_is_recognised(mean, y, power, is_pure):
    noise = noise_around(mean, y)
    assert (noise.loss.noise_power, noise.loss.named.name == "relative") == (power, is_pure)
    assert noise.ordinary.all() and not noise.is_exact


@pytest.mark.parametrize("share", [0, 0.03])
def test_outliers_are_found_beside_noise_in_proportion_or_none(share):
    y = X * (1 + share * ERRORS)
    y[[3, 150]] *= 10
    noise = noise_around(X, y)
    assert np.flatnonzero(~noise.ordinary).tolist() == [3, 150]
    assert noise.is_exact == (not share)


def test_true_sigmas_leave_the_noise_even():
    assert noise_around(X, X * (1 + 0.03 * ERRORS), weights=X**-2).loss is SQUARED


def test_a_peak_on_a_baseline_of_zeros_is_not_a_handful_of_outliers():
    y = np.r_[np.zeros(170), 1 + ERRORS[:30] ** 2]
    assert not noise_around(np.zeros(200), y).is_exact


def test_the_evidence_is_the_integral_over_the_noise():
    data = Dataset.of(X[:7], y := ERRORS[:7])
    predictions = np.array([np.full(7, 0.3), 0.5 * y])

    def integral(prediction):  # under a prior that is even in the logarithm of the deviation
        return integrate.quad(lambda s: stats.norm.pdf(y, prediction, s).prod() / s, 1e-3, 1e3, points=[1])[0]

    worse, better = Likelihood.of(data, SQUARED).nats(predictions, np.zeros(2))
    assert worse - better == pytest.approx(np.log(integral(predictions[1]) / integral(predictions[0])))


@pytest.mark.parametrize("unit", [1e-30, 7.3, 1e40])
def test_a_change_of_unit_changes_no_comparison(unit):
    y, predictions = X * (1 + 0.1 * ERRORS), np.array([X, X**1.02, np.full(len(X), 100)])
    plain, scaled = (
        Likelihood.of(Dataset.of(X, k * y)).nats(k * predictions, np.array([1, 2, 1])) for k in (1, unit)
    )
    np.testing.assert_allclose(np.diff(scaled), np.diff(plain), rtol=1e-6)


def test_a_formula_through_every_row_gains_nothing():
    y = ERRORS[:5]
    through, mean = Likelihood.of(Dataset.of(X[:5], y)).nats(
        np.array([y, np.full(5, y.mean())]), np.array([5, 1])
    )
    assert mean < through == np.inf


def test_fitting_closer_than_the_files_rounding_gains_nothing():
    y = np.round(X, 1)
    close, closer = Likelihood.of(Dataset.of(X, y), SQUARED).nats(
        y + np.outer([1e-2, 1e-5], ERRORS), np.ones(2)
    )
    assert close == pytest.approx(closer)


@pytest.mark.parametrize("loss", [Growing(PROPORTIONAL, 0.5), Growing(COUNTING, 0.5)])
def test_residuals_lead_back_to_the_measurements(loss):
    y = SIGNED + 3 * ERRORS
    np.testing.assert_allclose(loss.measurements(SIGNED, loss.residuals(y, SIGNED)), y, atol=1e-9)
