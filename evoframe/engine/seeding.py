"""Lends the global generators of `random` and NumPy to code that draws from them, and puts them back."""

import _random
import ctypes
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

SEEDS = 2**32
"""NumPy's global generator takes no larger seed."""

_TWISTER_BYTES = 4 * (624 + 1)
"""The Mersenne Twister's words, and its place among them."""

_lock = threading.RLock()


class GlobalStates:
    """Tells whether the two generators have been drawn from, by the bytes in which they keep their states.

    Asking them for those, before and after, would take as long as half a generation.
    """

    def __init__(self) -> None:
        self._numpy = np.random.get_bit_generator()
        self._states = _states_in_place(self._numpy)
        self._first = self._read()

    def have_moved(self) -> bool:
        return self._read() != self._first

    def _read(self) -> list[bytes]:
        with _lock:
            return [state.raw for state in self._states]


@lru_cache(maxsize=1)
def _states_in_place(numpy: np.random.BitGenerator) -> list[ctypes.Array[ctypes.c_char]]:
    python, header = random.seed.__self__, object.__basicsize__  # type: ignore[attr-defined]
    places = [(id(python) + header, _random.Random.__basicsize__ - header)]
    if isinstance(numpy, np.random.MT19937):
        places.append((numpy.ctypes.state_address, _TWISTER_BYTES))
    return [(ctypes.c_char * size).from_address(address) for address, size in places]


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % SEEDS)  # noqa: NPY002


@contextmanager
def borrowed_globals() -> Iterator[None]:
    with _lock:
        python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)  # noqa: NPY002


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Stock operators draw from the global generators: seed those from the run's, and restore them after."""
    with borrowed_globals():
        seed_globals(int(rng.integers(SEEDS)))
        yield
