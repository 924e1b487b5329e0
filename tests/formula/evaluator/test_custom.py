import math
import os
import signal
import statistics
import time

import cloudpickle
import numpy as np
import pytest

from evoframe.dataset import Dataset
from evoframe.errors import PluginError
from evoframe.formula import (
    Primitive,
    PrimitiveSet,
    Programs,
    evaluate,
    fit_parameters,
    parse,
    parse_with_parameters,
    sensitivities,
)
from evoframe.formula.evaluator.dispatch import dispatch

X = np.linspace(0, 3, 40)


def positive_root(a):
    if a < 0:
        raise ValueError("negative")
    return math.sqrt(a)


def values_of(text, primitives, x):
    return evaluate(Programs.from_trees([parse(text, "x", primitives)], primitives), x[None], primitives)[0]


@pytest.mark.parametrize(
    ("primitive", "text", "y", "compiles"),
    [
        (Primitive("f", 1, np.sinh), "f(a*x) + b", np.sinh(0.7 * X) + 2, True),
        (
            Primitive("f", 2, lambda a, b: a / (a + b), lambda a, b: (b / (a + b) ** 2, -a / (a + b) ** 2)),
            "f(x + a, b)",
            (X + 0.7) / (X + 2.7),
            True,
        ),
        (
            Primitive("f", 3, lambda *a: statistics.fmean(a) ** 2),
            "f(a*x, x, b)",
            (1.7 * X + 2) ** 2 / 9,
            False,
        ),
    ],
)
def test_users_primitives_are_evaluated_and_fitted(primitive, text, y, compiles):
    primitives = cloudpickle.loads(cloudpickle.dumps(PrimitiveSet([primitive, "add", "mul"])))
    model, _ = parse_with_parameters(text, ["x"], primitives)
    found, _ = fit_parameters(model, [1, 1], Dataset.of(X, y), primitives)
    np.testing.assert_allclose(found[0], [0.7, 2], rtol=1e-10)
    assert dispatch(primitives).calls_python != compiles


@pytest.mark.parametrize(("value", "slope"), [(np.log, np.reciprocal), (math.exp, np.exp)])
def test_missing_slopes_are_measured_at_any_scale(value, slope):
    primitives, x = PrimitiveSet([Primitive("f", 1, value)]), np.array([1e-30, 1e-7, 1e-3, 1, 50])
    programs = Programs.from_trees([parse("f(x)", "x", primitives)], primitives)
    np.testing.assert_allclose(sensitivities(programs, 0, x[None], primitives)[1][1], slope(x), rtol=1e-6)


@pytest.mark.parametrize("value", [positive_root, lambda a: statistics.fmean([a]) ** 0.5])
def test_a_failure_on_some_rows_is_nan(value):
    primitives = PrimitiveSet([Primitive("f", 1, value)])
    np.testing.assert_array_equal(values_of("f(x)", primitives, np.array([4.0, -1.0])), [2, np.nan])


@pytest.mark.parametrize(
    ("value", "derivative", "form"),
    [
        (lambda a: a, None, r"value\(a, b\) -> number.*TypeError"),
        (lambda a, b: None, None, "returned None"),
        (lambda a, b: [a, b], None, r"returned \["),
        (math.hypot, lambda a, b: 1.0, "tuple of 2 derivatives"),
    ],
)
def test_a_wrong_function_is_explained(value, derivative, form):
    with pytest.raises(PluginError, match=form):
        values_of("x", PrimitiveSet([Primitive("f", 2, value, derivative)]), X)


@pytest.mark.skipif(os.name != "posix", reason="sends itself a signal")
def test_ctrl_c_is_not_lost_in_a_callback():
    def interrupting(a):
        if a == 42:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.05)
        return a

    with pytest.raises(KeyboardInterrupt):
        values_of("f(x)", PrimitiveSet([Primitive("f", 1, interrupting)]), np.array([42.0, 1.0]))
