"""What a scientist knows reaches the fit through `FormulaRegressor`."""

import pickle

import numpy as np
import pandas as pd
import pytest

from evoframe import FormulaRegressor, load_model, save_model
from evoframe.estimators.formula import NoFormulaWarning

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 5, (50, 2)), columns=["m", "v"])
Y = pd.DataFrame({"momentum": X.m * X.v, "energy": X.m * X.v**2 / 2})
NOISE = RNG.normal(0, 0.1, 50)


def regressor(generations=2, **parameters):
    return FormulaRegressor(random_state=0, overrides={"stop.generations": generations}, **parameters)


def test_a_given_formula_with_intervals_and_a_validation_table():
    y = Y.energy + NOISE
    model = regressor(formula="a*m*v^b").fit(X[:40], y[:40], validation=(X[40:][["v", "m"]], y[40:]))
    assert [constant.value for constant in model.formula_.constants] == pytest.approx([0.5, 2], rel=0.02)
    assert model.formula_.validation == pytest.approx(np.mean((model.predict(X[40:]) - y[40:]) ** 2))
    lower, upper = pickle.loads(pickle.dumps(model)).predict_interval(X)
    assert ((lower < y) & (y < upper)).mean() > 0.85


def test_several_targets_with_their_units(tmp_path):
    units = {"m": "kg", "v": "m/s", "momentum": "N*s", "energy": "J"}
    model = regressor(units=units, dimensionless_constants=True).fit(X, Y, validation=(X, Y.iloc[:, ::-1]))
    assert [str(formula) for formula in model.formula_] == ["m*v", "0.5*m*v^2"]
    assert [formula.validation for formula in model.formula_] == pytest.approx([0, 0])
    assert len(model.front_) == len(model.logbook_) == 2
    assert model.predict_interval(X)[0].shape == (50, 2)
    np.testing.assert_allclose(load_model(save_model(model.model_, tmp_path)).predict(X), Y)


@pytest.mark.filterwarnings("ignore:Nothing beats the mean")
def test_a_warm_start_refits_the_earlier_formula_to_new_data():
    law = np.sin(X.m * np.cos(X.v + np.log(X.m)))
    model = regressor(0, hints=["a*sin(m*cos(v + log(m)))"], warm_start=True).fit(X, 2.4681357 * law)
    model.set_params(hints=None).fit(X, 3.1357911 * law)
    np.testing.assert_allclose(model.predict(X), 3.1357911 * law)
    assert model.set_params(warm_start=False).fit(X, 3.1357911 * law).formula_.r2 < 0.999


def test_constraints_and_a_loss():
    model = regressor(primitives=["mul"], max_size=3, required=["m"], loss="absolute").fit(X, Y.energy)
    assert all(formula.size <= 3 and "m" in str(formula) for formula in model.front_)
    assert model.formula_.loss == pytest.approx(np.abs(model.predict(X) - Y.energy).mean())


def test_noise_gets_a_warning():
    with pytest.warns(NoFormulaWarning, match="Nothing beats the mean"):
        regressor().fit(X, NOISE)
