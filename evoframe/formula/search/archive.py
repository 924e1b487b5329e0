"""The best formulas ever scored, with their own constants: one of each length, and the leading skeletons."""

from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Array, Floats, Indices, Memory
from evoframe.compiling import inner, kernel
from evoframe.formula.evaluator.reuse import mixed
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.loss import Loss
from evoframe.formula.programs import CONSTANT, Programs

LEADERS = 127
"""Slots for the leading skeletons. Each has its slot, and where two share one, the better stays."""

_Shelves = tuple[Array, Floats, Indices, Floats]
_PARTS = ("codes", "values", "lengths", "costs")


class Archive:
    """A view of a run's memory. Its first rows are the leaders' slots, and one follows for each length."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def offer(self, programs: Programs, costs: Floats) -> None:
        """Keep each program that costs less than the one of its length, or the one in its slot."""
        kept = self._shelves
        if (growth := programs.codes.shape[1] - kept[0].shape[1]) > 0:
            codes, values, lengths, best = kept
            kept = (
                np.pad(codes, (0, growth)),
                np.pad(values, (0, growth)),
                np.pad(lengths, (0, growth)),
                np.r_[best, [np.inf] * growth],
            )
            self._memory.update({f"archive.{part}": array for part, array in zip(_PARTS, kept, strict=True)})
        _keep_cheaper(*kept, programs.codes, programs.values, programs.lengths, costs.copy())

    @property
    def least_cost(self) -> float:
        return float(self._shelves[3].min())

    @property
    def best(self) -> Programs:
        """The cheapest program, or none."""
        costs = self._shelves[3]
        return self._programs(costs.argmin(0, keepdims=True)[: int(costs.min() < np.inf)])

    @property
    def everything(self) -> tuple[Programs, Floats]:
        """Each program once, with its cost, the cheapest first."""
        costs, rows = np.unique(self._shelves[3], return_index=True)
        return self._programs(rows[costs < np.inf]), costs[costs < np.inf]

    @property
    def front(self) -> Programs:
        """The programs that cost less than every shorter one, shortest first."""
        costs = self._shelves[3][LEADERS:]
        return self._programs(
            LEADERS + (costs < np.minimum.accumulate(np.r_[np.inf, costs])[:-1]).nonzero()[0]
        )

    @property
    def inherited(self) -> Programs:
        """The best of each length in a checkpoint of format 1, whose costs are on another scale."""
        if "front.costs" not in self._memory:
            return self._programs(np.arange(0))
        rows = np.flatnonzero(self._memory["front.costs"] < np.inf)
        return Programs(self._memory["front.codes"][rows], self._memory["front.values"][rows], rows + 1)

    @property
    def is_outdated(self) -> bool:
        return "front.costs" in self._memory and "archive.costs" not in self._memory

    @property
    def is_solved(self) -> bool:
        return bool(self._memory.get("archive.solved", False))

    @property
    def is_flawless(self) -> bool:
        """Whether it is solved on every row."""
        return self.is_solved and bool(self._memory["archive.ordinary"].all())

    def note_noise(self, noise: Noise, is_solved: bool, losses: Sequence[Loss]) -> None:
        """Remember the best program's noise, whose loss is one of these."""
        notes = {
            "loss": losses.index(noise.loss),
            "ordinary": noise.ordinary,
            "exact": noise.is_exact,
            "solved": is_solved,
        }
        self._memory.update({f"archive.{name}": np.array(value) for name, value in notes.items()})

    def noise(self, losses: Sequence[Loss]) -> Noise | None:
        if "archive.loss" not in self._memory:
            return None
        loss, ordinary, exact = (self._memory[f"archive.{name}"] for name in ("loss", "ordinary", "exact"))
        return Noise(losses[int(loss)], ordinary, bool(exact))

    def _programs(self, rows: Indices) -> Programs:
        codes, values, lengths, _ = self._shelves
        width = lengths[rows].max(initial=1)
        return Programs(codes[rows, :width], values[rows, :width], lengths[rows])

    @property
    def _shelves(self) -> _Shelves:
        if "archive.costs" not in self._memory:
            empty = np.zeros((LEADERS, 0))
            return empty.astype(np.int16), empty, np.zeros(LEADERS, np.intp), np.full(LEADERS, np.inf)
        codes, values, lengths, costs = (self._memory[f"archive.{part}"] for part in _PARTS)
        return codes, values, lengths, costs


@kernel
def _keep_cheaper(
    kept_codes: Array,
    kept_values: Floats,
    kept_lengths: Indices,
    kept_costs: Floats,
    codes: Array,
    values: Floats,
    lengths: Indices,
    costs: Floats,
) -> None:
    for program, length in enumerate(lengths):
        for row in _slot(codes[program], values[program], length), LEADERS + length - 1:
            if costs[program] < kept_costs[row]:
                kept_costs[row], kept_lengths[row] = costs[program], length
                for node in range(length):
                    kept_codes[row, node], kept_values[row, node] = (
                        codes[program, node],
                        values[program, node],
                    )


@inner
def _slot(codes: Array, values: Floats, length: int) -> int:
    state = np.uint64(1)
    for node in range(length):
        mark = codes[node] + (0.0 if codes[node] == CONSTANT else min(abs(values[node]), 1e9) * 1024)
        state = mixed(state, np.uint64(mark + 8))
    return np.int64(state % np.uint64(LEADERS))  # type: ignore[return-value]
