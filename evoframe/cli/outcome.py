"""Prints and saves the result of a run."""

import math
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from evoframe.cli.answer import print_answer
from evoframe.cli.folders import OPTIMUM_FILE, REPORT_FILE, numbered_folders
from evoframe.cli.terminal import note, print_json, print_table, strict_json
from evoframe.dataset import Dataset
from evoframe.engine.checkpoints.paths import portable_table
from evoframe.engine.checkpoints.replacing import destination
from evoframe.engine.result import Result, model_of
from evoframe.engine.stopping import ENDINGS
from evoframe.errors import EvoframeError
from evoframe.formula.results.log_odds import LogOddsModel
from evoframe.formula.runs import joined
from evoframe.recipe.resolve import plain
from evoframe.saving import save_model, write_atomically
lazy from evoframe.report import write_report


def deliver(
    result: Result, data: Dataset, out: Path | None, as_json: bool, whole_front: bool, overwrite: bool
) -> None:
    """Print first, so that a full disk does not cost the answer; and save even if printing fails."""
    model = model_of(result)
    try:
        if as_json:
            print_json(_summary(result, data))
        else:
            print_answer(model, result, data, whole_front)
        note(_ending(result))
    finally:
        if out:
            _save(result, data, out, overwrite)


def deliver_each(
    results: list[Result],
    datasets: list[Dataset],
    out: Path | None,
    as_json: bool,
    whole_front: bool,
    overwrite: bool,
) -> None:
    """For several targets or classes. The model in `out` itself predicts them all."""
    runs = list(zip(results, datasets, strict=True))
    try:
        for result, dataset in runs:
            if not as_json:
                print_answer(model_of(result), result, dataset, whole_front)
            note(f"{dataset.target_name}: {_ending(result)}")
            if not as_json:
                print()
        if as_json:
            print_json({"targets": [_summary(*run) for run in runs]})
    finally:
        if out:
            save_model(joined(results), out, overwrite=overwrite)
            for run, folder in zip(runs, numbered_folders(out, len(runs)), strict=True):
                _save(*run, folder, overwrite)


def deliver_optimum(result: Result, out: Path | None, as_json: bool) -> None:
    """Print the best genome, or for several objectives the front, and save the same as JSON."""
    if not result.feasible:
        nearest = f", at {plain(result.best)}" if math.isfinite(result.violation) else ""
        raise EvoframeError(result.shortfall + nearest)
    genomes, values = map(plain, result.front)
    front = [{"values": row, "genome": genome} for row, genome in zip(values, genomes, strict=True)]
    summary = {"best": plain(result.best), "value": result.value, "standard_error": result.standard_error}
    summary |= {"front": front} | _run_record(result)
    try:
        note(_ending(result))
        if as_json:
            print_json(summary)
        elif len(values[0]) == 1:
            error = f" ± {result.standard_error:.2g}" if result.standard_error else ""
            print(f"value = {result.value}{error}\nbest = {summary['best']}")
        else:
            headings = [*(f"objective {i + 1}" for i in range(len(values[0]))), "genome"]
            print_table(headings, [[*(f"{v:.6g}" for v in m["values"]), str(m["genome"])] for m in front])
    finally:
        if out:
            write_atomically(out / OPTIMUM_FILE, strict_json(summary) + "\n")
            note(f"Saved in {destination(out)}")


def _summary(result: Result, data: Dataset) -> dict[str, Any]:
    model = model_of(result)
    columns: dict[str, Any] = {"target": model.target_name, "features": model.names, "rows": data.rows}
    columns["encodings"] = {name: encoding.meaning for name, encoding in data.encodings.items()}
    return model.summary() | columns | _run_record(result)


def _save(result: Result, data: Dataset, out: Path, overwrite: bool) -> None:
    home = destination(out)
    settings = portable_table(result.recipe, home)
    record = {"rows": data.rows, **_run_record(result), "settings": settings}
    save_model(
        joined([result]) if isinstance(result.model, LogOddsModel) else model_of(result),
        out,
        overwrite=overwrite,
        run=record,
    )
    write_report(out / REPORT_FILE, replace(result, recipe=replace(result.recipe, table=settings)), data)
    note(f"Saved in {home}; open {home / REPORT_FILE} for the pictures.")


def _ending(result: Result) -> str:
    """How a run went, in a sentence or two."""
    slow = f" These ran one individual at a time: {', '.join(result.slow_path)}." if result.slow_path else ""
    reason = ENDINGS.get(result.reason, result.reason)
    return (
        f"Stopped after {result.seconds:.2f} s and {result.generations:,} generations: "
        f"{reason} (recipe {result.recipe.name}, seed {result.seed}).{slow}"
    )


def _run_record(result: Result) -> dict[str, Any]:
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
