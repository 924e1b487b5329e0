"""Relatives share most of their subtrees, so a costly step's values are kept for the programs that follow.

A line of values is known by a 64-bit fingerprint of how it was computed. Reusing one changes no digit.
"""

from typing import Any, NamedTuple

import numpy as np

from evoframe.arrays import Array
from evoframe.compiling import inner, kernel
from evoframe.formula.evaluator.interpreter import BLOCK, Machine, load_variables, read
from evoframe.formula.evaluator.loops import take_step
from evoframe.formula.primitives import OPCODES

SLOTS = 64
"""So many lines stay in the processor's second cache."""

_CHEAP = tuple(OPCODES[name] for name in ("add", "sub", "mul", "div", "square"))


class ValueCache(NamedTuple):
    """A fixed table of lines, where the newest wins a slot."""

    lines: Array
    fingerprints: Array
    in_machine: Array
    """The fingerprint of each of the machine's own lines."""


@kernel(no_cpython_wrapper=True)
def new_cache(machine: Machine, programs: int) -> ValueCache:
    """It has no slots for a lone program, or for so few rows that computing is as quick as looking up."""
    slots = SLOTS if programs > 1 and machine.block == BLOCK else 0
    lines = np.empty((slots, BLOCK), machine.memory.dtype)
    return ValueCache(lines, np.empty(slots, np.uint64), np.empty(len(machine.memory) // BLOCK, np.uint64))


@inner
def clear(cache: ValueCache) -> None:
    """For each new block of rows. An input line's fingerprint is its number."""
    for slot in range(len(cache.fingerprints)):
        cache.fingerprints[slot] = 0
    for line in range(len(cache.in_machine)):
        cache.in_machine[line] = mixed(np.uint64(1), np.uint64(line))


@inner
def run_reusing(machine: Machine, cache: ValueCache, count: int, columns: Array, start: int) -> int:
    """What `run` does, given a cache with slots."""
    rows = load_variables(machine, columns, start)
    for index in range(count):
        _take_or_reuse(machine, cache, machine.steps[index], rows)
    return rows


@inner
def _take_or_reuse(machine: Machine, cache: ValueCache, step: Any, rows: int) -> None:
    if step.target & 1:  # a single number is not worth keeping
        take_step(machine.memory, step, rows)
        return
    fingerprint = mixed(np.uint64(step.loop), np.uint64(step.function))
    for place in step.a, step.b, step.c:
        fingerprint = mixed(fingerprint, _fingerprint_at(machine, cache, place))
    cache.in_machine[step.target // BLOCK] = fingerprint
    slot = fingerprint % np.uint64(SLOTS)
    if _is_cheap(machine, step):
        take_step(machine.memory, step, rows)
    elif cache.fingerprints[slot] == fingerprint:
        kept, line = cache.lines[slot], machine.memory[step.target :]
        for row in range(len(kept)):
            line[row] = kept[row]
    else:
        take_step(machine.memory, step, rows)
        read(machine, step.target, cache.lines[slot])
        cache.fingerprints[slot] = fingerprint


@inner
def mixed(fingerprint: Any, word: Any) -> Any:
    """Each round is one-to-one, and the shifts carry a float's sign and exponent to the low bits."""
    fingerprint ^= word ^ (word >> np.uint64(32))
    fingerprint = fingerprint * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return fingerprint ^ (fingerprint >> np.uint64(29))


@inner
def _fingerprint_at(machine: Machine, cache: ValueCache, place: int) -> Any:
    if place & 1:
        return np.float64(machine.memory[place]).view(np.uint64)
    return cache.in_machine[place // BLOCK]


@inner
def _is_cheap(machine: Machine, step: Any) -> bool:
    cheap = False
    for code in _CHEAP:
        cheap |= step.loop == machine.table[code].loops[0]
    return cheap
