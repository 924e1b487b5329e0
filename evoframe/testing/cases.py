"""A case is a small run: a representation's settings, data, a seed and a population."""

import math
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from evoframe.arrays import Array, Floats
from evoframe.dataset import Dataset
from evoframe.engine.search import Search
from evoframe.errors import FormulaError, RecipeError
from evoframe.parts.evaluation import Evaluation
from evoframe.parts.operator import Fitness
from evoframe.parts.problem import Problem
from evoframe.parts.representation import Representation
from evoframe.recipe.resolve import load_recipe, plain
from evoframe.testing.contracts import VALID, Breach, fingerprint

GENERATIONS = 10
SHOWN = 6
"""The most genomes that a report lists."""

SIZES = st.sampled_from([1, 2, 3, 7, 25])
_COST = st.sampled_from([0.0, 1.0, 2.0, -1.0, 1e-9, 1e12, math.inf])  # so few that ties are common
_COSTS = st.integers(1, 3).flatmap(lambda n: st.lists(st.tuples(*[_COST] * n), min_size=1, max_size=6))


@dataclass(frozen=True)
class Example:
    tables: Mapping[str, Any]
    """The recipe's `representation` and `problem`, and perhaps `data` that the representation has drawn."""
    size: int
    twins: bool
    """Whether all genomes are the same, as late in a run."""
    costs: list[tuple[float, ...]]
    """What the stand-in fitness gives."""
    rows: int
    columns: int
    generation: int
    seed: int

    def search(self, fitness: Fitness | None = None, parameters: Mapping[str, Any] | None = None) -> Search:
        tables = dict(self.tables)
        data = tables.pop("data", None)
        tables["fitness"] = {"use": fitness or Fitness(partial(_stand_in, self.costs)), **(parameters or {})}
        recipe = load_recipe({**tables, "stop": {"generations": GENERATIONS}})
        if data is None and recipe.problem.part is not Problem:
            data = self._data()
        try:
            search = Search(recipe, data, self.seed, n_jobs=1)
        except FormulaError as error:  # before a search, it turns the settings down
            raise RecipeError(str(error)) from None
        search.state.generation = self.generation
        return search

    def genomes(self, search: Search, size: int | None = None) -> Array:
        size = size or self.size
        genomes = search.representation.sample(search.state.rng, size, search.state.memory)
        return genomes[[0] * size] if self.twins else genomes

    @contextmanager
    def reported(
        self, search: Search, genomes: Array, parameters: Mapping[str, Any] | None = None
    ) -> Iterator[None]:
        """Tell, with any error, what the part was given."""
        try:
            yield
        except Exception as error:
            for genome in genomes[:SHOWN]:
                error.add_note(f"given: {search.representation.describe(genome, search.state.memory)}")
            if len(genomes) > SHOWN:
                error.add_note(f"given: {len(genomes) - SHOWN} more")
            if parameters:
                error.add_note(f"parameters: {parameters}")
            for name in ("representation", "problem"):
                if table := {k: v for k, v in self.tables.get(name, {}).items() if k != "use"}:
                    error.add_note(f"{name}: {plain(table)}")
            if data := search.data:
                error.add_note(f"data: {data.rows} row(s), {len(data.names)} input column(s)")
            error.add_note(f"generation: {self.generation} of {GENERATIONS}, seed: {self.seed}")
            raise

    def _data(self) -> Dataset:
        rng = np.random.default_rng(self.seed)
        X = rng.uniform(-3 if self.seed % 2 else 0.5, 3, (self.rows, self.columns))
        return Dataset.of(X, X[:, 0] * X[:, -1] + np.sin(X[:, 0]) + rng.normal(0, 0.1, self.rows))


def cases(representation: type[Representation], settings: Mapping[str, Any]) -> st.SearchStrategy[Example]:
    """`settings` are a recipe's `representation` table. If it is empty, the tables are drawn."""

    def with_use(tables: dict[str, Any]) -> dict[str, Any]:
        return {**tables, "representation": {**tables.get("representation", {}), "use": representation}}

    tables = st.just({"representation": settings}) if settings else representation.strategy()
    return st.builds(
        Example,
        tables.map(with_use),
        size=SIZES,
        twins=st.sampled_from([False, False, False, True]),
        costs=_COSTS,
        rows=st.sampled_from([12, 40, 2, 1]),
        columns=st.integers(1, 3),
        generation=st.integers(0, GENERATIONS),
        seed=st.integers(0, 999),
    )


def require_valid(search: Search, genomes: Array, source: str) -> None:
    representation, memory = search.representation, search.state.memory
    for genome in genomes:
        if violations := "; ".join(representation.violations(genome, memory)):
            raise Breach(VALID, f"{source} {representation.describe(genome, memory)}, but {violations}")


def _stand_in(costs: list[tuple[float, ...]], phenotypes: Any) -> Evaluation:
    """A fitness for any representation. Equal phenotypes get equal costs and errors."""
    prints = (fingerprint(phenotypes[np.array([row])]) for row in range(len(phenotypes)))
    digests = np.array([zlib.crc32(repr(each).encode()) for each in prints])
    return Evaluation(np.array(costs)[digests % len(costs)], errors=stand_in_errors(digests))


def stand_in_errors(numbers: Array) -> Floats:
    """Three cases, with many ties."""
    return (numbers[:, None] % [2, 3, 5]).astype(float)
