"""Local worker processes that survive a crash, leave Ctrl-C to their parent and never outlive it."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

lazy import psutil
lazy from loky import ProcessPoolExecutor

from evoframe.engine.parallel.pickling import pickled
from evoframe.errors import PluginError

ATTEMPTS = 3
"""A task that has ended this many processes is taken to be the cause."""

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class Processes(ThreadPoolExecutor):
    """Each thread relays tasks to a process of its own, so that a crash concerns one task only.

    Functions travel by cloudpickle, so they may be defined anywhere. Every process first calls
    `prepare(*arguments)`. Shutting down kills the processes without waiting for their tasks.
    """

    def __init__(self, count: int, prepare: Callable[..., object] = int, *arguments: Any) -> None:
        super().__init__(count)
        # As plain bytes, so that starting a process need not wait for the imports that reading them sets off.
        self._preparation = (os.getpid(), pickled((prepare, arguments)))
        self._closed, self._starting = False, threading.Lock()
        self._processes: list[Any] = [None] * count
        self._idle: SimpleQueue[int] = SimpleQueue()
        self._greetings = [super(Processes, self).submit(self._greet, slot) for slot in range(count)]

    @property
    def ready(self) -> bool:
        """Whether the processes have started, which takes a second or so."""
        return all(greeting.done() for greeting in self._greetings)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._relay, fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._closed = True
        if self.ready:
            self._kill()
        else:  # a process cannot be killed while it is being sent its data, and Ctrl-C must not wait for that
            threading.Thread(target=self._kill).start()

    def _kill(self) -> None:
        with self._starting:
            processes = list(filter(None, self._processes))
        for process in processes:
            process.shutdown(kill_workers=True)
        super().shutdown(cancel_futures=True)

    def _greet(self, slot: int) -> None:
        try:
            self._submit_to(slot, int).result()
        finally:
            self._idle.put(slot)

    def _relay(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        slot = self._idle.get()
        try:
            for _ in range(ATTEMPTS):
                try:
                    return self._submit_to(slot, function, *args, **kwargs).result()
                except BrokenExecutor:
                    self._processes[slot] = None
            raise PluginError(f"a worker process died {ATTEMPTS} times on one task: a crash, or no memory")
        finally:
            self._idle.put(slot)

    def _submit_to(self, slot: int, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with self._starting:
            if self._closed:
                raise RuntimeError("the workers have been shut down")
            self._processes[slot] = self._processes[slot] or ProcessPoolExecutor(
                1, initializer=_start, initargs=self._preparation, env=_ONE_THREAD
            )
            return self._processes[slot].submit(function, *args, **kwargs)


def _start(parent: int, preparation: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    prepare, arguments = pickle.loads(preparation)
    prepare(*arguments)


def _exit_with(parent: int) -> None:
    """`os.getppid` would not do: on Windows it goes on naming a parent that has gone."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)
