"""When Numba compiles, and for how long."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from evoframe.compiling.kernels import Kernel


def compile_seconds() -> float:
    """The time that this process has spent compiling kernels or loading them from disk."""
    return _stopwatch.seconds


@contextmanager
def announce_compiling(callback: Callable[[], object]) -> Iterator[None]:
    """Call back once, before the first kernel that is not on disk yet is compiled."""
    with event.install_listener("numba:compile", _Announcer(callback)):
        yield


class _Stopwatch(event.Listener):  # type: ignore[misc]
    """Runs while any thread holds Numba's compiler lock."""

    def __init__(self) -> None:
        self.seconds = self._started = 0.0
        self._depth = 0
        self._lock = threading.Lock()

    def on_start(self, _: object) -> None:
        with self._lock:
            if not self._depth:
                self._started = time.perf_counter()
            self._depth += 1

    def on_end(self, _: object) -> None:
        with self._lock:
            self._depth -= 1
            if not self._depth:
                self.seconds += time.perf_counter() - self._started


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, callback: Callable[[], object]) -> None:
        self._pending = [callback]

    def on_start(self, started: Any) -> None:
        if self._pending and isinstance(started.data["dispatcher"], Kernel):
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        pass


_stopwatch = _Stopwatch()
event.register("numba:compiler_lock", _stopwatch)
