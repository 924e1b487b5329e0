"""A user's own objects as nested tuples, which nothing can change.

A container or plain object becomes `(class, items, attributes, whether any item is frozen too)`.
"""

import array
import copy
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache, partial
from itertools import chain
from types import BuiltinFunctionType, FunctionType, MethodType, NoneType
from typing import Any

import numpy as np
from deap import gp

NAMED = (type, FunctionType, BuiltinFunctionType, MethodType, np.ufunc, Enum, gp.Primitive, gp.Terminal)
_SHARED = (NoneType, int, float, str, np.generic, partial, gp.PrimitiveSetTyped, *NAMED)
"""Nobody changes these in place, so they need no copy."""
CONTAINERS = (list, tuple, set, frozenset, dict, array.array, np.ndarray)


@dataclass(frozen=True)
class Whole:
    """A copy of something that cannot be taken apart."""

    value: Any


def freeze(value: Any, without: Collection[str] = ()) -> Any:
    """`without` names attributes to leave out."""
    kind: Any = type(value)
    if _is_shared(kind):
        return value
    if (base := _base(kind)) is None:
        return Whole(copy.deepcopy(value))
    own = getattr(value, "__dict__", {}).items()
    attributes = tuple((name, freeze(item)) for name, item in own if name not in without)
    if base is np.ndarray:
        return kind, np.array(value), attributes, False
    items = tuple(_items(value, base))
    is_nested = not all(map(_is_shared, set(map(type, items))))
    return kind, tuple(map(freeze, items)) if is_nested else items, attributes, is_nested


def thaw(frozen: Any) -> Any:
    if not isinstance(frozen, tuple | list):
        return copy.deepcopy(frozen.value) if isinstance(frozen, Whole) else frozen
    kind, items, attributes, is_nested = frozen
    value = _built(kind, list(map(thaw, items)) if is_nested else items)
    for name, item in attributes:
        vars(value)[name] = thaw(item)
    return value


@lru_cache(maxsize=256)
def _is_shared(kind: type) -> bool:
    return issubclass(kind, _SHARED) and not issubclass(kind, Enum)  # JSON would take one for its number


@lru_cache(maxsize=256)
def _base(kind: Any) -> type | None:
    """The built-in type that holds its contents, if we can take that apart."""
    base = next(c for c in kind.__mro__ if c.__module__ in ("builtins", "array", "collections", "numpy"))
    is_plain = kind.__new__ is object.__new__ and not any(vars(c).get("__slots__") for c in kind.__mro__)
    return base if base in CONTAINERS or (base is object and is_plain) else None


def _items(value: Any, base: type) -> Iterable[Any]:
    if base in (set, frozenset):
        return sorted(value, key=repr)  # or its order, and so what `pop` takes, would depend on its past
    if base is dict:
        return chain.from_iterable(value.items())
    if base is array.array:
        return value.typecode, *value
    return () if base is object else value


def _built(kind: Any, items: Any) -> Any:
    """Made without the class's own constructor, whose arguments we cannot know."""
    base: Any = _base(kind)
    if base is np.ndarray:
        return items.copy().view(kind)
    if base is array.array:
        return array.array.__new__(kind, items[0], items[1:])
    if base in (tuple, frozenset):
        return base.__new__(kind, items)
    value = base.__new__(kind)
    if base is not object:
        base.__init__(value, zip(items[::2], items[1::2], strict=True) if base is dict else items)
    return value


def is_opaque(value: Any) -> bool:
    """Whether `freeze` leaves it whole."""
    kind: Any = type(value)
    return _is_shared(kind) or _base(kind) is None
