"""Recombinations. Cuts fall among symbols and Dc indices; a gene's constants go with the end of its Dc."""

import numpy as np

from evoframe import Floats, Indices, kernel, operator
from evoframe_gep.chromosomes import Chromosomes


@operator("mate", suits="chromosome")
def one_point_recombination(
    rng: np.random.Generator, mothers: Floats, fathers: Floats, *, representation: Chromosomes
) -> tuple[Floats, Floats]:
    """Swap everything after one point."""
    length = representation.layout.constants
    total = representation.genes * length
    starts = 1 + _below(rng, total - 1, len(mothers))
    return _swapped(mothers, fathers, length, starts, np.full(len(mothers), total))


@operator("mate", suits="chromosome")
def two_point_recombination(
    rng: np.random.Generator, mothers: Floats, fathers: Floats, *, representation: Chromosomes
) -> tuple[Floats, Floats]:
    """Swap everything between two points."""
    length = representation.layout.constants
    one, other = _below(rng, representation.genes * length, 2, len(mothers))
    return _swapped(mothers, fathers, length, np.minimum(one, other), np.maximum(one, other) + 1)


@operator("mate", suits="chromosome")
def gene_recombination(
    rng: np.random.Generator, mothers: Floats, fathers: Floats, *, representation: Chromosomes
) -> tuple[Floats, Floats]:
    """Swap one whole gene."""
    length = representation.layout.constants
    starts = length * _below(rng, representation.genes, len(mothers))
    return _swapped(mothers, fathers, length, starts, starts + length)


def _below(rng: np.random.Generator, limit: int, *shape: int) -> Indices:
    """Random whole numbers. For so few, `rng.integers` spends most of its time on its arguments."""
    return (rng.random(shape) * limit).astype(np.intp)


def _swapped(
    mothers: Floats, fathers: Floats, length: int, starts: Indices, ends: Indices
) -> tuple[Floats, Floats]:
    children = mothers.copy(), fathers.copy()
    _swap(*children, length, starts, ends)
    return children


@kernel
def _swap(mothers: Floats, fathers: Floats, length: int, starts: Indices, ends: Indices) -> None:
    """Positions count `length` to a gene, which leaves its constants out."""
    for row in range(len(mothers)):
        for gene in range(mothers.shape[1]):
            mother, father = mothers[row, gene], fathers[row, gene]
            first, end = starts[row] - gene * length, ends[row] - gene * length
            if first < length and end > 0:
                for cell in range(first if first > 0 else 0, end if end < length else len(mother)):
                    mother[cell], father[cell] = father[cell], mother[cell]
