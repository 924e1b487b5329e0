"""The best few systems that differ in their terms, kept as arrays in a run's memory."""

from collections.abc import Sequence

import numpy as np

from evoframe import Floats, Memory
from evoframe.formula import PrimitiveSet
from evoframe_rates.linearisation import System
from evoframe_rates.packing import pack, unpack
from evoframe_rates.terms import structure

PLACES = 12
_PREFIX = "archive."


def best_of_each(systems: Sequence[System], costs: Floats) -> list[int]:
    """The row of the best system with each set of terms, the best first."""
    firsts: dict[object, int] = {}
    for row in costs.argsort(kind="stable").tolist():
        firsts.setdefault(structure(systems[row].rates), row)
    return list(firsts.values())


class SystemArchive:
    def __init__(self, memory: Memory, primitives: PrimitiveSet) -> None:
        self._memory, self._primitives = memory, primitives

    @property
    def costs(self) -> Floats:
        """Least first."""
        return self._memory.get(f"{_PREFIX}costs", np.zeros(0))

    @property
    def systems(self) -> list[System]:
        own = {key.removeprefix(_PREFIX): value for key, value in self._memory.items()}
        return unpack(own, self._primitives) if len(self.costs) else []

    def offer(self, systems: Sequence[System], costs: Floats) -> None:
        if not (costs < (self.costs[-1] if len(self.costs) == PLACES else np.inf)).any():
            return
        systems, costs = [*self.systems, *systems], np.r_[self.costs, costs]
        kept = [row for row in best_of_each(systems, costs) if costs[row] < np.inf][:PLACES]
        arrays = pack([systems[row] for row in kept], self._primitives) | {"costs": costs[kept]}
        self._memory.update({_PREFIX + key: value for key, value in arrays.items()})
