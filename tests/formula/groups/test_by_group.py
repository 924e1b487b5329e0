"""Constants that vary by group: their values, their errors, and the evidence for them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import curve_fit
from sklearn.linear_model import LogisticRegression

from evoframe import (
    DataError,
    Dataset,
    FormulaClassifier,
    FormulaError,
    FormulaRegressor,
    NewGroupWarning,
    load_model,
    save_model,
)
from evoframe.formula.groups.numbered import suspects
from evoframe.formula.groups.panel import Panel

SHORT = {"stop.generations": 3, "problem.realignments": 0}


def kinetics(groups=6, rows=8, noise=0.05, seed=0):
    rng = np.random.default_rng(seed)
    group, conc = np.repeat(np.arange(groups), rows), np.tile(np.geomspace(0.1, 10, rows), groups)
    tops = rng.uniform(3, 9, groups)
    rate = tops[group] * conc / (0.8371 + conc) + noise * rng.normal(size=len(conc))
    return pd.DataFrame({"batch": [f"B{g}" for g in group], "conc": conc}), rate, group


def fitted(X, y, **settings):
    return FormulaRegressor(random_state=0, **settings).fit(X, y)


@pytest.fixture(scope="module")
def stated():
    return fitted(*kinetics()[:2], formula="Vm[batch]*conc/(K + conc)")


def test_a_stated_formula_gets_plain_least_squares(stated):
    X, y, group = kinetics()

    def law(conc, *constants):
        return np.take(constants, group) * conc / (constants[-1] + conc)

    values, covariance = curve_fit(law, X["conc"], y, np.ones(7), xtol=1e-14, ftol=1e-14)
    names, found, errors, _ = zip(*stated.formula_.constants, strict=True)
    assert names == (*(f"Vm[B{g}]" for g in range(6)), "K")
    np.testing.assert_allclose(found, values, rtol=1e-6)
    np.testing.assert_allclose(errors, np.sqrt(covariance.diagonal()), rtol=1e-4)
    assert stated.formula_.template == "Vm[batch]*conc/(K + conc)"
    assert stated.formula_.loss == pytest.approx(np.mean((stated.predict(X) - y) ** 2))


def test_a_new_group_gets_the_typical_value_a_wider_interval_and_a_warning(stated):
    rows = pd.DataFrame({"batch": ["B0", "unheard of"], "conc": 5.0})
    with pytest.warns(NewGroupWarning, match="1 of the rows"):
        values, (lower, upper) = stated.predict(rows), stated.predict_interval(rows)
    *tops, half = (constant.value for constant in stated.formula_.constants)
    np.testing.assert_allclose(values, np.array([tops[0], np.mean(tops)]) * 5 / (half + 5))
    assert upper[0] - lower[0] < 0.3
    assert lower[1] < min(tops) * 5 / (half + 5) < max(tops) * 5 / (half + 5) < upper[1]


def test_a_saved_model_takes_labels_from_any_container(stated, tmp_path):
    X, model = kinetics()[0], load_model(save_model(stated.model_, tmp_path))
    expected = stated.predict(X)
    for rows in (X[["conc", "batch"]], X.to_dict("list"), pl.DataFrame(X.to_dict("list")), X.to_numpy()):
        np.testing.assert_array_equal(model.predict(rows), expected)
    np.testing.assert_array_equal(model.interval(X), stated.predict_interval(X))
    assert np.isnan(model.predict({"batch": [None], "conc": [1.0]})).all()

    file = tmp_path / "model.json"
    file.write_text(file.read_text().replace('"parameter": 0', '"parameter": 7'))
    with pytest.raises(DataError, match="do not match its groups"):
        load_model(file)


def test_random_intercepts_have_the_textbook_variances_and_shrinkage():
    """In a balanced design, restricted maximum likelihood gives the analysis of variance's estimates."""
    rng, groups, rows = np.random.default_rng(1), 30, 5
    group, x = np.repeat(np.arange(groups), rows), np.tile(np.arange(rows) - 2.0, groups)
    y = 10 + 3 * x + rng.normal(size=groups)[group] + rng.normal(size=len(x))
    formula = fitted(np.c_[group, x], y, formula="a + b*x1", group=0).formula_

    means = y.reshape(groups, rows).mean(axis=1)
    within = np.sum((y - means[group] - x * (x @ y) / (x @ x)) ** 2) / (len(y) - groups - 1)
    between = means.var(ddof=1) - within / rows
    (intercepts,) = formula.varying
    assert formula.template == "a[x0] + b*x1"
    assert (intercepts.deviation**2, formula.uncertainty.noise) == pytest.approx((between, within), rel=1e-3)
    shrunk = y.mean() + (means - y.mean()) * between / means.var(ddof=1)
    np.testing.assert_allclose(intercepts.values, shrunk, atol=1e-3)


def test_constants_that_scatter_by_ratios_get_a_geometric_mean():
    rng = np.random.default_rng(0)
    group, x, slopes = np.repeat(np.arange(60), 5), np.tile(np.arange(1.0, 6), 60), rng.lognormal(1, 0.8, 60)
    y = slopes[group] * x + rng.normal(0, 0.01, len(x))
    formula = fitted(np.c_[group, x], y, formula="b*x1", group=0).formula_
    assert formula.parameters[0].value == pytest.approx(np.exp(np.log(slopes).mean()), rel=1e-3)
    np.testing.assert_allclose(formula.varying[0].standard_errors, 0.01 / np.sqrt(55), rtol=0.1)


def test_two_columns_of_labels():
    rng = np.random.default_rng(0)
    site, kind, x = rng.integers(7, size=90), rng.integers(3, size=90), rng.uniform(0, 5, 90)
    y = rng.normal(size=7)[site] + np.array([1.0, 2, 4])[kind] * x + 0.1 * rng.normal(size=90)
    X = pd.DataFrame({"site": site + 100, "kind": pd.Categorical(kind), "x": x})
    design = np.c_[np.eye(7)[site], np.eye(3)[kind] * x[:, None]]
    found = [c.value for c in fitted(X, y, formula="a[site] + b[kind]*x").formula_.constants]
    np.testing.assert_allclose(found, np.linalg.lstsq(design, y)[0], atol=1e-7)
    chosen = fitted(X, y, group="site", overrides=SHORT).formula_
    assert sorted(chosen.names[each.column] for each in chosen.varying) == ["kind", "site"]
    assert chosen.loss < 0.012


def test_peaks_that_lie_apart_are_each_found():
    group, x = np.repeat(np.arange(5), 60), np.tile(np.linspace(0, 30, 60), 5)
    centres = np.array([11.0, 13, 15, 18, 20])
    y = 3 * np.exp(-((x - centres[group]) ** 2) / 2) + np.random.default_rng(0).normal(0, 0.02, len(x))
    formula = fitted(np.c_[group, x], y, formula="h*exp(-(x1 - m[x0])^2/w)").formula_
    np.testing.assert_allclose(formula.varying[0].values, centres, atol=0.02)


def test_the_search_finds_the_law_and_what_varies():
    model = fitted(*kinetics()[:2], overrides=SHORT).model_
    assert (model.law, model.formula.template) == ("Michaelis-Menten", "Vmax[batch]*conc/(Km + conc)")


def test_exact_groups_get_an_exact_formula():
    X, y, _ = kinetics(noise=0)
    model = fitted(X, y, overrides=SHORT).model_
    assert (model.formula.template, model.noise) == ("Vmax[batch]*conc/(Km + conc)", "The formula is exact.")


def test_labels_that_explain_nothing_are_not_needed():
    X, y, _ = kinetics(groups=1, rows=40)
    model = fitted(X.assign(batch=["a", "b", "c", "d"] * 10), y, overrides=SHORT).model_
    assert (model.law, model.needed_names) == ("Michaelis-Menten", ("conc",))


def test_classes_with_a_category():
    rng = np.random.default_rng(0)
    ward, age = rng.integers(3, size=400), rng.uniform(-2, 2, 400)
    recovered = rng.logistic(size=400) < np.array([-2, 0, 2])[ward] - 1.5 * age
    X = pd.DataFrame({"ward": np.array(["a", "b", "c"])[ward], "age": age})
    reference = LogisticRegression(alpha=0, fit_intercept=False, tol=1e-10).fit(
        np.c_[np.eye(3)[ward], age], recovered
    )
    given = FormulaClassifier(formula="a[ward] + b*age", random_state=0).fit(X, recovered)
    expected = reference.predict_proba(np.c_[np.eye(3)[ward], age])
    np.testing.assert_allclose(given.predict_proba(X), expected, atol=1e-5)
    found = FormulaClassifier(overrides=SHORT, random_state=0).fit(X, recovered)
    np.testing.assert_allclose(found.predict_proba(X), expected, atol=0.03)
    exec(found.model_.formula_for(True).to_python(), module := {})
    np.testing.assert_allclose(module["predict"](X), found.predict_proba(X)[:, 1], rtol=1e-12)


def test_labels_alone():
    means, group = np.array([3.0, 9, 5]), np.arange(30) % 3
    y = means[group] + np.random.default_rng(0).normal(0, 0.1, 30)
    estimator = fitted(pd.DataFrame({"diet": np.array(["a", "b", "c"])[group]}), y, overrides=SHORT)
    assert str(estimator.formula_) == "c1[diet]"
    np.testing.assert_allclose(estimator.predict(pd.DataFrame({"diet": ["a", "b", "c"]})), means, atol=0.1)


def test_whole_numbers_are_labels_only_where_they_act_as_labels():
    X, y, group = kinetics(groups=8)
    X, short = X.assign(batch=group + 1), {"stop.generations": 3, "problem.realignments": 1}
    assert fitted(X, y, overrides=short).formula_.template == "Vmax[batch]*conc/(Km + conc)"
    y = X["batch"] * X["conc"] + np.random.default_rng(0).normal(0, 0.05, len(y))
    formula = fitted(X, y, overrides=short).formula_
    assert (formula.varying, formula.needed_names) == ((), ("batch", "conc"))


@pytest.mark.parametrize(
    ("codes", "counts", "means", "is_tried"),
    [
        ([1, 2, 3, 4, 5, 6], [3, 20, 4, 4, 9, 4], [5, 1, 4, 2, 6, 3], True),
        ([101, 205, 317, 440, 512, 903], 4, [5, 1, 4, 2, 6, 3], True),
        ([1, 2, 3, 4, 5, 6], 4, [1, 2, 3, 4, 5, 6], False),
        ([3, 7, 14, 28, 56, 90], [3, 20, 4, 40, 9, 4], [5, 1, 4, 2, 6, 3], False),
        ([250, 300, 350], 4, [5, 1, 4], False),
        ([0, 1], 4, [5, 1], False),
    ],
)
def test_which_whole_numbers_may_be_labels(codes, counts, means, is_tried):
    data = Dataset.of(np.repeat(codes, counts), np.repeat(means, counts))
    assert suspects(Panel.of(data, [], categories=True)) == [0] * is_tried


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("conc[batch]*a", "conc is a column"),
        ("a[batch] + a[conc]", "one column only"),
        ("a*batch", "not one of the numeric inputs"),
    ],
)
def test_a_misplaced_label_is_named(formula, message):
    with pytest.raises(FormulaError, match=message):
        fitted(*kinetics()[:2], formula=formula)


def plates(bottoms=8.0, tops=100.0, halfway=0.3, seed=1):
    dose, plate = np.tile(np.repeat([0, *np.geomspace(0.003, 30, 8)], 2), 3), np.repeat(range(3), 18)
    bottom, top, half = (np.broadcast_to(values, 3)[plate] for values in (bottoms, tops, halfway))
    signal = bottom + (top - bottom) / (1 + (dose / half) ** 1.2)
    wells = pd.DataFrame({"plate": np.array([*"ABC"])[plate], "dose": dose})
    return wells, signal + np.random.default_rng(seed).normal(0, 3, len(dose))


@pytest.mark.parametrize("rises", [False, True])
def test_the_named_constant_varies_whichever_way_the_curve_runs(rises):
    wells, signal = plates(**{"bottoms": [80, 100, 120], "tops": 8} if rises else {"tops": [80, 100, 120]})
    model = fitted(wells, signal, formula="bottom + (top[plate] - bottom)/(1 + (dose/IC50)^n)")
    found = [constant.value for constant in model.formula_.constants]
    assert found == pytest.approx([8, 80, 100, 120, 0.3, -1.2 if rises else 1.2], rel=0.15)


@pytest.mark.parametrize("top", ["top", "top[plate]"])
def test_no_group_bends_to_a_gross_outlier(top):
    wells, signal = plates(tops=[80, 100, 120])
    signal[20] *= 1000
    with pytest.warns(UserWarning, match="Row 20 lies far"):
        model = fitted(wells, signal, formula=f"bottom + ({top} - bottom)/(1 + (dose/IC50)^n)", group="plate")
    found = [constant.value for constant in model.formula_.constants]
    assert found == pytest.approx([8, 80, 100, 120, 0.3, 1.2], rel=0.15)


def test_a_template_is_filled_for_all_groups_and_its_constants_vary():
    X, y, _ = kinetics()
    model = fitted(
        X, y, formula="Vm*?f(conc)/(K + ?f(conc))", group="batch", overrides={"stop.generations": 2}
    )
    assert [name for name, *_ in model.formula_.parameters if "[" in name] == ["Vm[batch]"]
    assert np.std(model.predict(X) - y) < 0.06


def test_a_look_alike_of_a_textbook_curve_does_not_win_in_its_place():
    model = fitted(*plates(halfway=[0.35, 0.2, 0.25], seed=2), group="plate", overrides=SHORT)
    assert model.formula_.template == "plateau + span/(1 + (dose/EC50[plate])^n)"
