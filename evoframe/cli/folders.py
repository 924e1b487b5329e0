"""What lies where under `--out`, and whether a new run may go there."""

import itertools
import tempfile
from pathlib import Path

from evoframe.dataset import Dataset
from evoframe.engine.checkpoints.folder import RunFolder, locked
from evoframe.errors import EvoframeError
from evoframe.formula.search.runs import runs_data
from evoframe.recipe.resolve import Recipe
from evoframe.saving import MODEL_FILE

REPORT_FILE = "report.html"
OPTIMUM_FILE = "result.json"
RESULT_FILES = (MODEL_FILE, OPTIMUM_FILE, REPORT_FILE)


def claim_folder(out: Path, overwrite: bool) -> None:
    """Refuse, before any work, a folder that holds a result or a run, or cannot be written to."""
    if not overwrite and (taken := [name for name in RESULT_FILES if (out / name).exists()]):
        raise EvoframeError(f"{out / taken[0]} exists already; choose another --out, or pass --overwrite")
    out.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise EvoframeError(f"cannot write in {out}: {error.strerror}") from None
    for folder in (out, *saved_targets(out)):
        with locked(folder):
            RunFolder(folder, overwrite).claim()


def saved_targets(out: Path) -> list[Path]:
    """The folders from `target_folders` that hold a run."""
    folders = (RunFolder(out / f"target-{number}") for number in itertools.count(1))
    return [folder.path for folder in itertools.takewhile(RunFolder.holds_a_run, folders)]


def target_folders(out: Path, recipe: Recipe, data: Dataset) -> list[Path]:
    """Where each run is saved: several formulas' runs have a folder each."""
    runs = len(runs_data(recipe, data))
    return [out] if runs == 1 else [out / f"target-{number + 1}" for number in range(runs)]
