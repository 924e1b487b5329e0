"""MHC replacement and insertion: put a fragment into G, then repair the number of operators around it."""

import numpy as np

from evoframe import Array, Floats, Indices, Memory, inner, kernel, operator
from evoframe_ifda.antibodies import Antibodies
from evoframe_ifda.fragments import FRAGMENTS, LENGTHS, STRENGTHS
from evoframe_ifda.layout import Layout, pick


@operator("mutate", suits="antibody")
def mhc_replace(
    rng: np.random.Generator, genomes: Array, *, representation: Antibodies, memory: Memory
) -> Array:
    """Overwrite a run of symbols with an MHC fragment, drawn by strength."""
    return _graft(rng, genomes, representation.layout, memory, push=False)


@operator("mutate", suits="antibody")
def mhc_insert(
    rng: np.random.Generator, genomes: Array, *, representation: Antibodies, memory: Memory
) -> Array:
    """Insert an MHC fragment, drawn by strength, and cut what it pushes past the end."""
    return _graft(rng, genomes, representation.layout, memory, push=True)


def _graft(rng: np.random.Generator, antibodies: Array, layout: Layout, memory: Memory, push: bool) -> Array:
    children = antibodies.copy()
    if len(wheel := memory[STRENGTHS].cumsum()):
        chosen = wheel.searchsorted((1 - rng.random(len(antibodies))) * wheel[-1])
        draws = rng.random((len(antibodies), layout.length + 1))
        _graft_each(children, layout, memory[FRAGMENTS], memory[LENGTHS], chosen, push, draws)
    return children


@kernel
def _graft_each(
    antibodies: Array,
    layout: Layout,
    fragments: Array,
    lengths: Indices,
    chosen: Indices,
    push: bool,
    draws: Floats,
) -> None:
    for row in range(len(antibodies)):
        antibody, fragment, length = antibodies[row], fragments[chosen[row]], lengths[chosen[row]]
        if _count_operators(fragment, length, layout) == layout.operators:
            start = 0  # it leaves no operator for a root
        else:
            start = pick(
                int(fragment[0] >= layout.first_terminal), layout.length - length + 1, draws[row, -1]
            )
        if push:
            for position in range(layout.length - 1, start + length - 1, -1):
                antibody[position] = antibody[position - length]
        for offset in range(length):
            antibody[start + offset] = fragment[offset]
        _repair(antibody, layout, start, start + length - 1, draws[row])


@inner
def _repair(antibody: Array, layout: Layout, first: int, last: int, draws: Floats) -> None:
    """Operators nearest the fragment's end become terminals, or terminals nearest its start operators."""
    excess = _count_operators(antibody, layout.length, layout) - layout.operators
    centre = last if excess > 0 else first
    for step in range(2, 2 * layout.length):
        if not excess:
            return
        position = centre - step // 2 if step % 2 else centre + step // 2  # outwards, right before left
        if not 0 < position < layout.length or first <= position <= last:
            continue
        if excess > 0 and antibody[position] < layout.first_terminal:
            antibody[position] = pick(layout.first_terminal, layout.symbols, draws[position])
            excess -= 1
        elif excess < 0 and antibody[position] >= layout.first_terminal:
            antibody[position] = int(draws[position] * layout.first_terminal)
            excess += 1


@inner
def _count_operators(symbols: Array, length: int, layout: Layout) -> int:
    count = 0
    for position in range(length):
        count += symbols[position] < layout.first_terminal
    return count
