"""Prints and saves the result of fitting a model."""

import itertools
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evoframe.cli.terminal import note, print_json, print_table
from evoframe.dataset import Dataset
from evoframe.engine.checkpoints import RunFolder, locked
from evoframe.engine.result import Result
from evoframe.engine.stopping import ENDINGS
from evoframe.errors import EvoframeError, RecipeError
from evoframe.formula.runs import joined, runs_data
from evoframe.parts.problem import Model
from evoframe.recipe.resolve import Recipe, plain
from evoframe.report import write_report
from evoframe.saving import MODEL_FILE, save_model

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


def deliver(result: Result, data: Dataset, out: Path | None, as_json: bool, overwrite: bool) -> None:
    """Print first, so that a full disk does not cost the answer; and save even if printing fails."""
    model = _model(result)
    try:
        note(ending(result))
        if as_json:
            print_json(_summary(result, data))
        else:
            _print_model(model)
    finally:
        if out:
            _save(result, data, out, overwrite)


def deliver_each(
    results: list[Result], data: Dataset, out: Path | None, as_json: bool, overwrite: bool
) -> None:
    """For several targets. The model in `out` itself predicts them all."""
    runs = list(zip(results, data.by_target(), strict=True))
    try:
        for result, part in runs:
            note(f"{part.target_name}: {ending(result)}")
            if not as_json:
                _print_model(_model(result))
                print()
        if as_json:
            print_json({"targets": [_summary(*run) for run in runs]})
    finally:
        if out:
            save_model(joined(results), out, overwrite=overwrite)
            for run, folder in zip(runs, target_folders(out, results[0].recipe, data), strict=True):
                _save(*run, folder, overwrite)


def _model(result: Result) -> Model:
    if result.model is None:
        raise RecipeError(f"recipe {result.recipe.name!r} does not fit a model to a table")
    return result.model


def _summary(result: Result, data: Dataset) -> dict[str, Any]:
    model = _model(result)
    columns = {"target": model.target_name, "features": model.names, "rows": data.rows}
    return model.summary() | columns | run_record(result)


def _print_model(model: Model) -> None:
    if rows := model.overview():
        print_table(list(rows[0]), [list(row.values()) for row in rows])
        print()
    for paragraph in model.remarks():
        print(paragraph, end="\n\n")
    print(model)


def _save(result: Result, data: Dataset, out: Path, overwrite: bool) -> None:
    record = {"rows": data.rows, **run_record(result), "settings": plain(result.recipe.table)}
    save_model(_model(result), out, overwrite=overwrite, run=record)
    write_report(out / REPORT_FILE, result, data)
    note(f"Saved in {out}; open {out / REPORT_FILE} for the pictures.")


def ending(result: Result) -> str:
    """How a run went, in a sentence or two."""
    slow = f" These ran one individual at a time: {', '.join(result.slow_path)}." if result.slow_path else ""
    reason = ENDINGS.get(result.reason, result.reason)
    return (
        f"Stopped after {result.seconds:.2f} s and {result.generations:,} generations: "
        f"{reason} (recipe {result.recipe.name}, seed {result.seed}).{slow}"
    )


def run_record(result: Result) -> dict[str, Any]:
    return {
        "recipe": result.recipe.name,
        "seed": result.seed,
        "stopped": result.reason,
        "generations": result.generations,
        "evaluations": result.evaluations,
        "seconds": round(result.seconds, 3),
        "slow_path": result.slow_path,
        "evoframe": version("evoframe"),
    }
