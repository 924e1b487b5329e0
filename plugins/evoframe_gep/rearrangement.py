"""Inversions and transpositions: runs of symbols, or whole genes, move within one chromosome."""

import numpy as np

from evoframe import Count, Floats, inner, kernel, operator
from evoframe_gep.chromosomes import Chromosomes


@operator("mutate", suits="chromosome")
def gep_inversion(rng: np.random.Generator, genomes: Floats, *, representation: Chromosomes) -> Floats:
    """Reverse a run inside a head."""
    head = representation.layout.tail
    children = genomes.copy()
    _invert(children, 0, head, head, rng.random((len(genomes), 3)))
    return children


@operator("mutate", suits="chromosome")
def dc_inversion(
    rng: np.random.Generator, genomes: Floats, *, representation: Chromosomes, longest: Count = 3
) -> Floats:
    """Reverse a run inside a Dc domain."""
    _, start, end, _ = representation.layout
    children = genomes.copy()
    _invert(children, start, end, min(longest, end - start), rng.random((len(genomes), 3)))
    return children


@operator("mutate", suits="chromosome")
def is_transposition(
    rng: np.random.Generator, genomes: Floats, *, representation: Chromosomes, longest: Count = 3
) -> Floats:
    """Copy a run of symbols into a head, but not at its root, and cut the head to its length."""
    tail, dc, _, _ = representation.layout
    children = genomes.copy()
    if tail > 1:
        _transpose(children, (0, dc), (1, tail), np.empty(min(longest, dc)), rng.random((len(genomes), 5)))
    return children


@operator("mutate", suits="chromosome")
def dc_transposition(
    rng: np.random.Generator, genomes: Floats, *, representation: Chromosomes, longest: Count = 3
) -> Floats:
    """Copy a run of indices into a Dc domain, and cut the domain to its length."""
    _, start, end, _ = representation.layout
    run = np.empty(min(longest, end - start))
    children = genomes.copy()
    _transpose(children, (start, end), (start, end), run, rng.random((len(genomes), 5)))
    return children


@operator("mutate", suits="chromosome")
def ris_transposition(
    rng: np.random.Generator, genomes: Floats, *, representation: Chromosomes, longest: Count = 3
) -> Floats:
    """Copy a run that starts with a function to its gene's root, and cut the head to its length."""
    tail, dc, _, _ = representation.layout
    functions, run = representation.alphabet.first_terminal, np.empty(min(longest, dc))
    children = genomes.copy()
    _transpose_to_root(children, tail, dc, functions, run, rng.random((len(genomes), 3)))
    return children


@operator("mutate", suits="chromosome")
def gene_transposition(rng: np.random.Generator, genomes: Floats) -> Floats:
    """Move a gene to the front."""
    children = genomes.copy()
    if genomes.shape[1] > 1:
        _move_to_front(children, rng.random(len(genomes)))
    return children


@kernel
def _invert(chromosomes: Floats, start: int, end: int, longest: int, draws: Floats) -> None:
    for row in range(len(chromosomes) if longest > 1 else 0):
        gene = chromosomes[row, int(draws[row, 0] * chromosomes.shape[1])]
        length = 2 + int(draws[row, 1] * (longest - 1))
        first = start + int(draws[row, 2] * (end - start - length + 1))
        for offset in range(length // 2):
            left, right = first + offset, first + length - 1 - offset
            gene[left], gene[right] = gene[right], gene[left]


@kernel
def _transpose(
    chromosomes: Floats, source: tuple[int, int], target: tuple[int, int], run: Floats, draws: Floats
) -> None:
    """Copy a run from a range of one gene into a range of any gene. `run` has room for the longest."""
    for row in range(len(chromosomes)):
        donor = chromosomes[row, int(draws[row, 0] * chromosomes.shape[1])]
        host = chromosomes[row, int(draws[row, 1] * chromosomes.shape[1])]
        length = 1 + int(draws[row, 2] * len(run))
        first = source[0] + int(draws[row, 3] * (source[1] - source[0] - length + 1))
        at = target[0] + int(draws[row, 4] * (target[1] - target[0]))
        _copy_run(donor, first, length, host, at, target[1], run)


@kernel
def _transpose_to_root(
    chromosomes: Floats, head: int, end: int, functions: int, run: Floats, draws: Floats
) -> None:
    for row in range(len(chromosomes)):
        gene = chromosomes[row, int(draws[row, 0] * chromosomes.shape[1])]
        for first in range(int(draws[row, 1] * head), head):
            if gene[first] < functions:
                length = 1 + int(draws[row, 2] * len(run))
                _copy_run(gene, first, length if first + length < end else end - first, gene, 0, head, run)
                break


@kernel
def _move_to_front(chromosomes: Floats, draws: Floats) -> None:
    for row in range(len(chromosomes)):
        for place in range(1 + int(draws[row] * (chromosomes.shape[1] - 1)), 0, -1):
            moved, passed = chromosomes[row, place], chromosomes[row, place - 1]
            for cell in range(len(moved)):
                moved[cell], passed[cell] = passed[cell], moved[cell]


@inner
def _copy_run(donor: Floats, first: int, length: int, host: Floats, at: int, end: int, run: Floats) -> None:
    """Insert the run at `at`, pushing the rest right, and lose what passes `end`."""
    for offset in range(length):
        run[offset] = donor[first + offset]
    for position in range(end - 1, at - 1, -1):
        host[position] = run[position - at] if position < at + length else host[position - length]
