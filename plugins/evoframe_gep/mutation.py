"""Mutations, each with a chance for every symbol, index or constant."""

import math

import numpy as np

from evoframe import Floats, Indices, Probability, kernel, operator
from evoframe_gep.chromosomes import Chromosomes


@operator("mutate", suits="chromosome")
def gep_mutation(
    rng: np.random.Generator,
    genomes: Floats,
    *,
    representation: Chromosomes,
    probability: Probability = 0.044,
) -> Floats:
    """Redraw symbols. Those in a tail stay terminals."""
    hits = _hits(rng, genomes, 0, representation.layout.dc, probability)
    return _with(genomes, hits, representation.symbols(rng.random(len(hits)), hits % genomes.shape[2]))


@operator("mutate", suits="chromosome")
def dc_mutation(
    rng: np.random.Generator,
    genomes: Floats,
    *,
    representation: Chromosomes,
    probability: Probability = 0.044,
) -> Floats:
    """Redraw indices in the Dc domains."""
    _, dc, constants, width = representation.layout
    hits = _hits(rng, genomes, dc, constants, probability)
    return _with(genomes, hits, np.floor(rng.random(len(hits)) * (width - constants)))


@operator("mutate", suits="chromosome")
def constant_mutation(
    rng: np.random.Generator,
    genomes: Floats,
    *,
    representation: Chromosomes,
    probability: Probability = 0.044,
) -> Floats:
    """Redraw the genes' own constants."""
    layout, limit = representation.layout, representation.constant_range
    hits = _hits(rng, genomes, layout.constants, layout.width, probability)
    return _with(genomes, hits, rng.uniform(-limit, limit, len(hits)))


def _hits(rng: np.random.Generator, chromosomes: Floats, start: int, end: int, probability: float) -> Indices:
    """Flat indices of cells from `start` to `end` of any gene, each chosen with the probability."""
    count, genes, width = chromosomes.shape
    cells = count * genes * (end - start)
    # This many throws leave each cell unhit with chance `1 - probability`, and two redraws are as one.
    throws = rng.poisson(-cells * math.log1p(-min(probability, 1 - 1e-9)))
    hits = np.empty(throws, np.intp)
    _land(rng.random(throws), count * genes, width, start, end, hits)
    return hits


def _with(chromosomes: Floats, hits: Indices, values: Floats) -> Floats:
    children = chromosomes.copy()
    children.put(hits, values)
    return children


@kernel
def _land(draws: Floats, genes: int, width: int, start: int, end: int, hits: Indices) -> None:
    """A draw's whole part picks the gene, and its fraction the cell."""
    for throw in range(len(hits)):
        place = draws[throw] * genes
        hits[throw] = int(place) * width + start + int((place - int(place)) * (end - start))
