"""Runs a recipe from its start, or from a checkpoint, to its result."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from deap.base import Toolbox

from evoframe.dataset import Dataset
from evoframe.engine.adoption import adopted, is_users_own
from evoframe.engine.checkpoints.folder import Checkpoint, RunFolder
from evoframe.engine.islands.migration import evolve_islands, with_the_other_islands
from evoframe.engine.loop import evolve, finish
from evoframe.engine.parallel.pool import Workers
from evoframe.engine.result import Progress, Result
from evoframe.engine.search import Search
from evoframe.engine.steps import Steps
from evoframe.engine.stopping import require_an_end
from evoframe.engine.toolbox import build_toolbox, count_jobs, toolbox_for, with_map_of
from evoframe.errors import EvoframeError, RecipeError
from evoframe.recipe.layers import RecipeSource
from evoframe.recipe.resolve import Recipe

type Callback = Callable[[Progress], bool | None]


def run(
    recipe: RecipeSource | Recipe | Toolbox,
    data: Dataset | None = None,
    *,
    fitness: Callable[..., Any] | str | None = None,
    overrides: Mapping[str, Any] | None = None,
    max_time: float | None = None,
    n_jobs: int | None = None,
    seed: int | None = None,
    callback: Callback | None = None,
    out: str | os.PathLike[str] | RunFolder | None = None,
    executor: Workers | None = None,
) -> Result:
    """Run a recipe (a name, a TOML file or a dict), or DEAP's `Toolbox` or `PrimitiveSet`.

    `data` is what a formula or network is fitted to, and `fitness` a function of your own to optimise.
    `overrides` maps dotted keys to values. `callback` sees each generation, and stops the run by
    returning True. Ctrl-C also stops it, and the best so far is returned. `out` is a folder for
    checkpoints. Islands run on `executor`: any `Executor`, a Dask client or a scheduler's address.
    """
    options: dict[str, Any] = {
        "data": data,
        "fitness": fitness,
        "overrides": overrides,
        "max_time": max_time,
        "n_jobs": n_jobs,
        "seed": seed,
    }
    if isinstance(recipe, Toolbox) and not is_users_own(recipe):
        _check_built_toolbox(toolbox := recipe, options, out)
        toolbox.search.set_clock(0.0)
    else:
        toolbox = build_toolbox(recipe, **options)
    if out is None:
        return run_toolbox(toolbox, callback, executor)
    folder = out if isinstance(out, RunFolder) else RunFolder(out)
    with folder.hosting(toolbox.search):
        return run_toolbox(toolbox, callback, executor, folder)


def resume(
    folder: str | os.PathLike[str],
    data: Dataset | None = None,
    *,
    fitness: Callable[..., Any] | None = None,
    toolbox: Any = None,
    overrides: Mapping[str, Any] | None = None,
    max_time: float | None = None,
    n_jobs: int | None = None,
    callback: Callback | None = None,
    executor: Workers | None = None,
) -> Result:
    """Continue the run that has `folder` as its `out`, to the result that an unbroken run gives.

    To extend it, override its `stop` settings, or give `max_time` further seconds. `fitness` and `overrides`
    also give back the Python functions that the recipe held, and `toolbox` what a run of DEAP's
    `Toolbox` or `PrimitiveSet` began with. `data`, if given, must be unchanged.
    """
    saved = RunFolder(folder)
    with saved.reopened() as checkpoint:
        overrides = {**({} if fitness is None else {"fitness.use": fitness}), **(overrides or {})}
        ours = restored(saved, checkpoint, overrides, toolbox, data, max_time, n_jobs)
        result = run_toolbox(ours, callback, executor, saved)
        saved.settle()
        return result


def restored(
    folder: RunFolder,
    checkpoint: Checkpoint,
    overrides: Mapping[str, Any],
    toolbox: Any,
    data: Dataset | None = None,
    max_time: float | None = None,
    n_jobs: int | None = None,
) -> Toolbox:
    origin = checkpoint.origin
    overrides = {**origin.objects_in(adopted(toolbox) or {}), **overrides}
    recipe = origin.recipe(overrides, max_time and checkpoint.seconds + max_time)
    data = folder.data() if data is None else data
    origin.check_data(data)
    search = Search(recipe, data, origin.seed, count_jobs(n_jobs))
    folder.carry_on(search, checkpoint)
    return with_map_of(toolbox, toolbox_for(search))


def run_toolbox(
    toolbox: Toolbox,
    callback: Callback | None = None,
    executor: Workers | None = None,
    folder: RunFolder | None = None,
) -> Result:
    search, on_islands = toolbox.search, toolbox.search.recipe.islands.count > 1
    if callback is None:
        require_an_end(search.recipe.stop)
    if executor is not None and not on_islands:
        raise RecipeError("only islands run on workers; ask for some, as in --set islands.count=8")

    def save(search: Search, last: bool = False) -> None:
        if folder:
            folder.offer(search, last)

    def watch(search: Search) -> bool | None:
        save(search)
        return callback and callback(Progress(search))

    steps = Steps(toolbox)
    with search.clock.catching_interrupts(), search.clock.running(), closing(steps.evaluator):
        try:
            reason = evolve_islands(search, watch, save, executor) if on_islands else evolve(steps, watch)
        except KeyboardInterrupt:
            if not len(search.state.population):
                raise
            search.clock.interrupt()
            reason = "interrupted"
        save(search, last=True)  # before finishing, which a longer run would not do here
        result = Result.of(steps, with_the_other_islands(search, finish(steps)), reason)
    result.warn_if_infeasible()
    return result


def _check_built_toolbox(toolbox: Toolbox, options: Mapping[str, Any], out: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise EvoframeError(f"with a toolbox, give {' and '.join(given)} to build_toolbox instead")
    if out is not None or toolbox.search.recipe.islands.count > 1:
        raise EvoframeError(
            "checkpoints and islands cannot carry a built toolbox; put your functions in a recipe"
        )
