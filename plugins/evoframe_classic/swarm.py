"""Particle swarm optimisation: each particle carries its velocity and the best place that it has seen."""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import Count, Floats, Memory, Probability, operator
from evoframe_classic.pareto import single_objective
from evoframe_classic.vectors import Vector

PARTICLE = {"pso.velocity": np.zeros_like, "pso.best": np.copy, "pso.best_cost": np.inf}
REBOUND = -0.5
"""What a bound does to the velocity of a particle that hits it."""


@operator("mutate", suits="reals", traits=PARTICLE)
def particle_swarm(
    rng: Generator,
    genomes: Floats,
    *,
    costs: Floats,
    traits: Memory,
    representation: Vector,
    inertia: Probability = 0.7298,
    attraction: Annotated[float, Field(ge=0)] = 1.4962,
    informants: Count = 3,
) -> Floats:
    """Pull each particle towards its own best place, and towards the best of some others drawn at random.

    The defaults are Clerc and Kennedy's constriction. More `informants` make the swarm gather sooner.
    """
    latest, count = single_objective(costs, "particle_swarm"), len(genomes)
    best, best_costs = traits["pso.best"], traits["pso.best_cost"]
    better = latest < best_costs
    best[better], best_costs[better] = genomes[better], latest[better]

    rows = np.arange(count)
    heard = np.column_stack([rows, rng.integers(count, size=(count, informants))])
    guides = best[heard[rows, best_costs[heard].argmin(axis=1)]]
    own, social = attraction * rng.random((2, *genomes.shape))
    velocity = inertia * traits["pso.velocity"] + own * (best - genomes) + social * (guides - genomes)

    moved = genomes + velocity
    bounded: Floats = moved.clip(representation.low, representation.high)
    traits["pso.velocity"] = np.where(bounded == moved, velocity, REBOUND * velocity)
    return bounded
