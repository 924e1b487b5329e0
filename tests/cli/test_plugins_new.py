import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from evoframe.cli import main

PLANETS = Path(__file__).parents[2] / "docs/examples/planets.csv"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new(name):
    return CliRunner().invoke(main, ["plugins", "new", name])


def test_a_new_plugin_installs_passes_its_checks_and_fits(tmp_path):
    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert new("Top-few").exit_code == 0
    python("-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", "site", "./Top-few")

    checked = python("-m", "evoframe", "plugins", "check", "Top-few", "--examples", "1")
    assert "ok    operator top_few_selection on reals" in checked
    assert "ok    recipe Top-few" in checked
    assert not Path(".hypothesis").exists()
    (tests,) = Path("Top-few").rglob("test_*.py")
    tests.write_text(tests.read_text().replace('"Top-few")', '"Top-few", examples=1)'))
    assert "2 passed" in python("-m", "pytest", "Top-few")

    arguments = "--recipe", "Top-few", "--set", "stop.generations=3", "--seed", "0", "--json"
    assert "distance" in json.loads(python("-m", "evoframe", "fit", PLANETS, *arguments))["formula"]


@pytest.mark.parametrize("name", ["../up", "2nd", "a b", "ends-", "naïve", "", "x" * 41, "gep", "IFDA_1"])
def test_a_name_that_cannot_work_is_refused_and_nothing_is_written(name, tmp_path):
    result = new(name)
    assert result.exit_code == 1
    assert repr(name) in result.stderr
    assert not list(tmp_path.iterdir())


def test_an_existing_folder_is_left_alone():
    Path("mine").mkdir()
    assert "mine already exists" in new("mine").stderr
    assert not list(Path("mine").iterdir())
