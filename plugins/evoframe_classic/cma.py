"""CMA-ES with restarts, as two operators that share a Gaussian in the run's memory.

The Gaussian is unbounded, and measures each gene as a share of its range. A point drawn from it is folded
into the bounds to make a genome, and travels with that genome as a trait.
"""

import math
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import INFEASIBLE, Floats, Indices, Memory, kernel, operator
from evoframe_classic.gaussian import Gaussian
from evoframe_classic.pareto import single_objective
from evoframe_classic.vectors import Vector

MARGIN = 0.05
"""Within this share of a gene's range from a bound, the fold is curved."""
SETBACK = 10.0
"""A point beyond the fold drops in rank by this share of the population, times its squared distance."""
MAX_SIZE = 4096
"""Restarts grow the population no further."""

# A Gaussian is spent once it is this narrow or this elongated,
LEAST_SPREAD, MOST_ELONGATION = 1e-14, 1e7
# or if in a short history its best costs vary by this share of their size, or of their lag behind the record,
LEAST_GAIN, HOPELESS = 1e-13, 1e-2
# or if in a long history they have got no better. Each has these generations, and SPAN evaluations a gene.
SHORT_HISTORY, LONG_HISTORY, SPAN = 10, 120, 30
LOOK_EVERY = 5

_KEYS = {name: f"cma.{name}" for name in Gaussian._fields}


def _first(name: str) -> Any:
    return lambda representation: getattr(Gaussian.around(np.full(len(representation.low), 0.5), 0.2), name)


STATE = {key: _first(name) for name, key in _KEYS.items()} | {
    "cma.starts": 0,
    "cma.record": np.inf,  # the best cost at which an earlier Gaussian ended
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
    first, size, genes = single_objective(costs, "cma_update"), len(genomes), len(representation.low)
    order, gaussian = first.argsort(kind="stable"), _recall(memory)
    if not memory["cma.starts"]:
        centre = starting_points[0] if len(starting_points) else genomes[order[0]]
        usual_size = 4 + int(3 * math.log(genes))
        _start(memory, Gaussian.around(_unfolded(centre, representation), sigma), max(size, usual_size))
    elif not _is_spent(gaussian, _noted(memory, first[order], genes), memory["cma.record"], size):
        points = traits["cma.point"]
        if (foreign := (_folded(points, representation) != genomes).any(axis=1)).any():
            points[foreign] = _unfolded(genomes[foreign], representation)
        order = _favouring_the_inside(order, points)
        gaussian.learn(points.take(order, axis=0), foreign[order])
    elif restarts:
        memory["cma.record"] = np.asarray(min(memory["cma.record"], first[order[0]]))
        larger = max(size, min(round(growth * size), MAX_SIZE))
        _start(memory, Gaussian.around(rng.uniform(0.1, 0.9, genes), sigma), larger)


def _start(memory: Memory, gaussian: Gaussian, size: int) -> None:
    memory.update(zip(_KEYS.values(), gaussian, strict=True))
    memory["cma.starts"] = np.asarray(memory["cma.starts"] + 1)
    memory["cma.history"], memory["population.size"] = np.empty((0, 2)), np.array(size)


def _recall(memory: Memory) -> Gaussian:
    return Gaussian._make(map(memory.__getitem__, _KEYS.values()))


def _favouring_the_inside(order: Indices, points: Floats) -> Indices:
    """Set back the points that lie far beyond the fold, or the Gaussian might drift among mirror images."""
    excess = np.abs(points - 0.5) - (0.5 + MARGIN)
    if excess.max() <= 0:
        return order
    setbacks = SETBACK * np.square(np.maximum(excess, 0)).sum(axis=1)
    ranks: Floats = np.arange(len(order)) / len(order) + setbacks[order]
    return order[ranks.argsort()]


def _noted(memory: Memory, ranked: Floats, genes: int) -> Floats:
    """The history, with this generation's best and median cost."""
    earlier = memory["cma.history"][-(LONG_HISTORY + SPAN * genes // len(ranked)) :]
    history = memory["cma.history"] = np.concatenate([earlier, [[ranked[0], ranked[len(ranked) // 2]]]])
    return history


def _is_spent(gaussian: Gaussian, history: Floats, record: Floats, size: int) -> bool:
    if size < 2:
        return True
    if gaussian.updates[0] % LOOK_EVERY:
        return False
    longest, shortest = math.sqrt(gaussian.covariance.max()), gaussian.factor.diagonal().min()
    is_sound = gaussian.sigma[0] * longest > LEAST_SPREAD and longest < MOST_ELONGATION * shortest
    return not is_sound or _has_stalled(history, float(record), SPAN * len(gaussian.mean) // size)


def _has_stalled(history: Floats, record: float, span: int) -> bool:
    if len(recent := history[-(SHORT_HISTORY + span) :, 0].tolist()) < SHORT_HISTORY + span:
        return False
    best, worst = min(recent), max(recent)
    lag = max(0.0, best - record) if best < INFEASIBLE else 0.0
    if best == worst or worst - best <= LEAST_GAIN * abs(best) + HOPELESS * lag:
        return True
    if len(history) < LONG_HISTORY + span:
        return False
    third = len(history) // 3
    first, last = (np.sort(part, axis=0)[third // 2] for part in (history[:third], history[-third:]))
    return bool((last >= first).all())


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
