"""Compiling with Numba: one decorator, a disk cache that stays right, and the time that it all takes."""

import hashlib
import inspect
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from pickle import UnpicklingError
from types import CodeType
from typing import Any, TypeVar, cast, overload

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"contract", "reassoc"},  # enough to vectorise sums; the other flags assume away NaN or inf
}
_DISK_FAULTS = OSError, EOFError, UnpicklingError  # a full disk or a damaged file only means compiling again
_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function when it is first called, and keep the result on disk. Options go to `numba.njit`."""
    if function is None:
        return partial(kernel, **options)
    dispatcher = numba.njit(**(_OPTIONS | options))(function)
    with suppress(RuntimeError):  # Numba tries the package's folder, then the user's; neither is writable
        dispatcher._cache = _Cache(function)
    return dispatcher


def inner(function: Function) -> Function:
    """A kernel that only other kernels call, and that allocates nothing. It compiles and is called faster."""
    return cast(Function, numba.njit(**_OPTIONS, no_cpython_wrapper=True, _nrt=False)(function))


def compile_seconds() -> float:
    """The time that this process has spent compiling kernels or loading them from disk."""
    return _stopwatch.seconds


@contextmanager
def announce_compiling(callback: Callable[[], object]) -> Iterator[None]:
    """Call back once, before the first kernel that is not on disk yet is compiled."""
    with event.install_listener("numba:compile", _Announcer(callback)):
        yield


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache watches only the kernel's file. This one watches all that the kernel uses."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        sources = _sources("", self._py_func, set())
        self._cache_file._source_stamp = hashlib.sha256("".join(sources).encode()).hexdigest()
        # Numba would first import everything that it can compile, SciPy included, which takes 0.3 s.
        # Finished code needs only the symbols that these two define.
        rtsys.initialize(context)
        import_module("numba.cpython.hashing")
        with suppress(*_DISK_FAULTS):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(*_DISK_FAULTS):
            super().save_overload(signature, compiled)


def _sources(name: str, used: Any, seen: set[int]) -> Iterator[str]:
    """The constants and the source files that can be reached by name from an object, libraries apart."""
    used = getattr(used, "__wrapped__", used)
    if isinstance(used, int | float | str | np.dtype):
        yield f"{name}={used!r}"
    elif isinstance(used, tuple | dict):
        for key, item in used.items() if isinstance(used, dict) else enumerate(used):
            yield from _sources(f"{name}[{key}]", item, seen)
    elif id(used) not in seen and str(getattr(used, "__module__", "")).partition(".")[0] not in _LIBRARIES:
        seen.add(id(used))
        if inspect.isfunction(used):
            yield _digest(used.__code__.co_filename)
            for other in sorted(_names(used.__code__) & used.__globals__.keys()):
                yield from _sources(other, used.__globals__[other], seen)
        elif inspect.isclass(used) or is_dataclass(used):
            yield from _sources(name, tuple(filter(inspect.isfunction, vars(used).values())), seen)


def _names(code: CodeType) -> set[str]:
    nested = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested)


@cache
def _digest(filename: str) -> str:
    path = Path(filename)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""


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
        if self._pending and isinstance(started.data["dispatcher"]._cache, _Cache):
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        pass


_stopwatch = _Stopwatch()
event.register("numba:compiler_lock", _stopwatch)
