import json
import math
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from evoframe import DataError, Dataset, Formula, FormulaError, PluginError
from evoframe.formula import STANDARD, FormulaModel, Primitive, PrimitiveSet, Programs, evaluate
from evoframe.formula.results.display import FormulaList
from evoframe.formula.text.parsing import MAX_DEPTH
from evoframe.formula.tree import Constant, Variable, call
from random_formulas import AWKWARD_NAMES, random_trees, rows_of_either_sign
from small_fits import problem_for

RATIO = Formula.parse("u/v", ["u", "unused", "v"])
SOFT = PrimitiveSet([*STANDARD, Primitive("soft", 1, math.log1p)])


def line(slope, intercept):
    return Formula(call("add", call("mul", Constant(slope), Variable(0)), Constant(intercept)), ["t"])


@pytest.mark.parametrize(
    "X",
    [
        [[1, 0, 2], [9, 0, 3]],
        np.array([[1, 0, 2], [9, 0, 3]]),
        np.asfortranarray([[1, 0, 2], [9, 0, 3]], np.float32),
        pd.DataFrame([[1, 0, 2], [9, 0, 3]]),
        pd.DataFrame({"v": [2, 3], "note": ["a", "b"], "u": [1, 9]}),
        pl.DataFrame({"v": [2, 3], "note": ["a", "b"], "u": [1, 9]}),
    ],
)
def test_any_container_gives_the_same_values(X):
    assert RATIO.predict(X).tolist() == [0.5, 3]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"u": [1], "w": [2], "x": [3]}), "one column named 'v', and X has none"),
        (pd.DataFrame([[1, 2, 3]], columns=["u", "v", "v"]), "one column named 'v', and X has 2"),
        (pd.DataFrame({"u": ["one"], "v": [2]}), "column 'u' must hold numbers"),
        (np.ones((4, 2)), "takes rows of 3 values"),
        (np.ones((4, 3), complex), "must hold numbers"),
    ],
)
def test_a_table_that_does_not_fit_is_named(X, message):
    with pytest.raises(DataError, match=message):
        RATIO.predict(X)


def test_predictions_are_a_new_array_with_a_value_for_each_row():
    column = np.arange(20_000.0)
    assert Formula.parse("7", ["x"]).predict(column[:5]).tolist() == [7] * 5
    same = Formula.parse("x", ["x"]).predict(column)
    assert (same == column).all() and not np.shares_memory(same, column)
    assert RATIO.predict(np.empty((0, 3))).shape == (0,)


def test_predictions_equal_the_searchs_own_values_however_many_rows():
    trees, table = random_trees(200, depth=3), rows_of_either_sign()
    searched = evaluate(Programs.from_trees(trees, STANDARD), table.T, STANDARD)
    for tree, expected in zip(trees, searched, strict=True):
        formula, defined = Formula(tree, "xyz"), np.isfinite(expected)
        np.testing.assert_allclose(formula.predict(table)[defined], expected[defined], 1e-10, 1e-13)
        np.testing.assert_allclose(formula.predict(table[0]), formula.predict(table)[:1], 1e-14)


def test_a_users_primitive_gives_nan_outside_its_domain():
    np.testing.assert_equal(Formula.parse("soft(x)", ["x"], SOFT).predict([0, -2]), [0, np.nan])


def test_noisy_fits_are_shown_with_few_digits():
    t = np.linspace(1, 9, 50)
    formula = line(math.pi, math.e)
    noisy = Dataset.of(t, formula.predict(t) + np.random.default_rng(0).normal(size=50), names=["t"])
    assert str(formula.rounded_for(noisy)) == "3.142*t + 2.718"
    assert formula.rounded_for(noisy).text == str(formula) == f"{math.pi}*t + {math.e}"


def test_nearly_cancelling_terms_keep_their_digits():
    t = 1e7 + np.linspace(0, 1, 50)
    formula = line(math.pi, -math.pi * 1e7)
    shown = str(formula.rounded_for(Dataset.of(t, formula.predict(t), names=["t"])))
    np.testing.assert_allclose(Formula.parse(shown, ["t"]).predict(t), formula.predict(t), atol=1e-5)


def test_json_and_pickle_keep_everything():
    deep = Formula.parse("abs(" * (MAX_DEPTH - 1) + "x" + ")" * (MAX_DEPTH - 1), ["x"])
    trees = random_trees(20, columns=len(AWKWARD_NAMES))
    for formula in [deep, *(Formula(tree, AWKWARD_NAMES, loss=0.1, r2=0.9, digits=5) for tree in trees)]:
        formula.predict(np.ones((1, len(formula.names))))
        assert Formula.from_json(json.loads(json.dumps(formula.to_json(), allow_nan=False))) == formula
        assert pickle.loads(pickle.dumps(formula)) == formula


def test_what_could_not_be_opened_is_neither_saved_nor_found():
    deep = Variable(0)
    for _ in range(MAX_DEPTH):
        deep = call("sin", deep)
    with pytest.raises(FormulaError, match="200 deep"):
        Formula(deep, ["x"]).to_json()
    X = np.linspace(0.1, 1.5, 20)
    problem = problem_for(Dataset.of(X, Formula(deep, ["x"]).predict(X)))
    memory = {}
    problem.observe(problem.programs([deep]), np.zeros((1, 1)), memory)
    model = problem.model(memory)
    assert FormulaModel.from_json(model.to_json()).front == model.front


def test_a_missing_primitive_is_named():
    saved = Formula.parse("soft(x)", ["x"], SOFT).to_json()
    assert Formula.from_json(saved, SOFT).predict([1]) == [math.log(2)]
    with pytest.raises(PluginError, match="'soft'; install the plugin"):
        Formula.from_json(saved)


@pytest.mark.parametrize(
    "damage",
    [
        {"nodes": []},
        {"nodes": ["div", {"column": 0}]},
        {"nodes": [{"column": 0}, {"column": 1}]},
        {"nodes": [{"column": 3}]},
        {"nodes": [{"column": -1}]},
        {"nodes": [{"constant": "1", "fixed": True}]},
        {"nodes": [{"constant": math.nan, "fixed": True}]},
        {"nodes": [{"constant": 10**400, "fixed": True}]},
        {"nodes": ["abs"] * 5000 + [{"column": 0}]},
        {"names": [1, 2, 3]},
        {"loss": "low"},
        {"digits": 0},
    ],
)
def test_damage_is_reported(damage):
    with pytest.raises(DataError, match="damaged"):
        Formula.from_json(RATIO.to_json() | damage)


def test_notebooks_get_typeset_formulas():
    assert line(0.5, 1.25)._repr_latex_() == r"$\displaystyle 0.5 \, t + 1.25$"
    table = FormulaList([RATIO, Formula.parse("`<b>`", ["<b>"])])._repr_html_()
    assert "<mfrac>" in table and "&lt;b&gt;" in table and "<b>" not in table


def test_only_to_sympy_loads_sympy():
    script = """
import sys
import evoframe.report
from evoframe import Formula
formula = Formula.from_json(Formula.parse("min(abs(x), 2)", ["x"]).to_json())
str(formula), formula.size, formula.predict([1]), formula.export("sympy")
assert not {"sympy", "matplotlib"} & {*sys.modules}
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_latex_states_units_after_the_formula():
    formula = Formula.parse("2*`t (s)`", ["t (s)", "m [kg]"])
    assert formula.to_latex() == r"2 \, t \quad (t \text{ in } \mathrm{s})"


def test_latex_has_the_digits_that_are_shown():
    formula = replace(line(0.123456789, 1.25), digits=4)
    assert formula.to_latex() == formula.export("latex") == r"0.1235 \, t + 1.25"
    assert "0.123456789" in formula.to_latex(17)
