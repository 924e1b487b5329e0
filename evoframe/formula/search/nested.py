"""A short search that another run makes for a part of its own problem."""

import math
from collections.abc import Mapping
from typing import Any

from evoframe.dataset import Dataset
from evoframe.engine.clock import LEAST_SECONDS, Clock, out_of_time, time_left
from evoframe.engine.run import run
from evoframe.errors import RecipeError
from evoframe.formula.results.model import FormulaModel


def nested_search(
    recipe: str,
    data: Dataset,
    problem: Mapping[str, Any],
    stop: Mapping[str, Any],
    time_share: float,
    *,
    seed: int,
    n_jobs: int | None = None,
    clock: Clock | None = None,
) -> FormulaModel:
    """With these keys of `[problem]` and `[stop]`. It ends with the run around it, on Ctrl-C too.

    Under a time limit, it takes that share of what is left at most.
    """
    with (clock or Clock()).running():
        seconds = max(time_share * time_left(), LEAST_SECONDS) if time_left() < math.inf else None
        overrides = {"problem": problem, "stop": {**stop, "time": seconds}}
        result = run(
            recipe, data, overrides=overrides, callback=lambda _: out_of_time(), seed=seed, n_jobs=n_jobs
        )
    if not isinstance(result.model, FormulaModel):
        raise RecipeError(f"recipe {recipe!r} does not search for a formula")
    return result.model
