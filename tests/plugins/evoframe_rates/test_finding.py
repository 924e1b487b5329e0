"""Equations are found from courses alone, and what the user knows is kept."""

import numpy as np
import pandas as pd
import pytest

from evoframe import Clock, DataError, Dataset, FormulaError, build_toolbox, resume, run
from evoframe.formula import parse
from evoframe.formula.tree import columns_in, primitives_in
from evoframe_rates.terms import ZERO
from time_courses import BRIEF, course, estimator, has_rates

T = np.linspace(0, 10, 50)


def decay(noise=0.02):
    return course(lambda t, x: [-0.4 * x], [5], T, noise)[:, 0]


def test_twenty_one_noisy_years_give_lotka_volterra():
    years = np.arange(1900.0, 1921)
    counts = course(
        lambda t, x, y: [0.55 * x - 0.03 * x * y, 0.02 * x * y - 0.8 * y], [35, 5], years, percent=10
    )
    model = estimator(0).fit(years, counts).model_
    assert has_rates(model, "0.55*x0 - 0.03*x0*x1", "0.02*x0*x1 - 0.8*x1", tolerance=0.15)


def test_a_huge_rate_that_a_still_state_nearly_cancels_explains_nothing():
    years = np.arange(21.0)
    counts = course(
        lambda t, x, y: [0.55 * x - 0.03 * x * y, 0.02 * x * y - 0.8 * y], [35, 5], years, percent=20
    )
    problem = build_toolbox("rates", Dataset.of(years, counts)).search.problem
    states = problem.smoothing.states.copy()
    states[..., 1] = 15
    rates = parse("1e9*y0*(y1 - 15)", problem.variables.names), ZERO
    system = problem.smoothing._replace(rates=rates, states=states)
    assert problem.trials(Clock()).scored(system).nats == np.inf


def test_growth_over_nine_decades_is_fitted_from_its_start():
    model = estimator(0).fit(T, course(lambda t, x: [2 * x], [1e3], T, percent=5)).model_
    assert has_rates(model, "2*x0", tolerance=0.01)
    assert (model.drifting, model.runs[0].states[0]) == ([], pytest.approx([1e3], rel=0.05))


def test_runs_of_two_rows_and_a_gap_of_a_whole_run_share_one_rate():
    rng = np.random.default_rng(0)
    values = np.outer(rng.uniform(1, 5, 30), [1, np.exp(-0.3)]) * rng.normal(1, 0.01, (30, 2))
    values[7] = np.nan
    model = estimator(0).fit(np.tile([0, 1], 30), values.ravel(), groups=np.repeat(range(30), 2)).model_
    assert has_rates(model, "-0.3*x0")
    assert (model.drifting, len(model.runs)) == ([], 29)


def test_an_inner_constant_is_found():
    fitted = estimator(3).fit(T, course(lambda t, x: [-1.7 * x / (2.2 + x)], [9], T, percent=0.5))
    assert has_rates(fitted.model_, "-1.7*x0/(2.2 + x0)", tolerance=0.02)
    assert len(fitted.model_.constants) == 2


def test_a_pendulum_is_found_from_its_angle_at_uneven_times():
    t = np.sort(np.random.default_rng(0).uniform(0, 10, 80))
    angle = course(lambda t, x, v: [v, -4.2 * np.sin(x) - 0.2 * v], [2.4, 0], t, noise=0.02)[:, 0]
    model = estimator(2).fit(pd.DataFrame({"t [s]": t, "theta [rad]": angle})).model_
    assert has_rates(model, "theta_dot", "-4.2*sin(theta) - 0.2*theta_dot")
    assert {constant.unit for constant in model.constants} == {"1/s", "rad/s^2"}


def test_an_outlier_is_set_aside_and_is_no_turn():
    x = decay()
    x[20] += 2
    model = estimator(0).fit(T, x).model_
    assert has_rates(model, "-0.4*x0", tolerance=0.01)
    assert model.fits[0].set_aside == [20]


def test_repeated_measurements_are_one_run():
    t = np.repeat(np.arange(10.0), 3)
    model = estimator(0).fit(t, np.exp(-0.4 * t) * np.random.default_rng(0).normal(5, 0.1, 30)).model_
    assert has_rates(model, "-0.4*x0")


def test_noise_alone_has_no_rate():
    with pytest.warns(UserWarning, match="explain little of x0"):
        assert str(estimator().fit(T, np.random.default_rng(0).normal(5, 1, len(T))).model_) == "d(x0)/dt = 0"


def test_the_units_of_measurement_do_not_matter():
    model = estimator(0).fit(1.7e9 + 1e5 * T, 1e-12 * decay()).model_
    assert has_rates(model, "-4e-6*x0", tolerance=0.01)


def test_a_long_course_is_searched_in_part_and_fitted_whole():
    t = np.linspace(0, 10, 1500)
    x = course(lambda t, x: [-1.002 * x], [5], t, percent=1)
    overrides = BRIEF | {"problem.search_rows": 30, "stop.generations": 0}
    (constant,) = run("rates", Dataset.of(t, x), overrides=overrides, seed=0).model.constants
    assert constant.value == pytest.approx(1.002, abs=4e-4)
    assert constant.standard_error < 1.5e-4


def test_constraints_hold():
    frame = pd.DataFrame(
        {"t": T, "u": np.cos(T), "x": course(lambda t, x: [np.sin(x) + 0.3], [0.2], T, 0.01)[:, 0]}
    )
    fitted = estimator(inputs=["u"], primitives=["add", "sub", "mul"], required=["u"], max_size=12).fit(frame)
    (rate,) = fitted.equations_.values()
    assert primitives_in(rate.tree) <= {"add", "sub", "mul"}
    assert 1 in columns_in(rate.tree)
    assert rate.size <= 12


def test_a_square_needs_only_a_product():
    x = course(lambda t, x: [0.8 * x - 0.1 * x * x], [0.2], T, percent=1)
    (rate,) = estimator(0, primitives=["add", "mul"]).fit(T, x).equations_.values()
    assert primitives_in(rate.tree) == {"add", "mul"}
    assert rate.predict([[4, 0]]) == pytest.approx(1.6, rel=0.02)


def test_a_hint_is_fitted():
    x = course(lambda t, x: [-0.9 * np.sqrt(1 + 0.5 * x**3) + 0.9], [6], T, percent=0.1)
    model = estimator(0, hints=["x0' = a*sqrt(1 + b*x0^3) + c"]).fit(T, x).model_
    assert has_rates(model, "0.9 - 0.9*sqrt(1 + 0.5*x0^3)", tolerance=0.01)
    assert "sqrt" in primitives_in(model.rates[0].tree)


def test_a_state_without_a_column_is_fitted_too():
    t = np.arange(0.0, 60, 2)
    ill = course(lambda t, s, i: [-5e-4 * s * i, 5e-4 * s * i - 0.12 * i], [990, 10], t, percent=2)[:, 1]
    model = estimator(formula="dS/dt = -b*S*I; dI/dt = b*S*I - g*I").fit({"t": t, "I": ill}).model_
    assert {c.name: c.value for c in model.constants} == pytest.approx({"b": 5e-4, "g": 0.12}, rel=0.05)
    assert model.runs[0].states[0] == pytest.approx([10, 990], rel=0.05)


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    data = Dataset.of(T[:20], decay()[:20])
    run("rates", data, overrides=BRIEF, seed=1, out=tmp_path)
    longer = {"stop.generations": 2}
    whole = run("rates", data, overrides=BRIEF | longer, seed=1)
    assert resume(tmp_path, overrides=longer).model.to_json() == whole.model.to_json()


@pytest.mark.parametrize(
    ("times", "states", "parameters", "message"),
    [
        (T[:3], T[:3], {}, "needs 4 values"),
        (0 * T, T, {}, "never changes"),
        (np.r_[np.nan, T[1:]], T, {}, "no value in row 0"),
        (T, np.tile(T, (13, 1)).T, {}, "limit of 12"),
        (T, T, {"time": "when"}, "unknown column 'when'"),
        (T, T, {"formula": "x0 = k*t"}, "write each equation as"),
        (T, T, {"formula": "y' = k*y"}, "no equation is for a column"),
        (T, T, {"formula": "x0' = a; x0' = b"}, "two equations"),
        (T, T, {"formula": "x0' = x0 + t", "units": {"x0": "m", "t": "s"}}, "no units"),
    ],
)
def test_bad_input_is_refused_with_its_cause(times, states, parameters, message):
    with pytest.raises((DataError, FormulaError), match=message):
        estimator(**parameters).fit(times, states)
