"""What lies where under `--out`, and how a new run takes an earlier one's place."""

import itertools
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evoframe.dataset import Dataset
from evoframe.engine.checkpoints.folder import RunFolder
from evoframe.engine.checkpoints.replacing import (
    REPLACEMENT,
    discarding_a_failed_replacement,
    install_replacement,
    locked,
    new_replacement,
)
from evoframe.errors import EvoframeError
from evoframe.formula.results.classes import ClassModel
from evoframe.formula.results.targets import FormulaModels
from evoframe.formula.runs import runs_data
from evoframe.recipe.resolve import Recipe
from evoframe.saving import FORMAT, MODEL_FILE, is_taken

REPORT_FILE = "report.html"
OPTIMUM_FILE = "result.json"
RESULT_FILES = (MODEL_FILE, OPTIMUM_FILE, REPORT_FILE)


@contextmanager
def new_run(out: Path | None, overwrite: bool) -> Iterator[Path | None]:
    """The folder to run and save in. One that is taken or not writable is refused before any work."""
    if out is None:
        yield None
        return
    out.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise EvoframeError(f"cannot write in {out}: {error.strerror}") from None
    if overwrite and any(out.iterdir()):
        with _replacing(out), discarding_a_failed_replacement(out):
            yield new_replacement(out)
        return
    for folder in _run_folders(out):
        if taken := [folder / name for name in RESULT_FILES if is_taken(folder / name)]:
            raise EvoframeError(f"{taken[0]} exists already; choose another --out, or pass --overwrite")
        RunFolder(folder).refuse_an_earlier_run()
    yield out


@contextmanager
def latest_run(out: Path) -> Iterator[Path]:
    """The folder to resume and save in: that of an unfinished `--overwrite`, if there is one."""
    if any(RunFolder(folder).holds_a_run() for folder in _run_folders(out / REPLACEMENT)):
        with _replacing(out):
            yield out / REPLACEMENT
    else:
        yield out


def refuse_foreign_results(folder: Path, seed: int, fits_a_model: bool) -> None:
    """A resumed run replaces only the results that it saved itself."""
    names = (MODEL_FILE, REPORT_FILE) if fits_a_model else (OPTIMUM_FILE,)
    taken = [folder / name for name in names if is_taken(folder / name)]
    if taken and _record(folder / names[0]).get("seed") != seed:
        raise _foreign(taken[0])


def refuse_a_foreign_joint_model(out: Path) -> None:
    """The same for the model of all of several targets, which has no record of its own."""
    file = out / MODEL_FILE
    if is_taken(file) and _saved_json(file).get("kind") not in (FormulaModels.name, ClassModel.name):
        raise _foreign(file)


def _foreign(file: Path) -> EvoframeError:
    return EvoframeError(f"{file} was not written by this run; move it, or pass --overwrite")


def saved_targets(out: Path) -> list[Path]:
    """The folders from `target_folders` that hold a run."""
    folders = (RunFolder(_target_folder(out, number)) for number in itertools.count(1))
    return [folder.path for folder in itertools.takewhile(RunFolder.holds_a_run, folders)]


def target_folders(out: Path, recipe: Recipe, data: Dataset) -> list[Path]:
    """Where each run is saved: several formulas' runs have a folder each."""
    runs = len(runs_data(recipe, data))
    return [out] if runs == 1 else numbered_folders(out, runs)


def numbered_folders(out: Path, runs: int) -> list[Path]:
    return [_target_folder(out, number + 1) for number in range(runs)]


def _target_folder(out: Path, number: int) -> Path:
    return out / f"target-{number}"


def _run_folders(out: Path) -> list[Path]:
    targets = [path for path in out.glob("target-*") if path.name.removeprefix("target-").isdigit()]
    return [out, *sorted(filter(Path.is_dir, targets))]


@contextmanager
def _replacing(out: Path) -> Iterator[None]:
    folders = _run_folders(out)
    with locked(out):
        for folder in filter(lambda folder: RunFolder(folder).holds_a_run(), folders[1:]):
            with locked(folder):
                pass  # it would have been refused if it were in use
        try:
            yield
        except BrokenPipeError:  # the result is saved even when nobody reads what is printed
            install_replacement(out, _earlier_files(folders))
            raise
        install_replacement(out, _earlier_files(folders))


def _earlier_files(folders: Sequence[Path]) -> Iterator[Path]:
    """What earlier runs wrote. A file of the user's that merely has such a name is not among them."""
    for folder in folders:
        yield from RunFolder(folder).own_files()
        if _saved_json(folder / MODEL_FILE).get("format") == FORMAT:
            yield folder / MODEL_FILE
        if _record(folder / MODEL_FILE):
            yield folder / REPORT_FILE
        if _record(folder / OPTIMUM_FILE):
            yield folder / OPTIMUM_FILE


def _record(file: Path) -> dict[str, Any]:
    """The record of the run in a result that a command saved; empty for any other file."""
    saved = _saved_json(file)
    record = saved.get("run", saved)
    return record if isinstance(record, dict) and "evoframe" in record else {}


def _saved_json(file: Path) -> dict[str, Any]:
    try:
        saved = json.loads(file.read_bytes())
    except OSError, ValueError, RecursionError:
        return {}
    return saved if isinstance(saved, dict) else {}
