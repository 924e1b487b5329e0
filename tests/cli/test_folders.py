"""No command costs the user a file."""

import json
import os
import shutil
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from evoframe import PluginError, RunFolder, load_model, resume, run
from evoframe.cli import main
from long_runs import SPHERE

FIT = "fit table.csv --recipe ifda-1 --set stop.generations=1 --set population.size=20 --out run"
RUN = "run bits --fitness builtins:sum --set representation.size=4 --set stop.generations=1 --out run"
COMPARE = "compare builtins:sum --recipe bits --seeds 1 --set representation.size=4 --set stop.generations=1"
RUN_FILES = {"checkpoint.npz", "checkpoint.previous.npz", "data.npz", "model.json", "report.html"}
OUT = Path("run")
on_posix = pytest.mark.skipif(os.name != "posix", reason="modes and links")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text("x,y,z\n" + "".join(f"{x},{2 * x + x % 3},{x * x}\n" for x in range(1, 9)))
    OUT.mkdir()
    return tmp_path


def evoframe(command, status=0):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def contents():
    files = [file for file in OUT.rglob("*") if file.is_file() and file.name != ".lock"]
    return {file.relative_to(OUT).as_posix(): file.read_bytes() for file in files}


def saved_seed():
    return json.loads((OUT / "model.json").read_text())["run"]["seed"]


@pytest.mark.parametrize("name", [*sorted(RUN_FILES), "validation.npz", ".lock"])
def test_a_file_in_the_way_is_refused_and_kept(name):
    (OUT / name).write_text("mine")
    evoframe(f"{FIT} --validation table.csv", status=1)
    assert (OUT / name).read_text() == "mine"
    assert contents().keys() <= {name}


@pytest.mark.parametrize(("command", "name"), [(FIT, "validation.npz"), (RUN, "data.npz")])
def test_a_file_that_the_run_does_not_need_is_neither_read_nor_removed(command, name):
    np.savez(OUT / name, mine=[1])
    mine = contents()[name]
    for step in (command, f"{command} --overwrite", "resume run"):
        evoframe(step)
        assert contents()[name] == mine


@pytest.mark.parametrize(
    "mistake",
    [
        f"{FIT} --require nope",
        f"{FIT} --target y,z --require nope",
        "fit table.csv --formula log(-x)*a --set stop.generations=1 --out run",
        RUN.replace("sum", "print"),
    ],
)
def test_an_overwrite_that_fails_leaves_the_earlier_run_whole(mistake):
    evoframe(FIT)
    earlier = contents()
    evoframe(f"{mistake} --overwrite", status=1)
    assert contents() == earlier


@pytest.mark.parametrize("killed_in", ["engine.run.finish", "engine.checkpoints.replacing.write_atomically"])
def test_an_overwrite_that_is_killed_leaves_both_runs(monkeypatch, killed_in):
    evoframe(f"{FIT} --seed 1")
    earlier = contents()
    with monkeypatch.context() as patch:
        patch.setattr(f"evoframe.{killed_in}", lambda *_: sys.exit(9))
        evoframe(f"{FIT} --seed 2 --overwrite", status=9)
    assert earlier.items() <= contents().items()
    assert "Saved in run;" in evoframe("resume run").stderr
    assert (saved_seed(), contents().keys()) == (2, RUN_FILES)


def test_in_python_too_the_earlier_run_stays_until_the_new_one_ends():
    run(SPHERE, seed=1, out=OUT)
    earlier = contents()
    with pytest.raises(PluginError):
        run(SPHERE, fitness=lambda genome: None, out=RunFolder(OUT, overwrite=True))
    assert contents() == earlier
    with pytest.raises(SystemExit):
        run(SPHERE, seed=2, out=RunFolder(OUT, overwrite=True), callback=sys.exit)
    assert earlier.items() <= contents().items()
    assert (resume(OUT).seed, contents().keys()) == (2, earlier.keys())


def test_an_overwrite_leaves_nothing_of_the_earlier_run():
    evoframe(f"{FIT} --target y,z --validation table.csv")
    (OUT / "target-1/notes.txt").write_text("mine")
    evoframe(f"{FIT} --overwrite")
    assert contents().keys() == RUN_FILES | {"target-1/notes.txt"}
    assert not (OUT / "target-2").exists()
    evoframe(f"{FIT} --target y,z --overwrite")
    assert {name for name in contents() if "/" not in name} == {"model.json"}
    evoframe(f"{RUN} --overwrite")
    assert {name for name in contents() if "checkpoint" not in name} == {"result.json", "target-1/notes.txt"}


@pytest.mark.parametrize("targets", ["z", "y,z"])
def test_resume_replaces_only_its_own_result(targets):
    evoframe(f"{FIT} --target {targets}")
    (OUT / "model.json").write_text("mine")
    assert "not written by this run" in evoframe("resume run", status=1).stderr
    assert contents()["model.json"] == b"mine"
    evoframe("resume run --overwrite")
    assert load_model(OUT).target_name == targets.replace(",", ", ")


@on_posix
def test_a_replaced_file_keeps_its_mode_and_its_link():
    evoframe(FIT)
    Path("private.csv").write_text("old")
    Path("link.csv").symlink_to("private.csv")
    files = [Path("private.csv"), *(OUT / name for name in RUN_FILES)]
    for file in files:
        file.chmod(0o600)
    for command in ("predict run table.csv --out link.csv --overwrite", f"{FIT} --overwrite", "resume run"):
        evoframe(command)
    assert Path("link.csv").is_symlink()
    assert Path("private.csv").read_text().startswith("z\n")
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


@on_posix
def test_a_link_that_leads_nowhere_is_in_the_way_too():
    evoframe(FIT)
    Path("link.csv").symlink_to("unmounted.csv")
    assert "exists already" in evoframe("predict run table.csv --out link.csv", status=1).stderr


def test_compare_replaces_only_the_tables_that_it_saved(monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
    (OUT / "summary.csv").write_text("mine")
    assert "summary.csv exists already" in evoframe(f"{COMPARE} --out run", status=1).stderr
    assert contents() == {"summary.csv": b"mine"}
    evoframe(f"{COMPARE} --out run --overwrite")
    evoframe(f"{COMPARE} --out run --seeds 2")
    (OUT / "results.csv").write_text("with my remarks")
    evoframe(f"{COMPARE} --out run", status=1)
    assert contents()["results.csv"] == b"with my remarks"


def test_a_folder_holds_no_absolute_path_and_may_move_with_its_table(folder, tmp_path_factory, monkeypatch):
    table = (folder / "table.csv").as_posix()
    evoframe(f"{FIT.replace('table.csv', table)} --set problem.validation={table} --overwrite")
    assert not [name for name, held in contents().items() if folder.name.encode() in held]
    with RunFolder(OUT).reopened() as checkpoint:
        assert checkpoint.origin.modules == []

    moved = shutil.copytree(folder, tmp_path_factory.mktemp("colleague") / "study")
    Path(table).unlink()
    monkeypatch.chdir(moved.parent)
    assert json.loads(evoframe("resume study/run --json").stdout)["validation"] is not None
    (moved / "table.csv").write_text("x,y,z\n1,2,3\n")
    assert "table.csv has changed" in evoframe("resume study/run", status=1).stderr
