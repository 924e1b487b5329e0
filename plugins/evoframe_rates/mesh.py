"""The intervals on which equations are solved beside the measurements."""

from functools import cached_property, lru_cache

import numpy as np

from evoframe import Floats, Indices
from evoframe_rates.collocation import ORDER, PLACES, STAGES
from evoframe_rates.courses import Courses, interpolated

SMALL_SHARE, LEAST_SIZE = 1e-3, 1e-4
"""Below this share of its scale an amount is solved for relative to itself, down to a least size."""
LOCAL_ERROR = 0.05
"""The error of integration to aim for, as a share of the noise."""
MOST_PIECES, SPARE_INTERVALS = 32, 1500
TOO_COARSE, TOO_FINE = 1.25, 0.7
"""A mesh stays until some row wants so many times its pieces, or all together so few."""


class Mesh:
    """The time before each row is cut into so many equal `pieces`. A run starts with one of no width.

    Its arrays have an entry for each interval.
    """

    def __init__(self, courses: Courses, pieces: Indices) -> None:
        self.courses, self.pieces = courses, pieces
        self.rows = rows = np.repeat(np.arange(len(courses)), pieces)
        self.ends = pieces.cumsum() - 1
        """The interval that ends at each row."""
        self.widths, self.starts = (courses.steps / pieces)[rows], courses.starts[rows]
        to_come = self.ends[rows] - np.arange(len(rows))
        self.times = courses.times[rows, None] - self.widths[:, None] * (to_come[:, None] + 1 - PLACES)
        """Shape `(intervals, stages)`."""
        self.values = np.full((len(rows), courses.values.shape[1]), np.nan)
        self.values[self.ends] = courses.values
        self.weights = courses.weights[rows]

    @staticmethod
    def of(courses: Courses, pieces: Indices) -> Mesh:
        return _mesh(courses, pieces.astype(np.intp).tobytes())

    @cached_property
    def each_run(self) -> list[slice]:
        return [slice(self.ends[run.start], self.ends[run.stop - 1] + 1) for run in self.courses.each_run]

    @cached_property
    def drivers(self) -> Floats:
        """The inputs and then the time, at every stage: shape `(inputs + 1, intervals * stages)`."""
        courses, found = self.courses, np.empty((self.courses.inputs.shape[1] + 1, *self.times.shape))
        found[-1] = self.times
        for rows, intervals in zip(courses.each_run, self.each_run, strict=True):
            for column, values in enumerate(courses.inputs[rows].T):
                found[column, intervals] = interpolated(courses.times[rows], values)(self.times[intervals])
        return found.reshape(len(found), -1)

    @cached_property
    def sizes(self) -> Floats:
        """Each state's scale in each interval; less where an amount is down by many powers of ten."""
        values, scales = self.courses.values, self.courses.scales
        is_amount = (values > 0).any(axis=0) != (values < 0).any(axis=0)
        local = np.clip(np.abs(self.through_the_rows()[:, -1]) / SMALL_SHARE, LEAST_SIZE * scales, scales)
        is_known = (
            np.add.reduceat(~np.isnan(self.values), np.flatnonzero(self.starts))[self.starts.cumsum() - 1] > 0
        )
        return np.where(is_amount & is_known, local, scales)

    def columns(self, states: Floats) -> Floats:
        """What the formulas read at every stage, for states of shape `(intervals, stages, states)`."""
        return np.concatenate([states.reshape(-1, states.shape[2]).T, self.drivers])

    def through_the_rows(self) -> Floats:
        """States that join the measurements by straight lines, and are 0 where there are none."""
        courses, states = self.courses, np.zeros((*self.times.shape, self.values.shape[1]))
        for rows, intervals in zip(courses.each_run, self.each_run, strict=True):
            for state, values in enumerate(courses.values[rows].T):
                if (known := ~np.isnan(values)).any():
                    times = courses.times[rows][known]
                    states[intervals, :, state] = np.interp(self.times[intervals], times, values[known])
        return states

    def adapted(self, errors: Floats) -> Mesh:
        """A mesh for these errors in each interval, which are shares of the noise. Itself if it will do."""
        worst, least = np.maximum.reduceat(errors, self.ends - self.pieces + 1), self.courses.first_pieces
        wanted = self.pieces * (worst / LOCAL_ERROR) ** (1 / (ORDER + 1))
        extra = (np.ceil(wanted).clip(max=MOST_PIECES) - least).clip(min=0)
        pieces = least + (extra * min(1, (SPARE_INTERVALS + len(least)) / (extra.sum() + 1))).astype(np.intp)
        is_coarse = (wanted > TOO_COARSE * self.pieces)[pieces > self.pieces].any()
        return Mesh.of(self.courses, pieces) if is_coarse or pieces.sum() < TOO_FINE * len(errors) else self

    def carried_over(self, other: Mesh, states: Floats) -> Floats:
        """States on another mesh of the same rows, interpolated to this one."""
        old, new = (mesh._places() for mesh in (other, self))
        columns = [np.interp(new, old, column) for column in states.reshape(len(old), -1).T]
        return np.stack(columns, axis=-1).reshape(len(self.widths), STAGES, -1)

    def _places(self) -> Floats:
        """Of the stages, in rows."""
        to_come = self.ends[self.rows] - np.arange(len(self.rows))
        behind = (to_come[:, None] + 1 - PLACES) / self.pieces[self.rows, None]
        return np.ravel(self.rows[:, None] - behind)


@lru_cache(maxsize=16)
def _mesh(courses: Courses, pieces: bytes) -> Mesh:
    return Mesh(courses, np.frombuffer(pieces, np.intp))
