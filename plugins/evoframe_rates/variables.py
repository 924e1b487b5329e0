"""The parts that a table's columns play, and the courses that it holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoframe import DataError, Dataset, Floats, Labels
from evoframe.formula import split_header
from evoframe_rates.courses import Courses

LEAST_VALUES = 4
MOST_STATES, EXTREME = 12, 1e70
TURN_NOISES, TURN_SCALES = 4.0, 0.2
"""A course turns back if it retreats by so many of the largest usual errors, and by so much of its scale."""


@dataclass(frozen=True)
class Variables:
    time: str
    group: str | None
    measured: tuple[str, ...]
    inputs: tuple[str, ...]
    hidden: tuple[str, ...] = ()
    """States without a column: velocities, and those that only given equations name."""
    velocities: tuple[tuple[int, int], ...] = ()
    """Each state of second order, and the state that is its rate."""

    @property
    def states(self) -> tuple[str, ...]:
        return self.measured + self.hidden

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that a rate's formula reads."""
        return (*self.states, *self.inputs, self.time)

    @property
    def bare_names(self) -> tuple[str, ...]:
        """`names` without their units, where that leaves them different."""
        bare = [split_header(name)[0] for name in self.names]
        return tuple(
            own if bare.count(own) == 1 else name for own, name in zip(bare, self.names, strict=True)
        )

    def left_side(self, state: int) -> str:
        names = self.bare_names[state], self.bare_names[-1]
        return "/".join(f"d{name}" if len(name) == 1 and name != "d" else f"d({name})" for name in names)

    def velocity_of(self, state: str) -> str:
        (name, unit), per = split_header(state), split_header(self.time)[1]
        return f"{name}_dot [{quotient(unit, per)}]" if unit and per else f"{name}_dot"

    def units(self, given: Mapping[str, Any]) -> dict[str, str]:
        """Of each column that has one, from its header or else as given."""
        found = {}
        for header in self.names:
            name, unit = split_header(header)
            if unit := given.get(header, given.get(name, unit)):
                found[header] = str(unit)
        for state, velocity in self.velocities:
            if self.states[state] in found and self.time in found:
                found[self.states[velocity]] = quotient(found[self.states[state]], found[self.time])
        return found

    def courses(self, data: Dataset) -> Courses:
        times, groups = _column(data, self.time), self.run_codes(data)
        for name, column in ((self.time, times), (self.group, groups)):
            if np.isnan(column).any():
                raise DataError(f"{name!r} has no value in row {np.isnan(column).argmax()}")
        order = np.lexsort((times, groups))
        times, runs = times[order], np.unique(groups, return_inverse=True)[1][order]
        targets, names = data.target.reshape(data.rows, -1)[order], target_names(data)
        values = np.full((data.rows, len(self.states)), np.nan)
        values[:, : len(self.measured)] = targets[:, [names.index(name) for name in self.measured]]
        inputs = np.array([_column(data, name)[order] for name in self.inputs]).reshape(-1, data.rows).T
        weights = data.weights[order] / data.weights.mean()
        courses = Courses(times, runs, values, inputs, weights, order, np.ones(len(self.states)))
        self._check(courses)
        courses = courses.take(np.isin(runs, runs[~np.isnan(values).all(axis=1)]))  # the others have no start
        courses.scales[:] = self._scales(courses)
        return courses

    def run_codes(self, data: Dataset) -> Floats:
        return _column(data, self.group) if self.group else np.zeros(data.rows)

    def run_label(self, data: Dataset, code: float) -> str:
        if not self.group:
            return ""
        labels = data.encodings.get(self.group)
        return f"{self.group} {labels.named([code])[0] if isinstance(labels, Labels) else format(code, 'g')}"

    def _check(self, courses: Courses) -> None:
        if len(self.states) > MOST_STATES:
            raise DataError(
                f"{len(self.states)} states are more than the limit of {MOST_STATES}; choose some"
            )
        if repeated := [name for name in self.names if self.names.count(name) > 1]:
            raise DataError(f"two columns or states are named {repeated[0]!r}; rename one")
        if not courses.steps.any():
            within = f" within a run of {self.group!r}" if self.group else ""
            raise DataError(f"the time {self.time!r} never changes{within}")
        for name, count in zip(self.measured, np.isfinite(courses.values).sum(axis=0), strict=False):
            if count < LEAST_VALUES:
                raise DataError(f"a course needs {LEAST_VALUES} values or more, and {name!r} has {count}")
        for name, values in zip(
            (*self.measured, self.time), (*courses.values.T[: len(self.measured)], courses.steps), strict=True
        ):
            if (largest := np.nanmax(np.abs(values))) and not 1 / EXTREME < largest < EXTREME:
                raise DataError(f"{name!r} reaches {largest:.0e}, too extreme to work with; change its unit")
        for run in courses.each_run:
            for name, values in zip(self.inputs, courses.inputs[run].T, strict=True):
                if np.isnan(values).all():
                    raise DataError(f"the input {name!r} has no value in one of the runs")

    def _scales(self, courses: Courses) -> Floats:
        values, scales = courses.values[:, : len(self.measured)], np.empty(len(self.states))
        own = np.fmax(np.nanstd(values, axis=0), 1e-3 * np.nanmax(np.abs(values), axis=0))
        scales[: len(own)] = np.where(own > 0, own, 1.0)
        scales[len(own) :] = scales[: len(own)].max()
        for state, velocity in self.velocities:
            scales[velocity] = scales[state] * courses.pace
        return scales


def target_names(data: Dataset) -> tuple[str, ...]:
    return data.target_names or (data.target_name,)


def quotient(above: str, below: str) -> str:
    above, below = (unit if unit.isalnum() else f"({unit})" for unit in (above, below))
    return f"{above}/{below}"


def turns_back(courses: Courses) -> bool:
    """Whether the first state both rises and falls in a run, as no rate that it alone sets lets it."""
    enough = max(TURN_NOISES * courses.roughness(0.95)[0], TURN_SCALES * courses.scales[0])
    for run in courses.each_run:
        values = courses.values[run, 0][~np.isnan(courses.values[run, 0])]
        steady = np.median([values[:-2], values[1:-1], values[2:]], axis=0)  # one wild value is no turn
        if all((np.maximum.accumulate(way) - way).max(initial=0) > enough for way in (steady, -steady)):
            return True
    return False


def _column(data: Dataset, name: str) -> Floats:
    """A given equation may drive its state by another target, which then needs no equation of its own."""
    names: Sequence[str] = (*data.names, *target_names(data))
    column: Floats = [*data.columns, *data.target.reshape(data.rows, -1).T][names.index(name)]
    return column
