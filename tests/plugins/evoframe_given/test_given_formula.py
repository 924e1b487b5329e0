"""Fitting a given formula needs no starting values, whatever the units."""

import numpy as np
import pytest

from evoframe import Dataset, Formula, FormulaError, RecipeError, run
from small_fits import given, table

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
