"""`evoframe fit`: from a table to a model."""

from pathlib import Path
from typing import Any

import click

from evoframe.cli import knowledge_options, options, table_options
from evoframe.cli.terminal import note
from evoframe.cli.users_code import users_code
from evoframe.tables import Reading
lazy from evoframe.cli.data_summary import data_summary
lazy from evoframe.cli.folders import new_run, target_folders
lazy from evoframe.cli.kind_of_target import with_outcome
lazy from evoframe.cli.measurements import dataset_like, dataset_of, named_groups
lazy from evoframe.cli.outcome import deliver, deliver_each
lazy from evoframe.cli.progress import live_progress
lazy from evoframe.engine.checkpoints.folder import RunFolder
lazy from evoframe.formula.recipe_choice import recipe_for
lazy from evoframe.formula.runs import run_each
lazy from evoframe.recipe.resolve import load_recipe
lazy from evoframe.saving import load_model


@click.command()
@table_options.files
@table_options.roles
@click.option(
    "--classes", "has_classes", is_flag=True, help="Take the target's numbers as labels of classes."
)
@knowledge_options.known
@click.option(
    "--validation", type=click.Path(exists=True, dir_okay=False), help="A table to test the formulas on."
)
@click.option(
    "--warm-start", type=click.Path(path_type=Path), metavar="DIR", help="Start from this saved result."
)
@options.recipe
@options.overrides
@options.max_time
@options.seed
@options.jobs
@options.scheduler
@options.out
@options.overwrite
@options.whole_front
@options.as_json
@table_options.reading
def fit(
    files: tuple[str, ...],
    roles: table_options.Roles,
    reading: Reading,
    has_classes: bool,
    known: dict[str, Any],
    validation: str | None,
    warm_start: Path | None,
    recipe: str,
    overrides: dict[str, Any],
    max_time: float | None,
    seed: int | None,
    n_jobs: int | None,
    scheduler: str | None,
    out: Path | None,
    overwrite: bool,
    whole_front: bool,
    as_json: bool,
) -> None:
    """Find the formula, or another model, behind the table in FILE.

    FILE is CSV or other delimited text, a workbook or Parquet; - is standard input.
    Several files are groups, which share one formula.
    Ctrl-C stops the search and gives the best result so far.
    """
    if roles.trials and not known["loss"]:
        known["loss"] = "binomial"
    if roles.time and (known["loss"] or validation or warm_start):
        raise click.UsageError(
            "--loss, --validation and --warm-start are for formulas, and not for time courses"
        )
    with users_code():
        checked = recipe_for(recipe, known | {"time": roles.time}, overrides, max_time)
    data = dataset_of(files, reading, roles, checked)
    if roles.time:  # under the names that the table gives them
        checked = load_recipe(
            checked, {"problem.time": data.names[0], "problem.group": roles.group and data.names[1]}
        )
    elif groups := named_groups(data, roles):
        checked = load_recipe(checked, {"problem.group": groups})
    data = with_outcome(data, checked, known["loss"] or overrides.get("problem.loss"), roles, has_classes)
    note(data_summary(data, checked))
    if data.caution:
        note(data.caution)
    checks = dataset_like(data, validation, reading, roles) if validation else None
    earlier = load_model(warm_start) if warm_start else None
    with new_run(out, overwrite) as out:
        paths = target_folders(out, checked, data) if out else []
        folders = [RunFolder(path, sources=[*map(Path, files)], modules=[Path()]) for path in paths]
        with users_code(), live_progress() as callback:
            settings: dict[str, Any] = {"n_jobs": options.for_a_table(n_jobs), "seed": seed}
            settings |= {"executor": scheduler, "earlier": earlier, "validation": checks, "folders": folders}
            results = run_each(checked, data, callback=callback, **settings)
        if len(results) == 1:
            deliver(results[0], data, out, as_json, whole_front, overwrite=False)
        else:
            deliver_each(results, data.by_target(), out, as_json, whole_front, overwrite=False)
