"""Spreads a user's slow fitness over `n_jobs` processes. A quick one stays here, where it is quicker."""

import pickle
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

from evoframe.engine.parallel.pickling import pickled
from evoframe.engine.parallel.processes import Processes

WORTH_SENDING = 0.004
"""Seconds of work in one call. Handing less than this over would cost more than it saves."""
WORTH_STARTING = 0.2
"""Seconds spent in such calls, so that one stall of a quick function starts no process."""
WORTH_WAITING = 0.5
"""Seconds of work in one call. For less, the work goes on here while the processes start."""
PATIENCE = 8
"""After this many calls in a row that the processes did not shorten, they are given up."""


class Spreader:
    """Applies one function to rows, in shares on several processes once that has proved worth while."""

    def __init__(self, n_jobs: int, function: Callable[[Any], Any]) -> None:
        self._n_jobs, self._function = n_jobs, function
        self._processes: Processes | None = None
        self._seconds_each, self._slow_seconds, self._setbacks = 0.0, 0.0, 0

    def __call__(self, rows: Any) -> list[Any]:
        """The function's result for each share of the rows, in order."""
        work = self._seconds_each * len(rows)
        is_slow = work > WORTH_SENDING and (self._processes or self._slow_seconds > WORTH_STARTING)
        if is_slow and len(rows) > 1 and self._setbacks < PATIENCE:
            try:
                self._processes = self._processes or self._start()
                if work > WORTH_WAITING or self._processes.ready:
                    return self._spread(self._processes, rows)
            except _Unportable as error:
                self.close()
                warnings.warn(
                    f"the fitness cannot be sent to other processes, and runs on one: {error}", stacklevel=2
                )
        result, seconds = _timed(self._function, rows)
        self._seconds_each = seconds / max(1, len(rows))
        self._slow_seconds = max(0.0, self._slow_seconds + seconds - WORTH_SENDING)
        return [result]

    def close(self) -> None:
        self._setbacks = PATIENCE
        if self._processes:
            self._processes.shutdown()

    def _start(self) -> Processes:
        try:
            function = pickled(self._function)
        except Exception as error:
            raise _Unportable(error) from None
        return Processes(self._n_jobs, _receive, function, sys.stdout is sys.stderr)

    def _spread(self, processes: Processes, rows: Any) -> list[Any]:
        count, started = min(self._n_jobs, len(rows)), time.perf_counter()
        shares = [rows[len(rows) * i // count : len(rows) * (i + 1) // count] for i in range(count)]
        results, seconds = zip(*processes.map(_apply_received, shares), strict=True)
        self._seconds_each = sum(seconds) / len(rows)
        self._setbacks = 0 if time.perf_counter() - started < sum(seconds) else self._setbacks + 1
        if self._setbacks == PATIENCE:
            self.close()
        return list(results)


class _Unportable(Exception):
    pass


def _timed(function: Callable[[Any], Any], rows: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return function(rows), time.perf_counter() - started


# These run in the workers.

_received: Any = None


def _receive(function: bytes, print_to_stderr: bool) -> None:
    global _received
    if print_to_stderr:
        sys.stdout = sys.stderr
    try:
        _received = pickle.loads(function)
    except Exception as error:
        _received = _Unportable(repr(error))


def _apply_received(rows: Any) -> tuple[Any, float]:
    if isinstance(_received, _Unportable):
        raise _received
    return _timed(_received, rows)
