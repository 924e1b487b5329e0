"""Small noisy tables under default settings: the right shape, and the right loss for it."""

import numpy as np
import pytest
from scipy.signal import lfilter

from evoframe import Dataset, Formula, FormulaRegressor, load_model, run, save_model

YEARS, SECONDS = np.arange(1995.0, 2025), 1.7e9 + 600 * np.arange(40.0)


def measured(law, x, noise=0.0, relative_noise=0.0):
    y, errors = Formula.parse(law, "x").predict(x[:, None]), np.random.default_rng(0).normal(size=len(x))
    return y * (1 + relative_noise * errors) + noise * errors


def fitted(x, y, generations=12, weights=None, **problem):
    overrides = {"stop.generations": generations, "problem": problem}
    return run("default", Dataset.of(x, y, weights, ["x"]), overrides=overrides, seed=0).model


def assert_extends(model, law, x, tolerance):
    """An imitation fits the rows too, but not a quarter of their range further on."""
    beyond = np.linspace(x.min(), x.max() + np.ptp(x) / 4, 50)[:, None]
    expected = Formula.parse(law, "x").predict(beyond)
    np.testing.assert_allclose(model.predict(beyond), expected, tolerance, err_msg=str(model))


@pytest.mark.parametrize(
    ("law", "x"),
    [
        ("3.4*x^0.73", np.geomspace(0.01, 4000, 30)),
        ("1.3e-12*exp(28.6*x)", np.linspace(0.3, 0.75, 15)),
        ("1.1e13*exp(-12100/x)", np.linspace(280, 400, 20)),
        ("-2300*exp(0.34*(x - 1995))", YEARS),
    ],
)
def test_noise_in_proportion_gets_the_relative_loss(law, x):
    model = fitted(x, measured(law, x, relative_noise=0.03))
    assert model.loss_name == "relative"
    assert "in proportion to y" in model.loss_note
    assert_extends(model, law, x, 0.1)


def test_even_noise_keeps_the_squared_loss_over_decades():
    x = np.linspace(1, 30, 40)
    model = fitted(x, y := measured("3.4*x^2", x, noise=0.5))
    assert (model.loss_name, model.loss_note) == ("squared", "")
    assert model.formula.loss == pytest.approx(np.mean((model.predict(x[:, None]) - y) ** 2))


@pytest.mark.parametrize("with_sigmas", [False, True])
def test_a_named_loss_and_sigmas_are_not_overruled(with_sigmas):
    x = np.geomspace(0.01, 4000, 30)
    settings = {"weights": x**-1.46} if with_sigmas else {"loss": "squared"}
    model = fitted(x, measured("3.4*x^0.73", x, relative_noise=0.05), 2, **settings)
    assert (model.loss_name, model.loss_note, model.set_aside) == ("squared", "", [])


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("typos", [{4: 147.0}, {2: -999.0, 15: -999.0}])
def test_typos_are_named_and_do_not_bend_the_formula(typos, noise, tmp_path):
    x = np.linspace(1, 10, 20)
    y = measured("2.3 + 3.1*x", x, noise)
    y[[*typos]] = [*typos.values()]
    model = fitted(x, y)
    assert_extends(model, "2.3 + 3.1*x", x, noise / 2 + 1e-6)
    assert f"(y = {', '.join(f'{value:g}' for value in typos.values())})" in model.loss_note
    assert model.loss_note in model.remarks()
    save_model(model, tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").loss_note == model.loss_note


def test_the_estimator_warns_of_outliers_and_validates_with_the_chosen_loss():
    x = np.linspace(1, 10, 20)[:, None]
    y = np.where(np.arange(20) == 4, 147, 3 * x[:, 0])
    with pytest.warns(UserWarning, match="y = 147"):
        model = FormulaRegressor(random_state=0).fit(x, y, validation=(x, y))
    assert str(model.formula_) == "3*x0"
    assert model.formula_.validation == pytest.approx(model.formula_.loss, abs=1e-6)


@pytest.mark.parametrize(
    ("law", "x", "bracket"),
    [
        ("21 + 53*exp(-0.13*(x - 1995))", YEARS, "(x - 1995)"),
        ("389 + 2.4*(x - 1995)", YEARS, "(x - 1995)"),
        ("3.1 + 8.2*exp(-0.000143*(x - 1.7e9))", SECONDS, "(x - 1.7e9)"),
    ],
)
def test_years_and_timestamps_are_counted_from_their_start(law, x, bracket):
    model = fitted(x, measured(law, x, noise=0.02), 25)
    assert bracket in str(model.formula)
    assert_extends(model, law, x, 0.03)


def test_a_peak_is_a_peak_and_shows_its_centre():
    x, law = np.linspace(400, 700, 60), "0.53 + 0.91*exp(-0.00083*(x - 532.4)^2)"
    model = fitted(x, measured(law, x, noise=0.002), 25)
    assert "(x - 532." in str(model.formula)
    assert_extends(model, law, x, 0.02)


def test_saturation_is_written_over_a_sum_and_fits_a_size_limit():
    x = np.geomspace(0.5, 64, 8)
    model = fitted(x, measured("12.3*x/(3.7 + x)", x, noise=0.1), max_size=9)
    assert model.formula.template == "Vmax*x/(Km + x)"


def test_a_zero_in_the_validation_table_does_not_cost_the_result():
    x = np.geomspace(0.01, 4000, 30)
    y = measured("3.4*x^0.73", x, relative_noise=0.05)
    validation = np.r_[0, x][:, None], np.r_[0, y]
    model = FormulaRegressor(random_state=0, overrides={"stop.generations": 3})
    model.fit(x[:, None], y, validation=validation)
    assert model.model_.loss_name == "relative"
    assert model.formula_.validation == pytest.approx(model.formula_.loss)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_line_under_drifting_errors_stays_a_line(seed):
    t = np.linspace(0, 10, 200)
    drifting = lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(0, 0.2, len(t)))
    data = Dataset.of(t, 2 + 1.3 * t + drifting, names=["t"])
    formula = run("default", data, seed=0, overrides={"stop.generations": 3}).model.formula
    assert formula.template == "c1*t + c2"
