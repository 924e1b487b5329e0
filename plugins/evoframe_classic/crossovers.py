"""Crossovers for vectors. The loop brings children back within bounds."""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import Array, Count, Floats, Mask, Positive, Probability, operator
from evoframe_classic.draws import random_runs
from evoframe_classic.vectors import Vector

Children: TypeAlias = tuple[Array, Array]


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
    crossed, side, draw = rng.random((3, *mothers.shape), np.float32)
    spread = (np.minimum(draw, 0.5) / np.minimum(1 - draw, 0.5)) ** (1 / (eta + 1))
    return _approach(mothers, fathers, (crossed < gene_rate) * (0.5 + spread * np.copysign(0.5, side - 0.5)))


@operator("mate", suits="reals")
def blend_crossover(
    rng: Generator, mothers: Floats, fathers: Floats, *, alpha: Annotated[float, Field(ge=0)] = 0.5
) -> Children:
    """Draw each gene between its parents, or beyond them by up to `alpha` times their distance."""
    return _approach(mothers, fathers, rng.uniform(-alpha, 1 + alpha, mothers.shape))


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
    better, child = _swap(mothers, fathers, costs[1][:, :1] < costs[0][:, :1])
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
    if mothers.dtype.kind == "i":  # exact for integers, and quicker than branching on a random mask
        return _approach(mothers, fathers, swapped)
    return np.where(swapped, fathers, mothers), np.where(swapped, mothers, fathers)


def _approach(mothers: Array, fathers: Array, share: Array) -> Children:
    """Each parent moves this share of the way to the other."""
    step = share * (fathers - mothers)
    return mothers + step, fathers - step
