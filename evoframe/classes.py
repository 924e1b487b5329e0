"""A target that names a class: recognising one, and putting its classes in order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset, Label
from evoframe.errors import DataError

MOST_CLASSES = 30
SWITCH_POSITIONS = 4
"""An input with no more values than this is a switch."""
_ORDERING_ROWS = 5000


def as_classes(data: Dataset, labels: Sequence[Label] | None = None) -> Dataset:
    """With a class for each value of the target. Given `labels`, those values are places among them.

    Of two classes, the later in order is the one whose log-odds are fitted. More are told apart one at a
    time, from the last, so those that stand most clearly apart come last.
    """
    if data.target.ndim != 1:
        raise DataError(f"classes need one target, not {data.target_name}")
    data = replace(data, classes=tuple(labels or ()))
    classes = sorted({_label(data, value) for value in np.unique(data.target).tolist()}, key=in_order)
    if len(classes) == 1:
        raise DataError(f"{data.target_name!r} has one class only, {classes[0]!r}; there is nothing to tell")
    if len(classes) > MOST_CLASSES:
        raise DataError(
            f"{data.target_name!r} has {len(classes):,} different values; the limit is {MOST_CLASSES} classes"
        )
    coded = with_classes_of(data, classes)
    return with_classes_of(coded, [classes[code] for code in _clearest_last(coded)])


def with_classes_of(data: Dataset, classes: Sequence[Label]) -> Dataset:
    """Numbered by their places among another table's classes."""
    values, codes = np.unique(data.target, return_inverse=True)
    own = [_label(data, value) for value in values.tolist()]
    if stray := [label for label in own if label not in classes]:
        raise DataError(f"{data.target_name!r} has the class {stray[0]!r}, which no fitted row has")
    places = np.array([classes.index(label) for label in own], np.float64)
    return replace(data, target=places[codes], classes=tuple(classes))


def in_order(label: Label) -> tuple[str, Label]:
    """The key that sorts numbers by size, and words as a dictionary does."""
    return label.casefold() if isinstance(label, str) else "", label


def is_yes_or_no(data: Dataset) -> bool:
    """Whether the target is 0 or 1 by chance. One that switches decide, as in a truth table, is a law."""
    if data.target.ndim != 1 or not np.array_equal(np.unique(data.target), [0, 1]):
        return False
    switches = np.array([len(np.unique(column)) <= SWITCH_POSITIONS for column in data.columns])
    settings = np.unique(data.columns[switches], axis=1).shape[1] if switches.any() else 1
    is_decided = np.unique(np.vstack([data.columns[switches], data.target]), axis=1).shape[1] == settings
    return not (is_decided and (switches.all() or data.rows >= 2 * settings))


def _clearest_last(data: Dataset) -> list[int]:
    remaining, last = list(range(len(data.classes))), list[int]()
    data = data.sample(_ORDERING_ROWS)
    while len(remaining) > 2:
        rows = data.take(np.isin(data.target, remaining))
        last.insert(0, remaining.pop(int(_linear_shares(rows, remaining).argmax())))
    return remaining + last


def _linear_shares(data: Dataset, codes: Sequence[int]) -> Floats:
    """For each class, the share of its indicator's variance that a linear formula explains."""
    if not data.rows:
        return np.zeros(len(codes))
    table = np.column_stack([data.columns.T, np.equal.outer(data.target, codes)])
    table = (table - np.average(table, axis=0, weights=data.weights)) * np.sqrt(data.weights)[:, None]
    sizes = np.hypot.reduce(table, axis=0)
    inputs, indicators = np.hsplit(table / np.where(sizes > 0, sizes, 1), [len(data.columns)])
    shares: Floats = ((inputs @ np.linalg.lstsq(inputs, indicators)[0]) ** 2).sum(axis=0).round(9)
    return shares


def _label(data: Dataset, value: float) -> Label:
    if data.classes:
        return data.classes[int(value)]
    return int(value) if value.is_integer() else value
