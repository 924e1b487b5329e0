"""Options that several commands share. Each is a decorator."""

import math
from pathlib import Path
from typing import Any

import click

lazy from evoframe.recipe.layers import parse_overrides


def _overrides(ctx: click.Context, option: click.Parameter, assignments: tuple[str, ...]) -> dict[str, Any]:
    return parse_overrides(assignments)


def _seconds(ctx: click.Context, option: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise click.BadParameter(f"expected a positive number of seconds, not {seconds}")
    return seconds


recipe = click.option(
    "--recipe", default="default", show_default=True, metavar="NAME|FILE", help="The algorithm to run."
)
overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_overrides,
    help="Change one setting of the recipe. May be repeated.",
)
max_time = click.option(
    "--max-time", type=float, callback=_seconds, metavar="S", help="Search for this many seconds at most."
)
seed = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", help="Fix the random numbers, to repeat a run."
)
jobs = click.option(
    "--jobs",
    "n_jobs",
    type=int,
    metavar="N",
    help="Cores to use; -1 is all of them. By default a table is fitted on all, and other work runs on one.",
)
out = click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Save the result here."
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at this address.")
whole_front = click.option(
    "--front", "whole_front", is_flag=True, help="Print the best formula of every size."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")


def for_a_table(n_jobs: int | None) -> int:
    return -1 if n_jobs is None else n_jobs
