"""Textbook curves, waves, peaks and kinks, under default settings."""

import numpy as np
import pytest

from evoframe import Dataset, Formula, PluginError, run
from evoframe.formula import Curve, curves_in, fit_curves
from evoframe.registry import registry
from small_fits import given

EVEN, UNEVEN = np.linspace(0, 10, 300), np.sort(np.random.default_rng(0).uniform(0, 10, 300))


def measured(law, x, noise):
    y = Formula.parse(law, "x").predict(x)
    return Dataset.of(x, y + noise * np.random.default_rng(0).normal(size=len(x)), names=["x"])


def fitted(data, generations=1, **problem):
    return run("default", data, overrides={"stop.generations": generations, "problem": problem}, seed=0).model


def assert_is(model, law, x, noise):
    truth, between = Formula.parse(law, "x"), np.linspace(x.min(), x.max(), 2000)
    assert np.abs(model.predict(between) - truth.predict(between)).max() < 2.5 * noise, str(model)
    assert model.formula.size <= truth.size + 4 and not model.set_aside, str(model)


@pytest.mark.parametrize(
    ("name", "law", "x", "noise"),
    [
        ("logistic", "89/(1 + exp(-0.17*(x - 52)))", np.arange(20.0, 90, 10), 0.7),
        ("logistic", "89/(1 + exp(-0.17*(x - 1952)))", np.arange(1920.0, 1990, 5), 0.7),
        ("Hill", "79/(1 + (7.9/x)^4.1)", np.r_[0, 2:9, 10, 15, 20, 30.0], 0.7),
        ("absorption and elimination", "11*(exp(-0.07*x) - exp(-1.6*x))", np.geomspace(0.2, 24, 11), 0.2),
        ("parabola", "3.3 + 0.021*(x - 38.3)^2", np.linspace(2, 75, 10), 0.5),
        ("Gaussian on a baseline", "0.1 - 5*exp(-(x - 5.32)^2/0.003)", EVEN, 0.02),
        ("sine wave with offset", "1.2 + 3.1*sin(73.1*x + 0.4)", EVEN, 0.1),
        ("sine wave with offset", "1.2 + 3.1*sin(131.3*x + 0.4)", UNEVEN, 0.1),
        ("damped wave", "3.1*exp(-0.23*x)*cos(27.3*x + 0.9)", EVEN, 0.05),
        ("broken line", "1.3 + 2.1*x - 1.7*max(x - 3.3, 0)", EVEN, 0.05),
    ],
)
def test_a_textbook_curve_is_found_and_named(name, law, x, noise):
    model = fitted(measured(law, x, noise))
    assert model.law == name, str(model)
    assert_is(model, law, x, noise)


@pytest.mark.parametrize(
    "law",
    [
        "0.7*x + 1.3*sin(17.3*x + 0.4) + 0.6*sin(41.7*x + 1.1)",
        "0.31*x + 2.1*exp(-(x - 3.2)^2/0.004) - 1.3*exp(-(x - 7.1)^2/0.02)",
    ],
)
def test_waves_and_peaks_are_read_from_the_residuals(law):
    assert_is(fitted(measured(law, UNEVEN, 0.03), 8), law, UNEVEN, 0.03)


def test_a_yearly_period_snaps():
    days = np.arange(0, 1500.0, 6)
    model = fitted(measured("11.3 + 9.4*sin(2*pi*x/365.25 + 1.1)", days, 1), 4)
    assert len(model.formula.constants) == 3 and model.law == "sine wave with offset", str(model)
    assert model.predict([10.0]) == pytest.approx(model.predict([10 + 40 * 365.25]))


def test_a_given_wave_needs_no_start():
    data = measured("0.5 + 2*sin(525.9*x + 1)", np.arange(1500) / 1000, 0.1)
    assert abs(given("a*sin(w*x + p) + c", data).constants[1].value) == pytest.approx(525.9, abs=0.05)


def test_the_least_of_two_columns_is_found_exactly():
    X = np.random.default_rng(0).integers(50, 150, (80, 3)).astype(float)
    formula = fitted(Dataset.of(X, X[:, 2] * X[:, :2].min(axis=1)), 20).formula
    assert str(formula) in ("x2*min(x0, x1)", "x2*min(x1, x0)")


def test_a_target_of_two_values_does_not_stop_at_the_first_exact_formula():
    formula = fitted(Dataset.of([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 5, 5, 0]), 25).formula
    assert formula.loss < 1e-20 and not any(
        name in formula.text for name in ("log", "cos", "sin", "tan", "exp")
    )


def test_the_catalogue_can_be_switched_off():
    assert fitted(measured("12.3*x/(3.7 + x)", EVEN, 0.05), curves=False).law == ""


def test_a_peak_is_not_made_of_a_flank():
    gaussian = registry().curves["Gaussian"]
    flank = measured("5*exp(-(x - 12)^2/30)", EVEN, 0.01)
    fits = fit_curves(np.random.default_rng(0), [gaussian], flank)
    assert all(fit.parameters[1] < 10 for fit in fits)
    assert fitted(flank).law != "Gaussian"


def test_a_field_adds_its_own_curves(tmp_path, monkeypatch):
    (tmp_path / "own.toml").write_text('[Langevin]\nformula = "M*tanh(x/H)"\npositive = ["H"]\n')
    (curve,) = curves_in(tmp_path / "own.toml")
    monkeypatch.setattr(registry(), "curves", {curve.name: curve})
    model = fitted(measured("4.3*tanh(x/2.7)", EVEN, 0.05))
    assert (model.law, model.formula.template) == ("Langevin", "M*tanh(x/H)")
    with pytest.raises(PluginError, match="exactly once"):
        _ = Curve("twice", "a*x/(a + x)").model
