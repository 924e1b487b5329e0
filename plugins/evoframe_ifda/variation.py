"""Mutation, shift and exchange. Each keeps the number of operators, and an operator at the root."""

import numpy as np

from evoframe import Array, Count, Floats, Indices, inner, kernel, operator
from evoframe_ifda.antibodies import Antibodies
from evoframe_ifda.layout import Layout, pick, pick_other


@operator("mutate", suits="antibody")
def antibody_mutation(
    rng: np.random.Generator, genomes: Array, *, representation: Antibodies, points: Count = 2
) -> Array:
    """Change several points together, keeping the number of operators among them."""
    width = genomes.shape[1]
    draws = rng.random((len(genomes), min(points, width), 3))
    children = genomes.copy()
    _mutate(children, representation.layout, np.arange(width), draws)
    return children


@operator("mutate", suits="antibody")
def antibody_shift(rng: np.random.Generator, genomes: Array, *, representation: Antibodies) -> Array:
    """Move a segment within the G region or within the C region."""
    children = genomes.copy()
    _shift(children, representation.layout, rng.random((len(genomes), 3)))
    return children


@operator("mutate", suits="antibody")
def antibody_exchange(rng: np.random.Generator, genomes: Array, *, representation: Antibodies) -> Array:
    """Swap two symbols within the G region or within the C region."""
    children = genomes.copy()
    _exchange(children, representation.layout, rng.random((len(genomes), 2)))
    return children


@kernel
def _mutate(antibodies: Array, layout: Layout, order: Indices, draws: Floats) -> None:
    points = draws.shape[1]
    for row in range(len(antibodies)):
        # A partial shuffle brings the points to the front of `order`.
        places = operators = 0
        for n in range(points):
            other = pick(n, len(order), draws[row, n, 0])
            order[n], order[other] = order[other], order[n]
            if 0 < order[n] < layout.length:
                places += 1
                operators += antibodies[row, order[n]] < layout.first_terminal
        # Deal those operators out afresh among the points in G below the root.
        for n in range(points):
            point = order[n]
            if point >= layout.length:
                low, high = 0, layout.pool_size
            elif point == 0 or draws[row, n, 1] * places < operators:
                low, high = 0, layout.first_terminal
            else:
                low, high = layout.first_terminal, layout.symbols
            if 0 < point < layout.length:
                places -= 1
                operators -= low == 0
            antibodies[row, point] = pick_other(antibodies[row, point], low, high, draws[row, n, 2])


@kernel
def _shift(antibodies: Array, layout: Layout, draws: Floats) -> None:
    """To move a segment is to rotate the span that it and the symbols it passes cover."""
    for row in range(len(antibodies)):
        antibody = antibodies[row]
        first, last = _span(len(antibody), layout.length, draws[row, 0], draws[row, 1])
        cut = pick(first + 1, last + 1, draws[row, 2])
        if first > 0 or antibody[cut] < layout.first_terminal:
            _reverse(antibody, first, cut - 1)
            _reverse(antibody, cut, last)
            _reverse(antibody, first, last)


@kernel
def _exchange(antibodies: Array, layout: Layout, draws: Floats) -> None:
    for row in range(len(antibodies)):
        first, last = _span(antibodies.shape[1], layout.length, draws[row, 0], draws[row, 1])
        if first > 0 or antibodies[row, last] < layout.first_terminal:
            antibodies[row, first], antibodies[row, last] = antibodies[row, last], antibodies[row, first]


@inner
def _span(width: int, length: int, draw: float, other_draw: float) -> tuple[int, int]:
    """Two positions in one region, in order. They differ unless the region has only one."""
    one = pick(0, width, draw)
    low, high = (0, length) if one < length else (length, width)
    other = pick_other(one, low, high, other_draw)
    return (one, other) if one < other else (other, one)


@inner
def _reverse(antibody: Array, first: int, last: int) -> None:
    while first < last:
        antibody[first], antibody[last] = antibody[last], antibody[first]
        first, last = first + 1, last - 1
