"""CMA-ES with restarts, as two operators that share a Gaussian in the run's memory.

The Gaussian is unbounded, and measures each gene as a share of its range. A point drawn from it is folded
into the bounds to make a genome, and travels with that genome as a trait.
"""

import math
from dataclasses import fields
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import Floats, Memory, kernel, operator
from evoframe_classic.gaussian import Gaussian
from evoframe_classic.pareto import single_objective
from evoframe_classic.vectors import Vector

MARGIN = 0.05
"""Within this share of a gene's range from a bound, the fold is curved."""
MAX_SIZE = 4096
"""Restarts grow the population no further."""
# A Gaussian is spent once it is this narrow, this elongated or this wide, or its costs differ this little.
LEAST_SPREAD, MOST_ELONGATION, MOST_SPREAD, LEAST_RELATIVE_GAIN = 1e-14, 1e7, 1e3, 1e-13

_KEYS = {part.name: f"cma.{part.name}" for part in fields(Gaussian)}


def _first(name: str) -> Any:
    return lambda representation: getattr(Gaussian.around(np.full(len(representation.low), 0.5), 0.2), name)


STATE = {key: _first(name) for name, key in _KEYS.items()} | {
    "cma.starts": 0,
    "cma.history": np.empty((0, 2)),  # the best and the median cost of the Gaussian's latest generations
}
POINT = {"cma.point": lambda genomes: np.full(genomes.shape, 0.5)}


@operator("mutate", suits="reals", memory=STATE, traits=POINT)
def cma_sample(
    rng: Generator, genomes: Floats, *, representation: Vector, memory: Memory, traits: Memory
) -> Floats:
    """Replace each genome by a draw from the Gaussian that `cma_update` adapts."""
    points = traits["cma.point"] = _recall(memory).sample(rng, len(genomes))
    return _folded(points, representation)


@operator("adapt", suits="reals", memory=STATE, traits=POINT)
def cma_update(
    rng: Generator,
    genomes: Floats,
    *,
    costs: Floats,
    traits: Memory,
    memory: Memory,
    representation: Vector,
    starting_points: Floats,
    sigma: Annotated[float, Field(ge=1e-12, le=1)] = 0.2,
    growth: Annotated[float, Field(ge=1)] = 2.0,
    restarts: bool = True,
) -> None:
    """Adapt the mean, step size and covariance of CMA-ES to the population, and restart once it is spent.

    `sigma` is the first step size, as a share of each gene's range. A restart is from a random place,
    with `growth` times the population.
    """
    first, size = single_objective(costs, "cma_update"), len(genomes)
    order = first.argsort(kind="stable")
    if not memory["cma.starts"]:
        centre = starting_points[0] if len(starting_points) else genomes[order[0]]
        usual_size = 4 + int(3 * math.log(len(representation.low)))
        _start(memory, Gaussian.around(_unfolded(centre, representation), sigma), max(size, usual_size))
    elif size > 1:
        points = traits["cma.point"]
        if (foreign := (_folded(points, representation) != genomes).any(axis=1)).any():
            points[foreign] = _unfolded(genomes[foreign], representation)
        gaussian = _recall(memory)
        gaussian.learn(points[order], foreign[order])
        stalled = _has_stalled(memory, first[order], len(representation.low))
        if not (stalled or _has_degenerated(gaussian)):
            _remember(memory, gaussian)
        elif restarts:
            larger = max(size, min(round(growth * size), MAX_SIZE))
            _start(memory, Gaussian.around(rng.uniform(0.1, 0.9, len(representation.low)), sigma), larger)


def _start(memory: Memory, gaussian: Gaussian, size: int) -> None:
    _remember(memory, gaussian)
    memory["cma.starts"] = np.asarray(memory["cma.starts"] + 1)
    memory["cma.history"], memory["population.size"] = np.empty((0, 2)), np.array(size)


def _recall(memory: Memory) -> Gaussian:
    parts: list[Any] = [memory[key][()] for key in _KEYS.values()]
    return Gaussian(*parts)


def _remember(memory: Memory, gaussian: Gaussian) -> None:
    for name, key in _KEYS.items():
        memory[key] = np.asarray(getattr(gaussian, name))


def _has_degenerated(gaussian: Gaussian) -> bool:
    shortest, longest = gaussian.lengths[0], gaussian.lengths[-1]
    return not (
        LEAST_SPREAD < gaussian.sigma * longest < MOST_SPREAD and longest < MOST_ELONGATION * shortest
    )


def _has_stalled(memory: Memory, ranked: Floats, genes: int) -> bool:
    """Note this generation's costs, and tell whether they have become flat or have long got no better."""
    short = 10 + 30 * genes // len(ranked)
    long = 120 + 30 * genes // len(ranked)
    latest = [[ranked[0], ranked[len(ranked) // 2]]]
    history = memory["cma.history"] = np.concatenate([memory["cma.history"][1 - long :], latest])
    if len(history) < short or memory["cma.updates"] % 5:  # looking costs as much as learning
        return False
    best, worst = history[-short:, 0].min(), history[-short:, 0].max()
    if best == worst or worst - best <= LEAST_RELATIVE_GAIN * abs(best):
        return True
    third = long // 3
    return len(history) == long and bool(
        (np.median(history[-third:], axis=0) >= np.median(history[:third], axis=0)).all()
    )


def _folded(points: Floats, representation: Vector) -> Floats:
    genomes = np.empty_like(points)
    _fold(points, representation.low, representation.high, genomes)
    return genomes


@kernel(boundscheck=True)
def _fold(points: Floats, low: Floats, high: Floats, genomes: Floats) -> None:
    """Mirror at the bounds, with a rounded turn, so that an optimum on a bound is a smooth one."""
    width = 1 + 2 * MARGIN
    for row in range(len(points)):
        for gene in range(len(low)):
            depth = abs((points[row, gene] + MARGIN + width) % (2 * width) - width)
            low_turn, high_turn = max(2 * MARGIN - depth, 0.0), max(depth - 1, 0.0)
            share = depth - MARGIN + (low_turn**2 - high_turn**2) / (4 * MARGIN)
            genomes[row, gene] = min(max(low[gene] + share * (high[gene] - low[gene]), low[gene]), high[gene])


def _unfolded(genomes: Floats, representation: Vector) -> Floats:
    ranges = representation.high - representation.low
    shares = np.divide(
        genomes - representation.low, ranges, out=np.full(genomes.shape, 0.5), where=ranges > 0
    )
    near = np.minimum(shares, 1 - shares)
    depth = np.where(near < MARGIN, np.sqrt(4 * MARGIN * near) - MARGIN, near)
    points: Floats = np.where(shares < 0.5, depth, 1 - depth)
    return points
