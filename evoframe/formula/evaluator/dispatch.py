"""From a set of primitives to the table of loops that the interpreter reads, and from a job to threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from threading import current_thread, main_thread
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Array
from evoframe.formula.evaluator.custom import NativeFunction, native_functions
from evoframe.formula.evaluator.interpreter import ENTRY, POW
from evoframe.formula.evaluator.loops import SMALL_POWERS, list_loops
from evoframe.formula.primitives import BUILT_INS, PrimitiveSet

WORTH_A_THREAD = 2_000_000
"""Node-rows, about 0.3 ms. Waking a thread for less would not pay."""
LONGEST_PIECE = 200_000_000
"""Node-rows between two chances for Ctrl-C to be heard."""
PYTHON_SLOWDOWN = 1000


class Dispatch(NamedTuple):
    table: Array
    functions: list[NativeFunction]
    """Users' functions, which must live as long as their addresses are in the table."""
    calls_python: bool

    def share(self, task: Callable[[slice], object], programs: int, work: int, n_jobs: int = 1) -> None:
        """Run a task on slices of some programs, which together take `work` node-rows."""
        threads = min(n_jobs, programs, work // WORTH_A_THREAD)
        if self.calls_python:
            task, threads, work = np.errstate(all="ignore")(task), 1, work * PYTHON_SLOWDOWN
        size = -(-programs // max(work // LONGEST_PIECE + 1, threads)) or 1
        slices = [slice(start, start + size) for start in range(0, programs, size)]
        if self.calls_python and current_thread() is main_thread():  # a Ctrl-C would be lost in a callback
            list(_pool(os.getpid(), 1).map(task, slices))
            return
        # This thread takes its own share: waking another takes as long as a small piece.
        stride = max(threads, 1)
        own, rest = slices[::stride], [piece for place, piece in enumerate(slices) if place % stride]
        others = _pool(os.getpid(), n_jobs).map(task, rest) if rest else ()
        for piece in own:
            task(piece)
        list(others)


@lru_cache(maxsize=64)
def dispatch(primitives: PrimitiveSet, precision: type = np.float64) -> Dispatch:
    loops = _loops(precision)
    table = np.zeros(len(primitives.by_code) + SMALL_POWERS, ENTRY)
    table["arity"] = [*primitives.arity_by_code, *[2] * SMALL_POWERS]
    table["loops"][: len(BUILT_INS)] = loops[: len(BUILT_INS)]
    table["loops"][-SMALL_POWERS:] = loops[len(BUILT_INS) : -2]
    table["loops"][-SMALL_POWERS:, 2] = loops[POW, 2]
    functions = []
    for code, primitive in enumerate(primitives.custom, len(BUILT_INS)):
        functions += (natives := native_functions(primitive))
        table["loops"][code] = loops[-2 if primitive.derivative else -1]
        table["functions"][code, : primitive.arity + 1] = [native.address for native in natives]
    return Dispatch(table, functions, any(function.calls_python for function in functions))


@cache
def _loops(precision: type) -> Array:
    addresses = np.zeros((len(BUILT_INS) + SMALL_POWERS + 2, 4), np.int64)
    list_loops(np.empty(0, precision), addresses)
    return addresses


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since a fork leaves the threads behind."""
    return ThreadPoolExecutor(threads, "evoframe")
