"""Operators that rearrange genes, and so keep a permutation a permutation."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from evoframe import Array, Indices, kernel, operator
from evoframe_classic.crossovers import Children
from evoframe_classic.draws import random_runs

SEQUENCES = ("permutation", "vector")


@operator("mate", suits="permutation")
def order_crossover(rng: Generator, mothers: Indices, fathers: Indices) -> Children:
    """A child keeps a run of one parent, and has the other genes in the order of the other parent."""
    return _both_ways(_keep_run, mothers, fathers, *random_runs(rng, *mothers.shape))


@operator("mate", suits="permutation")
def pmx_crossover(rng: Generator, mothers: Indices, fathers: Indices) -> Children:
    """Partially matched crossover: a child takes a run from the other parent, by swapping its own genes."""
    return _both_ways(_match_run, mothers, fathers, *random_runs(rng, *mothers.shape))


@operator("mate", suits="permutation")
def cycle_crossover(rng: Generator, mothers: Indices, fathers: Indices) -> Children:
    """Swap one cycle of places, so that every gene stands where one of the parents had it."""
    return _both_ways(_take_cycle, mothers, fathers, rng.integers(mothers.shape[1], size=len(mothers)))


@operator("mutate", suits=SEQUENCES)
def inversion_mutation(rng: Generator, genomes: Array) -> Array:
    """Reverse a random run."""
    mutants = genomes.copy()
    _reverse(mutants, *random_runs(rng, *genomes.shape))
    return mutants


@operator("mutate", suits=SEQUENCES)
def insertion_mutation(rng: Generator, genomes: Array) -> Array:
    """Move one gene to another place."""
    first, last = random_runs(rng, *genomes.shape)
    forwards = rng.integers(2, size=len(genomes))
    mutants = genomes.copy()
    _reverse(mutants, first, last)
    _reverse(mutants, first + 1 - forwards, last - forwards)  # all but the moved gene turn back
    return mutants


@operator("mutate", suits=SEQUENCES)
def swap_mutation(rng: Generator, genomes: Array) -> Array:
    """Swap two genes."""
    rows, (first, last) = np.arange(len(genomes)), random_runs(rng, *genomes.shape)
    mutants = genomes.copy()
    mutants[rows, first], mutants[rows, last] = genomes[rows, last], genomes[rows, first]
    return mutants


def _both_ways(cross: Callable[..., None], mothers: Indices, fathers: Indices, *places: Indices) -> Children:
    daughters, sons, place_of = mothers.copy(), fathers.copy(), np.zeros(mothers.shape[1], np.intp)
    cross(daughters, fathers, place_of, *places)
    cross(sons, mothers, place_of, *places)
    return daughters, sons


# The crossovers index by gene, so they check bounds: a user's operator may have broken a permutation.


@kernel(boundscheck=True)
def _locate(genome: Indices, place_of: Indices) -> None:
    for place in range(len(genome)):
        place_of[genome[place]] = place


@kernel(boundscheck=True)
def _keep_run(children: Indices, donors: Indices, place_of: Indices, first: Indices, last: Indices) -> None:
    for row in range(len(children)):
        child, start, stop, free = children[row], first[row], last[row] + 1, 0
        _locate(child, place_of)
        for gene in donors[row]:
            if not start <= place_of[gene] < stop:
                free = stop if free == start else free
                child[free] = gene
                free += 1


@kernel(boundscheck=True)
def _match_run(children: Indices, donors: Indices, place_of: Indices, first: Indices, last: Indices) -> None:
    for row in range(len(children)):
        child = children[row]
        _locate(child, place_of)
        for place in range(first[row], last[row] + 1):
            ousted, other = child[place], place_of[donors[row, place]]
            child[other], child[place] = ousted, child[other]
            place_of[ousted] = other


@kernel(boundscheck=True)
def _take_cycle(children: Indices, donors: Indices, place_of: Indices, starts: Indices) -> None:
    for row in range(len(children)):
        child, place = children[row], starts[row]
        _locate(child, place_of)
        while child[place] != donors[row, place]:
            child[place] = donors[row, place]
            place = place_of[child[place]]


@kernel
def _reverse(genomes: Array, first: Indices, last: Indices) -> None:
    for row in range(len(genomes)):
        genome = genomes[row]
        for offset in range((last[row] - first[row] + 1) // 2):
            left, right = first[row] + offset, last[row] - offset
            genome[left], genome[right] = genome[right], genome[left]
