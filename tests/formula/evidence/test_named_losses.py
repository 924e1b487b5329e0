"""Exactness, the choice and the reported loss are right under every loss."""

from dataclasses import replace

import numpy as np
import pytest

from evoframe import DataError, PluginError, run
from evoframe.formula import LOSSES
from evoframe.formula.loss import as_loss
from small_fits import agrees, fit, problem_for, table


def shifted(y, prediction):
    return (prediction - y) ** 2 - 5


def counts(y, prediction):
    return prediction - y * np.log(prediction)


def pinball(y, prediction):
    return np.maximum(0.7 * (y - prediction), 0.3 * (prediction - y))


def spoilt(data):
    wild = np.arange(data.rows) % 20 == 7
    return replace(data, target=data.target + wild * np.random.default_rng(1).uniform(100, 500, data.rows))


@pytest.mark.parametrize("loss", [*LOSSES, shifted, counts, pinball])
def test_an_exact_law_ends_the_search(loss):
    result = run("default", table("2.3*x/z"), overrides={"problem.loss": loss, "stop.generations": 3}, seed=0)
    assert result.reason == "solved"
    assert str(result.model.formula) == "2.3*x/z"


@pytest.mark.parametrize("loss", [*LOSSES, counts])
def test_every_reported_loss_is_the_formulas_own(loss):
    data = table("40*x/z", noise=1)
    data = replace(data, weights=np.linspace(1, 3, data.rows))
    model = fit(data, generations=1, loss=loss)
    assert model.formula.r2 > 0.99
    for formula in model.front:
        own = as_loss(loss).mean(data.target, formula.predict(data.columns.T), data.weights)
        assert formula.loss == pytest.approx(own, rel=1e-9)


def test_counts_with_zeros_have_a_negative_loss_and_the_right_law():
    data = table("1.3*x^2", names=["x"], low=0.2, rows=300)
    data = replace(data, target=np.random.default_rng(0).poisson(data.target).astype(float))
    formula = fit(data, loss="poisson").formula
    assert formula.loss < 0
    assert agrees(formula, "1.3*x^2", tolerance=0.1)


@pytest.mark.parametrize("loss", ["huber", "absolute"])
def test_a_law_that_is_exact_but_for_outliers_is_recovered(loss):
    model = fit(spoilt(table("2.3*x^2/z", rows=100)), generations=5, loss=loss)
    assert agrees(model.formula, "2.3*x^2/z")
    assert model.formula is model.front[-1]
    assert not model.doubt


def test_a_users_loss_is_robust_if_it_grows_linearly():
    robust = [as_loss(loss).is_robust(table("x").target) for loss in (pinball, shifted, counts)]
    assert robust == [True, False, False]


def test_a_loss_that_a_perfect_fit_does_not_minimise_is_refused():
    with pytest.raises(PluginError, match="lowest"):
        problem_for(table("x"), loss=lambda y, prediction: prediction - y)


@pytest.mark.parametrize("law", ["1e200*x", "1e-200*x"])
def test_a_target_whose_errors_cannot_be_squared_is_refused(law):
    with pytest.raises(DataError, match="change its unit"):
        problem_for(table(law))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss", ["squared", "huber", "poisson"])
def test_a_target_of_zeros_is_zero(loss):
    assert str(fit(table("0"), loss=loss).formula) == "0"
