"""Parameters as genomes, and starting values that suit the data whatever its units."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from evoframe import Clock, Count, Floats, Memory, Representation, operator
from evoframe.formula import parameter_exponents
from evoframe_given.problem import GivenFormula

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

SPREADS = (0.1, 1.0, 2.5)
"""Standard deviations of a start's logarithm: for a place within the data, a like size, and any size."""
NEGATIVE_SHARE = 0.2
CELLS_AT_ONCE = 10_000


class Parameters(Representation):
    """A value for each parameter of a given formula."""

    name = "parameters"
    kinds = frozenset({"formula"})
    problem_type = GivenFormula

    def __init__(self, problem: GivenFormula) -> None:
        self.problem, table = problem, np.vstack([problem.data.columns, problem.data.target])
        # With a unit of its own for each column, a parameter's unit tells its size: b in exp(-b*t) is 1/t.
        values, units = np.ones(len(problem.parameters)), np.eye(len(table))
        exponents = parameter_exponents(problem.tree, values, units, problem.primitives)
        spans = np.ptp(table, axis=1, keepdims=True)
        spans[spans == 0] = 1
        self._by_row = exponents @ np.log(np.where(table == 0, spans, np.abs(table)))
        self._by_span, self._input_powers = exponents @ np.log(spans[:, 0]), exponents[:, :-1].sum(axis=1)

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Floats:
        """Each value takes its size from a random row, or from a part of the columns' spans."""
        parameters, rows = self._by_row.shape
        shape = count, parameters
        by_row = self._by_row[np.arange(parameters), rng.integers(rows, size=shape)]
        by_span = self._by_span - self._input_powers * rng.uniform(0, 3, shape)
        logs = np.where(rng.random(shape) < 0.6, by_row, by_span) + rng.normal(0, rng.choice(SPREADS, shape))
        sizes: Floats = np.exp(logs.clip(-700, 700))
        return np.where(rng.random(shape) < NEGATIVE_SHARE, -sizes, sizes)

    def decode(self, genomes: Floats, memory: Memory) -> Any:
        return self.problem.with_values(genomes)

    def violations(self, genome: Any, memory: Memory) -> Iterator[str]:
        if np.shape(genome) != self._by_span.shape or not np.isfinite(genome).all():
            yield "each parameter has one finite value"

    @classmethod
    def strategy(cls) -> "SearchStrategy[dict[str, Any]]":
        from hypothesis.strategies import sampled_from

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
    redrawn = rng.random(tries.shape) < np.repeat(rng.uniform(0.2, 1.5, (len(genomes), 1)), draws, axis=0)
    tries = np.where(redrawn, representation.sample(rng, len(tries), memory), tries)
    step = max(CELLS_AT_ONCE // problem.data.rows, problem.n_jobs)
    for start in range(0, len(genomes), step):
        starts, losses = problem.fitted(tries[start * draws : (start + step) * draws], problem.data, 0, 0)
        best = losses.reshape(-1, draws).argmin(axis=1) + np.arange(0, len(starts), draws)
        children[start : start + step], _ = problem.fitted(starts[best], problem.data, iterations, 1e-7)
        if clock.expired:
            break
    return children
