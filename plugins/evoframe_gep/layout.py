"""A chromosome has a row of numbers for each gene: its head, its tail, its Dc domain and its constants.

Symbols and indices are stored as floats too, so that a cut anywhere carries the constants along.
"""

from typing import NamedTuple

from evoframe import Array, Floats, Indices, inner, kernel


class Layout(NamedTuple):
    """Where each part of a gene starts; the head starts at 0."""

    tail: int
    dc: int
    constants: int
    width: int


@kernel
def express(
    chromosomes: Floats,
    layout: Layout,
    alphabet: tuple[Indices, Array, Floats],
    programs: tuple[Array, Floats, Indices],
    nodes: Indices,
) -> None:
    """Append each gene's tree to its program, in prefix order. A broken chromosome's length becomes 0."""
    arity_of, code_of, value_of = alphabet
    codes, values, lengths = programs
    children, slots, pending = nodes[0], nodes[1], nodes[2]
    for row in range(len(chromosomes)):
        for gene in chromosomes[row]:
            if not _read_levels(gene, layout, arity_of, children, slots):
                lengths[row] = 0
                break
            pending[0], waiting = 0, 1
            while waiting:
                waiting -= 1
                node = pending[waiting]
                symbol = int(gene[node])
                codes[row, lengths[row]] = code_of[symbol]
                values[row, lengths[row]] = gene[slots[node]] if slots[node] else value_of[symbol]
                lengths[row] += 1
                for argument in range(arity_of[symbol]):
                    pending[waiting] = children[node] + arity_of[symbol] - 1 - argument
                    waiting += 1


@inner
def _read_levels(gene: Floats, layout: Layout, arity_of: Indices, children: Indices, slots: Indices) -> bool:
    """Find where each expressed symbol has its first child, and each `?` its constant. False if broken."""
    node, expressed, dc = 0, 1, layout.dc
    while node < expressed:
        if node == layout.dc or not 0 <= gene[node] < len(arity_of):
            return False
        children[node], slots[node] = expressed, 0
        if gene[node] == len(arity_of) - 1:
            if dc == layout.constants or not 0 <= gene[dc] < layout.width - layout.constants:
                return False
            slots[node] = layout.constants + int(gene[dc])
            dc += 1
        expressed += arity_of[int(gene[node])]
        node += 1
    return True
