import json
import sys

import pytest
from click.testing import CliRunner

from evoframe.cli import main

FUNCTIONS = """
print("imported")
def hill(x): return 7 - (x[0] - 1) ** 2
def both(x): return x[0] ** 2, (x[0] - 1) ** 2
def nothing(x): return float("nan")
"""
RECIPE = """
extends = "reals"
representation = { size = 1, low = -3, high = 3 }
fitness = { use = "landscape:hill", maximise = true }
stop = { generations = 10 }
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "landscape.py").write_text(FUNCTIONS)
    (tmp_path / "hill.toml").write_text(RECIPE)
    yield lambda *more: CliRunner().invoke(main, ["run", str(tmp_path / "hill.toml"), "--seed", "0", *more])
    sys.modules.pop("landscape", None)


def test_a_function_beside_the_recipe_is_optimised_and_the_result_saved_once(run, tmp_path):
    outcome = run("--json", "--out", tmp_path / "out")
    summary = json.loads(outcome.stdout)
    assert [*summary["best"], summary["value"]] == pytest.approx([1, 7], abs=1e-3)
    assert "one individual at a time: evaluate" in outcome.stderr
    assert json.loads((tmp_path / "out/result.json").read_text()) == summary
    assert "exists already" in run("--out", tmp_path / "out").stderr


def test_several_objectives_print_the_front(run):
    heading, *rows = run("--fitness", "landscape:both").stdout.splitlines()
    assert heading.split() == ["objective", "1", "objective", "2", "genome"]
    assert len(rows) > 50


@pytest.mark.parametrize(
    ("function", "message"),
    [("landscape:valley", "cannot load 'landscape:valley'"), ("landscape:nothing", "no usable value")],
)
def test_a_mistake_is_one_line(run, function, message):
    outcome = run("--fitness", function)
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert message in outcome.stderr
