"""Tells long operations when to give up: at the time limit, or on Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from evoframe.compiling import compile_seconds

FINISHING_SHARE = 0.04
"""The share of a time limit that is kept for the finishing stage."""
FINISHING_GRACE = 0.1
"""Seconds that finishing has at least, even after Ctrl-C."""
INTERRUPTED_GRACE = 0.4
"""Seconds that making the model has after Ctrl-C."""
LEAST_SECONDS = 1e-3
"""The limit of a run that starts when its share of the time is spent."""

_running: ContextVar[tuple[Clock, ...]] = ContextVar("running clocks", default=())


class Clock:
    """Seconds of work. Compiling is left out, so that a first run searches as long as any other."""

    def __init__(self, limit: float | None = None, elapsed: float = 0.0) -> None:
        self.limit = math.inf if limit is None else limit
        self.interrupted, self._kept_back = False, 0.0
        self._origin = _now() - elapsed
        self._deadline = self.limit * (1 - FINISHING_SHARE) + elapsed * FINISHING_SHARE

    # A clock that is sent to a worker goes on from the time that it showed.

    def __getstate__(self) -> dict[str, float]:
        return {**vars(self), "_origin": -self.elapsed}

    def __setstate__(self, state: dict[str, float]) -> None:
        vars(self).update(state, _origin=_now() + state["_origin"])

    @property
    def elapsed(self) -> float:
        return _now() - self._origin

    @property
    def remaining(self) -> float:
        return self._deadline - self.elapsed

    @property
    def expired(self) -> bool:
        """Once this is true, an operator should return what it has."""
        return self.remaining <= 0

    def keep_back(self, seconds: float) -> None:
        """Leave time for what follows the search: half of what remains at most."""
        seconds = min(seconds, max(0.0, self.limit - self.elapsed) / 2)
        self.limit, self._deadline = self.limit - seconds, self._deadline - seconds
        self._kept_back += seconds

    def branch(self) -> Clock:
        """One that expires with this clock, and can also be interrupted by itself."""
        return _Branch(self)

    def interrupt(self) -> None:
        self.interrupted, self._deadline = True, -math.inf

    def begin_finishing(self) -> None:
        self._deadline = max(0.0 if self.interrupted else self.limit, self.elapsed + FINISHING_GRACE)

    def begin_modelling(self) -> None:
        """Hand over the time that was kept back."""
        left = INTERRUPTED_GRACE if self.interrupted else self.limit + self._kept_back - self.elapsed
        self._deadline = self.elapsed + max(left, FINISHING_GRACE)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Let `out_of_time` answer for this clock, and for that of any run around this one."""
        token = _running.set((*_running.get(), self))
        try:
            yield
        finally:
            _running.reset(token)

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """Let a first Ctrl-C expire the clock, so the run ends in good order. A second one raises."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return

        def on_interrupt(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self.interrupt()

        signal.signal(signal.SIGINT, on_interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)


class _Branch(Clock):
    def __init__(self, trunk: Clock) -> None:
        vars(self).update(vars(trunk))
        self._trunk = trunk

    @property
    def remaining(self) -> float:
        return -math.inf if self.interrupted else self._trunk.remaining


def time_left() -> float:
    """For work that lies too deep to be handed a clock."""
    return min((clock.remaining for clock in _running.get()), default=math.inf)


def out_of_time() -> bool:
    return time_left() <= 0


def _now() -> float:
    return time.perf_counter() - compile_seconds()
