"""Runs a recipe from start to result."""

from collections.abc import Callable, Mapping
from typing import Any

from deap.base import Toolbox

from evoframe.dataset import Dataset
from evoframe.engine.clock import Clock
from evoframe.engine.loop import evolve, finish
from evoframe.engine.result import Progress, Result
from evoframe.engine.steps import Steps
from evoframe.engine.stopping import Reason, require_an_end
from evoframe.engine.toolbox import build_toolbox
from evoframe.errors import EvoframeError
from evoframe.recipe.layers import RecipeSource
from evoframe.recipe.resolve import Recipe

Callback = Callable[[Progress], bool | None]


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
) -> Result:
    """Run a recipe (a name, a TOML file or a dict), or a toolbox from `build_toolbox`.

    `data` is what a formula or network is fitted to, and `fitness` a function of your own to optimise.
    `overrides` maps dotted keys to values. `callback` sees each generation, and stops the run by
    returning True. Ctrl-C also stops it, and the best so far is returned.
    """
    options: dict[str, Any] = {
        "data": data,
        "fitness": fitness,
        "overrides": overrides,
        "max_time": max_time,
        "n_jobs": n_jobs,
        "seed": seed,
    }
    if not isinstance(recipe, Toolbox):
        return run_toolbox(build_toolbox(recipe, **options), callback)
    if not hasattr(recipe, "search"):
        raise EvoframeError("run takes a toolbox only from build_toolbox; register your functions in that")
    if given := [name for name, value in options.items() if value is not None]:
        raise EvoframeError(f"with a toolbox, give {' and '.join(given)} to build_toolbox instead")
    recipe.search.clock = Clock(recipe.search.recipe.stop.time)
    return run_toolbox(recipe, callback)


def run_toolbox(toolbox: Toolbox, callback: Callback | None = None) -> Result:
    steps = Steps(toolbox)
    search = steps.search
    if callback is None:
        require_an_end(search.recipe.stop)
    reason: Reason
    with search.clock.catching_interrupts():
        try:
            reason = evolve(steps, lambda search: callback and callback(Progress(search)))
        except KeyboardInterrupt:
            if not len(search.state.population):
                raise
            search.clock.interrupt()
            reason = "interrupted"
        return Result.of(steps, finish(steps), reason)
