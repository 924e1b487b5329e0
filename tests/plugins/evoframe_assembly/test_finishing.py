"""The last stage: an exact form that is longer than it need be gets its short spelling."""

import numpy as np
import pytest

from evoframe import Dataset, Formula, run

NO_SEARCH = dict.fromkeys(["first_assembly", "rival_assembly", "assemble_linear"], False)


@pytest.mark.parametrize(
    ("fourth_column", "long", "short"),
    [
        ("x", "1.7*z*sqrt(x*a) - w^2", "1.7*x*z - w^2"),
        ("2*x", "z*a^2/(8*x)", "0.5*x*z"),
        ("x*w", "1.7*z^2*sqrt(x*a/w)", "1.7*x*z^2"),
        ("1/z", "(1.7*x - w^2*a)*sqrt(z/a)", "1.7*x*z - w^2"),
        ("x + w", "1.7*z^2*(w - a)^2/x", "1.7*x*z^2"),
        ("x + w", "x*(1.7*z - x - a^2/x + 2*a)", "1.7*x*z - w^2"),
        ("x^z", "w*sqrt(1 + 4.6*exp(-x) + 5.29*exp(-2*x))", "w*(1 + 2.3*exp(-x))"),
        (
            "x^z",
            "2.1*x*z*w + 1.47*x*z + 3.3*a*w + 2.31*a + 1.9*w + 1.33",
            "1.33*(1 + w/0.7)*(1 + 2.1*x*z/1.9 + 3.3*a/1.9)",
        ),
        ("x^z", "w*sin(1.3*log(exp(x)*exp(z)))", "w*sin(1.3*(x + z))"),
        ("x^z", "w*(0.955336489125606*cos(0.7*x) - 0.29552020666134*sin(0.7*x))", "w*cos(0.7*x + 0.3)"),
    ],
)
def test_an_exact_form_is_shortened(fourth_column, long, short):
    X = np.random.default_rng(0).uniform(1, 3, (100, 3))
    X = np.c_[X, Formula.parse(fourth_column, "xzw").predict(X)]
    truth = Formula.parse(short, names := list("xzwa"))
    data = Dataset.of(X, y := truth.predict(X), names=names)
    np.testing.assert_allclose(Formula.parse(long, names).predict(X), y, atol=1e-12)
    overrides = {"problem.warm_start": [long], "operators": NO_SEARCH, "stop.generations": 1}
    formula = run("default", data, overrides=overrides, seed=0).model.formula
    np.testing.assert_allclose(formula.predict(X), y, atol=1e-9)
    assert formula.size <= truth.size, formula.text


def test_a_long_exact_form_keeps_no_fitted_constant_that_is_one():
    X = np.random.default_rng(0).uniform(1, 3, (500, 1))
    law = "sin(x) + tanh(x)*exp(-x)/x"
    data = Dataset.of(X, Formula.parse(law, "x").predict(X), names=["x"])
    start = "sin(1.0000000001*x) + tanh(0.9999999999*x)*exp(-1.0000000001*x)/x"
    overrides = {"problem.warm_start": [start], "operators": NO_SEARCH, "stop.generations": 1}
    assert not run("default", data, overrides=overrides, seed=0).model.formula.constants
