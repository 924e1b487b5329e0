import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from evoframe.cli import main

TABLE = "x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.7\n5,10.4\n6,11.8\n7,14.5\n8,15.7\n"
FIT = "fit table.csv --recipe ifda-1 --seed 1 --json"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text(TABLE)
    return tmp_path


def evoframe(command, status=0, **options):
    result = CliRunner().invoke(main, command, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def answer(printed):
    return json.loads(printed) | {"seconds": 0}


def test_ten_and_ten_generations_in_two_processes_are_twenty(folder):
    evoframe(f"{FIT} --set stop.generations=10 --out run")
    command = [sys.executable, "-m", "evoframe", "resume", "run", "--set", "stop.generations=20", "--json"]
    resumed = answer(subprocess.run(command, capture_output=True, check=True).stdout)
    assert resumed == answer(evoframe(f"{FIT} --set stop.generations=20").stdout)
    assert json.loads((folder / "run/model.json").read_text())["run"]["generations"] == 20


def test_a_changed_file_is_refused_and_a_moved_one_is_not_missed(folder):
    first = answer(evoframe(f"{FIT} --set stop.generations=2 --out run").stdout)
    (folder / "table.csv").write_text(TABLE.replace("6.2", "6.3"))
    assert "table.csv has changed" in evoframe("resume run", status=1).stderr
    (folder / "table.csv").unlink()
    assert answer(evoframe("resume run --json").stdout) == first


def test_several_targets_and_their_validation_survive_a_kill_during_the_first(folder, monkeypatch):
    rows = "".join(f"{x},{2 * x + x % 3},{x * x - x % 2}\n" for x in range(1, 13))
    (folder / "table.csv").write_text(f"x,y,z\n{rows}")
    command = f"{FIT} --target y,z --validation table.csv --set stop.generations=3"
    unbroken = json.loads(evoframe(command).stdout)["targets"]
    with monkeypatch.context() as patch:
        patch.setattr("evoframe.engine.run.finish", lambda steps: sys.exit(9))
        evoframe(f"{command} --out run", status=9)
    assert "already holds a run" in evoframe(f"{FIT} --out run", status=1).stderr
    resumed = json.loads(evoframe("resume run --json").stdout)["targets"]
    assert [each | {"seconds": 0} for each in resumed] == [each | {"seconds": 0} for each in unbroken]
    assert evoframe("predict run table.csv").stdout.startswith("y,z")
    evoframe(f"{FIT} --set stop.generations=1 --out run --overwrite")
    assert answer(evoframe("resume run --json").stdout)["generations"] == 1


def test_a_folder_without_a_run_is_named(folder):
    assert "nowhere holds no checkpoint" in evoframe("resume nowhere", status=1).stderr
    assert not (folder / "nowhere").exists()


def test_a_function_is_found_where_the_run_found_it(folder, monkeypatch):
    (folder / "study").mkdir()
    (folder / "study/resumed_goal.py").write_text("def ones(bits):\n    return sum(bits)\n")
    (folder / "study/recipe.toml").write_text(
        'extends = "bits"\nrepresentation.size = 99\nfitness.use = "resumed_goal:ones"\n'
    )
    unbroken = answer(evoframe("run study/recipe.toml --seed 1 --set stop.generations=4 --json").stdout)
    evoframe("run study/recipe.toml --seed 1 --set stop.generations=2 --out run")
    monkeypatch.delitem(sys.modules, "resumed_goal")
    assert answer(evoframe("resume run --set stop.generations=4 --json").stdout) == unbroken


def test_compare_prints_saves_and_skips(folder):
    command = "compare table.csv --recipe ifda-1 --recipe gep --seeds 3 --holdout 0.25 --out study "
    command += "--grid population.size=10,20 --set stop.generations=2"
    first = evoframe(command)
    assert first.stderr.count("to go") == 12
    assert "fewer than 6 seeds" in first.stderr
    assert "gep population.size=20     test_rmse" in first.stdout
    saved = {"results.csv", "summary.csv", "tests.csv", "convergence.png", "time-to-target.png"}
    assert saved <= {path.name for path in (folder / "study").iterdir()}
    second = evoframe(f"{command} --json --metric size")
    assert "to go" not in second.stderr
    assert [len(table) for table in json.loads(second.stdout).values()] == [12, 4, 6]


@pytest.mark.parametrize("values", ["10,20", "[10,20]", '"10, 20"'])
def test_compare_reports_a_failed_run_and_goes_on(values):
    command = "compare builtins:sum builtins:iter --recipe bits --seeds 1 --set stop.generations=1 --json"
    result = evoframe(f"{command} --grid representation.size={values}", status=1)
    assert "2 of 4 runs failed" in result.stderr
    rows = json.loads(result.stdout)["runs"]
    assert [(row["representation.size"], "error" in row) for row in rows] == [
        (size, failed) for failed in (False, True) for size in (10, 20)
    ]
