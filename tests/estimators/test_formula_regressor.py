"""`FormulaRegressor` as a member of scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.estimator_checks import check_estimator

from engine_examples import global_generators
from evoframe import Formula, FormulaRegressor, RecipeError

X = np.random.default_rng(0).integers(1, 20, (30, 2)).astype(float)
Y = 3 * X[:, 0] / X[:, 1]


def quick(**options):
    return FormulaRegressor(**{"random_state": 0, "overrides": {"stop.generations": 2}} | options)


@pytest.fixture(scope="module")
def fitted():
    return quick().fit(X, Y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning", "ignore:Nothing beats the mean")
def test_it_passes_scikit_learns_checks():
    results = check_estimator(quick(overrides={"stop.generations": 0}), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_what_a_fit_leaves(fitted):
    assert isinstance(fitted.formula_, Formula)
    assert fitted.formula_.names == ("x0", "x1")
    assert fitted.formula_ in fitted.front_
    assert [f.size for f in fitted.front_] == sorted(f.size for f in fitted.front_)
    assert fitted.logbook_.select("gen")[0] == 0
    np.testing.assert_allclose(fitted.predict(X), Y)


def test_it_pickles_with_deaps_own_operators():
    overrides = {"stop.generations": 1, "population.size": 20}
    model = FormulaRegressor("tree-gp", random_state=0, overrides=overrides).fit(X, Y)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.formula_ == model.formula_
    assert FormulaRegressor(copy.result_.recipe, random_state=0).fit(X, Y).formula_ == model.formula_


def test_it_pickles(fitted):
    assert fitted.logbook_
    copy = pickle.loads(pickle.dumps(fitted))
    assert (copy.formula_, copy.logbook_) == (fitted.formula_, fitted.logbook_)
    assert copy.predict(X).tolist() == fitted.predict(X).tolist()


def test_pipeline_and_grid_search():
    grid = {"formularegressor__recipe": ["default", "gep"]}
    search = GridSearchCV(make_pipeline(MaxAbsScaler(), quick()), grid, cv=2, error_score="raise").fit(X, Y)
    assert search.best_score_ == pytest.approx(1)


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    "container",
    [
        lambda x: x.tolist(),
        lambda x: x[:, None].tolist(),
        lambda x: x[:, None].astype(int),
        lambda x: read_only(x[:, None]),
        pd.Series,
        pl.Series,
        lambda x: pd.Series(x, name="x0"),
        lambda x: pd.DataFrame({"x0": x}),
        lambda x: pl.DataFrame({"x0": x}),
    ],
)
def test_any_container_gives_the_same_formula(container):
    x = X[:, 0].copy()
    model = quick().fit(container(x), pd.Series(x**2))
    assert str(model.formula_) == "x0^2"
    np.testing.assert_allclose(model.predict(container(x)), X[:, 0] ** 2)
    assert x.tolist() == X[:, 0].tolist()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frames_columns_are_matched_by_name(frame):
    a, b = X.T
    model = quick().fit(frame({"flow rate": a, "E": b}), Y)
    assert model.formula_.names == ("flow rate", "E")
    np.testing.assert_allclose(model.predict(frame({"E": b, "other": b, "flow rate": a})), Y)
    with pytest.raises(ValueError, match="flow rate"):
        model.predict(frame({"E": b}))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frames_text_is_refused_by_name(frame):
    days = [f"day {i}" for i in range(len(Y))]
    with pytest.raises(ValueError, match="text or dates in 'day'"):
        quick().fit(frame({"a": X[:, 0], "day": days}), Y)


def test_rows_of_weight_zero_count_for_nothing():
    y, weights = 2 * X[:, 0], np.ones(len(X))
    y[:5], weights[:5] = 1e6, 0
    assert str(quick().fit(X, y, sample_weight=weights).formula_) == "2*x0"


def test_repeated_measurements_are_not_merged():
    x = np.repeat([1.0, 2.0, 3.0], 20)[:, None]
    y = x[:, 0] + np.tile([-0.5, 0.5], 30)
    model = quick().fit(x, y)
    assert model.formula_.loss == pytest.approx(np.mean((model.predict(x) - y) ** 2))


def test_a_seed_fixes_the_result_and_global_state_is_left_alone():
    noisy = Y + np.random.default_rng(1).normal(size=len(Y))
    before = global_generators()
    fronts = [quick(recipe="ifda-1", random_state=seed).fit(X, noisy).front_ for seed in (5, 5, None)]
    assert fronts[0] == fronts[1]
    assert global_generators() == before


def test_a_misspelt_override():
    with pytest.raises(RecipeError, match="did you mean 'size'"):
        quick(overrides={"population.sise": 10}).fit(X, Y)
