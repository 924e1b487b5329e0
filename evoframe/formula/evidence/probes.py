"""What a formula does between the rows and just beyond them, where a pole or a steep power can hide."""

import numpy as np

from evoframe.arrays import Array, Floats, Indices, Mask
from evoframe.compiling import kernel
from evoframe.dataset import Dataset
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.evidence.noise import drift
from evoframe.formula.loss import Loss
from evoframe.formula.primitives import OPCODES, PrimitiveSet
from evoframe.formula.programs import VARIABLE, Programs

PROBES, ROWS, ORDERING_COLUMNS = 512, 2000, 4
MARGIN = 0.25
"""The share of the target's range by which a prediction may leave it for nothing."""
LOPSIDED = 30
"""A fitted pole this many times nearer to the rows on one side than on the other is seen from one side."""

_MUL, _DIV, _POW, _SQUARE, _SQRT, _ABS, _TAN, _COS = (
    OPCODES[name] for name in ("mul", "div", "pow", "square", "sqrt", "abs", "tan", "cos")
)


class Probes:
    def __init__(self, data: Dataset, primitives: PrimitiveSet, loss: Loss) -> None:
        rng, self._primitives, self._response = np.random.default_rng(0), primitives, loss.response
        sample = data.spanning_sample(ROWS)
        self._in_order, columns = sample.take(np.lexsort(sample.columns[:ORDERING_COLUMNS])), sample.columns
        rows, others = columns[:, rng.integers(columns.shape[1], size=(2, PROBES))].transpose(1, 0, 2)
        self._within = np.hstack([rows + (others - rows) * rng.random(PROBES), columns])

        # Each column moves by itself, mostly a little, towards another row or slightly away from it.
        moved = rows + (others - rows) * rng.uniform(-0.5, 1, rows.shape) ** 3 * rng.random(PROBES)
        least, lower, upper, most = np.quantile(columns, (0, 0.2, 0.8, 1), axis=1)[:, :, None]
        moved = moved.clip(least - 0.1 * (upper - lower), most + 0.1 * (upper - lower))
        self._around = np.ascontiguousarray(np.where(moved * np.sign(rows) > np.abs(rows) / 2, moved, rows))

        counts = np.flatnonzero(
            (columns % 1 == 0).all(axis=1) & (np.abs(least) < 0.1 * (upper - lower))[:, 0]
        )
        self._zeroed = rows[:, : len(counts)].copy()
        self._zeroed[counts[:PROBES], np.arange(self._zeroed.shape[1])] = 0

        low, high = data.target.min(), data.target.max()
        self._middle, self._reach = (low + high) / 2, (0.5 + MARGIN) * (high - low)
        self._spread = float(data.target.std()) or np.inf

    def excursions(self, programs: Programs) -> Floats:
        """The mean square by which each program leaves the target's range, as a share of its variance."""
        values = self._response(evaluate(programs, self._around, self._primitives))
        excess = np.abs(values - self._middle) - self._reach
        means: Floats = ((np.maximum(excess, 0) / self._spread) ** 2).mean(axis=1)
        return means

    def drifts(self, programs: Programs) -> Floats:
        """The correlation of each program's errors on neighbouring rows."""
        data = self._in_order
        return drift(self._response(evaluate(programs, data.columns, self._primitives)) - data.target)

    def fail_at_zero(self, programs: Programs) -> Mask:
        """Which have no value where a count is 0. One that comes close, for its range, will be one day."""
        if not self._zeroed.size:
            return np.zeros(len(programs), np.bool_)
        return np.asarray(~np.isfinite(evaluate(programs, self._zeroed, self._primitives)).all(axis=1))

    def poles(self, programs: Programs) -> tuple[Mask, Mask]:
        """Which programs have a pole among the rows, and which have one that rows do not show on both sides.

        A divisor that changes sign passes through zero, so no pole is too narrow to be found.
        """
        has_pole, is_unseen = np.zeros((2, len(programs)), np.bool_)
        owners, divisors = self._divisors(programs)
        if len(owners):
            values = evaluate(divisors, self._within, self._primitives)
            crossing = np.flatnonzero(
                (np.fmin.reduce(values, axis=1) < 0) & (np.fmax.reduce(values, axis=1) > 0)
            )
            nearness = 1 / values[crossing, PROBES:]
            sides = np.sort([nearness.max(axis=1), -nearness.min(axis=1)], axis=0)
            is_lopsided = (LOPSIDED * sides[0] < sides[1]) & divisors[crossing].tunable.any(axis=1)
            has_pole[owners[crossing]] = is_unseen[owners[crossing[is_lopsided]]] = True
        return has_pole, is_unseen

    def _divisors(self, programs: Programs) -> tuple[Indices, Programs]:
        """Each subtree whose zero would be a pole, and the program that it is from."""
        codes, values = programs.codes, programs.values
        spans = np.zeros(codes.shape, np.intp)
        _mark_divisors(codes, values, programs.lengths, self._primitives.arity_by_code, spans)
        owners, starts = spans.nonzero()
        lengths = spans[owners, starts]
        cells = (
            owners[:, None],
            np.minimum(starts[:, None] + np.arange(lengths.max(initial=1)), codes.shape[1] - 1),
        )
        divisors = Programs(codes[cells], values[cells], lengths)
        divisors.codes[divisors.codes[:, 0] == _TAN, 0] = _COS
        return owners, divisors


@kernel
def _mark_divisors(codes: Array, values: Floats, lengths: Indices, arities: Indices, spans: Indices) -> None:
    """Write the length of each factor that a program divides by at its first node. `tan` counts as one."""
    ends, is_below = np.empty(codes.shape[1], np.int64), np.empty(codes.shape[1], np.bool_)
    for program in range(len(codes)):
        for node in range(lengths[program] - 1, -1, -1):
            code, is_below[node], ends[node] = codes[program, node], False, node + 1
            for _ in range(arities[code] if code >= 0 else 0):
                ends[node] = ends[ends[node]]
        for node in range(lengths[program]):
            code, below = codes[program, node], is_below[node]
            if code in (_MUL, _DIV):
                is_below[node + 1], is_below[ends[node + 1]] = below, below != (code == _DIV)
            elif code in (_POW, _SQUARE, _SQRT, _ABS):
                is_below[node + 1] = below != (code == _POW and values[program, ends[node + 1]] < 0)
            elif (below and code >= VARIABLE) or code == _TAN:
                spans[program, node] = ends[node] - node
