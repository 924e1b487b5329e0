"""Fitting a given formula needs no starting values, whatever the units."""

import numpy as np
import pytest

from evoframe import Dataset, Formula, FormulaError, RecipeError, run
from small_fits import fit, given, table

CURVES = [
    ("a*x/(b + x)", [4.7, 0.83], (0.05, 12)),
    ("a*exp(-b/x)", [3.2e7, 6100], (290, 420)),
    ("a*exp(-b*x) + c", [2e-9, 3e6, 5e-10], (0, 2e-6)),
    ("a/(1 + exp(b - c*x))", [840, 3.6, 0.46], (0, 24)),
    ("a/b*exp(-((x - c)/b)^2)", [30, 2.5, 656.3], (640, 680)),
    ("a*exp(-b*x)*cos(c*x)", [2.4, 0.31, 2.7], (0, 9)),
    ("a*x^b", [6.7e-11, -2], (1e8, 1e10)),
]


@pytest.mark.parametrize(("text", "values", "span"), CURVES)
def test_the_true_parameters_are_found(text, values, span):
    x = np.linspace(*span, 60)
    y = Formula.parse(text, "xabc"[: 1 + len(values)]).predict(np.c_[x, np.tile(values, (60, 1))])
    result = run("given-formula", Dataset.of(x, y, names=["x"]), overrides={"problem.formula": text}, seed=0)
    found = {constant.name: abs(constant.value) for constant in result.model.formula.constants}
    assert [found[name] for name in sorted(found)] == pytest.approx(np.abs(values), rel=1e-8)
    assert len(result.model.front) == 1


def test_the_formula_stays_as_it_was_written():
    formula = given("a*x + 0.5*z + b", table("x + 0.5*z"))
    assert formula.template == "a*x + 0.5*z + b"
    assert [constant.value for constant in formula.constants] == pytest.approx([1, 0], abs=1e-12)


def test_a_formula_without_parameters_is_only_measured():
    assert given("2*x", table("2*x + 1")).loss == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("", RecipeError, "give the formula"),
        ("a*X/(b + X)", FormulaError, "uses no column"),
        ("a*log(-x)", FormulaError, "finite loss"),
        ("a + b*x + c*x^2 + d*z", FormulaError, "as many rows"),
    ],
)
def test_mistakes_are_named(text, error, message):
    with pytest.raises(error, match=message):
        given(text, table("x", rows=3))


def saturation(rows=12, seed=0):
    x = np.geomspace(0.1, 30, rows)
    return x, 10 * x / (2 + x) + np.random.default_rng(seed).normal(0, 0.2, rows)


def fitted(formula, x, y, **problem):
    return fit(Dataset.of(x, y, names=["x"]), "given-formula", 6, formula=formula, **problem)


def holds(model, **truth):
    found = {constant.name: constant for constant in model.formula.constants}
    return all(
        abs(found[name].value - value) < 3 * found[name].standard_error < 0.25 * abs(value)
        for name, value in truth.items()
    )


@pytest.mark.parametrize(
    ("rows", "row", "factor"), [(12, 4, 10), (12, 11, 0.1), (8, 3, 2000), (5000, 9, -1e5)]
)
def test_a_gross_outlier_is_set_aside(rows, row, factor):
    x, y = saturation(rows)
    y[row] *= factor
    model = fitted("a*x/(b + x)", x, y)
    assert model.set_aside == [row]
    assert holds(model, a=10, b=2)
    assert not fitted("a*x/(b + x)", x, y, loss="squared").set_aside


def test_scatter_in_proportion_is_fitted_as_such():
    x = np.geomspace(0.01, 1000, 30)
    model = fitted("a*x^b", x, 8 * x**0.75 * np.random.default_rng(0).lognormal(0, 0.1, 30))
    assert model.loss_name == "relative"
    assert holds(model, a=8, b=0.75)


def test_least_squares_stands_where_it_does_not_mislead():
    x = np.linspace(2, 10, 60)
    y = (3 * x + 1) * np.random.default_rng(1).lognormal(0, 0.05, 60)
    model = fitted("a*x + b", x, y)
    assert [constant.value for constant in model.formula.constants] == pytest.approx(np.polyfit(x, y, 1))
    assert "would let the noise grow" in model.notes[0]
    assert fitted("a*x + b", x, y, loss="auto").loss_name == "relative"


def test_a_misfit_is_named_and_not_taken_for_noise():
    x = np.linspace(1, 6, 200)
    y = np.exp(x) + np.random.default_rng(0).normal(0, 0.1, 200)
    model = fitted("a*x + b", x, y)
    assert [constant.value for constant in model.formula.constants] == pytest.approx(np.polyfit(x, y, 1))
    assert "the formula misses something" in model.notes[-1]


@pytest.mark.parametrize("seed", range(4))
def test_of_two_mirror_images_that_without_a_minus_sign_is_given(seed):
    x = np.geomspace(0.003, 30, 12)
    data = Dataset.of(x, 8 + 92 / (1 + (x / 0.3) ** 1.2), names=["x"])
    overrides = {"problem.formula": "bottom + (top - bottom)/(1 + (x/IC50)^n)"}
    constants = run("given-formula", data, overrides=overrides, seed=seed).model.formula.constants
    assert [constant.value for constant in constants] == pytest.approx([8, 100, 0.3, 1.2])
