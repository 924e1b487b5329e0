import numpy as np
import pytest

from evoframe.errors import DataError, PluginError, RecipeError
from evoframe.formula import LOSSES, Huber
from evoframe.formula.loss import as_loss

Y, PREDICTION = np.array([1.0, 2.0, 4.0]), np.array([2.0, 1.5, 7.0])
FIXED = [LOSSES[name] for name in LOSSES if name != "huber"] + [Huber(1.5)]


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("squared", [1, 0.25, 9]),
        ("absolute", [1, 0.5, 3]),
        (Huber(1.0), [1, 0.25, 5]),
        ("relative", [1, 1 / 16, 9 / 16]),
        ("poisson", PREDICTION - Y * np.log(PREDICTION)),
    ],
)
def test_values(loss, expected):
    np.testing.assert_allclose(as_loss(loss)(Y, PREDICTION), expected)


@pytest.mark.parametrize("loss", [*FIXED, as_loss(lambda y, p: np.exp(p) - y * p)], ids=repr)
def test_the_matching_least_squares_problem_has_the_same_slope(loss):
    targets, weights = loss.least_squares(Y, PREDICTION)
    slope = (loss(Y, PREDICTION + 1e-6) - loss(Y, PREDICTION - 1e-6)) / 2e-6
    np.testing.assert_allclose(2 * weights * (PREDICTION - targets), slope, rtol=1e-6)


@pytest.mark.parametrize("loss", FIXED, ids=repr)
def test_deviance_is_the_loss_above_a_perfect_fit(loss):
    np.testing.assert_allclose(loss.deviance(Y, PREDICTION), loss(Y, PREDICTION) - loss(Y, Y))


def test_poisson_takes_zero_counts_but_no_negative_rate():
    counts, ones = np.array([0.0, 0.0, 9.0]), np.ones(3)
    assert LOSSES["poisson"].mean(counts, np.array([0.0, 1.0, 9.0]), ones) < 0
    assert LOSSES["poisson"].mean(counts, np.array([-1.0, 1.0, 9.0]), ones) == np.inf
    assert LOSSES["poisson"].deviance(counts, np.array([0.0, 1.0, 9.0])).tolist() == [0, 1, 0]


@pytest.mark.parametrize("function", [lambda y: y, lambda y, p: None, lambda y, p: np.sum(y - p)])
def test_a_wrong_python_loss_is_explained(function):
    with pytest.raises(PluginError, match=r"loss\(y, prediction\)"):
        as_loss(function).check(Y)


def test_other_mistakes_are_named():
    with pytest.raises(RecipeError, match="did you mean 'huber'"):
        as_loss("hubber")
    with pytest.raises(DataError, match="zero"):
        LOSSES["relative"].check(Y - 1)
    with pytest.raises(DataError, match="negative"):
        LOSSES["poisson"].check(-Y)
