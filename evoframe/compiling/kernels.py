"""Numba's dispatchers, with each compiled function named after all that went into it.

Numba finds a function's cache files, and its machine code within a process, by the function's name. So a name
that holds the fingerprint can only lead to current code.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, cast, overload

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.extending import is_jitted

from evoframe.compiling.cache_entry import CacheEntry
from evoframe.compiling.fingerprint import digest, fingerprint

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": {"contract", "reassoc"},  # enough to vectorise sums; the other flags assume away NaN or inf
}


@overload
def kernel[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function when it is first called, and keep the result on disk. Options go to `numba.njit`."""
    return partial(kernel, **options) if function is None else Kernel.of(function, **options)


def inner[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that only other kernels call, and that allocates nothing. It compiles and is called faster."""
    return cast(Function, Fingerprinted.of(function, no_cpython_wrapper=True, _nrt=False))


class Fingerprinted(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.compiled_under: set[str] = set()
        """Compiled code keeps the values of its day, and hands them on to each kernel that calls it."""

    @classmethod
    def of(cls, function: Callable[..., Any], **options: Any) -> Any:
        plain = numba.njit(**(_OPTIONS | options))(function)
        return cls(function, plain.locals, plain.targetoptions) if is_jitted(plain) else plain

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock:
            if signature in self.overloads or self.is_compiling:
                return super().compile(signature)
            function, name, current = self.py_func, self.py_func.__qualname__, fingerprint(self)
            self.compiled_under.add(current)
            function.__qualname__ = f"{name}.{current}"
            try:
                return self.compile_named(signature)
            finally:
                function.__qualname__ = name

    def compile_named(self, signature: Any) -> Any:
        return super().compile(signature)


class Kernel(Fingerprinted):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.targetctx: Any = _LoadingContext(self.targetctx)

    def compile_named(self, signature: Any) -> Any:
        entry, misses = self._sound_entry(digest(str(signature))), self.stats.cache_misses.total()
        with suppress(OSError):  # on a full disk, the code is still there in memory
            super().compile_named(signature)
            if entry and self.stats.cache_misses.total() > misses:
                entry.seal()
        return super().compile_named(signature)

    def _sound_entry(self, key: str) -> CacheEntry | None:
        """Point Numba at files that are whole or absent. None if there is no folder that it can write to."""
        self.py_func.__qualname__ += f".{key}"
        try:
            self.enable_caching()
        except RuntimeError:
            return None
        source = Path(self.py_func.__code__.co_filename)
        entry = CacheEntry(Path(self.stats.cache_path), source, self.py_func.__qualname__)
        try:
            entry.discard_if_damaged()
        except OSError:
            return self._sound_entry(secrets.token_hex(4))
        return entry


class _LoadingContext:
    """Stands in for Numba's target context, to keep start-up short.

    Before it reads its cache, Numba has the context import all that it can compile, SciPy included, which
    takes longer than a small fit. The compiler does that for itself, and finished code needs far less.
    """

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def refresh(self) -> None:
        rtsys.initialize(self._context)
        import_module("numba.cpython.hashing")
