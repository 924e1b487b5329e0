"""Data frames as scikit-learn can take them: their dates and labels become numbers."""

from collections.abc import Collection
from typing import Any

import numpy as np

from evoframe.containers import column_numbers, has_words, place_in
from evoframe.dates import holds_times, read_times
from evoframe.encodings import Elapsed, Encoding, Encodings, Labels
from evoframe.errors import DataError

_SAMPLED_ROWS = 100
_NOT_NUMBERS = ("str", "date", "time", "duration", "period", "categor", "enum")
"""How the names of such types start, in pandas and in Polars."""


def frame_encodings(frame: Any) -> dict[str, Encoding]:
    """For the columns of a pandas or Polars frame that hold dates or times."""
    return {
        name: Elapsed.of(read_times(frame[label], place_in(name)))
        for name, label in _frame_columns(frame).items()
        if holds_times(frame[label].head(_SAMPLED_ROWS).to_numpy())
    }


def frame_labels(frame: Any, groups: Collection[str]) -> dict[str, Encoding]:
    """For the `groups` that hold no numbers and for a frame's categories: declared, or words that repeat."""
    found: dict[str, Encoding] = {}
    for (name, label), kind in zip(_frame_columns(frame).items(), getattr(frame, "dtypes", ()), strict=False):
        is_declared = str(kind).lower().startswith(("categor", "enum"))
        if not (is_declared or str(kind).lower().startswith(("str", "object", *["date"] * (name in groups)))):
            continue
        values = frame[label].to_list()
        if name in groups or is_declared:
            found[name] = Labels.of(values, blank=name not in groups)
        elif (
            has_words([values[:_SAMPLED_ROWS]])
            and not holds_times(np.array(values[:_SAMPLED_ROWS], object))
            and (labels := Labels.of_category(values))
        ):
            found[name] = labels
    return found


def encoded_frame(frame: Any, encodings: Encodings) -> Any:
    """A copy with numbers in those columns."""
    for name, label in _frame_columns(frame).items() if encodings else ():
        if name in encodings:
            numbers = column_numbers(frame[label], name, encodings[name])
            if hasattr(frame, "with_columns"):
                frame = frame.with_columns(**{label: numbers})
            else:
                frame = frame.copy(deep=False)
                frame[label] = numbers
    return frame


def _frame_columns(frame: Any) -> dict[str, Any]:
    """Its labels by the names that a model gives them. Empty for what is no frame."""
    labels = list(frame.columns) if hasattr(frame, "columns") and hasattr(frame, "dtypes") else []
    return {label if isinstance(label, str) else f"x{place}": label for place, label in enumerate(labels)}


def as_table(X: Any, encodings: Encodings) -> Any:
    """A series or a flat list is one column. A flat array stays an error, as scikit-learn requires."""
    if hasattr(X, "to_frame"):
        frame = _numeric(encoded_frame(framed(X), encodings))
        return frame if X.name else frame.to_numpy()
    if isinstance(X, list | tuple) and X and np.isscalar(X[0]):
        return np.reshape(X, (-1, 1))
    if isinstance(X, np.ndarray) and X.dtype.kind in "Mm":  # scikit-learn would take its ticks for numbers
        raise DataError("X is an array of dates or durations; give them as a column of a frame")
    return _numeric(encoded_frame(X, encodings))


def framed(X: Any) -> Any:
    return X.rename(X.name or "x0").to_frame() if hasattr(X, "to_frame") else X


def _numeric(X: Any) -> Any:
    """Refuse by name a frame's text, and dates where the fit had none, which would be converted silently."""
    if hasattr(X, "columns") and hasattr(X, "dtypes"):
        kinds = zip(X.columns, map(str, X.dtypes), strict=True)
        if names := [repr(name) for name, kind in kinds if kind.lower().startswith(_NOT_NUMBERS)]:
            raise DataError(f"X has text or dates in {', '.join(names)}; drop or convert them")
    return X
