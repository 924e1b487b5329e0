"""When a run ends, and why."""

from bisect import bisect_left
from typing import Literal

from evoframe.engine.search import Search, State
from evoframe.errors import RecipeError
from evoframe.recipe.schema import StopSettings

type Reason = Literal[
    "interrupted",
    "solved",
    "target",
    "time",
    "generations",
    "evaluations",
    "stagnation",
    "callback",
    "waiting",
]
ENDINGS = {
    "interrupted": "interrupted",
    "solved": "the fit is exact",
    "target": "the target is reached",
    "time": "the time is up",
    "generations": "the last generation is done",
    "evaluations": "the evaluations are used up",
    "stagnation": "no more improvement",
}
PATIENCE = "stop.patience"
"""The key in memory by which an operator scales `stop.stagnation`."""
MAX_IDLE = 10_000
"""Generations in a row that score nothing, after which no number of evaluations or target will be reached."""


def stop_reason(search: Search, asked_to_stop: bool | None = False) -> Reason | None:
    stop, state = search.recipe.stop, search.state
    if search.clock.interrupted:
        return "interrupted"
    if search.problem.solved(state.memory):
        return "solved"
    if stop.target is not None and state.best.costs[0, 0] <= search.signs[0] * stop.target:
        return "target"
    if search.clock.expired:
        return "time"
    if stop.generations is not None and state.generation >= stop.generations:
        return "generations"
    if stop.evaluations is not None and state.evaluations >= stop.evaluations:
        return "evaluations"
    if stop.stagnation is not None and state.stagnation >= stop.stagnation * state.memory.get(PATIENCE, 1):
        return "stagnation"
    if stop.generations is stop.stagnation is stop.time is None and _is_idle(state):
        return "stagnation"
    return "callback" if asked_to_stop else None


def require_an_end(stop: StopSettings) -> None:
    if not stop.model_dump(exclude_none=True, exclude={"tolerance"}):
        raise RecipeError("stop: set generations, evaluations, stagnation, target or time")


def _is_idle(state: State) -> bool:
    if state.generation < MAX_IDLE:
        return False
    first = bisect_left(state.history, state.evaluations, key=lambda record: record.evaluations)
    return first < len(state.history) and state.generation - state.history[first].generation >= MAX_IDLE
