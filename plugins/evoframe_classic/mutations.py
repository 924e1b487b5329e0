"""Mutations for vectors. Each gene changes with the chance `gene_rate`, by default one over their number."""

import numpy as np
from numpy.random import Generator

from evoframe import Array, Count, Floats, Memory, Positive, Probability, Representation, operator
from evoframe_classic.draws import random_genes, uniform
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
    rows, genes = random_genes(rng, genomes.shape, gene_rate)
    ranges = representation.high - representation.low
    return _changed(
        genomes, rows, genes, genomes[rows, genes] + rng.normal(0, sigma, len(rows)) * ranges[genes]
    )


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
    rows, genes = random_genes(rng, genomes.shape, gene_rate)
    draws = rng.uniform(-1, 1, len(rows))
    steps = np.copysign(1 - np.abs(draws) ** (1 / (eta + 1)), draws)
    ranges = representation.high - representation.low
    return _changed(genomes, rows, genes, genomes[rows, genes] + steps * ranges[genes])


@operator("mutate", suits="reals")
def non_uniform_mutation(
    rng: Generator, genomes: Floats, *, representation: Vector, progress: float, shape: Positive = 3.0
) -> Floats:
    """Move one gene towards either bound, by a share of the distance that shrinks as the run goes on."""
    rows, genes = np.arange(len(genomes)), rng.integers(genomes.shape[1], size=len(genomes))
    side, draws = rng.random((2, len(rows)))
    values = genomes[rows, genes]
    bounds = np.where(side < 0.5, representation.low[genes], representation.high[genes])
    return _changed(genomes, rows, genes, values + (bounds - values) * (draws * (1 - progress)) ** shape)


@operator("mutate", suits="vector")
def uniform_mutation(
    rng: Generator, genomes: Array, *, representation: Vector, gene_rate: Probability | None = None
) -> Array:
    """Draw genes afresh, anywhere within their bounds."""
    rows, genes = random_genes(rng, genomes.shape, gene_rate)
    low, high = representation.low[genes], representation.high[genes]
    return _changed(genomes, rows, genes, uniform(rng, low, high, genes.shape))


@operator("mutate", suits="integers")
def creep_mutation(
    rng: Generator, genomes: Array, *, step: Count = 1, gene_rate: Probability | None = None
) -> Array:
    """Add or take away a whole number from 1 to `step`."""
    rows, genes = random_genes(rng, genomes.shape, gene_rate)
    steps = rng.integers(-step, step, len(rows))
    return _changed(genomes, rows, genes, genomes[rows, genes] + steps + (steps >= 0))


@operator("mutate", suits="bits")
def flip_mutation(rng: Generator, genomes: Array, *, gene_rate: Probability | None = None) -> Array:
    """Flip bits."""
    rows, genes = random_genes(rng, genomes.shape, gene_rate)
    return _changed(genomes, rows, genes, 1 - genomes[rows, genes])


@operator("immigrate")
def random_immigrants(rng: Generator, count: int, *, representation: Representation, memory: Memory) -> Array:
    """Fresh random genomes."""
    return representation.sample(rng, count, memory)


def _changed(genomes: Array, rows: Array, genes: Array, values: Array) -> Array:
    mutants = genomes.copy()
    mutants[rows, genes] = values
    return mutants
