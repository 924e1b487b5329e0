"""A worker's side of a job: it is briefed once, data included, and then serves small tasks."""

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
class Brief:
    job: str
    plugins: tuple[str, ...]
    """Those of the process that gives the job."""
    setup: bytes = field(repr=False)
    """A pickled function, which returns the function that does a task."""


_jobs: dict[str, tuple[Brief, threading.local]] = {}


def accept(brief: Brief) -> None:
    _jobs.setdefault(brief.job, (brief, threading.local()))
    for job in list(_jobs)[:-MAX_JOBS]:
        forget(job)


def get_ready(brief: Brief) -> None:
    """For a process that serves one job. If this fails, its first task tries again and reports why."""
    accept(brief)
    with suppress(Exception):
        _jobs[brief.job][1].do = pickle.loads(brief.setup)()


def forget(job: str) -> None:
    _jobs.pop(job, None)


def serve(job: str, task: bytes, brief: Brief | None = None) -> bytes | str:
    """The pickled outcome, or the name of a worker that asks for the brief."""
    worker = f"{socket.gethostname()} (process {os.getpid()})"
    if brief is not None:
        accept(brief)
    if (held := _jobs.get(job)) is None:
        return worker
    brief, own = held
    try:
        if not hasattr(own, "do"):
            own.do = pickle.loads(brief.setup)()
        return pickle.dumps(own.do(pickle.loads(task)))
    except (RecipeError, ImportError, AttributeError) as error:
        if missing := [repr(plugin) for plugin in brief.plugins if plugin not in registry().plugins]:
            raise UnfitWorkerError(
                f"worker {worker} lacks the plugin {' and '.join(missing)}: {error}"
            ) from None
        if not hasattr(own, "do"):
            raise UnfitWorkerError(f"worker {worker} cannot load the recipe: {error}") from None
        raise
