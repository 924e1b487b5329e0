"""The promises that every kind of part makes, and the means to tell when one is broken."""

import random
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

VALID = "valid in, valid out"
UNTOUCHED = "inputs untouched"
REPEATABLE = "same seed, same result"
NO_GLOBALS = "no global random state"
SHAPES = "shapes and dtypes"
NO_ERRORS = "no errors at any size"


class Breach(Exception):
    """A broken promise. Its notes describe the example that shows it."""

    def __init__(self, promise: str, detail: str) -> None:
        super().__init__(f"{promise}: {detail}")
        self.culprit: str | None = None
        """In a chain, the operator that was running."""

    @classmethod
    def of(cls, error: Exception) -> Breach:
        if isinstance(error, Breach):
            return error
        frames = traceback.extract_tb(error.__traceback__)
        place = [frame for frame in frames if "numpy" not in Path(frame.filename).parts][-1]
        breach = cls(NO_ERRORS, f"{type(error).__name__}: {error} ({place.filename}:{place.lineno})")
        breach.__cause__ = error
        for note in getattr(error, "__notes__", ()):
            breach.add_note(note)
        return breach


def require(kept: object, promise: str, detail: str) -> None:
    if not kept:
        raise Breach(promise, detail)


@contextmanager
def untouched(**inputs: Any) -> Iterator[None]:
    before = {name: fingerprint(value) for name, value in inputs.items()}
    yield
    for name, value in inputs.items():
        require(fingerprint(value) == before[name], UNTOUCHED, f"it changed its {name}; work on a copy")


@contextmanager
def no_global_randomness() -> Iterator[None]:
    before = _global_states()
    yield
    for module, state in _global_states().items():
        require(state == before[module], NO_GLOBALS, f"it used `{module}`; draw from the `rng` argument")


def _global_states() -> dict[str, Any]:
    return {"random": random.getstate(), "numpy.random": fingerprint(np.random.get_state())}  # noqa: NPY002


def fingerprint(value: Any) -> Any:
    """A snapshot that is equal for equal contents, be they arrays, NaN or objects with no `==`."""
    match value:
        case np.ndarray() if not value.dtype.hasobject:
            unsigned_zeros = value + 0.0 if value.dtype.kind == "f" else value
            return str(value.dtype), value.shape, unsigned_zeros.tobytes()
        case np.ndarray() | np.generic():
            return fingerprint(value.tolist())
        case float() | complex():
            return repr(value + 0.0)
        case None | int() | str() | bytes():
            return value
        case Mapping():
            return {key: fingerprint(item) for key, item in value.items()}
        case list() | tuple():
            return [fingerprint(item) for item in value]
        case set() | frozenset():
            return sorted(repr(fingerprint(item)) for item in value)
        case _ if callable(value):
            return getattr(value, "__name__", type(value).__name__)
        case _ if is_dataclass(value):
            return [fingerprint(getattr(value, field.name)) for field in fields(value) if field.compare]
    return type(value).__name__, fingerprint(value.__getstate__()) or repr(value)
