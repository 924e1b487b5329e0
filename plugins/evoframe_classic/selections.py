"""Selections, which suit every representation. Those that go by rank also handle several objectives."""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import Count, Floats, Indices, kernel, operator, wheel_shares
from evoframe_classic.pareto import standings


@operator("select")
def tournament(rng: Generator, costs: Floats, count: int, *, size: Count = 3) -> Indices:
    """Each pick is the best of `size` drawn at random."""
    winners = np.empty(count, np.intp)
    _find_winners(standings(costs), size, rng.random(count), winners)
    return winners


@operator("select")
def roulette(rng: Generator, costs: Floats, count: int) -> Indices:
    """Shares of the wheel follow `1/(1 + cost)`, with negative costs first shifted to 0."""
    return _spin(rng, wheel_shares(np.fmin(costs, np.inf)), count)


@operator("select")
def universal(rng: Generator, costs: Floats, count: int) -> Indices:
    """Stochastic universal sampling: the shares of `roulette`, read by evenly spaced pointers."""
    return _read_wheel(wheel_shares(np.fmin(costs, np.inf)), (np.arange(count) + rng.random()) / count)


@operator("select")
def rank_roulette(rng: Generator, costs: Floats, count: int) -> Indices:
    """Roulette on rank: of `n`, the best has the share `n` and the worst the share 1."""
    return standings(costs)[_spin(rng, np.arange(len(costs), 0.0, -1), count)]


@operator("select")
def geometric(
    rng: Generator, costs: Floats, count: int, *, q: Annotated[float, Field(gt=0, le=1)] = 0.08
) -> Indices:
    """Normalised geometric ranking: each rank has `1 - q` times the share of the one before it."""
    return standings(costs)[_spin(rng, np.float_power(1 - q, np.arange(len(costs))), count)]


@operator("select")
def at_random(rng: Generator, costs: Floats, count: int) -> Indices:
    """Everyone has the same chance."""
    return rng.integers(len(costs), size=count)


@operator("survive")
def nsga2(rng: Generator, costs: Floats, count: int) -> Indices:
    """NSGA-II: whole Pareto fronts, then the least crowded of the next. With one objective, the best."""
    return standings(costs).take(np.arange(count), mode="wrap")


def _spin(rng: Generator, shares: Floats, count: int) -> Indices:
    return _read_wheel(shares, rng.random(count))


def _read_wheel(shares: Floats, pointers: Floats) -> Indices:
    edges = shares.cumsum()
    picks: Indices = edges[:-1].searchsorted(pointers * edges[-1], side="right")
    return picks


@kernel(boundscheck=True)
def _find_winners(order: Indices, size: int, draws: Floats, winners: Indices) -> None:
    for pick in range(len(winners)):
        # The least of `size` uniform draws has this distribution, so no contest need be held.
        rank = int((1 - (1 - draws[pick]) ** (1 / size)) * len(order))
        winners[pick] = order[min(rank, len(order) - 1)]
