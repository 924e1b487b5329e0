"""How far a formula strays between and just beyond the rows, where a pole or a steep power can hide."""

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import Programs

PROBES, QUANTILE_ROWS = 512, 20_000
MARGIN = 0.25
"""The share of the target's range by which a prediction may leave it for nothing."""
WILDEST = 30.0
NEEDLE_ROWS, NUDGE = 100, 0.01


class Wildness:
    def __init__(self, data: Dataset) -> None:
        rng = np.random.default_rng(0)
        rows, others = data.columns[:, rng.integers(data.rows, size=(2, PROBES))].transpose(1, 0, 2)
        # Each column moves by itself, mostly a little, towards another row or slightly away from it.
        moved = rows + (others - rows) * rng.uniform(-0.5, 1, rows.shape) ** 3 * rng.random(PROBES)
        some = data.spanning_sample(QUANTILE_ROWS).columns
        least, lower, upper, most = np.quantile(some, (0, 0.2, 0.8, 1), axis=1)[:, :, None]
        moved = moved.clip(least - 0.1 * (upper - lower), most + 0.1 * (upper - lower))
        self._probes = np.ascontiguousarray(np.where(moved * np.sign(rows) > 0.5 * np.abs(rows), moved, rows))
        low, high = data.target.min(), data.target.max()
        self._middle, self._reach = (low + high) / 2, (0.5 + MARGIN) * (high - low)
        self._spread = float(data.target.std()) or np.inf

    def __call__(self, programs: Programs, primitives: PrimitiveSet) -> Floats:
        """The mean square of each program's excursions, as a share of the target's variance."""
        with np.errstate(all="ignore"):
            excess = np.abs(evaluate(programs, self._probes, primitives) - self._middle) - self._reach
            excursions = np.fmin(np.maximum(excess, 0) / self._spread, WILDEST)
        means: Floats = (excursions**2).mean(axis=1)
        return means


class Needles:
    """A pole or a narrow peak on an outlier seems to explain it, but only at the very values of that row."""

    def __init__(self, data: Dataset) -> None:
        rng = np.random.default_rng(0)
        self._middle = float(np.median(data.target))
        rows = np.argsort(-np.abs(data.target - self._middle))[:NEEDLE_ROWS]
        columns, (lower, upper) = (
            data.columns[:, rows],
            np.quantile(data.columns, (0.2, 0.8), axis=1)[:, :, None],
        )
        nudges = NUDGE * np.minimum(upper - lower, np.abs(columns)) * rng.choice([-1, 1], columns.shape)
        # A second direction, or a narrow ridge along the first would pass.
        across = nudges * rng.uniform(0.5, 1, columns.shape) * (-1) ** np.arange(len(columns))[:, None]
        self._probes = np.hstack([columns + step for step in (0, -nudges, -across, nudges, across)])
        self._rows, self._spread = data.rows, float(data.target.std()) or np.inf
        self._varied = 2 * len(np.unique(data.target)) > data.rows

    def __call__(self, programs: Programs, primitives: PrimitiveSet, unexplained: Floats) -> Floats:
        """The share of the target's variance that each program explains only by needles."""
        with np.errstate(all="ignore"):
            values = np.array(np.split(evaluate(programs, self._probes, primitives), 5, axis=1))
            at, before, after = values[0], values[1:3], values[3:]
            around = (
                np.where(np.isnan(before), after, before) + np.where(np.isnan(after), before, after)
            ) / 2
            heights = np.abs(at - np.nan_to_num(around, nan=self._middle)).max(axis=0) / self._spread
            sharp = heights > MARGIN * np.maximum(1, 0.5 * np.abs(at - self._middle) / self._spread)
            # Twice, because a nudge does not reach the foot of a needle.
            shares = ((2 * heights) ** 2 * sharp).sum(axis=1) / self._rows
        # A law that is exact on varied values may have a pole as near as it likes.
        return np.where(self._varied & (unexplained < 1e-10), 0.0, np.fmin(shares, 1.0))
