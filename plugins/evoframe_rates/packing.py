"""Systems as plain arrays, for checkpoints, migrants and the archive."""

from collections.abc import Sequence

import numpy as np

from evoframe import Memory
from evoframe.formula import PrimitiveSet, Programs
from evoframe_rates.collocation import STAGES
from evoframe_rates.linearisation import System


def pack(systems: Sequence[System], primitives: PrimitiveSet) -> Memory:
    programs = Programs.from_trees([rate for system in systems for rate in system.rates], primitives)
    return {
        **programs.pack(),
        "pieces": np.array([system.pieces for system in systems]),
        "states": np.concatenate([system.states.ravel() for system in systems] or [np.zeros(0)]),
        "variances": np.array([system.variances for system in systems]),
    }


def unpack(arrays: Memory, primitives: PrimitiveSet) -> list[System]:
    programs, systems, used = Programs.unpack(arrays), [], 0
    for number, (pieces, variances) in enumerate(zip(arrays["pieces"], arrays["variances"], strict=True)):
        count = variances.shape[-1]
        rates = tuple(programs.tree(number * count + row, primitives) for row in range(count))
        states = arrays["states"][used : (used := used + pieces.sum() * STAGES * count)]
        systems.append(System(rates, pieces, states.reshape(-1, STAGES, count), variances))
    return systems
