"""Islands: several states of one search that evolve apart and pass their best round a ring.

Between epochs, `search.state` sums the islands up, so that stops and callbacks see one run.
"""

import copy
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
lazy from threadpoolctl import threadpool_limits

from evoframe.engine.checkpoints.states import PackedState, nested, pack, unpack
from evoframe.engine.islands.tasks import (
    MIGRANT_TRAITS,
    MIGRANTS,
    IslandTask,
    IslandWorker,
    island_worker,
)
from evoframe.engine.parallel.pool import WorkerPool, Workers
from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.engine.stopping import Reason, stop_reason
from evoframe.parts.traits import RESERVED

GRACE_SECONDS = 0.15
"""How long workers are waited for once the time is up."""


def evolve_islands(
    search: Search,
    watch: Callable[[Search], bool | None],
    save: Callable[[Search], object],
    workers: Workers | None,
) -> Reason:
    """As `evolve`, an epoch at a time. `save` is also called within epochs, as they may be long."""
    local = IslandWorker(search)
    setup = partial(island_worker, search.recipe.table, search.data, search.seed)
    n_jobs = min(search.n_jobs, search.recipe.islands.count)
    # Workers have one BLAS thread, and the number of threads can change a sum's last digit.
    with WorkerPool(setup, workers, n_jobs, local) as pool, threadpool_limits(1):
        if not search.islands:
            _start_islands(search, local)
        if not len(search.state.population):
            _epoch(search, pool, save, until=0)
        while not (reason := stop_reason(search, watch(search))):
            _epoch(search, pool, save, until=search.state.generation + search.recipe.islands.every)
            _send_migrants(search)
    return reason


def _start_islands(search: Search, local: IslandWorker) -> None:
    """The first island starts here: a best so far always exists, and kernels are compiled only once."""
    seeds = np.random.SeedSequence(search.seed).spawn(search.recipe.islands.count)
    search.islands = [search.fresh_state(np.random.default_rng(seed)) for seed in seeds]
    state, _ = local(_task(search, 0, until=0))
    search.islands[0] = unpack(state, search.representation)


def _epoch(
    search: Search,
    pool: WorkerPool[IslandTask, tuple[PackedState, bool]],
    save: Callable[[Search], object],
    until: int,
) -> None:
    clock = search.clock
    tasks = deque(_task(search, island, until) for island in range(len(search.islands)) if not clock.expired)
    try:
        for task, outcome in pool.work(tasks, give_up=lambda: clock.remaining < -GRACE_SECONDS):
            state, over = outcome.result()
            search.islands[task.island] = unpack(state, search.representation)
            if clock.expired:
                tasks.clear()
            elif not over:
                tasks.append(_task(search, task.island, until))
            save(search)
    except KeyboardInterrupt:
        clock.interrupt()
    search.cut_short |= any(island.generation < until for island in search.islands)
    _sum_up(search)


def _task(search: Search, island: int, until: int) -> IslandTask:
    return IslandTask(island, pack(search.islands[island], search.representation), until, search.clock)


def _send_migrants(search: Search) -> None:
    """Migrants wait in the memory of the island that they are bound for, and so in its checkpoints."""
    if count := search.recipe.islands.migrants:
        for source, destination in pairwise([*search.islands, search.islands[0]]):
            migrants = source.population.best(count)
            traits = {name: values for name, values in migrants.traits.items() if name not in RESERVED}
            destination.memory |= nested(MIGRANTS, search.representation.pack(migrants.genomes))
            destination.memory |= nested(MIGRANT_TRAITS, traits)


def _sum_up(search: Search) -> None:
    """The leading island, with the archives and champions of all. The finishing stage works on this."""
    islands = [island for island in search.islands if len(island.population)]
    leader = min(islands, key=lambda island: island.best.costs[0, 0])
    memory = copy.deepcopy(leader.memory)
    for island in islands:
        if island is not leader:
            search.problem.absorb(memory, island.memory)
    best = Population.join(*(island.best for island in islands)).champions()
    # Of the islands that hold a record, the one that set it has gone longest without improving.
    bar = best.costs.diagonal() + search.recipe.stop.tolerance
    waits = [(island.best.costs.diagonal() <= bar) * island.stagnation for island in islands]
    search.state = replace(
        search.state,
        rng=copy.deepcopy(leader.rng),
        memory=memory,
        population=copy.deepcopy(leader.population),
        best=best,
        generation=max(island.generation for island in islands),
        evaluations=sum(island.evaluations for island in islands),
        stagnation=int(np.max(waits, axis=0).min()),
    )
    search.record()


def with_the_other_islands(search: Search, finished: Population) -> Population:
    """The leader's finished population, followed by the rest."""
    others = [island for island in search.islands if len(island.population)]
    others.sort(key=lambda island: island.best.costs[0, 0])
    return Population.join(finished, *(island.population for island in others[1:]))
