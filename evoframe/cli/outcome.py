"""Prints and saves the result of fitting a model."""

import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evoframe.cli.terminal import note, print_json, print_table
from evoframe.dataset import Dataset
from evoframe.engine.result import Result
from evoframe.engine.stopping import ENDINGS
from evoframe.errors import EvoframeError, RecipeError
from evoframe.recipe.resolve import plain
from evoframe.report import write_report
from evoframe.saving import MODEL_FILE, save_model

REPORT_FILE = "report.html"
OPTIMUM_FILE = "result.json"
RESULT_FILES = (MODEL_FILE, OPTIMUM_FILE, REPORT_FILE)


def claim_folder(out: Path, overwrite: bool) -> None:
    """Refuse, before any work, a folder that holds a result or cannot be written to."""
    if not overwrite and (taken := [name for name in RESULT_FILES if (out / name).exists()]):
        raise EvoframeError(f"{out / taken[0]} exists already; choose another --out, or pass --overwrite")
    out.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise EvoframeError(f"cannot write in {out}: {error.strerror}") from None


def deliver(result: Result, data: Dataset, out: Path | None, as_json: bool, overwrite: bool) -> None:
    """Print first, so that a full disk does not cost the answer; and save even if printing fails."""
    model = result.model
    if model is None:
        raise RecipeError(f"recipe {result.recipe.name!r} does not fit a model to a table")
    record = {"rows": data.rows} | run_record(result)
    try:
        note(ending(result))
        if as_json:
            print_json(model.summary() | {"target": model.target_name, "features": model.names} | record)
        else:
            if rows := model.overview():
                print_table(list(rows[0]), [list(row.values()) for row in rows])
                print()
            for paragraph in model.remarks():
                print(paragraph, end="\n\n")
            print(model)
    finally:
        if out:
            save_model(model, out, overwrite=overwrite, run=record | {"settings": plain(result.recipe.table)})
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
