"""`evoframe compare`: recipes against each other, over problems and seeds."""

from pathlib import Path
from typing import Any

import click

from evoframe.cli import options, table_options
from evoframe.cli.terminal import note, print_json, print_table
from evoframe.cli.users_code import users_code
from evoframe.errors import EvoframeError
from evoframe.tables import Reading, read_table
lazy from evoframe.experiments import design, outputs, runner
lazy from evoframe.experiments.comparison import Comparison
lazy from evoframe.experiments.trial import Row, Run
lazy from evoframe.recipe.layers import parse_overrides

_FEWEST_SEEDS = 6
"""That can give a two-sided signed-rank test a p below 0.05."""


def _grid(ctx: click.Context, option: click.Parameter, axes: tuple[str, ...]) -> dict[str, list[Any]]:
    """Values are a TOML list, whose brackets may be left out."""
    grid = {}
    for axis in axes:
        ((key, whole),) = parse_overrides([axis]).items()
        parts = [f"{key}={part}" for part in axis.partition("=")[2].split(",")]
        grid[key] = whole if isinstance(whole, list) else [parse_overrides([part])[key] for part in parts]
    return grid


@click.command()
@click.argument("problems", metavar="PROBLEM...", nargs=-1, required=True)
@click.option(
    "--recipe", "recipes", multiple=True, default=["default"], metavar="NAME|FILE", help="Repeat it for each."
)
@click.option("--grid", multiple=True, metavar="KEY=A,B", callback=_grid, help="Try each value of a setting.")
@click.option("--seeds", type=click.IntRange(1), default=10, metavar="N", help="Runs of each.  [default: 10]")
@click.option(
    "--holdout", type=click.FloatRange(0, 1), metavar="SHARE", help="Test on this share of the rows."
)
@click.option("--target-fitness", type=float, metavar="X", help="What counts as success, for time to target.")
@click.option("--metric", metavar="COLUMN", help="What to compare.  [default: test_rmse, rmse or value]")
@options.overrides
@options.max_time
@options.jobs
@options.scheduler
@options.out
@options.overwrite
@options.as_json
@table_options.roles
@table_options.reading
def compare(
    problems: tuple[str, ...],
    recipes: tuple[str, ...],
    holdout: float | None,
    target_fitness: float | None,
    metric: str | None,
    scheduler: str | None,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
    roles: table_options.Roles,
    reading: Reading,
    **settings: Any,
) -> None:
    """Run every recipe on every PROBLEM, a table's file or module:function, and compare them.

    With --out, the same command again skips the runs that are finished.
    """
    if out and not overwrite:
        outputs.refuse_foreign_files(out)
    cases = {
        name: design.Case(fitness=problem, target=target_fitness)
        if design.is_function(problem)
        else design.Case(roles.dataset(read_table(problem, reading)), test=holdout, target=target_fitness)
        for name, problem in design.named(problems, "problem").items()
    }
    with users_code(*(Path(recipe).parent for recipe in recipes)):
        comparison = runner.compare(recipes, cases, executor=scheduler, out=out, callback=_report, **settings)
    try:
        _show(comparison, metric, as_json)
        if comparison.tests(metric) and settings["seeds"] < _FEWEST_SEEDS:
            note(f"With fewer than {_FEWEST_SEEDS} seeds, no difference on one problem can be significant.")
    finally:
        if out:
            comparison.save(out, metric, overwrite)
            note(f"Saved in {out}")
    if comparison.unfinished:
        raise EvoframeError(f"interrupted with {comparison.unfinished} runs to go")
    if failed := sum(run.outcome.failed for run in comparison.runs):
        raise EvoframeError(f"{failed} of {len(comparison.runs)} runs failed")


def _report(run: Run, left: int) -> None:
    row = run.row
    if run.outcome.failed:
        news = f"failed: {row['error']}"
    else:
        news = f"best fitness {row['value']:.6g} in {row['seconds']:.2f} s"
    note(f"{row['variant']} on {row['problem']}, seed {run.seed}: {news} ({left} to go)")


def _show(comparison: Comparison, metric: str | None, as_json: bool) -> None:
    summary, tests = comparison.summary(metric), comparison.tests(metric)
    if as_json:
        print_json({"runs": comparison.rows, "summary": summary, "tests": tests})
        return
    _print(summary, "Means with 95% confidence intervals")
    _print(tests, "\nPaired tests: the first is significantly lower (<) or higher (>), or neither (~)")


def _print(rows: list[Row], title: str) -> None:
    if rows:
        click.echo(title)
        cells = [[f"{v:.4g}" if isinstance(v, float) else str(v) for v in row.values()] for row in rows]
        print_table(list(rows[0]), cells)
