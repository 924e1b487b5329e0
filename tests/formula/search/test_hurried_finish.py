import numpy as np
import pytest

from evoframe import Dataset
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
