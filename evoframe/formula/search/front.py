"""The best formula of each length ever scored, kept in the run's memory with its own constants."""

from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Array, Floats, Indices, Memory
from evoframe.compiling import kernel
from evoframe.formula.programs import Programs
from evoframe.formula.results.formula import Formula

_KEYS = ("front.codes", "front.values", "front.costs")


def offer(memory: Memory, programs: Programs, costs: Floats) -> bool:
    """Keep each program that costs less than the one of its length so far. True if one is a new best."""
    kept = _shelves(memory)
    if (growth := programs.codes.shape[1] - len(kept[0])) > 0:
        kept = [
            np.pad(array, (0, growth), constant_values=fill)
            for array, fill in zip(kept, (0, 0, np.inf), strict=True)
        ]
        memory.update(zip(_KEYS, kept, strict=True))
    return _keep_cheaper(
        kept[0], kept[1], kept[2], programs.codes, programs.values, programs.lengths, costs.copy()
    )


def contenders(memory: Memory, programs: Programs, costs: Floats) -> Indices:
    """The rows that `offer` would keep."""
    kept = np.r_[_shelves(memory)[2], np.full(programs.codes.shape[1], np.inf)]
    rows = (costs < kept[programs.lengths - 1]).nonzero()[0]
    rows = rows[costs[rows].argsort(kind="stable")]
    return np.take(rows, np.unique(programs.lengths[rows], return_index=True)[1])


def members(memory: Memory) -> tuple[Programs, Floats]:
    """The programs that cost less than every shorter one, shortest first, and their costs."""
    codes, values, costs = _shelves(memory)
    rows = (costs < np.minimum.accumulate(np.r_[np.inf, costs])[:-1]).nonzero()[0]
    return Programs(codes[rows], values[rows], rows + 1), costs[rows]


def around(chosen: Formula, formulas: Sequence[Formula], exact_loss: float) -> list[Formula]:
    """A front through the chosen formula: sizes rise and losses fall along it."""

    def loss(formula: Formula) -> float:
        return max(formula.loss or 0.0, exact_loss)

    smaller = [f for f in formulas if f.size < chosen.size and loss(f) > loss(chosen) and loss(f) < np.inf]
    larger = [f for f in formulas if f.size > chosen.size]
    front: list[Formula] = []
    for formula in sorted([*smaller, chosen, *larger], key=lambda f: (f.size, loss(f))):
        if not front or loss(formula) < loss(front[-1]):
            front.append(formula)
    return front


def _shelves(memory: Memory) -> list[Array]:
    if _KEYS[0] in memory:
        return [memory[key] for key in _KEYS]
    return [np.zeros((0, 0), np.int16), np.zeros((0, 0)), np.zeros(0)]


@kernel
def _keep_cheaper(
    kept_codes: Array,
    kept_values: Floats,
    kept_costs: Floats,
    codes: Array,
    values: Floats,
    lengths: Indices,
    costs: Floats,
) -> bool:
    best, improved = np.inf, False
    for cost in kept_costs:
        best = min(best, cost)
    for program, length in enumerate(lengths):
        improved |= costs[program] < best
        if costs[program] < kept_costs[length - 1]:
            kept_costs[length - 1] = costs[program]
            for node in range(length):
                kept_codes[length - 1, node] = codes[program, node]
                kept_values[length - 1, node] = values[program, node]
    return improved
