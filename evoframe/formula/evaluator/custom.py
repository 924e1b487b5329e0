"""Users' primitives as C functions of three numbers: compiled where Numba can, and called back where not."""

import ctypes
import inspect
import math
import warnings
from collections.abc import Callable
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numba
import numpy as np

from evoframe.errors import PluginError
from evoframe.formula.primitives import Primitive

_CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)
_PROBES = ((0.7, 0.4, 0.9), (2.0, 3.0, 1.0), (-1.5, 2.5, -0.5), (300.0, 200.0, 400.0))

Function = Callable[[float, float, float], float]


class NativeFunction(NamedTuple):
    address: int
    owner: object
    calls_python: bool


@lru_cache(maxsize=256)
def native_functions(primitive: Primitive) -> list[NativeFunction]:
    """The value, then any derivatives that the user gave. Where the user's function raises, they give NaN."""
    check_primitive(primitive)
    try:
        with warnings.catch_warnings(action="ignore"):
            functions = _functions(primitive, _jitted)
            compiled = [numba.cfunc("f8(f8, f8, f8)", error_model="numpy")(f) for f in functions]
        return [NativeFunction(function.address, function, False) for function in compiled]
    except Exception:  # Numba fails in many ways on Python that it does not support
        callbacks = [_CALLBACK(function) for function in _functions(primitive, lambda f: f)]
        return [NativeFunction(ctypes.cast(f, ctypes.c_void_p).value or 0, f, True) for f in callbacks]


def check_primitive(primitive: Primitive) -> None:
    """Try a user's functions on a few numbers, so that a mistake shows before any search."""
    call = f"({', '.join('abc'[: primitive.arity])})"
    _check(primitive, primitive.value, 1, f"value{call} -> number")
    if primitive.derivative:
        derivatives = "number" if primitive.arity == 1 else f"tuple of {primitive.arity} derivatives"
        _check(primitive, primitive.derivative, primitive.arity, f"derivative{call} -> {derivatives}")


def _check(primitive: Primitive, function: Callable[..., Any], count: int, form: str) -> None:
    problem = ""
    for probe in _PROBES:
        try:
            with np.errstate(all="ignore"):
                result = function(*probe[: primitive.arity])
        except Exception as error:  # perhaps only outside its domain
            problem = problem or f"raised {error!r}"
            continue
        numbers = result if count > 1 and isinstance(result, tuple | list) else [result]
        if len(numbers) == count and all(map(_is_number, numbers)):
            return
        problem = f"returned {result!r:.40}"
    raise PluginError(f"primitive {primitive.name!r} needs {form}, but its function {problem}")


def _is_number(value: object) -> bool:
    return isinstance(value[()] if isinstance(value, np.ndarray) else value, Real | np.bool_)


def _jitted(function: Any) -> Any:
    """Numba already knows ufuncs, the `math` module and its own functions."""
    return numba.njit(function, error_model="numpy") if inspect.isfunction(function) else function


def _functions(primitive: Primitive, prepare: Callable[[Any], Any]) -> list[Function]:
    """Written in the Python that Numba understands, so that they serve either way."""
    arity, value = primitive.arity, _guarded(prepare(primitive.value), primitive.arity, None)
    if primitive.derivative is None:
        return [value]
    derivatives = prepare(primitive.derivative)
    return [
        value,
        *(_guarded(derivatives, arity, argument if arity > 1 else None) for argument in range(arity)),
    ]


def _guarded(function: Callable[..., Any], arity: int, item: int | None) -> Function:
    def whole(a: float, b: float, c: float) -> float:
        try:
            return float(function(*(a, b, c)[:arity]))
        except Exception:
            return math.nan

    def part(a: float, b: float, c: float) -> float:
        try:
            return float(function(*(a, b, c)[:arity])[item])
        except Exception:
            return math.nan

    return whole if item is None else part
