"""Run folders that release 0.1.0 wrote keep opening, predicting the same and resuming."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from evoframe import load_model
from evoframe.cli import main
from evoframe.formula import FormulaModel

RELEASED = Path(__file__).parent / "stored" / "released"
FOLDERS = sorted(path.parent.name for path in RELEASED.glob("*/model.json"))
WITH_INTERVALS = sorted(path.parent.name for path in RELEASED.glob("*/intervals.csv"))
TABLE = np.genfromtxt(RELEASED / "table.csv", delimiter=",", names=True)
SIMPLER_MAY_COST = 1.1
"""A later release may choose a simpler formula, with a slightly larger error."""


def evoframe(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def assert_same_table(printed, file):
    lines, expected = printed.splitlines(), file.read_text().splitlines()
    assert lines[0] == expected[0]
    np.testing.assert_allclose(
        *(np.loadtxt(rows[1:], delimiter=",") for rows in (lines, expected)), rtol=1e-9
    )


def closest_fit(model):
    """Which formula is chosen may change with the prior, but none that was found may be lost."""
    return replace(model, chosen=len(model.front) - 1) if isinstance(model, FormulaModel) else model


def errors(model):
    """For each target, the root mean square error on the scale on which its noise is even."""
    predicted = model.predict(np.column_stack([TABLE[name] for name in model.names])).reshape(len(TABLE), -1)
    targets = model.target_name.split(", ")
    measured = np.column_stack([TABLE[name] for name in targets])
    scales = np.where(np.array(targets) == "relative", measured, 1)
    return np.sqrt(np.mean(((predicted - measured) / scales) ** 2, axis=0))


@pytest.mark.parametrize("name", FOLDERS)
def test_it_predicts_the_same(name):
    printed = evoframe("predict", RELEASED / name, RELEASED / "new.csv")
    assert_same_table(printed, RELEASED / name / "predicted.csv")


@pytest.mark.parametrize("name", WITH_INTERVALS)
def test_it_gives_the_same_intervals(name):
    printed = evoframe("predict", RELEASED / name, RELEASED / "new.csv", "--interval", 0.9)
    assert_same_table(printed, RELEASED / name / "intervals.csv")


@pytest.mark.parametrize("name", ["default", "relative-noise", "piecewise", "gep"])
def test_its_whole_front_opens(name):
    saved = json.loads((RELEASED / name / "model.json").read_bytes())["model"]
    opened = [(formula.text, formula.loss, formula.held_out) for formula in load_model(RELEASED / name).front]
    assert opened == [(member["formula"], member["loss"], member["held_out"]) for member in saved["front"]]


@pytest.mark.parametrize("name", FOLDERS)
def test_it_goes_on_to_a_model_as_good(name, tmp_path):
    folder = shutil.copytree(RELEASED / name, tmp_path / name)
    record = json.loads(max(folder.rglob("model.json")).read_bytes())["run"]
    further = record["generations"] + 1
    printed = json.loads(evoframe("resume", folder, "--set", f"stop.generations={further}", "--json"))
    assert {run["generations"] for run in printed.get("targets", [printed])} == {further}
    model, before = load_model(folder), errors(load_model(RELEASED / name))
    assert (errors(closest_fit(model)) <= SIMPLER_MAY_COST * before).all()
