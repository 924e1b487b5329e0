import numpy as np
import pytest

from evoframe import Dataset, run
from evoframe.engine.clock import Clock
from evoframe.formula import Constant, FormulaProblem, Variable, call
from evoframe.formula.search.whole_table import COMPARED_ROWS
from small_fits import chosen_from


def test_out_of_time_the_last_fit_takes_fewer_rows_and_its_standard_error_says_so():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 4 * COMPARED_ROWS)
    problem = FormulaProblem(Dataset.of(x, 2.7 * x + rng.normal(size=len(x))), 1, search_rows=500)
    found = [call("mul", Constant(2.7), Variable(0))]
    (leisurely,) = chosen_from(problem, found).formula.constants
    with (clock := Clock()).running():
        clock.interrupt()
        (hurried,) = chosen_from(problem, found).formula.constants
    assert leisurely.standard_error == pytest.approx((x @ x) ** -0.5, rel=0.05)
    assert hurried.standard_error == pytest.approx(2 * leisurely.standard_error, rel=0.05)


def test_a_search_that_sees_every_row_still_compares_its_finalists_on_a_sample():
    rng, calls = np.random.default_rng(0), []
    x = rng.uniform(1, 5, 2 * COMPARED_ROWS)
    data = Dataset.of(x, 3 * x + rng.normal(0, 0.1, len(x)))

    def loss(y, prediction):
        calls.append(y.shape[-1])
        return (prediction - y) ** 2

    def stop_and_start_counting(_):
        calls.clear()
        return True

    overrides = {"problem.loss": loss, "population.size": 30}
    formula = run("gep", data, overrides=overrides, callback=stop_and_start_counting, seed=0).model.formula
    assert calls.count(COMPARED_ROWS) > calls.count(len(x))  # all rows serve only to report losses
    assert np.isclose(formula.loss, np.mean((formula.predict(x[:, None]) - data.target) ** 2))
