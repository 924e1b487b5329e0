"""Features for a pipeline."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from evoframe import FormulaTransformer

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.uniform(1, 5, (120, 4)), columns=["m", "v", "h", "noise"])


def quick(generations=3, **options):
    return FormulaTransformer(random_state=0, overrides={"stop.generations": generations}, **options)


def test_the_terms_of_a_law_become_named_and_unlike_features():
    y = 0.5 * X.m * X.v**2 + 9.81 * X.m * np.log(X.h)
    pipeline = make_pipeline(quick(8).set_output(transform="pandas"), LinearRegression()).fit(X, y)
    features = pipeline[0].transform(X)
    assert set(features.columns[:2]) == {"m*v^2", "m*log(h)"}
    assert "noise" not in " ".join(features.columns)
    assert np.abs(np.triu(features.corr(), 1)).max() < 0.9
    assert pipeline.score(X, y) > 1 - 1e-12
    with pytest.warns(UserWarning, match="has no value on 1 of"):
        assert np.isfinite(pipeline.predict(X[:1] * [1, 1, -1, 1])).all()


def test_features_for_classes_beat_the_columns():
    y = np.where(rng.logistic(size=len(X)) < 6 * (X.v - 3) ** 2 - 6, "edge", "middle")
    assert make_pipeline(quick(n_features=2), LogisticRegression()).fit(X, y).score(X, y) > 0.85
    assert LogisticRegression().fit(X, y).score(X, y) < 0.75


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning", "ignore:.*fewer rows")
def test_it_passes_scikit_learns_checks():
    brief = {"stop.generations": 0, "population.size": 10}
    results = check_estimator(quick(recipe="ifda-1").set_params(overrides=brief), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
