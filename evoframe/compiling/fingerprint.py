"""A digest of all that a function's machine code depends on, which is the same in every process."""

import hashlib
import inspect
import sys
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, MethodType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

_LIBRARIES = {"llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}
_DIGEST_BYTES = 8


def digest(content: str | bytes) -> str:
    return (
        hashlib.sha256(content.encode() if isinstance(content, str) else content)
        .digest()[:_DIGEST_BYTES]
        .hex()
    )


def fingerprint(dispatcher: Any) -> str:
    """It follows the objects in memory, as the compiler does, and so holds after a reload."""
    return _Walk().dispatcher(dispatcher)


class _Walk:
    """Describes objects by what can be reached from them, libraries apart."""

    def __init__(self) -> None:
        self._digests: dict[tuple[int, frozenset[str]], tuple[Any, str]] = {}
        self._file = cache(_file_digest)

    def dispatcher(self, dispatcher: Any) -> str:
        return digest(self._describe((dispatcher.py_func, dispatcher.targetoptions, dispatcher.locals)))

    def _describe(self, value: Any, names: frozenset[str] = frozenset()) -> str:
        """`names` are those in the code that uses the value: all that it can look up in a module."""
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return repr(value)
        key = id(value), names if isinstance(value, ModuleType | tuple) else frozenset[str]()
        if key not in self._digests:
            self._digests[key] = value, "cycle"  # the value is held, so that no other gets its id
            self._digests[key] = value, digest(self._contents(value, key[1]))
        return self._digests[key][1]

    def _contents(self, value: Any, names: frozenset[str]) -> str:
        describe = self._describe
        match value:
            case FunctionType() if not _is_library(value.__module__):
                return self._function(value)
            case np.ndarray() | np.generic():
                return f"{value.dtype} {value.shape} {value.strides} {digest(value.tobytes())}"
            case tuple() | list():
                return " ".join([describe(type(value)), *(describe(item, names) for item in value)])
            case set() | frozenset():
                return " ".join(sorted(map(describe, value)))
            case dict() | frozendict():
                return describe(list(value.items()))
            case Enum():
                return describe((type(value), value.name, value.value))
            case ModuleType() if not _is_library(value.__name__):
                used = [(name, getattr(value, name)) for name in sorted(names) if hasattr(value, name)]
                return describe(tuple(used), names)
            case ModuleType():
                return value.__name__
            case partial():
                return describe((value.func, value.args, value.keywords))
            case MethodType():
                return describe((value.__func__, value.__self__))
            case property():
                return describe(value.fget)
            case cached_property():
                return describe(value.func)
            case classmethod() | staticmethod():
                return describe(value.__func__)
            case type() if not _is_library(value.__module__):
                members = {k: v for k, v in vars(value).items() if inspect.isfunction(v) or k[:2] != "__"}
                return describe((value.__qualname__, value.__bases__, members))
        return self._instance(value)

    def _function(self, function: FunctionType) -> str:
        (code, names), scope = _read(function.__code__), function.__globals__
        used = [_imported(scope, name) for name in sorted(names & scope.keys())]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        used += [function.__defaults__, function.__kwdefaults__]
        return " ".join(
            [
                code,
                self._file(function.__code__.co_filename),
                *(self._describe(value, names) for value in used),
            ]
        )

    def _instance(self, value: Any) -> str:
        if is_jitted(value):
            current = self.dispatcher(value)
            return " ".join([current, *sorted(getattr(value, "compiled_under", set()) - {current})])
        if hasattr(value, "__wrapped__"):
            return self._describe(value.__wrapped__)
        if hasattr(value, "__name__"):
            return f"{getattr(value, '__module__', '')}.{value.__name__}"
        if _is_library(type(value).__module__):
            return repr(value).partition(" at 0x")[0]
        state = [getattr(value, part.name) for part in fields(value)] if is_dataclass(value) else None
        return self._describe((type(value), state or getattr(value, "__dict__", None)))


def _imported(scope: dict[str, Any], name: str) -> Any:
    """A lazy import is carried out, since Numba reads the scope without doing so."""
    if isinstance(scope[name], LazyImportType):
        scope[name] = scope[name].resolve()
    return scope[name]


def _file_digest(name: str) -> str:
    """A function's file may hold what no name leads to, such as its `@overload`."""
    return digest(Path(name).read_bytes()) if Path(name).is_file() else ""


def _is_library(module: str | None) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


@cache
def _read(code: CodeType) -> tuple[str, frozenset[str]]:
    """A digest of the code, and the names in it."""
    constants, names = [], frozenset(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant, nested_names = _read(constant)
            names |= nested_names
        constants.append(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant)
    parts = code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_argcount, constants
    return digest(repr(parts)), names
