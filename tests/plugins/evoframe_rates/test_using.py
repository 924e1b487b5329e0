"""From a file to a saved model, its predictions, its exports and its report."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.integrate import solve_ivp

from evoframe import DataError, ODERegressor, load_model
from evoframe.cli import main
from evoframe_rates import SolutionWarning
from time_courses import course, estimator, has_rates

DAYS = np.arange(0.0, 60, 3)
TOWNS = {"north": [990, 10], "south": [600, 3]}


def epidemic(t, s, i):
    return [-5e-4 * s * i, 5e-4 * s * i - 0.12 * i]


def dated(days):
    return pd.Timestamp("2024-01-15") + pd.to_timedelta(days, "D")


def evoframe(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def predicted(folder, frame, *options):
    frame.to_csv(file := folder / "new.csv", index=False)
    result = evoframe("predict", folder / "run", file, *options)
    assert result.exit_code == 0, result.output
    return np.loadtxt(result.stdout.splitlines()[1:], delimiter=",", ndmin=2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two towns, by date, in no order and with gaps."""
    folder, frames = tmp_path_factory.mktemp("epidemic"), []
    for seed, (town, start) in enumerate(TOWNS.items()):
        s, i = course(epidemic, start, DAYS, percent=1, seed=seed).T
        s[5], i[[2, 9]] = np.nan, np.nan
        frames.append(pd.DataFrame({"Town": town, "date": dated(DAYS), "S": s, "I": i}))
    pd.concat(frames).sample(frac=1, random_state=0).to_csv(folder / "cases.csv", index=False)
    options = "--time", "date", "--group", "town", "--set", "stop.generations=0", "--seed", 0, "--json"
    result = evoframe("fit", folder / "cases.csv", *options, "--out", folder / "run")
    assert result.exit_code == 0, result.output
    (folder / "printed.json").write_text(result.stdout)
    return folder


def test_each_state_has_a_rate_and_each_run_a_start(folder):
    printed = json.loads((folder / "printed.json").read_text())
    assert [(target["target"], target["template"]) for target in printed["targets"]] == [
        ("S", "-c1*S*I"),
        ("I", "c1*S*I - c2*I"),
    ]
    starts = {start["run"]: list(start["states"].values()) for start in printed["starts"]}
    assert starts == {f"Town {town}": pytest.approx(start, rel=0.02) for town, start in TOWNS.items()}


def test_a_prediction_starts_as_fitted_or_as_it_is_told(folder):
    fitted = predicted(folder, pd.DataFrame({"Town": "south", "date": dated(DAYS[:3:-1])}))
    np.testing.assert_allclose(fitted, course(epidemic, TOWNS["south"], DAYS)[:3:-1], rtol=0.03)
    told = predicted(folder, pd.DataFrame({"date": dated(DAYS + 100)}), "--start", "S=800", "--start", "I=5")
    np.testing.assert_allclose(told, course(epidemic, [800, 5], DAYS), rtol=0.03)
    rows = pd.DataFrame(
        {"Town": "north", "date": dated(DAYS), "S": pd.Series([800]), "I": pd.Series([5])}, range(20)
    )
    np.testing.assert_allclose(predicted(folder, rows), told)


def test_the_fitted_table_gives_the_fitted_course_and_a_row_without_a_time_spoils_no_other(folder):
    frame, model = pd.read_csv(folder / "cases.csv"), load_model(folder / "run")
    expected = model.predict(frame[["Town", "date"]])
    frame.loc[row := frame.date.argmax(), "date"] = None
    expected[row] = np.nan
    np.testing.assert_allclose(predicted(folder, frame), expected, rtol=1e-7)


def test_a_run_without_a_start_is_refused(folder):
    model = load_model(folder / "run")
    with pytest.raises(DataError, match="no start"):
        model.predict({"Town": ["west"], "date": dated([3])})
    with pytest.raises(DataError, match="a value for 'I'"):
        model.starting_from({"S": 1})


def test_runs_that_nobody_named_are_not_taken_for_one(folder):
    assert "'Town' tells the rows apart" in evoframe("fit", folder / "cases.csv", "--time", "date").output
    frame = pd.DataFrame({"t": np.r_[DAYS, DAYS], "trial": np.repeat([1, 2], 20), "x": np.arange(40.0)})
    with pytest.raises(DataError, match="'trial' tells the rows apart"):
        estimator().fit(frame)


def test_the_python_export_is_a_right_hand_side(folder):
    exec(evoframe("export", folder / "run", "--to", "python").stdout, module := {})
    solution = solve_ivp(module["rates"], (0, 57), [700, 4], t_eval=DAYS, rtol=1e-10, atol=1e-10)
    model = load_model(folder / "run").starting_from({"S": 700, "I": 4})
    np.testing.assert_allclose(solution.y.T, model.predict(DAYS), rtol=1e-6)
    assert r"\frac{d S}" in evoframe("export", folder / "run", "--to", "latex").stdout
    assert "python or latex" in evoframe("export", folder / "run", "--to", "c").output


def test_the_report_has_the_courses_and_a_phase_portrait(folder):
    page = (folder / "run" / "report.html").read_text()
    assert all(
        text in page for text in ("The course of S", "The course of I", "Phase portrait", "def rates(")
    )


def test_a_switched_input_drives_a_state_and_awkward_names_stay_text():
    t = np.arange(0, 20, 0.25)
    heater = t // 4 % 2 * 3
    heat = course(lambda t, x: [0.8 * (t // 4 % 2 * 3) - 0.3 * x], [1], t, noise=0.02)[:, 0]
    X = pd.DataFrame({"time": t, "y": heater})
    fitted = estimator(0).fit(X, pd.Series(heat, name="lambda"))
    assert has_rates(fitted.model_, "0.8*y - 0.3*lambda", tolerance=0.02)
    assert fitted.score(X, heat) > 0.999
    exec(fitted.model_.export("python"), module := {})
    assert module["rates"](0, [2.0], lambda t: 3) == pytest.approx([1.8], rel=0.02)
    with pytest.raises(DataError, match="inputs must reach"):
        fitted.predict(X[10:])


def test_a_blow_up_ends_the_solution_with_a_warning():
    t = np.linspace(0, 0.5, 12)
    fitted = ODERegressor(formula="k*x0^2", overrides={"stop.generations": 0}, random_state=0).fit(
        t, 1 / (1 - t)
    )
    with pytest.warns(SolutionWarning, match="blows up.* near t = 1,"):
        np.testing.assert_allclose(fitted.predict([-1, 0.9, 2]), [0.5, 10, np.nan], rtol=1e-4)
    np.testing.assert_allclose(fitted.predict([5, 6], start=[-1]), [-1, -0.5], rtol=1e-4)
