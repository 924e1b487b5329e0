"""`evoframe resume`: go on from a checkpoint."""

from pathlib import Path
from typing import Any

import click

from evoframe.cli import options
from evoframe.cli.terminal import note
from evoframe.cli.users_code import users_code
lazy from evoframe.cli.folders import (
    latest_run,
    refuse_a_foreign_joint_model,
    refuse_foreign_results,
    saved_targets,
)
lazy from evoframe.cli.outcome import deliver, deliver_each, deliver_optimum
lazy from evoframe.cli.progress import live_progress
lazy from evoframe.dataset import Dataset
lazy from evoframe.engine.checkpoints.folder import RunFolder
lazy from evoframe.formula.runs import resume_each


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@options.overrides
@options.max_time
@options.jobs
@options.scheduler
@options.overwrite
@options.whole_front
@options.as_json
def resume(
    folder: Path, scheduler: str | None, overwrite: bool, whole_front: bool, as_json: bool, **settings: Any
) -> None:
    """Continue the run that had DIR as its --out, and save its result there.

    To extend a finished run, move its limits (--set stop.generations=2000) or give it further seconds with
    --max-time. No other setting can change.
    """
    with latest_run(folder) as place:
        if place != folder:
            note(f"Going on with the unfinished run in {place}, which will replace the earlier one.")
        _resume(place, scheduler, overwrite, whole_front, as_json, settings)


def _resume(
    folder: Path,
    scheduler: str | None,
    overwrite: bool,
    whole_front: bool,
    as_json: bool,
    settings: dict[str, Any],
) -> None:
    folders = [RunFolder(path) for path in saved_targets(folder) or [folder]]
    datasets: list[Dataset] = []
    for saved in folders:
        with saved.reopened() as checkpoint:
            datasets += filter(None, [saved.data()])
        if not overwrite:
            refuse_foreign_results(saved.path, checkpoint.origin.seed, checkpoint.origin.data is not None)
    if len(folders) > 1 and not overwrite:
        refuse_a_foreign_joint_model(folder)
    if datasets:
        settings["n_jobs"] = options.for_a_table(settings["n_jobs"])
    with users_code(*map(Path, checkpoint.origin.modules)), live_progress() as callback:
        results = resume_each(folders, callback=callback, executor=scheduler, **settings)
    if not datasets:
        deliver_optimum(results[0], folder, as_json)
    elif len(datasets) == 1:
        deliver(results[0], datasets[0], folder, as_json, whole_front, overwrite=True)
    else:
        deliver_each(results, datasets, folder, as_json, whole_front, overwrite=True)
