"""What a scientist knows reaches the fit from the command line."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from evoframe import load_model
from evoframe.cli import main


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["fall.csv", "other.csv"]):
        g, t = np.random.default_rng(seed).uniform(1, 5, (2, 30))
        header = 'g [m/s^2],t [s],"speed, final [m/s]",drop [m]'
        np.savetxt(name, np.c_[g, t, g * t, g * t**2 / 2], delimiter=",", header=header, comments="")


def evoframe(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def fit(*arguments, features="g,t"):
    quick = "--seed", "0", "--set", "stop.generations=2"
    return evoframe("fit", "fall.csv", "--features", features, *quick, *arguments)


def test_a_given_formula_is_printed_with_errors_and_units():
    lines = fit("--formula", "a*t^2", "--unit", "drop=cm", "--validation", "other.csv").stdout.splitlines()
    assert any("Validation error" in line for line in lines)
    assert any(line.startswith("  a = ") and "+/-" in line and line.endswith("cm/s^2") for line in lines)


def test_predict_adds_intervals():
    fit("--formula", "a*t^2", "--out", "run")
    header, *rows = evoframe("predict", "run", "other.csv", "--interval", "0.9").stdout.splitlines()
    assert header == "drop [m],drop [m] lower,drop [m] upper"
    bounds = load_model("run").formula.interval(
        np.loadtxt("other.csv", delimiter=",", skiprows=1)[:, :2], 0.9
    )
    np.testing.assert_allclose(np.loadtxt(rows, delimiter=",")[:, 1:].T, bounds)


def test_each_option_is_a_key_of_the_recipe():
    options = ["--hint", "t^2", "--loss", "relative", "--primitives", "mul,square, sin", "--cost", "sin=4"]
    options += ["--max-size", "9", "--nesting", "sin.sin=0", "--require", "t", "--dimensionless-constants"]
    assert fit(*options, "--out", "run").stdout.splitlines()[0] == "drop [m] = 0.5*`g [m/s^2]`*`t [s]`^2"
    problem = json.loads(Path("run/model.json").read_text())["run"]["settings"]["problem"]
    keys = {
        "hints",
        "loss",
        "primitives",
        "costs",
        "max_size",
        "nesting",
        "required",
        "dimensionless_constants",
    }
    assert keys <= problem.keys()


def test_a_loss_from_a_module():
    Path("own_loss.py").write_text("def quartic(y, prediction):\n    return (prediction - y) ** 4\n")
    printed = json.loads(fit("--loss", "own_loss:quartic", "--formula", "a*g*t^2", "--json").stdout)
    assert (printed["loss_name"], printed["constants"][0]["value"]) == ("custom", pytest.approx(0.5))


def test_several_targets_are_fitted_saved_and_predicted():
    targets = "--target", "speed, final [m/s]", "--target", "drop", "--unit", "drop=m"
    printed = json.loads(fit(*targets, "--out", "run", "--json").stdout)
    assert [target["r2"] for target in printed["targets"]] == pytest.approx([1, 1])
    header, *rows = evoframe("predict", "run", "other.csv").stdout.splitlines()
    assert header == '"speed, final [m/s]",drop [m]'
    expected = np.loadtxt("other.csv", delimiter=",", skiprows=1)[:, 2:]
    np.testing.assert_allclose(np.loadtxt(rows, delimiter=","), expected)
    assert "target-1" in evoframe("export", "run", "--to", "c").stderr
    assert evoframe("export", "run/target-2", "--to", "c").exit_code == 0


def test_a_warm_start_begins_with_the_earlier_formulas():
    fit("--out", "run")
    later = fit("--warm-start", "run", "--recipe", "ifda-1", "--set", "population.size=3", "--json")
    assert json.loads(later.stdout)["r2"] == pytest.approx(1)
    assert "unknown column 'g [m/s^2]'" in fit("--warm-start", "run", features="t").stderr


def test_a_unit_needs_its_column():
    assert "expected COLUMN=UNIT" in fit("--unit", "m/s").stderr


def test_a_given_formula_takes_no_hint():
    assert "hints: that is for a search" in fit("--formula", "a*t", "--hint", "t").stderr


@pytest.mark.parametrize("option", ["--formula", "--hint"])
@pytest.mark.parametrize("name", ["state", "State", "dose", "rate"])
def test_a_column_that_is_no_input_is_not_fitted_as_a_constant(option, name):
    table = "state,conc,dose [mg],rate\non,1,1,50\noff,2,3,60\non,3,2,90\noff,4,1,80\n"
    command = ["fit", "-", "--ignore", "dose", option, f"(Vm + dV*{name})*conc/(K + conc)"]
    refused = CliRunner().invoke(main, command, input=table)
    assert refused.exit_code == 1
    assert f", {name} is " in refused.stderr
