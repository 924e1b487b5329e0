"""`evoframe fit`: from a table to a model."""

from pathlib import Path
from typing import Any

import click

from evoframe.cli import options, table_options
from evoframe.tables import Reading, read_table


@click.command()
@table_options.file
@table_options.roles
@options.recipe
@options.overrides
@options.max_time
@options.seed
@options.jobs
@options.scheduler
@options.out
@options.overwrite
@options.as_json
@table_options.reading
def fit(
    file: str,
    roles: table_options.Roles,
    reading: Reading,
    recipe: str,
    overrides: dict[str, Any],
    max_time: float | None,
    seed: int | None,
    n_jobs: int | None,
    scheduler: str | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Find the formula, or another model, behind the table in FILE.

    FILE is CSV or other delimited text, a workbook or Parquet; - is standard input.
    Ctrl-C stops the search and gives the best result so far.
    """
    # The engine is imported only now, so that --help need not wait for it.
    from evoframe.cli.outcome import claim_folder, deliver
    from evoframe.cli.progress import live_progress
    from evoframe.engine.checkpoints import RunFolder
    from evoframe.engine.run import run
    from evoframe.recipe.resolve import load_recipe

    checked = load_recipe(recipe, overrides, max_time)
    data = roles.dataset(read_table(file, reading))
    if out:
        claim_folder(out, overwrite)
    folder = out and RunFolder(out, overwrite, sources=[Path(file)])
    with live_progress() as callback:
        result = run(
            checked, data, n_jobs=n_jobs, seed=seed, callback=callback, out=folder, executor=scheduler
        )
    deliver(result, data, out, as_json, overwrite)
