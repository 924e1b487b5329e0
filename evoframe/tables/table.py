"""From a file's columns to the rows to fit."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.classes import as_classes
from evoframe.dataset import Dataset, tells_runs_apart
from evoframe.encodings import Elapsed, Encoding, Encodings, Labels
from evoframe.errors import DataError
from evoframe.tables import outcomes
from evoframe.tables.advice import count_rows, look_alikes, remedy
from evoframe.tables.censoring import lifted_by_noise
from evoframe.tables.column import Column
from evoframe.tables.default_roles import default_features, default_target, without
from evoframe.tables.named_columns import NamedColumns


class Table(NamedColumns):
    """What `read_table` found. Its notes say what was left out or assumed."""

    def dataset(
        self,
        target: str | Sequence[str] | None = None,
        features: Sequence[str] = (),
        ignore: Sequence[str] = (),
        weights: str | None = None,
        sigma: str | None = None,
        encodings: Encodings | None = None,
        trials: str | None = None,
        *,
        groups: Sequence[str] = (),
        categories: bool = False,
    ) -> Dataset:
        """The complete rows. By default the last column is the target and the other numbers are features.

        `weights` names a column of row weights, and `sigma` one of the target's standard deviations.
        With `trials`, the target counts successes, and becomes their share. A target of words has `classes`.
        With another dataset's `encodings`, dates are counted as they are there.
        The columns in `groups` are inputs whatever they hold, and with `categories` so are words that repeat.
        """
        weighting = self._weighting(weights, sigma, trials)
        chosen = [self.column(name) for name in features]
        keys = without([*dict.fromkeys(map(self.column, groups))], chosen)
        taken = [*weighting, *chosen, *keys, *map(self.column, ignore)]
        free = without(self.columns, taken)
        named = [target] if isinstance(target, str) else target
        targets = [self.column(name) for name in named] if named else [default_target(free, self.notes)]
        self._distinct(taken + targets)
        others = chosen or without(free, targets)
        labels = {} if encodings is not None else self._labels_of(groups, others if categories else [])
        if not chosen:
            keys += [column for column in others if column.name in labels]
            chosen = default_features(without(others, keys), targets[0], self.notes, may_be_none=bool(keys))
        chosen = chosen + keys if features else sorted(chosen + keys, key=self.columns.index)

        used = [column.name for column in chosen + targets + weighting]
        if encodings is None:
            encodings = {c.name: Elapsed.of(self._times(c)) for c in chosen if c.holds_times}
            encodings = {**encodings, **labels}
        classes = None if trials or targets[1:] else outcomes.class_labels(targets[0])
        values, numbers = self._data_rows(
            used, {**encodings, targets[0].name: classes} if classes else encodings
        )
        values, numbers = self._without_biased(values, numbers, len(chosen), targets)
        values, numbers = self._complete_rows(used, values, numbers)
        X, y, scale = np.split(values, [len(chosen), len(chosen) + len(targets)], axis=1)
        row_weights = _weights(scale[:, 0], numbers, used[-1], bool(sigma)) if weighting else None
        if row_weights is not None and not row_weights.all():
            self.notes.append(f"Left out {count_rows(numbers[row_weights == 0])} of weight 0.")
        y = outcomes.shares(y, scale, numbers, used[-1]) if trials else y
        data = Dataset.of(X, y, row_weights, used[: len(chosen)], [c.name for c in targets], numbers)
        data = replace(data, cells=self._first_cells(), encodings=encodings)
        return as_classes(data, outcomes.class_names(classes)) if classes else data

    def courses(
        self,
        time: str,
        group: str | None = None,
        states: Sequence[str] = (),
        inputs: Sequence[str] = (),
        ignore: Sequence[str] = (),
        weights: str | None = None,
        sigma: str | None = None,
    ) -> Dataset:
        """Time courses: the time, any group and the inputs, in that order, with the states as targets.

        By default the states are all other columns of numbers. A missing state or input stays, as NaN.
        """
        weighting = self._weighting(weights, sigma)
        keys = [self.column(name) for name in (time, group) if name]
        chosen, targets = [*keys, *map(self.column, inputs)], [self.column(name) for name in states]
        free = without(
            self.columns, self._distinct([*chosen, *targets, *weighting, *map(self.column, ignore)])
        )
        if not targets:
            if times := [repr(column.name) for column in free if column.holds_times]:
                self.notes.append(f"Left out the dates or times in {', '.join(times)}.")
            targets = default_features(
                [column for column in free if not column.holds_times], keys[0], self.notes
            )
        encodings: dict[str, Encoding] = {c.name: Labels.of(self.labels(c.name)) for c in keys[1:] if c.words}
        if keys[0].holds_times:
            encodings[keys[0].name] = Elapsed.of(self._times(keys[0]))
        if not group:
            self._refuse_unnamed_runs(keys[0], [*free, *chosen[1:]], encodings)

        used = [column.name for column in chosen + targets + weighting]
        values, numbers = self._complete_rows(
            used, *self._data_rows(used, encodings), [c.name for c in chosen[len(keys) :] + targets]
        )
        X, y, scale = np.split(values, [len(chosen), len(chosen) + len(targets)], axis=1)
        row_weights = _weights(scale[:, 0], numbers, used[-1], bool(sigma)) if weighting else None
        data = Dataset.of(
            X, y, row_weights, used[: len(chosen)], [c.name for c in targets], numbers, gaps=True
        )
        return replace(data, encodings=encodings)

    def _weighting(self, weights: str | None, sigma: str | None, trials: str | None = None) -> list[Column]:
        """The one column that weighs the rows, if there is any."""
        if weights and sigma:
            raise DataError("give a column of weights or one of standard deviations, not both")
        if trials and (weights or sigma):
            raise DataError("the trials are the rows' weights; give no others")
        return [self.column(name) for name in (weights, sigma, trials) if name]

    def _refuse_unnamed_runs(self, time: Column, others: list[Column], encodings: Encodings) -> None:
        """Taken for one run, or their label for a state, they would give wrong equations."""
        times = self.matrix([time.name], encodings)[:, 0]
        for column in others if len(np.unique(times)) < len(times) else ():
            if column.is_numeric or column.may_be_category:
                labels = (
                    self.labels(column.name) if column.words else np.nan_to_num(column.values[: len(times)])
                )
                if tells_runs_apart(times, labels):
                    raise DataError(
                        f"the times repeat, and {column.name!r} tells the rows apart; if it marks runs, pass "
                        "--group with such a column, and if it marks repeated measurements of one, --ignore"
                    )

    def _labels_of(self, groups: Sequence[str], others: list[Column]) -> dict[str, Labels]:
        """For the groups that are no numbers, and for the other columns that are categories."""
        found, are_data = {}, ~np.isin(self.row_numbers, self.summary_rows)
        for column in (column for column in others if column.may_be_category):
            if labels := Labels.of_category([*compress(self.labels(column.name), are_data)]):
                found[column.name] = labels
                if not column.forms and (way_out := remedy(labels.names[0])):
                    self.notes.append(f"Took {column.name!r} as labels. If it is a quantity, {way_out}.")
        for column in map(self.column, groups):
            if column.words:
                found[column.name] = Labels.of(self.labels(column.name))
        for name, labels in found.items():
            if pair := look_alikes(labels.names):
                self.notes.append(
                    f"In {name!r}, {pair} count as two groups; if they are one, spell them alike."
                )
        return found

    def _data_rows(self, names: list[str], encodings: Encodings) -> tuple[Floats, Indices]:
        values, numbers = self.matrix(names, encodings), self.row_numbers
        if self.summary_rows:
            self.notes.append(f"Left out {count_rows(self.summary_rows)} of totals or statistics.")
            are_data = ~np.isin(numbers, self.summary_rows)
            values, numbers = values[are_data], numbers[are_data]
        return values, numbers

    def _without_biased(
        self, values: Floats, numbers: Indices, inputs: int, targets: Sequence[Column]
    ) -> tuple[Floats, Indices]:
        """`values` has the inputs first, and then the targets."""
        for place, target in enumerate(targets, inputs):
            for sign, rows in (1, target.rows_below), (-1, target.rows_above):
                if not rows:
                    continue
                biased = lifted_by_noise(values[:, :inputs], sign * values[:, place], np.isin(numbers, rows))
                if biased.any():
                    self.notes.append(
                        f"Left out {count_rows(numbers[biased])} among the limits of {target.name!r}: "
                        "only noise takes a value past the limit there."
                    )
                    values, numbers = values[~biased], numbers[~biased]
        return values, numbers

    def _complete_rows(
        self, names: list[str], values: Floats, numbers: Indices, may_lack: Sequence[str] = ()
    ) -> tuple[Floats, Indices]:
        gaps = np.isnan(values)
        gaps[:, [names.index(name) for name in may_lack]] = False
        incomplete = gaps.any(axis=1)
        if not incomplete.any():
            return values, numbers
        counts = ", ".join(f"{n:,} in {name!r}" for name, n in zip(names, gaps.sum(axis=0), strict=True) if n)
        if incomplete.all():
            raise DataError(f"every row has a missing value ({counts}); --ignore leaves a column out")
        self.notes.append(f"Left out {count_rows(numbers[incomplete])} with missing values: {counts}.")
        return values[~incomplete], numbers[~incomplete]


def _weights(values: Floats, row_numbers: Indices, name: str, are_deviations: bool) -> Floats:
    invalid = values <= 0 if are_deviations else values < 0
    if invalid.any():
        rule = "a standard deviation must be positive" if are_deviations else "a weight cannot be negative"
        raise DataError(f"row {row_numbers[invalid][0]}, column {name!r}: {rule}, not {values[invalid][0]:g}")
    return values**-2.0 if are_deviations else values
