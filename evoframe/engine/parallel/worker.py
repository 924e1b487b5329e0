"""A worker's side of a job: it gets the setup once, data included, and then serves small tasks."""

import os
import pickle
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from evoframe.errors import PluginError, RecipeError
from evoframe.registry import registry

MAX_JOBS = 8
"""Most executors cannot tell a worker that a job is over, so it keeps only the latest few."""


class UnfitWorkerError(PluginError):
    """A worker lacks a plugin or a module that the job needs."""


@dataclass(frozen=True)
class Job:
    id: str
    plugins: tuple[str, ...]
    """Those of the process that gives the job."""
    setup: bytes = field(repr=False)
    """A pickled function, which returns the function that does a task."""


_jobs: dict[str, tuple[Job, threading.local]] = {}


def accept(job: Job) -> None:
    _jobs.setdefault(job.id, (job, threading.local()))
    for job_id in list(_jobs)[:-MAX_JOBS]:
        forget(job_id)


def get_ready(job: Job) -> None:
    """For a process that serves one job. If this fails, its first task tries again and reports why."""
    accept(job)
    with suppress(Exception):
        _jobs[job.id][1].do = pickle.loads(job.setup)()


def forget(job_id: str) -> None:
    _jobs.pop(job_id, None)


def serve(job_id: str, task: bytes, job: Job | None = None) -> bytes | str:
    """The pickled outcome, or the name of a worker that has yet to get the job."""
    worker = f"{socket.gethostname()} (process {os.getpid()})"
    if job is not None:
        accept(job)
    if (held := _jobs.get(job_id)) is None:
        return worker
    job, own = held
    try:
        if not hasattr(own, "do"):
            own.do = pickle.loads(job.setup)()
        return pickle.dumps(own.do(pickle.loads(task)))
    except (RecipeError, ImportError, AttributeError) as error:
        if missing := [repr(plugin) for plugin in job.plugins if plugin not in registry().plugins]:
            raise UnfitWorkerError(
                f"worker {worker} lacks the plugin {' and '.join(missing)}: {error}"
            ) from None
        if not hasattr(own, "do"):
            raise UnfitWorkerError(f"worker {worker} cannot load the recipe: {error}") from None
        raise
