"""Spares a search from scoring a program again: a settled population keeps breeding the same few."""

from collections.abc import Callable

import numpy as np

from evoframe.arrays import Array, Floats, Indices
from evoframe.compiling import kernel
from evoframe.formula.evaluator.reuse import mixed
from evoframe.formula.programs import Programs

SLOTS = 2**16
WORTH_RECALLING = 200
"""With fewer rows, scoring is as quick as looking up."""


class Recall:
    """Recent programs' losses by 64-bit fingerprint, in a fixed table where the newest wins a slot."""

    def __init__(self, rows: int) -> None:
        slots = SLOTS if rows >= WORTH_RECALLING else 0
        self._fingerprints, self._losses = np.zeros(slots, np.uint64), np.zeros(slots)

    def losses(self, programs: Programs, measure: Callable[[Programs], Floats]) -> Floats:
        """What `measure` gives, which must be the same function each time."""
        if not len(self._losses):
            return measure(programs)
        fingerprints = np.empty(len(programs), np.uint64)
        _fingerprint(programs.codes, programs.values.view(np.uint64), programs.lengths, fingerprints)
        slots = (fingerprints % np.uint64(SLOTS)).view(np.int64)
        losses: Floats = self._losses[slots]
        if len(new := (self._fingerprints[slots] != fingerprints).nonzero()[0]):
            losses[new] = measure(programs[new])
            self._fingerprints[slots], self._losses[slots] = fingerprints, losses
        return losses


@kernel
def _fingerprint(codes: Array, bits: Array, lengths: Indices, fingerprints: Array) -> None:
    for row in range(len(codes)):
        state = np.uint64(1)
        for node in range(min(lengths[row], codes.shape[1])):
            state = mixed(mixed(state, np.uint64(codes[row, node])), bits[row, node])
        fingerprints[row] = state
