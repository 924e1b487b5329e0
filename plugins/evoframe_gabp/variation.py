"""Immigrants from unvisited cells, and changes to whole hidden units."""

import numpy as np
from numpy.random import Generator

from evoframe import Floats, Memory, Population, operator
from evoframe_gabp.weights import Weights


@operator("immigrate", suits="network")
def unvisited_immigrants(
    rng: Generator, count: int, *, representation: Weights, memory: Memory, population: Population
) -> Floats:
    """Random networks, in cells of the space of weights that no individual has been in."""
    memory["visited"] = representation.grid.marked(memory["visited"], population.genomes)
    return representation.grid.draw_unvisited(rng, count, memory["visited"])


@operator("breed", suits="network")
def mark_cells(rng: Generator, genomes: Floats, *, representation: Weights, memory: Memory) -> Floats:
    """Count the offspring's cells as visited, whether or not they survive. It adds no children."""
    memory["visited"] = representation.grid.marked(memory["visited"], genomes)
    return genomes[:0]


@operator("mutate", suits="network")
def renew_unit(rng: Generator, genomes: Floats, *, representation: Weights, memory: Memory) -> Floats:
    """Give one hidden unit random inputs and almost no say, so that training finds it a new task."""
    architecture = representation.architecture
    weights, fresh = representation.decode(genomes, memory), architecture.small_weights(rng, len(genomes))
    layers = architecture.layers(weights)
    fresh_layers = architecture.layers(fresh)
    networks = np.arange(len(genomes))
    if len(layers) > 1:
        depth = rng.integers(len(layers) - 1)
        units = rng.integers(layers[depth].shape[1], size=len(genomes))
        layers[depth][networks, units] = fresh_layers[depth][networks, units]
        layers[depth + 1][networks, :, units] = 0.1 * fresh_layers[depth + 1][networks, :, units]
    return representation.encode(weights, memory)
