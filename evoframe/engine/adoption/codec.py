"""Frozen individuals as JSON, so that checkpoints and migrants need no pickle."""

import base64
import json
from enum import Enum
from itertools import chain
from typing import Any

import numpy as np
from deap import gp

from evoframe.arrays import Array
from evoframe.engine.adoption.freezing import CONTAINERS, NAMED, Whole, freeze, thaw
from evoframe.engine.adoption.reach import reachable
from evoframe.errors import DataError, PluginError


class Codec:
    """Writes what is frozen as JSON. Code is written by name, and read only from among what it has met."""

    def __init__(self, *sources: Any) -> None:
        reached = chain(CONTAINERS, reachable(sources))
        self._known = {_name(value): value for value in reached if isinstance(value, NAMED)}

    def dump(self, frozen: Any) -> Array:
        return np.frombuffer(json.dumps(frozen, default=self._encoded).encode(), np.uint8)

    def load(self, text: Array) -> Any:
        return json.loads(text.tobytes(), object_hook=self._decoded)

    def _encoded(self, value: Any) -> dict[str, Any]:
        value = value.value if isinstance(value, Whole) else value
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            shape = value.shape if isinstance(value, np.ndarray) else None
            return {
                "bytes": base64.b64encode(value.tobytes()).decode(),
                "dtype": value.dtype.str,
                "shape": shape,
            }
        if isinstance(type(value), gp.MetaEphemeral):
            return {"ephemeral": type(value), "value": freeze(value.value)}
        if isinstance(value, NAMED) and _name(value) in self._known:
            return {"name": _name(value)}
        raise PluginError(
            f"checkpoints and islands cannot carry {value!r:.60}; keep numbers, text, arrays and containers "
            "in an individual, and register any class, function or primitive set of it in the toolbox"
        )

    def _decoded(self, fields: dict[str, Any]) -> Any:
        if "bytes" in fields:
            values = np.frombuffer(base64.b64decode(fields["bytes"]), fields["dtype"])
            return values[0] if fields["shape"] is None else values.reshape(fields["shape"])
        if "ephemeral" in fields:
            node = object.__new__(fields["ephemeral"])  # its constructor would draw a value
            node.value = thaw(fields["value"])
            return node
        if fields["name"] not in self._known:
            raise DataError(f"the saved individuals use {fields['name']}, which the toolbox lacks")
        return self._known[fields["name"]]


def _name(value: Any) -> str:
    if isinstance(value, gp.Primitive):
        return f"{value.name}({', '.join(map(_name, value.args))}) -> {_name(value.ret)}"
    if isinstance(value, gp.Terminal):
        return f"{value.format()} -> {_name(value.ret)}"
    if isinstance(value, Enum):
        return f"{_name(type(value))}.{value.name}"
    name = str(getattr(value, "__qualname__", getattr(value, "__name__", value)))
    return f"{name} of line {value.__code__.co_firstlineno}" if name.endswith("<lambda>") else name
