"""Targets that are no measurements: words that name classes, and successes out of trials."""

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.classes import MOST_CLASSES
from evoframe.encodings import Labels
from evoframe.errors import DataError
from evoframe.tables.column import Column

_ANSWERS = {"yes": "yes", "y": "yes", "no": "no", "n": "no"}


def class_labels(column: Column) -> Labels | None:
    """If the column holds a few words, of which some repeat."""
    if column.is_numeric or column.holds_times or column.obstacle or len({*column.texts}) > 2 * MOST_CLASSES:
        return None
    labels = Labels.of(column.labels())
    return labels if 0 < len(labels.names) <= min(MOST_CLASSES, max(2, len(column.texts) - 1)) else None


def are_answers(labels: Labels) -> bool:
    return all(name.casefold() in _ANSWERS for name in labels.names)


def class_names(labels: Labels) -> list[str]:
    """Each label's class. Several spellings of yes are one."""
    if are_answers(labels):
        answers = [_ANSWERS[name.casefold()] for name in labels.names]
        return answers if len({*answers}) < len(answers) else list(labels.names)
    return list(labels.names)


def shares(successes: Floats, trials: Floats, row_numbers: Indices, name: str) -> Floats:
    if successes.shape != trials.shape:
        raise DataError("a column of trials goes with one target")
    is_invalid = (successes < 0) | (successes > trials) | (successes % 1 != 0) | (trials % 1 != 0)
    for row in np.flatnonzero(is_invalid)[:1]:
        raise DataError(
            f"row {row_numbers[row]}: {successes[row, 0]:g} successes out of {trials[row, 0]:g} in {name!r}; "
            "both must be whole numbers, with no more successes than trials"
        )
    return successes / np.maximum(trials, 1)
