"""Differential evolution, whose individuals carry and adapt their own parameters."""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import Floats, Indices, Memory, Population, Probability, operator
from evoframe_classic.pareto import standings
from evoframe_classic.vectors import Vector

SCALES = 0.4, 1.0
"""The range in which the scale factor is drawn."""


@operator("mutate", suits="reals", traits={"de.scale": 0.6, "de.crossover": 0.9})
def differential_mutation(
    rng: Generator,
    genomes: Floats,
    *,
    population: Population,
    traits: Memory,
    representation: Vector,
    leaders: Annotated[float, Field(gt=0, le=1)] = 0.2,
    renewal: Probability = 0.1,
) -> Floats:
    """Move some genes towards one of the best, and by the difference of two others.

    `leaders` is the share that counts as the best. Each individual has its own scale factor and crossover
    rate, and redraws each with the chance `renewal`. So values spread if the children made with them survive.
    """
    count, size = genomes.shape
    pool = population.genomes[standings(population.costs)] if len(population) else genomes
    draws = rng.random((8, count))
    scale = traits["de.scale"] = np.where(
        draws[0] < renewal, np.interp(draws[1], (0, 1), SCALES), traits["de.scale"]
    )
    crossover = traits["de.crossover"] = np.where(draws[2] < renewal, draws[3], traits["de.crossover"])

    leader, one = (draws[4] * leaders * len(pool)).astype(np.intp), (draws[5] * len(pool)).astype(np.intp)
    other = (one + 1 + (draws[6] * (len(pool) - 1)).astype(np.intp)) % len(pool)
    mutants = genomes + scale[:, None] * (pool[leader] - genomes + pool[one] - pool[other])

    crossed = rng.random((count, size)) < crossover[:, None]
    crossed[np.arange(count), (draws[7] * size).astype(np.intp)] = True
    # Past a bound, go half the way to it: clipping would pile the population up there.
    bounded = mutants.clip(representation.low, representation.high)
    return np.where(crossed, np.where(bounded == mutants, mutants, (genomes + bounded) / 2), genomes)


@operator("survive")
def replace_parents(
    rng: Generator, costs: Floats, count: int, *, slots: Indices, traits: Memory, lenience: Probability = 0.3
) -> Indices:
    """A child competes only with its own parent, and takes its place if it is no worse.

    Under constraints, the share `lenience` that is nearest to feasible counts as feasible. So the
    population gains in value while it closes in on a narrow region, such as that of an equality.
    """
    if lenience and (violations := traits.get("violation")) is not None:
        allowed = np.sort(violations)[int(lenience * (len(costs) - 1))]
        excused = (violations > 0) & (violations <= allowed) & (allowed < np.inf)
        costs = np.where(excused[:, None], traits["objectives"], costs)
    order = standings(costs)  # children stand before their parents, and ties keep their order
    ranked_slots = slots[order]
    wins = ranked_slots < 0
    wins[np.unique(ranked_slots, return_index=True)[1]] = True
    return np.concatenate([order[wins], order[~wins]]).take(np.arange(count), mode="wrap")
