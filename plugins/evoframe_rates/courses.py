"""Measured courses in order of time, and the mesh of intervals on which equations are solved beside them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from evoframe import Array, Floats, Indices, Mask
from evoframe_rates.collocation import PLACES, STAGES

LEAST_INTERVALS = 60
"""Between fewer rows than this, the first mesh has further points."""
SWITCH_SHARE = 0.5
"""An input that repeats its last value more often than this is a switch, and is held between the rows."""
SMALL_SHARE, LEAST_SIZE = 1e-3, 1e-4
"""Below this share of its scale an amount is solved for relative to itself, down to a least size."""
ONE_DEVIATION = 0.68
_ROUGHNESS_ROWS = 5


@dataclass(frozen=True, eq=False)
class Courses:
    """Rows sorted by run, then by time. NaN is a gap; a state that was never measured is all gaps."""

    times: Floats
    runs: Indices
    values: Floats
    """Shape `(rows, states)`."""
    inputs: Floats
    """Shape `(rows, inputs)`."""
    weights: Floats
    rows: Indices
    """Where each stands in the dataset."""
    scales: Floats
    """How far each state varies."""

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def starts(self) -> Mask:
        """Which rows are the first of a run."""
        starts: Mask = np.diff(self.runs, prepend=-1) != 0
        return starts

    @cached_property
    def steps(self) -> Floats:
        """The time since the row before; 0 at a run's start."""
        return np.where(self.starts, 0.0, np.diff(self.times, prepend=0.0))

    @cached_property
    def each_run(self) -> list[slice]:
        edges = [*np.flatnonzero(self.starts).tolist(), len(self)]
        return [slice(*pair) for pair in pairwise(edges)]

    @cached_property
    def duration(self) -> float:
        """Of an average run."""
        return float(self.steps.sum() / len(self.each_run))

    @property
    def pace(self) -> float:
        """About how many of its scales the quickest state moves in a unit of time."""
        changes = np.abs(np.diff(self.values, axis=0, prepend=np.nan))[~self.starts]
        spreads = np.fmax.reduce(self.values) - np.fmin.reduce(self.values)
        return float(
            3 * np.fmax.reduce(np.nansum(changes, axis=0) / (spreads + 1e-300), initial=1) / self.steps.sum()
        )

    @property
    def first_pieces(self) -> Indices:
        shares = self.steps / self.steps.sum()
        return np.array(np.ceil(shares * LEAST_INTERVALS - 1e-9).clip(min=1), np.intp)

    def take(self, rows: Array) -> "Courses":
        parts = {
            name: getattr(self, name)[rows]
            for name in ("times", "runs", "values", "inputs", "weights", "rows")
        }
        return replace(self, **parts)

    def roughness(self, quantile: float = ONE_DEVIATION) -> Floats:
        """For each state, the typical distance of a value from a cubic through its neighbours.

        That is the noise, or more where the rows are too few to resolve the course.
        """
        found = self.scales / 10
        for state, column in enumerate(self.values.T):
            rows = np.flatnonzero(~np.isnan(column) & (self.starts | (self.steps > 0)))
            windows = rows[np.arange(len(rows) - _ROUGHNESS_ROWS + 1)[:, None] + np.arange(_ROUGHNESS_ROWS)]
            windows = windows[self.runs[windows[:, 0]] == self.runs[windows[:, -1]]]
            if len(windows):
                times = self.times[windows]
                apart = (times[:, :, None] - times[:, None]) / np.ptp(times, axis=1)[:, None, None]
                divided = 1 / (apart + np.eye(_ROUGHNESS_ROWS)).prod(axis=2)
                distances = (divided * column[windows]).sum(axis=1) / np.linalg.norm(divided, axis=1)
                found[state] = np.quantile(np.abs(distances), quantile)
        return found

    def thinned(self, most: int) -> "Courses":
        """At most so many rows: fewer of each run while they still resolve it, then the first of them."""
        if len(self) <= most:
            return self
        places = np.arange(len(self)) - np.maximum.accumulate(np.arange(len(self)) * self.starts)
        bearable, stride = np.maximum(2 * self.roughness(), 1e-3 * self.scales), math.ceil(len(self) / most)
        stride = min(stride, max(places.max() // (4 * _ROUGHNESS_ROWS), 1))
        while stride > 1 and (self.take(places % stride == 0).roughness() > bearable).any():
            stride //= 2
        rows = np.flatnonzero(places % stride == 0)
        runs = np.unique(self.runs)[:: math.ceil(len(self.each_run) * 4 * _ROUGHNESS_ROWS / most)]
        rows = rows[np.isin(self.runs[rows], runs)] if len(rows) > most else rows
        return self.take(np.sort(rows[places[rows].argsort(kind="stable")[:most]]))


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
    def of(courses: Courses, pieces: Indices) -> "Mesh":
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

    def carried_over(self, other: "Mesh", states: Floats) -> Floats:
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


def interpolated(times: Floats, values: Floats) -> Callable[[Floats], Floats]:
    """An input between its rows: a smooth curve, or for a switch the value before. Beyond them, it stays."""
    known = ~np.isnan(values)
    times, first = np.unique(times[known], return_index=True)
    values = values[known][first]
    if len(times) < 2 or np.mean(np.diff(values) == 0) > SWITCH_SHARE:
        return lambda at: values[(times.searchsorted(at) - 1).clip(min=0)]
    from scipy.interpolate import Akima1DInterpolator

    if len(times) < 3:
        return lambda at: np.interp(at, times, values)
    curve = Akima1DInterpolator(times, values, method="makima")
    return lambda at: curve(np.clip(at, times[0], times[-1]))
