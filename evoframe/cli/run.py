"""`evoframe run`: optimise a Python function."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evoframe.cli import options
from evoframe.cli.terminal import note, print_json, print_table, strict_json
from evoframe.errors import EvoframeError

if TYPE_CHECKING:
    from evoframe.engine.result import Result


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
    from evoframe.cli.outcome import claim_folder
    from evoframe.cli.progress import live_progress
    from evoframe.engine.checkpoints import RunFolder
    from evoframe.engine.run import run
    from evoframe.recipe.resolve import load_recipe

    if fitness:
        overrides = {"fitness.use": fitness} | overrides
    with users_code(Path(recipe).parent), live_progress() as callback:
        checked = load_recipe(recipe, overrides, max_time)
        if out:
            claim_folder(out, overwrite)
        folder = out and RunFolder(out, overwrite, modules=[Path(recipe).parent, Path()])
        result = run(checked, n_jobs=n_jobs, seed=seed, callback=callback, out=folder, executor=scheduler)
    deliver_optimum(result, out, as_json)


@contextmanager
def users_code(*folders: Path) -> Iterator[None]:
    """Find modules in these folders and the current one, and keep what they print out of the result."""
    before = sys.path.copy()
    sys.path += [str(folder.resolve()) for folder in (*folders, Path())]  # last, so that they hide nothing
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.path[:] = before


def deliver_optimum(result: "Result", out: Path | None, as_json: bool) -> None:
    """Print the best genome, or for several objectives the front, and save the same as JSON."""
    from evoframe.cli.outcome import OPTIMUM_FILE, ending, run_record
    from evoframe.recipe.resolve import plain
    from evoframe.saving import write_atomically

    if (result.population.costs == math.inf).all() and not math.isfinite(result.value):
        raise EvoframeError(f"the fitness gave no usable value in {result.evaluations:,} evaluations")
    genomes, values = map(plain, result.front)
    front = [{"values": row, "genome": genome} for row, genome in zip(values, genomes, strict=True)]
    summary = {"best": plain(result.best), "value": result.value, "front": front} | run_record(result)
    try:
        note(ending(result))
        if as_json:
            print_json(summary)
        elif len(values[0]) == 1:
            click.echo(f"value = {summary['value']}\nbest = {summary['best']}")
        else:
            headings = [*(f"objective {i + 1}" for i in range(len(values[0]))), "genome"]
            print_table(headings, [[*(f"{v:.6g}" for v in m["values"]), str(m["genome"])] for m in front])
    finally:
        if out:
            write_atomically(out / OPTIMUM_FILE, strict_json(summary) + "\n")
            note(f"Saved in {out}")
