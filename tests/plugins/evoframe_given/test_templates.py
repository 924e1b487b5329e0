"""A given outer form, with parts to search for."""

import numpy as np
import pytest

from evoframe import Formula, FormulaError, FormulaRegressor, load_model, resume, run, save_model
from small_fits import agrees, table


def filled(template, data, **options):
    overrides = {"problem.formula": template, "stop.generations": 2}
    return run("template", data, overrides=overrides, seed=0, **options)


def test_a_repeated_part_shares_its_constants_and_the_result_is_an_ordinary_formula(tmp_path):
    law = "4.2*x^1.7/(2.7 + x^1.7) + 0.3*z*w"
    result = filled("a*?f(x)/(K + ?f(x)) + ?g(z, w)", table(law, "xzw", rows=120), out=tmp_path / "run")
    model = load_model(save_model(result.model, tmp_path / "saved"))
    assert agrees(model.formula, law)
    assert agrees(Formula.parse(model.formula.text, "xzw"), law)
    assert [constant.name for constant in model.formula.constants][:2] == ["a", "K"]
    assert [note.partition(" = ")[0] for note in model.notes] == ["?f(x)", "?g(z, w)"]
    assert resume(tmp_path / "run").model.formula.text == model.formula.text


def test_one_part_may_have_different_arguments_and_the_estimator_takes_bounds():
    data = table("3*(x^1.5 - (z/2)^1.5) + 2", noise=0.05, rows=100)
    settings = {"bounds": {"b": (0, 1.9)}, "overrides": {"stop.generations": 1}, "random_state": 0}
    model = FormulaRegressor(formula="?f(x0) - ?f(x1/2) + b", **settings).fit(data.columns.T, data.target)
    assert model.formula_.constants[0][:2] == ("b", 1.9)
    assert model.predict([[1.5, 3], [2.5, 5]]) == pytest.approx(1.9)
    assert np.sqrt(model.formula_.loss) < 0.12


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("?f + x", r"\?name\(columns\)"),
        ("?f(?g(x))", "none inside another"),
        ("?f(x", "never closed"),
        ("?f(k*x)", "k is no column"),
        ("?f(x) + ?f(x, z)", "as many arguments"),
        ("?f(log(x - 3))", "has no value"),
    ],
)
def test_a_malformed_template_names_its_fault(template, message):
    with pytest.raises(FormulaError, match=message):
        filled(template, table("x"))
