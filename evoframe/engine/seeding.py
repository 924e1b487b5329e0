"""Lends the global generators of `random` and NumPy to code that draws from them, and puts them back."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

SEEDS = 2**32
"""NumPy's global generator takes no larger seed."""

_lock = threading.RLock()


class GlobalState:
    """The two generators as they are now."""

    def __init__(self) -> None:
        with _lock:
            self.python = random.getstate()
            saved: Any = np.random.get_state()  # noqa: NPY002
        self._saved, self.numpy = saved, (saved[1].tobytes(), *saved[2:])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GlobalState) and (self.python, self.numpy) == (other.python, other.numpy)

    def restore(self) -> None:
        with _lock:
            random.setstate(self.python)
            np.random.set_state(self._saved)  # noqa: NPY002


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % SEEDS)  # noqa: NPY002


@contextmanager
def borrowed_globals() -> Iterator[None]:
    with _lock:
        before = GlobalState()
        try:
            yield
        finally:
            before.restore()


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Stock operators draw from the global generators: seed those from the run's, and restore them after."""
    with borrowed_globals():
        seed_globals(int(rng.integers(SEEDS)))
        yield
