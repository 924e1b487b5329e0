"""Numbers from whatever holds them. Labels are matched and masks are heeded, never dropped."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evoframe.arrays import Floats, Mask
from evoframe.dates import holds_times
from evoframe.encodings import Encoding, Encodings, Labels
from evoframe.errors import DataError

_NOT_REAL = {"c": "complex ones are not supported", "M": "it holds dates", "m": "it holds durations"}


def as_numbers(values: ArrayLike, what: str) -> Floats:
    """A masked value becomes NaN."""
    try:
        if (array := np.asarray(values)).dtype.kind in _NOT_REAL:
            raise TypeError(_NOT_REAL[array.dtype.kind])
        numbers = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} must hold numbers: {error}") from None
    return numbers if (mask := _mask(values)) is None else np.where(mask, np.nan, numbers)


def unmasked_rows(*arrays: Any) -> Mask | None:
    """The rows in which no array has a masked value. None if that is all of them."""
    masks = [mask for mask in map(_mask, arrays) if mask is not None and mask.ndim]
    if len({len(mask) for mask in masks}) > 1:
        raise DataError("X, y and the weights need the same rows")
    return np.asarray(~np.column_stack(masks).any(axis=1)) if masks else None


def take_rows(values: Any, rows: Mask | None) -> Any:
    if rows is None or values is None:
        return values
    if len(values) != len(rows):
        raise DataError(f"X, y and the weights need the same rows, not {len(rows)} and {len(values)}")
    if hasattr(values, "iloc"):
        return values.iloc[rows]
    return values.filter(rows) if hasattr(values, "filter") else np.asanyarray(values)[rows]


def is_labelled(X: Any) -> bool:
    """Whether its columns, or the values in its rows, have names."""
    return bool(_labels(_first_row(X)) or _labels(X))


def has_columns(X: Any, names: Sequence[str]) -> bool:
    return set(names) <= set(_labels(X))


def input_rows(
    X: Any,
    names: Sequence[str],
    needed: Collection[str] | None = None,
    encodings: Encodings | None = None,
    optional: Collection[str] = (),
) -> Floats:
    """Shape `(rows, names)`. Whatever has labels is matched by them, and may lack the names not `needed`.

    The `optional` ones are read if X has them, and are otherwise NaN. An array has all of them or none.
    """
    if _labels(_first_row(X)):
        return np.concatenate([input_rows(row, names, needed, encodings, optional) for row in X])
    labels = _labels(X)
    if optional and (labels or np.shape(X)[1:] != (len(names),)):
        present = [name for name in names if name not in optional or name in labels]
        wanted = [name for name in present if name in optional or needed is None or name in needed]
        rows = input_rows(X, present, wanted, encodings)
        table = np.full((len(rows), len(names)), np.nan)
        table[:, [list(names).index(name) for name in present]] = rows
        return table
    if labels and not _is_the_only_column(X, labels, names):
        return _matched(X, labels, names, names if needed is None else needed, encodings or {})
    own = (encodings or {}).get(names[0]) if len(names) == 1 else None
    if own and (hasattr(X, "to_frame") or holds_times(np.ravel(X))):
        return own.encode(X, place_in(names[0]))[:, None]
    has_labels = any(isinstance(encoding, Labels) for encoding in (encodings or {}).values())
    if has_labels and has_words(X, len(names)):
        columns = np.array(X, object).reshape(-1, len(names)).T
        return input_rows(dict(zip(names, columns, strict=True)), names, needed, encodings)
    table = as_numbers(X, "X")
    if table.ndim < 2:
        table = table.reshape(-1, 1) if len(names) == 1 else table.reshape(1, -1)
    if table.shape[1:] != (len(names),):
        raise DataError(f"X has shape {np.shape(X)}, but the model takes rows of {len(names)} values")
    return table


def has_words(rows: Any, width: int | None = None) -> bool:
    """Whether rows, of this width, hold text that is no number."""
    if isinstance(rows, np.ndarray) and rows.dtype.kind not in "OU":
        return False
    cells = np.array(rows, object)
    try:
        np.array([cell for cell in cells.ravel() if isinstance(cell, str)], np.float64)
    except ValueError:
        return width in (None, 1, cells.shape[-1] if cells.ndim else 1)
    return False


def require_columns(needed: Iterable[str], labels: Sequence[Any], holder: str) -> None:
    """A model takes its own columns only: `t` is not `T`, and `T [degF]` is not `T [K]`."""
    counts = Counter(labels)
    for name in needed:
        if counts[name] != 1:
            message = f"the model needs one column named {name!r}, and {holder} has {counts[name] or 'none'}"
            if not counts[name] and (near := _near_misses(name, map(str, labels))):
                message += (
                    f"; if {' or '.join(map(repr, near))} is that quantity, in the same unit, rename it"
                )
            raise DataError(message)


def _near_misses(name: str, labels: Iterable[str]) -> list[str]:
    def stem(label: str) -> str:
        return re.split(r"[(\[]", label)[0].strip().casefold()

    stems = {label: stem(label) for label in labels}
    close = get_close_matches(stem(name), stems.values())
    return [label for label in stems if stems[label] in close][:3]


def _matched(
    X: Any, labels: list[Any], names: Sequence[str], needed: Collection[str], encodings: Encodings
) -> Floats:
    require_columns(needed, labels, "X")
    pick = partial(getattr, X) if isinstance(X, tuple) else X.__getitem__
    columns = {name: column_numbers(pick(name), name, encodings.get(name)) for name in needed}
    shapes = {column.shape for column in columns.values()} - {()} or {np.shape(pick(labels[0]))[:1] or (1,)}
    if len(shapes) > 1 or len(shape := shapes.pop()) > 1:
        raise DataError("the columns of X must be flat, and equally long")
    table = np.zeros((*shape, len(names)), order="F")
    for place, name in enumerate(names):
        if name in columns:
            table[:, place] = columns[name]
    return table


def column_numbers(values: Any, name: str, encoding: Encoding | None) -> Floats:
    if encoding is None:
        return as_numbers(values, f"column {name!r}")
    numbers = encoding.encode(values, place_in(name))
    return numbers if np.ndim(values) else numbers.reshape(())


def place_in(name: str) -> Callable[[int], str]:
    return lambda index: f"row {index}, column {name!r}"


def _labels(X: Any) -> list[Any]:
    if isinstance(X, np.ndarray | np.void):
        return list(X.dtype.names or ())
    holder = next(filter(partial(hasattr, type(X)), ("column_names", "columns", "_fields")), None)
    labels = list(getattr(X, holder) if holder else X.keys() if hasattr(X, "keys") else ())
    return labels if any(isinstance(label, str) for label in labels) else []


def _is_the_only_column(X: Any, labels: list[Any], names: Sequence[str]) -> bool:
    """A series that is cut from a frame has the rows' labels, and the column's name."""
    return hasattr(X, "to_frame") and list(names) == [X.name] and X.name not in labels


def _first_row(X: Any) -> Any:
    return X[0] if type(X) in (list, tuple) and X else None


def _mask(values: Any) -> Mask | None:
    """None if nothing is masked."""
    parts = values, _first_row(values)
    if not any(hasattr(type(part), "recordmask") for part in parts):  # which spares importing np.ma
        return None
    mask = np.ma.getmaskarray(np.ma.asarray(values))
    return mask if mask.any() else None
