"""Named genes of several types. Each is kept as a number from 0 to 1, so operators for reals suit them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
lazy from hypothesis import strategies as st
lazy from hypothesis.strategies import SearchStrategy

from evoframe import Array, Floats, Memory, Problem, RecipeError
from evoframe_classic.vectors import Real, Vector, Whole


class Gene(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    real: tuple[Real, Real] | None = None
    integer: tuple[Whole, Whole] | None = None
    choice: Annotated[list[Any], Field(min_length=1)] | None = None
    log: bool = False
    """Search on a logarithmic scale."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [self.real, self.integer, self.choice].count(None) != 2:
            raise ValueError("a gene has one of real = [LOW, HIGH], integer = [LOW, HIGH] and choice = [...]")
        if self._bounds[0] > self._bounds[1]:
            raise ValueError("a gene's low bound must come first")
        if self.log and self._bounds[0] <= 0:
            raise ValueError("a gene on a log scale needs bounds above 0")
        return self

    @property
    def _bounds(self) -> tuple[float, float]:
        return self.real or self.integer or (0, len(self.choice or ()) - 1)

    @property
    def _ends(self) -> Any:
        """On the scale of the search. Each whole number has a stretch of its own, those at the ends too."""
        return self._scaled(np.add(self._bounds, (0.0, 0.0) if self.real else (-0.5, 0.5)))

    def _scaled(self, numbers: Any) -> Any:
        return np.log(numbers) if self.log else numbers

    def values(self, shares: Floats) -> list[Any]:
        numbers = np.interp(shares, (0, 1), self._ends)
        numbers = (np.exp(numbers) if self.log else numbers).clip(*self._bounds)
        if self.real:
            return list(numbers.tolist())
        wholes = numbers.round().astype(np.int64).tolist()
        return [self.choice[index] for index in wholes] if self.choice else list(wholes)

    def share(self, value: Any) -> float | None:
        """None for a value that the gene cannot take."""
        if self.choice:
            if value not in self.choice:
                return None
            value = self.choice.index(value)
        if not self._bounds[0] <= value <= self._bounds[1] or not (self.real or value == round(value)):
            return None
        return float(np.interp(self._scaled(value), self._ends, (0, 1)))


class Mixed(Vector):
    """Real, integer and categorical genes by name. The fitness gets a dict of their values."""

    name = "mixed"
    kinds = frozenset()
    genome_kinds = frozenset({"vector", "reals"})
    dtype = np.float64

    def __init__(self, problem: Problem, *, genes: dict[str, Gene] | None = None) -> None:
        if not genes:
            raise RecipeError("give representation.genes, such as genes.width = { real = [0, 1] }")
        self.genes = genes
        self.set_bounds(len(genes), 0, 1)

    def decode(self, genomes: Floats, memory: Memory) -> Array:
        columns = [gene.values(shares) for gene, shares in zip(self.genes.values(), genomes.T, strict=True)]
        return np.fromiter(
            (dict(zip(self.genes, row, strict=True)) for row in zip(*columns, strict=True)), object
        )

    def to_solutions(self, genomes: Floats, values: Floats) -> Array:
        return self.decode(genomes, {})

    def from_solutions(self, solutions: Sequence[Mapping[str, Any]]) -> Floats:
        return np.array([self._genome(solution) for solution in solutions])

    def _genome(self, solution: Mapping[str, Any]) -> list[float]:
        if solution.keys() != self.genes.keys():
            raise RecipeError(f"give a value for each of {', '.join(self.genes)}")
        genome = []
        for name, gene in self.genes.items():
            if (share := gene.share(solution[name])) is None:
                raise RecipeError(f"{name} cannot be {solution[name]!r}")
            genome.append(share)
        return genome

    def describe(self, genome: Floats, memory: Memory) -> str:
        return str(self.decode(genome[None], memory)[0])

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        kinds = [{"real": [-1, 2]}, {"integer": [1, 9], "log": True}, {"choice": ["a", "b"]}, {"choice": [0]}]
        genes = st.dictionaries(st.sampled_from("uvwxyz"), st.sampled_from(kinds), min_size=1)
        return genes.map(lambda drawn: {"representation": {"genes": drawn}})
