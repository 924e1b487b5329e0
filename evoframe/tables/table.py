"""Named columns, and the choice among them of what to fit or to predict from."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.classes import as_classes
from evoframe.containers import require_columns
from evoframe.dataset import Dataset, tells_runs_apart
from evoframe.dates import Times, parse_time, read_times
from evoframe.encodings import Elapsed, Encoding, Encodings, Labels
from evoframe.errors import DataError, unknown
from evoframe.tables import outcomes
from evoframe.tables.advice import remedy
from evoframe.tables.cells import PERCENT, TRUTH, Form, is_missing
from evoframe.tables.column import Column
from evoframe.tables.names import bare_name, tidy_name
from evoframe.tables.writing import cell_name

_NOWHERE = -1
"""The position of a column that is not in the file."""
_READ_AS: dict[Form, str] = {
    PERCENT: "percentages as fractions, so 5% is 0.05",
    TRUTH: "true as 1 and false as 0",
}


def count_rows(numbers: Sequence[int] | Indices) -> str:
    """Such as `2 rows (4, 9)`."""
    listed = ", ".join(map(str, numbers[:5])) + (", ..." if len(numbers) > 5 else "")
    return f"row {listed}" if len(numbers) == 1 else f"{len(numbers):,} rows ({listed})"


@dataclass(eq=False)
class Table:
    """What `read_table` found. A cell that cannot be read is an error only once its column is used."""

    columns: list[Column]
    row_numbers: Indices
    """Where each row stands in the file."""
    notes: list[str] = field(default_factory=list)
    """One sentence for everything that was left out or assumed. `matrix` and `dataset` add theirs."""
    summary_rows: Sequence[int] = ()
    """The numbers of the rows that hold totals or statistics of the others."""
    sideways_rows: Sequence[int] = ()
    """For a table that lies on its side, the file's row for each column's position."""
    date_order: str | None = None
    source: str = ""
    """Its file or sheet, where it is one of several."""
    _read_times: dict[Column, Times] = field(default_factory=dict, init=False, repr=False)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {c.heading: c for c in reversed(self.columns) if c.heading} | {c.name: c for c in self.columns}

    def column(self, name: str) -> Column:
        """The column of that name; failing that, in any letter case; failing that, without its unit."""
        if (wanted := tidy_name(name)) in self._by_name:
            return self._by_name[wanted]
        for matches in (
            [c for c in self.columns if c.name.casefold() == wanted.casefold()],
            [c for c in self.columns if bare_name(c.name).casefold() == wanted.casefold()],
        ):
            if len(matches) > 1:
                raise DataError(f"{name!r} could be the column {' or '.join(repr(c.name) for c in matches)}")
            if matches:
                return matches[0]
        raise DataError(unknown("column", name, self.names))

    def has(self, name: str) -> bool:
        """Whether `column` would find it."""
        with suppress(DataError):
            return bool(self.column(name))
        return False

    def add_column(self, name: str, values: Floats) -> None:
        """One that was worked out from the others, with NaN where it is missing."""
        column = Column(tidy_name(name), _NOWHERE, self.columns[0].number_format)
        column.add(self.row_numbers, [""] * len(values), values)
        self.columns.append(column)
        self._by_name[column.name] = column

    def require(self, names: Iterable[str]) -> None:
        """Insist on a model's own columns. The loose matching of `column` is for names that people type."""
        absent = [name for name in map(tidy_name, names) if name not in self._by_name]
        require_columns(absent, self.names, "the table")

    def matrix(self, names: Sequence[str], encodings: Encodings | None = None) -> Floats:
        """Every row of the named columns, shape `(rows, names)`, with NaN where a value is missing.

        `encodings` are those of the model that is to take them.
        """
        columns = self._distinct([self.column(name) for name in names])
        values = np.empty((len(columns), len(self.row_numbers)))
        for row, name, column in zip(values, names, columns, strict=True):
            if encodings and name in encodings:
                cells = self.labels(name) if isinstance(encodings[name], Labels) else self._times(column)
                row[:] = encodings[name].encode(cells, partial(self._place, column))
            else:
                row[:] = column.checked_values()[: len(row)]
        for form, meaning in _READ_AS.items():
            if marked := [repr(column.name) for column in columns if form in column.forms]:
                self.notes.append(f"Read {meaning}: {', '.join(marked)}.")
        if limits := [f"{column.limit} of {column.name!r}" for column in columns if column.limit]:
            self.notes.append(f"A limit is no measurement, and counts as missing: {', '.join(limits)}.")
        return values.T

    def labels(self, name: str) -> list[str]:
        """A column's cells as the names of groups. One that is written only once holds for the rows below."""
        labels = self.column(name).labels()[: len(self.row_numbers)]
        for index in np.flatnonzero(np.isin(self.row_numbers, self.summary_rows)).tolist():
            labels[index] = ""
        written = list(filter(None, labels))
        if labels[0] and 1 < len(set(written)) == len(written) <= len(labels) / 2:
            for row in range(1, len(labels)):
                labels[row] = labels[row] or labels[row - 1]
        return labels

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
        if weights and sigma:
            raise DataError("give a column of weights or one of standard deviations, not both")
        if trials and (weights or sigma):
            raise DataError("the trials are the rows' weights; give no others")
        weighting = [self.column(name) for name in (weights, sigma, trials) if name]
        chosen = [self.column(name) for name in features]
        keys = _without([*dict.fromkeys(map(self.column, groups))], chosen)
        taken = [*weighting, *chosen, *keys, *map(self.column, ignore)]
        free = _without(self.columns, taken)
        named = [target] if isinstance(target, str) else target
        targets = [self.column(name) for name in named] if named else [self._default_target(free)]
        self._distinct(taken + targets)
        others = chosen or _without(free, targets)
        labels = {} if encodings is not None else self._labels_of(groups, others if categories else [])
        if not chosen:
            keys += [column for column in others if column.name in labels]
            chosen = self._default_features(_without(others, keys), targets[0], may_be_none=bool(keys))
        chosen = chosen + keys if features else sorted(chosen + keys, key=self.columns.index)

        used = [column.name for column in chosen + targets + weighting]
        if encodings is None:
            encodings = {c.name: Elapsed.of(self._times(c)) for c in chosen if c.holds_times}
            encodings = {**encodings, **labels}
        classes = None if trials or targets[1:] else outcomes.class_labels(targets[0])
        values, numbers = self._complete_rows(
            used, {**encodings, targets[0].name: classes} if classes else encodings
        )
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
        if weights and sigma:
            raise DataError("give a column of weights or one of standard deviations, not both")
        keys, weighting = (
            [self.column(name) for name in pair if name] for pair in ((time, group), (weights, sigma))
        )
        chosen, targets = [*keys, *map(self.column, inputs)], [self.column(name) for name in states]
        free = _without(
            self.columns, self._distinct([*chosen, *targets, *weighting, *map(self.column, ignore)])
        )
        if not targets:
            if times := [repr(column.name) for column in free if column.holds_times]:
                self.notes.append(f"Left out the dates or times in {', '.join(times)}.")
            targets = self._default_features([column for column in free if not column.holds_times], keys[0])
        encodings: dict[str, Encoding] = {c.name: Labels.of(self.labels(c.name)) for c in keys[1:] if c.words}
        if keys[0].holds_times:
            encodings[keys[0].name] = Elapsed.of(self._times(keys[0]))
        if not group:
            self._refuse_unnamed_runs(keys[0], [*free, *chosen[1:]], encodings)

        used = [column.name for column in chosen + targets + weighting]
        values, numbers = self._complete_rows(
            used, encodings, [c.name for c in chosen[len(keys) :] + targets]
        )
        X, y, scale = np.split(values, [len(chosen), len(chosen) + len(targets)], axis=1)
        row_weights = _weights(scale[:, 0], numbers, used[-1], bool(sigma)) if weighting else None
        data = Dataset.of(
            X, y, row_weights, used[: len(chosen)], [c.name for c in targets], numbers, gaps=True
        )
        return replace(data, encodings=encodings)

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
        found = {}
        for column in others:
            if column.may_be_category and (labels := Labels.of_category(self.labels(column.name))):
                found[column.name] = labels
                if not column.forms and (way_out := remedy(labels.names[0])):
                    self.notes.append(f"Took {column.name!r} as labels. If it is a quantity, {way_out}.")
        for column in map(self.column, groups):
            if column.words:
                found[column.name] = Labels.of(self.labels(column.name))
        return found

    def _times(self, column: Column) -> Times:
        if column not in self._read_times:
            if column.numbers and not column.holds_times:
                raise DataError(
                    f"the model takes dates or times in {column.name!r}, and the table has numbers"
                )
            if not column.holds_times:
                column.checked_values()  # it may only be empty
            skipped, rows = set(self.summary_rows), self.row_numbers.tolist()
            written = zip(rows, column.texts + [""] * (len(rows) - len(column.texts)), strict=False)
            texts = ["" if row in skipped or is_missing(text) else text for row, text in written]
            way_out = "pass --date-order dmy or mdy, or --ignore the column"
            self._read_times[column] = read_times(
                texts, partial(self._place, column), self.date_order, way_out
            )
        return self._read_times[column]

    def _place(self, column: Column, index: int) -> str:
        return f"row {self.row_numbers[index]}, column {column.name!r}"

    def _first_cells(self) -> dict[str, str]:
        first, columns = int(self.row_numbers[0]), [c for c in self.columns if c.position != _NOWHERE]
        if rows := self.sideways_rows:
            return {column.name: cell_name(first - 1, rows[column.position]) for column in columns}
        row = max(first, 2)  # Parquet has no row for its names, and a sheet needs one
        return {column.name: cell_name(column.position, row) for column in columns}

    @staticmethod
    def _distinct(columns: list[Column]) -> list[Column]:
        if len(set(columns)) < len(columns):
            repeated = next(column for column in columns if columns.count(column) > 1)
            raise DataError(f"the column {repeated.name!r} is asked for twice; it can have only one role")
        return columns

    def _default_target(self, free: list[Column]) -> Column:
        """The last column, not counting remarks. One such as `5 kg` is meant, and must be corrected."""
        classes = outcomes.class_labels(free[-1]) if free else None
        if classes and len(classes.names) > 1 and (outcomes.are_answers(classes) or len(free) == 2):
            return free[-1]
        for column in reversed(free):
            if column.is_numeric:
                if column is not free[-1]:
                    self.notes.append(f"Took {column.name!r}, the last column of numbers, as the target.")
                if classes and len(classes.names) > 1:
                    self.notes.append(f"To tell the classes of {free[-1].name!r}, name it with --target.")
                return column
            if column.holds_times:
                if not (first := parse_time(column.unread[0].text)) or first.has_date:
                    continue
                raise DataError(
                    f"the default target {column.name!r} holds times, such as {column.unread[0]}, which "
                    "can only be inputs; give them as numbers, or pass --target to explain another column"
                )
            if column.obstacle:
                raise DataError(
                    f"the default target {column.obstacle}; or pass --target to explain another column"
                )
        raise DataError("there is no column of numbers left to be the target")

    def _default_features(
        self, columns: list[Column], target: Column, may_be_none: bool = False
    ) -> list[Column]:
        usable = [c for c in columns if c.is_numeric or (c.holds_times and len({*c.texts} - {""}) > 1)]
        others = _without(columns, usable)
        text, empty = [c.name for c in others if c.words], [c.name for c in others if not c.words]
        for names, content in ((text, "text"), (empty, "no values")):
            if names:
                count = "1 column" if len(names) == 1 else f"{len(names)} columns"
                self.notes.append(f"Left out {count} with {content}: {', '.join(map(repr, names))}.")
        obstacles = [c.obstacle for c in others if not c.holds_times and c.obstacle]
        if not (usable or may_be_none):
            raise DataError(
                "; ".join([f"there is no column of numbers to explain {target.name!r} with", *obstacles[:1]])
            )
        self.notes += [f"The column {obstacle}." for obstacle in obstacles[:1]]
        return usable

    def _complete_rows(
        self, names: list[str], encodings: Encodings, may_lack: Sequence[str] = ()
    ) -> tuple[Floats, Indices]:
        values, numbers = self.matrix(names, encodings), self.row_numbers
        if self.summary_rows:
            self.notes.append(f"Left out {count_rows(self.summary_rows)} of totals or statistics.")
            are_data = ~np.isin(numbers, self.summary_rows)
            values, numbers = values[are_data], numbers[are_data]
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


def _without(columns: list[Column], others: list[Column]) -> list[Column]:
    unwanted = set(others)
    return [column for column in columns if column not in unwanted]


def _weights(values: Floats, row_numbers: Indices, name: str, are_deviations: bool) -> Floats:
    invalid = values <= 0 if are_deviations else values < 0
    if invalid.any():
        rule = "a standard deviation must be positive" if are_deviations else "a weight cannot be negative"
        raise DataError(f"row {row_numbers[invalid][0]}, column {name!r}: {rule}, not {values[invalid][0]:g}")
    return values**-2.0 if are_deviations else values
