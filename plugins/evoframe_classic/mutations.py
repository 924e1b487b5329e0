"""Mutations for vectors. Each gene changes with the chance `gene_rate`, by default one over their number."""

import numpy as np
from numpy.random import Generator

from evoframe import (
    Array,
    Count,
    Floats,
    Indices,
    Memory,
    Positive,
    Probability,
    Representation,
    kernel,
    operator,
)
from evoframe_classic.draws import random_cells, uniform
from evoframe_classic.vectors import Vector


@operator("mutate", suits="reals")
def gaussian_mutation(
    rng: Generator,
    genomes: Floats,
    *,
    representation: Vector,
    sigma: Positive = 0.1,
    gene_rate: Probability | None = None,
) -> Floats:
    """Add normal noise, whose deviation is `sigma` times the gene's range."""
    cells = random_cells(rng, genomes, gene_rate)
    return _moved(genomes, cells, rng.normal(0, sigma, len(cells)), representation)


@operator("mutate", suits="reals")
def polynomial_mutation(
    rng: Generator,
    genomes: Floats,
    *,
    representation: Vector,
    eta: Positive = 20.0,
    gene_rate: Probability | None = None,
) -> Floats:
    """Deb's polynomial mutation. The larger `eta`, the smaller the steps."""
    cells = random_cells(rng, genomes, gene_rate)
    return _moved(genomes, cells, _polynomial_steps(rng.random(len(cells)), eta), representation)


@operator("mutate", suits="reals")
def non_uniform_mutation(
    rng: Generator, genomes: Floats, *, representation: Vector, progress: float, shape: Positive = 3.0
) -> Floats:
    """Move one gene towards either bound, by a share of the distance that shrinks as the run goes on."""
    rows, genes = np.arange(len(genomes)), rng.integers(genomes.shape[1], size=len(genomes))
    side, draws = rng.random((2, len(rows)))
    values = genomes[rows, genes]
    bounds = np.where(side < 0.5, representation.low[genes], representation.high[genes])
    moved = values + (bounds - values) * (draws * (1 - progress)) ** shape
    return _changed(genomes, rows * genomes.shape[1] + genes, moved)


@operator("mutate", suits="vector")
def uniform_mutation(
    rng: Generator, genomes: Array, *, representation: Vector, gene_rate: Probability | None = None
) -> Array:
    """Draw genes afresh, anywhere within their bounds."""
    cells = random_cells(rng, genomes, gene_rate)
    genes = cells % genomes.shape[1]
    low, high = representation.low[genes], representation.high[genes]
    return _changed(genomes, cells, uniform(rng, low, high, cells.shape))


@operator("mutate", suits="integers")
def creep_mutation(
    rng: Generator, genomes: Array, *, step: Count = 1, gene_rate: Probability | None = None
) -> Array:
    """Add or take away a whole number from 1 to `step`."""
    cells = random_cells(rng, genomes, gene_rate)
    steps = rng.integers(-step, step, len(cells))
    return _changed(genomes, cells, genomes.take(cells) + steps + (steps >= 0))


@operator("mutate", suits="bits")
def flip_mutation(rng: Generator, genomes: Array, *, gene_rate: Probability | None = None) -> Array:
    """Flip bits."""
    cells = random_cells(rng, genomes, gene_rate)
    return _changed(genomes, cells, 1 - genomes.take(cells))


@operator("immigrate")
def random_immigrants(rng: Generator, count: int, *, representation: Representation, memory: Memory) -> Array:
    """Fresh random genomes."""
    return representation.sample(rng, count, memory)


def _changed(genomes: Array, cells: Indices, values: Array) -> Array:
    mutants = genomes.copy()
    mutants.put(cells, values)
    return mutants


def _moved(genomes: Floats, cells: Indices, steps: Floats, representation: Vector) -> Floats:
    """Each step is a share of its gene's range."""
    mutants = genomes.copy()
    _move(mutants, cells, steps, representation.low, representation.high)
    return mutants


@kernel(boundscheck=True)
def _move(genomes: Floats, cells: Indices, steps: Floats, low: Floats, high: Floats) -> None:
    for index in range(len(cells)):
        row, gene = divmod(cells[index], genomes.shape[1])
        genomes[row, gene] += steps[index] * (high[gene] - low[gene])


@kernel
def _polynomial_steps(draws: Floats, eta: float) -> Floats:
    """Turn uniform draws, in place, into steps from -1 to 1."""
    for index in range(len(draws)):
        signed = 2 * draws[index] - 1
        draws[index] = np.copysign(1 - abs(signed) ** (1 / (eta + 1)), signed)
    return draws
