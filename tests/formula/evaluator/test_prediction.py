import math

import numpy as np
import pandas as pd
import pytest

from evoframe import Formula, FormulaRegressor
from evoframe.formula import STANDARD, Primitive, PrimitiveSet
from evoframe.formula.evaluator.prediction import BLOCK

EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 800.0, -800.0, 1e200, 1e-200, np.inf, -np.inf, np.nan]


def one_by_one(formula, X):
    return np.concatenate([formula.predict(row[None]) for row in X])


@pytest.mark.parametrize("primitive", STANDARD, ids=lambda primitive: primitive.name)
def test_one_row_gives_what_many_do_even_outside_a_domain(primitive):
    formula = Formula.parse(f"{primitive.name}({', '.join('abc'[: primitive.arity])})", "abc")
    X = np.array([(a, b, 3.0) for a in EDGES for b in EDGES])
    np.testing.assert_allclose(one_by_one(formula, X), formula.predict(X), rtol=1e-14)


def doubled_in_place(a):
    a *= 2
    return a


@pytest.mark.parametrize(
    "function",
    [
        lambda a: np.log1p(np.exp(a)) / a,
        lambda a: a**0.5,
        lambda a: a,
        lambda a: a / np.sum(a),
        lambda a: np.max([a, 0.0]),
        lambda a: a if np.any(a > 0) else -a,
        lambda a: math.log(a),
        doubled_in_place,
    ],
)
def test_a_users_primitive_sees_each_row_by_itself(function):
    formula = Formula.parse("f(a)", "a", PrimitiveSet([Primitive("f", 1, function)]))
    X = np.array([[2.0], [-3.0], [0.5]])
    values = formula.predict(X)
    np.testing.assert_allclose(values, one_by_one(formula, X), rtol=1e-14)
    assert values[0] == pytest.approx(function(2.0))
    assert X.ravel().tolist() == [2, -3, 0.5] and not np.shares_memory(values, X)


def test_the_estimator_predicts_and_checks_every_block():
    X = np.random.default_rng(0).uniform(1, 2, (2 * BLOCK + 1, 2))
    model = FormulaRegressor(formula="2*x0").fit(X[:9], 2 * X[:9, 0])
    np.testing.assert_array_equal(model.predict(X), 2 * X[:, 0])
    X[-1, 1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.predict(X)


def test_the_estimator_matches_and_checks_a_frame_of_floats():
    frame = pd.DataFrame({"a": [1.0, 2.0, 3.0], "b": [5.0, 4.0, 7.0]})
    model = FormulaRegressor(formula="a - b").fit(frame, frame.a - frame.b)
    assert model.predict(frame[["b", "a"]]).tolist() == [-4, -2, -4]
    with pytest.raises(ValueError, match="NaN"):
        model.predict(frame.assign(b=np.nan))
