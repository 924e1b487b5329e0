"""Measured courses in order of time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
lazy from scipy.interpolate import Akima1DInterpolator

from evoframe import Array, Floats, Indices, Mask

LEAST_INTERVALS = 60
"""Between fewer rows than this, the first mesh has further points."""
SWITCH_SHARE = 0.5
"""An input that repeats its last value more often than this is a switch, and is held between the rows."""
ONE_DEVIATION = 0.68
_ROUGHNESS_ROWS = 5
_MOST_WINDOWS = 20_000
"""Enough to give the roughness to about 1%."""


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

    def take(self, rows: Array) -> Courses:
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
                windows = windows[:: math.ceil(len(windows) / _MOST_WINDOWS)]
                times = self.times[windows]
                apart = (times[:, :, None] - times[:, None]) / np.ptp(times, axis=1)[:, None, None]
                divided = 1 / (apart + np.eye(_ROUGHNESS_ROWS)).prod(axis=2)
                distances = (divided * column[windows]).sum(axis=1) / np.linalg.norm(divided, axis=1)
                found[state] = np.quantile(np.abs(distances), quantile)
        return found

    def thinned(self, most: int) -> Courses:
        """At most so many rows: fewer of each run while they still resolve it, then the first of them."""
        if len(self) <= most:
            return self
        places = np.arange(len(self)) - np.maximum.accumulate(np.arange(len(self)) * self.starts)
        bearable, stride = np.maximum(2 * self.roughness(), 1e-3 * self.scales), math.ceil(len(self) / most)
        stride = min(stride, max(int(places.max()) // (4 * _ROUGHNESS_ROWS), 1))
        while stride > 1 and (self.take(places % stride == 0).roughness() > bearable).any():
            stride //= 2
        rows = np.flatnonzero(places % stride == 0)
        runs = np.unique(self.runs)[:: math.ceil(len(self.each_run) * 4 * _ROUGHNESS_ROWS / most)]
        rows = rows[np.isin(self.runs[rows], runs)] if len(rows) > most else rows
        return self.take(np.sort(rows[places[rows].argsort(kind="stable")[:most]]))


def interpolated(times: Floats, values: Floats) -> Callable[[Floats], Floats]:
    """An input between its rows: a smooth curve, or for a switch the value before. Beyond them, it stays."""
    known = ~np.isnan(values)
    times, first = np.unique(times[known], return_index=True)
    values = values[known][first]
    if len(times) < 2 or np.mean(np.diff(values) == 0) > SWITCH_SHARE:
        return lambda at: values[(times.searchsorted(at) - 1).clip(min=0)]
    if len(times) < 3:
        return lambda at: np.interp(at, times, values)
    curve = Akima1DInterpolator(times, values, method="makima")
    return lambda at: curve(np.clip(at, times[0], times[-1]))
