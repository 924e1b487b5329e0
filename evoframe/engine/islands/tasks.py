"""One island's share of an epoch, as a pure task: the same outcome wherever and however often it runs."""

import copy
import math
import time
from dataclasses import dataclass, replace

from evoframe.arrays import Memory
from evoframe.dataset import Dataset
from evoframe.engine.checkpoints.states import PackedState, nested, pack, unpack, within
from evoframe.engine.clock import Clock
from evoframe.engine.loop import evolve
from evoframe.engine.population import Population
from evoframe.engine.search import Search, State
from evoframe.engine.steps import Steps
from evoframe.engine.toolbox import toolbox_for
from evoframe.recipe.layers import Table
from evoframe.recipe.resolve import load_recipe

MIGRANTS, MIGRANT_TRAITS = "migrants", "migrant_traits"
REPORT_SECONDS = 1.0
"""A long epoch goes in tasks of about this length, which bounds what Ctrl-C or a dead worker loses."""
REPORTS_A_SECOND = 10
"""With many islands tasks are longer, so that the calling process keeps up."""


@dataclass(frozen=True)
class IslandTask:
    island: int
    state: PackedState
    until: int
    """The generation at which the epoch ends."""
    clock: Clock


class IslandWorker:
    """Advances any island of a run. Made once in each worker, since a problem may be costly to build."""

    def __init__(self, whole: Search) -> None:
        stop, count = whole.recipe.stop, whole.recipe.islands.count
        # Stagnation is judged over all islands, and they share the evaluations.
        own = {"stagnation": None, "evaluations": stop.evaluations and math.ceil(stop.evaluations / count)}
        self.search = copy.copy(whole)
        self.search.recipe = replace(whole.recipe, stop=stop.model_copy(update=own))
        self.search.n_jobs = 1
        self.steps = Steps(toolbox_for(self.search))
        self._task_seconds = REPORT_SECONDS * max(1, count / REPORTS_A_SECOND)

    def __call__(self, task: IslandTask) -> tuple[PackedState, bool]:
        """The island's new state, and whether its epoch is over."""
        search, due = self.search, time.monotonic() + self._task_seconds
        state = search.state = unpack(task.state, search.representation)
        search.clock = task.clock
        if migrants := within(MIGRANTS, state.memory):
            self._admit(state, migrants)
        departure = state.generation

        def pause(_: Search) -> bool:
            return state.generation >= task.until or (state.generation > departure and time.monotonic() > due)

        with task.clock.running():
            reason = evolve(self.steps, pause)
        state.history.clear()  # the run keeps one history, of all islands together
        return pack(state, search.representation), reason != "callback" or state.generation >= task.until

    def _admit(self, state: State, migrants: Memory) -> None:
        """Migrants replace the worst. They are scored again, as a genome's meaning may rest on memory."""
        traits = within(MIGRANT_TRAITS, state.memory)
        for name in nested(MIGRANTS, migrants) | nested(MIGRANT_TRAITS, traits):
            del state.memory[name]
        arrivals = self.search.newcomers(self.search.representation.unpack(migrants))
        arrivals.traits |= traits
        arrivals, residents = self.steps.score(arrivals), self.steps.complete(state.population)
        staying = self.steps.survive(residents, max(0, len(residents) - len(arrivals)))
        state.population = Population.join(staying, arrivals)


def island_worker(table: Table, data: Dataset | None, seed: int) -> IslandWorker:
    return IslandWorker(Search(load_recipe(table), data, seed, n_jobs=1))
