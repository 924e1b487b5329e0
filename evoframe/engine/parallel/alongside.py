"""Lets a breeding operator work on a thread, while the loop runs the operators that come before it."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any

import numpy as np

from evoframe.engine.population import Population
from evoframe.engine.schedule import ScheduledOperator
from evoframe.engine.search import Search


@contextmanager
def started(
    operators: list[ScheduledOperator], parents: Population, search: Search
) -> Iterator[Mapping[str, Callable[[], Any]]]:
    """For each operator, a function that gives its children. Work that nobody has asked for is called off.

    Each gets its own generator and a copy of the memory as it is now, so when it runs makes no difference.
    """
    state, clock, calls = search.state, search.clock.branch(), {}
    for operator in operators:
        chosen = parents[operator.best_rows(parents.costs)]
        facts = chosen.facts(operator.form.wants)
        memory = {name: array.copy() for name, array in state.memory.items()}
        rng = np.random.default_rng(state.rng.integers(2**63))
        calls[operator.name] = partial(operator, rng, chosen.genomes, **facts, memory=memory, clock=clock)
    if search.n_jobs == 1 or not calls:
        yield calls
        return
    with ThreadPoolExecutor(search.n_jobs, "evoframe") as threads:
        try:
            yield {name: threads.submit(copy_context().run, call).result for name, call in calls.items()}
        finally:
            clock.interrupt()
