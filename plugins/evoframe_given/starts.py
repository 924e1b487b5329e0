"""Parameters as genomes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
lazy from hypothesis.strategies import SearchStrategy, sampled_from

from evoframe import Clock, Count, Floats, Memory, Representation, operator
from evoframe_given.problem import LINEAR_ONLY, GivenFormula

CELLS_AT_ONCE = 10_000
REDRAWN_SHARES = 0.2, 1.5
"""The range of the share of a genome's values that are drawn afresh. From 1 up, that is all."""
TOLERANCE = 1e-7


class Parameters(Representation):
    """A value for each parameter of a given formula."""

    name = "parameters"
    kinds = frozenset({"formula"})
    problem_type = GivenFormula

    def __init__(self, problem: GivenFormula) -> None:
        self.problem = problem

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Floats:
        return self.problem.drawn(rng, count)

    def decode(self, genomes: Floats, memory: Memory) -> Any:
        return self.problem.family.programs(genomes)

    def violations(self, genome: Any, memory: Memory) -> Iterator[str]:
        if np.shape(genome) != (self.problem.family.count,) or not np.isfinite(genome).all():
            yield "each parameter has one finite value"

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        formulas = ["a*x0/(b + x0)", "a*exp(-b*x0)/b + c", "2*x0"]
        return sampled_from([{"problem": {"formula": formula}} for formula in formulas])


@operator("mutate", suits="parameters")
def restart(
    rng: np.random.Generator,
    genomes: Floats,
    *,
    representation: Parameters,
    memory: Memory,
    clock: Clock,
    draws: Count = 8,
    iterations: Count = 60,
) -> Floats:
    """Draw some or all of the values afresh, take the best of `draws` tries, and fit from there."""
    problem, children = representation.problem, genomes.copy()
    tries = np.repeat(genomes, draws, axis=0)
    redrawn = rng.random(tries.shape) < np.repeat(
        rng.uniform(*REDRAWN_SHARES, (len(genomes), 1)), draws, axis=0
    )
    tries = np.where(redrawn, representation.sample(rng, len(tries), memory), tries)
    step = max(CELLS_AT_ONCE // problem.data.rows, problem.n_jobs)
    for start in range(0, len(genomes), step):
        starts, losses = problem.fitted(
            tries[start * draws : (start + step) * draws], problem.data, *LINEAR_ONLY
        )
        best = losses.reshape(-1, draws).argmin(axis=1) + np.arange(0, len(starts), draws)
        children[start : start + step], _ = problem.fitted(starts[best], problem.data, iterations, TOLERANCE)
        if clock.expired:
            break
    return children
