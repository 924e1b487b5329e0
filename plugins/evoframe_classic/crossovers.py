"""Crossovers for vectors. The loop brings children back within bounds."""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import Array, Count, Floats, Mask, Positive, Probability, inner, kernel, operator
from evoframe_classic.draws import random_runs
from evoframe_classic.vectors import Vector

type Children = tuple[Array, Array]


@operator("mate", suits="vector")
def one_point_crossover(rng: Generator, mothers: Array, fathers: Array) -> Children:
    """Swap the genes that follow a random cut."""
    count, size = mothers.shape
    return _swap(mothers, fathers, np.arange(size) >= rng.integers(1, max(size, 2), (count, 1)))


@operator("mate", suits="vector")
def two_point_crossover(rng: Generator, mothers: Array, fathers: Array) -> Children:
    """Swap a random run of genes."""
    first, last = random_runs(rng, *mothers.shape)
    places = np.arange(mothers.shape[1])
    return _swap(mothers, fathers, (first[:, None] <= places) & (places <= last[:, None]))


@operator("mate", suits="vector")
def uniform_crossover(
    rng: Generator, mothers: Array, fathers: Array, *, gene_rate: Probability = 0.5
) -> Children:
    """Swap each gene with the chance `gene_rate`."""
    return _swap(mothers, fathers, rng.random(mothers.shape, np.float32) < gene_rate)


@operator("mate", suits="reals")
def sbx_crossover(
    rng: Generator, mothers: Floats, fathers: Floats, *, eta: Positive = 15.0, gene_rate: Probability = 0.5
) -> Children:
    """Simulated binary crossover. The larger `eta`, the nearer a crossed gene lies to one of its parents."""
    children = mothers.copy(), fathers.copy()
    _spread_genes(*children, rng.random(mothers.shape), eta, gene_rate)
    return children


@operator("mate", suits="reals")
def blend_crossover(
    rng: Generator, mothers: Floats, fathers: Floats, *, alpha: Annotated[float, Field(ge=0)] = 0.5
) -> Children:
    """Draw each gene between its parents, or beyond them by up to `alpha` times their distance."""
    step = rng.uniform(-alpha, 1 + alpha, mothers.shape) * (fathers - mothers)
    return mothers + step, fathers - step


@operator("mate", suits="reals")
def heuristic_crossover(
    rng: Generator,
    mothers: Floats,
    fathers: Floats,
    *,
    costs: tuple[Floats, Floats],
    representation: Vector,
    tries: Count = 3,
) -> Children:
    """One child lies past the better parent, away from the worse; the other is the better parent.

    If `tries` draws all land out of bounds, the first child is the worse parent.
    """
    father_is_better = costs[1][:, :1] < costs[0][:, :1]
    better, child = _swap(mothers, fathers, father_is_better.repeat(mothers.shape[1], axis=1))
    direction, waiting = better - child, np.ones(len(child), bool)
    for _ in range(tries):
        trial = better + rng.random((len(child), 1)) * direction
        landed = waiting & ((representation.low <= trial) & (trial <= representation.high)).all(axis=1)
        child[landed] = trial[landed]
        waiting &= ~landed
        if not waiting.any():
            break
    return child, better


def _swap(mothers: Array, fathers: Array, swapped: Mask) -> Children:
    children = mothers.copy(), fathers.copy()
    _swap_genes(*children, swapped)
    return children


@kernel
def _swap_genes(mothers: Array, fathers: Array, swapped: Mask) -> None:
    _require_alike(mothers, fathers)
    for row in range(len(mothers)):
        for gene in range(mothers.shape[1]):
            hers, his = mothers[row, gene], fathers[row, gene]
            mothers[row, gene], fathers[row, gene] = (his, hers) if swapped[row, gene] else (hers, his)


@kernel
def _spread_genes(mothers: Floats, fathers: Floats, draws: Floats, eta: float, gene_rate: float) -> None:
    _require_alike(mothers, fathers)
    for row in range(len(mothers)):
        for gene in range(mothers.shape[1]):
            if draws[row, gene] < gene_rate:  # then its share of the rate is a uniform draw again
                gap = fathers[row, gene] - mothers[row, gene]
                step = gap * _sbx_share(draws[row, gene] / gene_rate, eta)
                mothers[row, gene] += step
                fathers[row, gene] -= step


@inner
def _sbx_share(draw: float, eta: float) -> float:
    """How far a gene moves towards the other parent's: near 0 for the lower half of draws, else near 1."""
    side = int(2 * draw)
    rest = 2 * draw - side
    spread = np.float32(min(rest, 0.5) / min(1 - rest, 0.5)) ** np.float32(1 / (eta + 1))  # twice as quick
    return 0.5 + (side - 0.5) * float(spread)


@inner
def _require_alike(mothers: Array, fathers: Array) -> None:
    if mothers.shape != fathers.shape:
        raise ValueError("the parents differ in shape")
