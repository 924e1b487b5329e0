"""Sends functions to workers, wherever they were defined."""

import io
import operator
import pkgutil
from types import LazyImportType
from typing import Any

import cloudpickle

_GLOBAL_GENERATORS = ("random:seed.__self__", "numpy.random:rand.__self__")


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """`random.uniform` is a method of the global generator, and must arrive as one of the worker's.

    With a copy of ours, no seed would reach it, and all workers would draw the same numbers.
    """

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._names = {id(pkgutil.resolve_name(name)): name for name in _GLOBAL_GENERATORS}

    def reducer_override(self, value: Any) -> Any:
        if name := self._names.get(id(value)):
            return pkgutil.resolve_name, (name,)
        if isinstance(value, LazyImportType):  # a global that the function has not used yet
            return operator.getitem, ([value.resolve()], 0)
        return super().reducer_override(value)


def pickled(value: Any) -> bytes:
    _Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()
