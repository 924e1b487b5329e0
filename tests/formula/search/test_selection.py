"""The choice, its rivals, the hints and the front."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

from evoframe import Dataset, Formula, load_model, save_model
from evoframe.formula import Constant, FormulaModel, Variable, call, fit_constants
from evoframe.formula.results.mixture import mixed_interval
from small_fits import chosen_from, fit, given, problem_for, table

ERRORS = np.random.default_rng(1).normal(size=12)
X = np.linspace(0.5, 4, 12)


@pytest.fixture(scope="module")
def bending():
    """Too short a stretch of a saturation curve to tell which one it is."""
    return fit(Dataset.of(X, 9.3 * X / (3.1 + X) + 0.08 * ERRORS, names=["x"]), hints=["a*tan(b*x)"])


def test_rivals_are_different_formulas_in_order_of_probability(bending):
    chances = [formula.probability for formula in (bending.formula, *bending.rivals)]
    assert 3 <= len(chances) <= 6 and chances == sorted(chances, reverse=True) and sum(chances) <= 1 + 1e-9
    assert len({float(f"{f.predict([6.0])[0]:.4g}") for f in (bending.formula, *bending.rivals)}) == len(
        chances
    )
    assert bending.rivals[0].score - bending.formula.score == pytest.approx(np.log(chances[0] / chances[1]))


def test_the_next_measurement_is_where_the_rivals_part(bending):
    (place,) = bending.next_measurement.values()
    parting = np.ptp([f.predict([place, 2.0]) for f in (bending.formula, *bending.rivals)], axis=0)
    assert 4 < place <= 5.75 and parting[0] > 3 * parting[1]


def test_intervals_allow_for_the_rivals_and_rows_outside_are_known(bending):
    own, mixed = (
        np.diff(bending.formula.interval([2, 12]), axis=0),
        np.diff(bending.interval([2, 12]), axis=0),
    )
    assert (mixed / own)[0, 0] == pytest.approx(1, abs=0.1) and (mixed / own)[0, 1] > 1.2
    assert bending.outside([0.4, 0.5, 4, 12]).tolist() == [True, False, False, True]


def test_a_hint_is_scored_even_if_it_loses_and_the_front_goes_on_past_the_choice(bending):
    (hint,) = bending.hints.values()
    assert "tan" in hint.text and hint.score > bending.formula.score
    assert bending.front[-1].loss < bending.formula.loss


def test_it_is_all_saved(bending, tmp_path):
    loaded = load_model(save_model(bending, tmp_path))
    assert loaded.summary() == bending.summary() and loaded.ranges == [(0.5, 4)]
    np.testing.assert_array_equal(loaded.interval([7.0]), bending.interval([7.0]))


def test_a_mixtures_bounds_are_its_quantiles():
    def member(centre):
        return np.array([centre - 1.959964]), np.array([centre]), np.array([centre + 1.959964])

    (lower,), (upper,) = mixed_interval([member(0.0), member(3.0), member(np.nan)], [0.6, 0.2, 0.2], 0.95)
    shares = 0.75 * stats.norm.cdf([lower, upper]) + 0.25 * stats.norm.cdf([lower, upper], 3)
    np.testing.assert_allclose(shares, [0.025, 0.975], atol=1e-6)


def test_intervals_under_wide_scatter_lean_away_from_zero():
    x = np.geomspace(0.01, 1000, 400)
    y = 8.4 * x**0.73 * 2 ** np.random.default_rng(0).normal(size=400)
    model = fit(Dataset.of(x, y), generations=1)
    lower, upper = model.interval(x)
    assert (model.law, model.set_aside) == ("power law", []) and "a factor of 2" in model.noise
    assert model.formula.constants[1].value == pytest.approx(0.73, abs=0.02)
    assert (lower > 0).all() and np.mean(y < lower) == pytest.approx(np.mean(y > upper), abs=0.02)


def test_of_stacked_rows_with_one_number_only_the_outlier_is_marked():
    x = np.tile(np.linspace(1, 9, 12), 2)
    y = 3.3 * x + np.r_[ERRORS, -ERRORS] / 10 + 50 * (np.arange(24) == 15)
    data = Dataset.of(x, y, row_numbers=np.tile(np.arange(2, 14), 2))
    model = chosen_from(problem_for(data), [call("mul", Constant(3.3), Variable(0))])
    assert model.set_aside == [5] and np.flatnonzero(model.are_set_aside(data)).tolist() == [15]


def test_errors_that_drift_widen_a_searchs_standard_errors():
    x = np.linspace(1, 9, 200)
    data = Dataset.of(
        x, 3.3 * x + np.convolve(np.random.default_rng(0).normal(0, 0.1, 209), np.ones(10), "valid")
    )
    (searched,) = chosen_from(problem_for(data), [call("mul", Constant(3.3), Variable(0))]).formula.constants
    (plain,) = given("a*x0", data).constants
    assert 2 < searched.standard_error / plain.standard_error < 5


def test_many_weak_effects_are_a_ridge_regression():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(40, 8))
    y = inputs @ np.full(8, 0.4) + rng.normal(size=40)
    model = fit(Dataset.of(inputs, y))
    slopes = model.predict(np.eye(8)) - model.predict(np.zeros(8))
    assert model.law == "ridge regression"
    assert 0.5 < np.linalg.norm(slopes) / np.linalg.norm(LinearRegression().fit(inputs, y).coef_) < 0.97


def test_a_curve_is_named_by_its_values_and_keeps_its_errors():
    data = table("212*x/(0.64 + x)", names=["Km"], noise=1)
    reciprocal = call("add", Constant(1 / 212), call("div", Constant(0.64 / 212), Variable(0)))
    model = chosen_from(problem_for(data), [call("div", Constant(1.0, True), reciprocal)])
    assert (model.law, model.formula.template) == ("Michaelis-Menten", "Vmax*Km/(Km_ + Km)")
    expected = given("a*Km/(b + Km)", data).constants
    np.testing.assert_allclose(
        [c[1:3] for c in model.formula.constants], [c[1:3] for c in expected], rtol=1e-4
    )


@pytest.mark.parametrize("jump", [0, 5])
def test_a_break_is_as_sure_as_the_crossing_of_its_pieces_or_the_gap_at_its_jump(jump):
    x = np.linspace(1, 5, 60)
    y = np.where(x > 3, 6.1 + jump + 0.3 * x, 1 + 2 * x) + np.random.default_rng(0).normal(0, 0.05, 60)
    problem = problem_for(data := Dataset.of(x, y, names=["x"]), loss="squared")
    above, below = (call("add", Constant(1.0), call("mul", Constant(1.0), Variable(0))) for _ in range(2))
    pieces = problem.programs([call("where", call("sub", Variable(0), Constant(3.0)), above, below)])
    tree = fit_constants(pieces, data, problem.primitives)[0].tree(0, problem.primitives)
    error = problem.model_of(tree, ("kabcd", range(5)), problem.data).formula.constants[0].standard_error
    hinge = given("a + b*x + c*max(x - k, 0)", data).constants[-1]
    assert error == pytest.approx(4 / 59 / np.sqrt(12) if jump else hinge.standard_error, rel=0.05)


def test_the_terminal_leaves_out_poor_neighbours_and_unlikely_rivals():
    scores = {"x": 9, "2*x": 1, "1e157/(x + 250)^65": 8, "2*x + 1": 0, "2*x + sin(x)": 7, "x^2 + x + 1": 2}
    front = [replace(Formula.parse(text, "x"), score=score) for text, score in scores.items()]
    rivals = [replace(front[1], probability=0.2), replace(front[5], probability=0.004)]
    model = FormulaModel(front, 3, "y", rivals=rivals, next_measurement={"x": 3})
    assert model.neighbours() == [1, 3, 5]
    assert model.remarks()[0].endswith("a rival:\n   20%  2*x")
    assert not replace(model, rivals=rivals[1:]).remarks()
