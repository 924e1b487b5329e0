"""`evoframe run`: optimise a Python function."""

from pathlib import Path
from typing import Any

import click

from evoframe.cli import options
from evoframe.cli.users_code import users_code
lazy from evoframe.cli.folders import new_run
lazy from evoframe.cli.outcome import deliver_optimum
lazy from evoframe.cli.progress import live_progress
lazy from evoframe.engine.checkpoints.folder import RunFolder
lazy from evoframe.engine.run import run as evolve
lazy from evoframe.recipe.resolve import load_recipe


@click.command()
@click.argument("recipe")
@click.option("--fitness", metavar="MODULE:FUNCTION", help="The function, if the recipe names none.")
@options.overrides
@options.max_time
@options.seed
@options.jobs
@options.scheduler
@options.out
@options.overwrite
@options.as_json
def run(
    recipe: str,
    fitness: str | None,
    overrides: dict[str, Any],
    max_time: float | None,
    seed: int | None,
    n_jobs: int | None,
    scheduler: str | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Optimise the function that RECIPE, a TOML file or a recipe's name, has as its fitness.

    Its module is looked for beside the recipe and in the current folder.
    Ctrl-C stops the search and gives the best result so far.
    """
    if fitness:
        overrides = {"fitness.use": fitness} | overrides
    with new_run(out, overwrite) as out:
        with users_code(Path(recipe).parent), live_progress() as callback:
            checked = load_recipe(recipe, overrides, max_time)
            folder = out and RunFolder(out, modules=[Path(recipe).parent, Path()])
            result = evolve(
                checked, n_jobs=n_jobs, seed=seed, callback=callback, out=folder, executor=scheduler
            )
        deliver_optimum(result, out, as_json)
