"""Finds the classes, functions, primitives and settings that a toolbox's slots lead to."""

import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from itertools import chain
from types import CodeType, FunctionType, LazyImportType, MethodType
from typing import Any

import numpy as np
from deap import creator, gp

from evoframe.engine.adoption.freezing import is_opaque

DEPTH = 10
_LIBRARIES = {"deap", "numpy", *sys.stdlib_module_names}


def reachable(sources: Iterable[Any]) -> Iterator[Any]:
    """Nearest first. What is reached by several ways comes several times, but is looked into only once."""
    seen: dict[int, Any] = {}
    found = list(sources)
    for _ in range(DEPTH):
        yield from found
        fresh = {id(value): value for value in found if id(value) not in seen}
        seen |= fresh
        found = [part for value in fresh.values() for part in _parts(value)]


def digest(sources: Iterable[Any]) -> str:
    """Changes with any number, text or code that can be reached."""
    running = hashlib.sha256()
    for value in reachable(sources):
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            running.update(value.tobytes())
        elif isinstance(value, CodeType):
            running.update(value.co_code + repr(value.co_names).encode())
        elif isinstance(value, int | float | str | np.generic):
            running.update(f"{value!r},".encode())
        else:
            running.update(str(getattr(value, "__name__", "") or getattr(value, "name", "")).encode())
    return running.hexdigest()[:16]


def _parts(value: Any) -> Iterable[Any]:
    match value:
        case gp.PrimitiveSetTyped():
            return chain(*value.primitives.values(), *value.terminals.values(), value.context.values())
        case partial():
            return value.func, *value.args, *value.keywords.values()
        case MethodType():
            return value.__func__, value.__self__
        case FunctionType():
            return _used_by(value)
        case CodeType():
            return value.co_consts
        case creator.MetaCreator():
            return list(value.reduce_args[2].values())
        case type():
            return value if issubclass(value, Enum) else ()
        case dict():
            return type(value), *value.values()
    if is_opaque(value):
        return (type(value),)
    contents = value if isinstance(value, list | tuple | set | frozenset) else ()
    return type(value), *contents, *getattr(value, "__dict__", {}).values()


def _used_by(function: FunctionType) -> Iterator[Any]:
    with suppress(ValueError):  # a variable of its closure has no value yet
        used = inspect.getclosurevars(function)
        yield from used.nonlocals.values()
        if str(function.__module__).partition(".")[0] not in _LIBRARIES:
            yield from (function.__code__, function.__defaults__, *map(_imported, used.globals.values()))


def _imported(value: Any) -> Any:
    """What is reached must not depend on whether a lazy import has been used yet."""
    return value.resolve() if isinstance(value, LazyImportType) else value
