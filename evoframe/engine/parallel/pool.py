"""Gets pure tasks done: in this process, in local ones, on any executor or on a Dask cluster."""

import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack
from functools import cached_property
from typing import Any

lazy from distributed import Client

from evoframe.engine.parallel import worker
from evoframe.engine.parallel.pickling import pickled
from evoframe.engine.parallel.processes import Processes
from evoframe.registry import registry
lazy from evoframe.engine.parallel.cluster import dask_executor

type Workers = Executor | Client | str
"""An executor, a Dask client or the address of a Dask scheduler."""


POLL_SECONDS = 0.02
MAX_SUBMITTED = 512


class WorkerPool[Task, Outcome](ExitStack):
    """Each worker calls `setup` once, and does its tasks with the function that it returns.

    With `do_here`, this process does tasks with that function while local workers are still starting.
    """

    def __init__(
        self,
        setup: Callable[[], Callable[[Task], Outcome]],
        workers: Workers | None,
        n_jobs: int,
        do_here: Callable[[Task], Outcome] | None = None,
    ) -> None:
        super().__init__()
        self._setup, self._do_here = setup, do_here
        self._executor: Executor | None = None
        self._starting: Processes | None = None
        self._carriers: dict[str, Future[bytes | str]] = {}
        if workers is None and n_jobs == 1:
            self._do_here = do_here or setup()
        elif workers is None:
            processes = self._executor = self.enter_context(Processes(n_jobs, worker.get_ready, self._job))
            self._starting = processes if do_here else None
        elif isinstance(workers, Executor):
            self._executor = workers
            self.callback(worker.forget, self._job.id)
        else:
            self._executor = self.enter_context(dask_executor(workers, self._job))

    def work(
        self, waiting: deque[Task], give_up: Callable[[], bool] = bool
    ) -> Iterator[tuple[Task, Future[Outcome]]]:
        """Each task as it ends, with its outcome or error. Tasks may be added to `waiting` meanwhile."""
        running: dict[Future[bytes | str], Task] = {}
        try:
            while (waiting or running) and not give_up():
                if self._executor is None or (self._starting and not self._starting.ready):
                    yield waiting[0], _attempt(self._do_here, waiting.popleft())
                    continue
                while waiting and len(running) < MAX_SUBMITTED:
                    task = waiting.popleft()
                    running[self._submit(task)] = task
                for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                    task = running.pop(future)
                    if future.exception() is None and isinstance(name := future.result(), str):
                        running[self._submit_again(task, name)] = task
                    else:
                        yield task, _attempt(_unpickled, future)
        finally:
            for future in running:
                future.cancel()

    @cached_property
    def _job(self) -> worker.Job:
        return worker.Job(uuid.uuid4().hex, tuple(registry().plugins), pickled(self._setup))

    def _submit(self, task: Task, job: worker.Job | None = None) -> Future[bytes | str]:
        assert self._executor is not None
        return self._executor.submit(worker.serve, self._job.id, pickle.dumps(task), job)

    def _submit_again(self, task: Task, worker_name: str) -> Future[bytes | str]:
        """An executor cannot address a worker, so one task at a time carries the job for each that asks."""
        if worker_name in self._carriers and not self._carriers[worker_name].done():
            return self._submit(task)
        self._carriers[worker_name] = self._submit(task, self._job)
        return self._carriers[worker_name]


def _unpickled(future: Future[bytes]) -> Any:
    return pickle.loads(future.result())


def _attempt(function: Any, argument: Any) -> Future[Any]:
    future: Future[Any] = Future()
    try:
        future.set_result(function(argument))
    except Exception as error:
        future.set_exception(error)
    return future
