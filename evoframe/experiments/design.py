"""The shape of an experiment: recipes x grid x problems x seeds."""

import itertools
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from evoframe.dataset import Dataset
from evoframe.engine.adoption import adopted
from evoframe.engine.stopping import require_an_end
from evoframe.errors import DataError, EvoframeError, RecipeError
from evoframe.recipe.layers import RecipeSource, Table, read
from evoframe.recipe.resolve import Recipe, load_recipe, plain
lazy from evoframe.tables import read_table


@dataclass(frozen=True)
class Case:
    """A problem in an experiment: a table to fit, or a function to optimise."""

    data: Dataset | None = None
    fitness: Callable[..., Any] | str | None = None
    test: Dataset | float | None = None
    """Held-out rows, or the share of `data` to hold out. Each seed has one split for all recipes."""
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """What every recipe needs for this problem, such as `representation.size`."""
    target: float | None = None
    """The fitness that counts as success. Unlike `stop.target`, it ends no run."""

    def __post_init__(self) -> None:
        if self.test is None:
            return
        if self.data is None:
            raise DataError("only a table has rows to hold out")
        if isinstance(self.test, Dataset):
            if self.test.names != self.data.names:
                raise DataError(f"the held-out rows have columns {self.test.names}, not {self.data.names}")
        elif not 0 < round(self.test * self.data.rows) < self.data.rows:
            raise DataError(f"holding out {self.test} of {self.data.rows} rows leaves one side empty")

    def split(self, seed: int) -> tuple[Dataset | None, Dataset | None]:
        """The rows to fit, and the rows to test on."""
        if self.data is None or self.test is None or isinstance(self.test, Dataset):
            return self.data, self.test if isinstance(self.test, Dataset) else None
        held_out = np.random.default_rng(seed).permutation(self.data.rows) < round(self.test * self.data.rows)
        return self.data.take(~held_out), self.data.take(held_out)


type ProblemSource = Case | Dataset | Callable[..., Any] | str | os.PathLike[str]
"""Text is a table's file, or `module:function`."""


@dataclass(frozen=True)
class Pairing:
    """A recipe at one point of the grid, made ready for one problem. It runs once for each seed."""

    recipe: str
    settings: Table
    problem: str
    table: Table

    @property
    def variant(self) -> str:
        return " ".join([self.recipe, *(f"{key}={value}" for key, value in self.settings.items())])


def cases_of(problems: Iterable[ProblemSource] | Mapping[str, ProblemSource]) -> dict[str, Case]:
    return {name: _case(problem) for name, problem in named(problems, "problem").items()}


def pairings_of(
    recipes: Iterable[RecipeSource] | Mapping[str, RecipeSource],
    grid: Mapping[str, Iterable[Any]],
    cases: Mapping[str, Case],
    overrides: Mapping[str, Any],
    max_time: float | None,
) -> list[tuple[Pairing, Recipe]]:
    """Every recipe is checked before any work. A case's overrides beat the common ones, and the grid both."""
    axes = {
        key: [] if isinstance(v, str) or not isinstance(v, Iterable) else list(v) for key, v in grid.items()
    }
    for key, values in axes.items():
        if not values or any(plain(values).count(value) > 1 for value in plain(values)):
            raise RecipeError(f"grid: {key} needs a list of values, or of functions, that differ by name")
    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    tables = {name: read(adopted(source)) for name, source in named(recipes, "recipe").items()}
    pairings = []
    for (problem, case), (name, table), point in itertools.product(cases.items(), tables.items(), points):
        fitness = {} if case.fitness is None else {"fitness.use": case.fitness}
        try:
            recipe = load_recipe(table, {**fitness, **overrides, **case.overrides, **point}, max_time)
            require_an_end(recipe.stop)
        except RecipeError as error:
            raise RecipeError(f"{name} on {problem}: {error}") from None
        pairings.append((Pairing(name, plain(point), problem, recipe.table), recipe))
    return pairings


def named(things: Any, kind: str) -> dict[str, Any]:
    """A mapping names its things. In a list, each is named after its file or function."""
    if isinstance(things, str | os.PathLike) or not isinstance(things, Iterable):
        things = [things]
    if not isinstance(things, Mapping):
        pairs = [(_name(thing) or f"{kind} {place}", thing) for place, thing in enumerate(things, 1)]
        if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
            raise EvoframeError(f"more than one {kind} is called {twice[0]!r}; give each its own name")
        things = dict(pairs)
    if not things:
        raise EvoframeError(f"a comparison needs at least one {kind}")
    return {str(name): thing for name, thing in things.items()}


def is_function(problem: object) -> bool:
    return callable(problem) or (isinstance(problem, str) and ":" in problem and not Path(problem).exists())


def _name(thing: Any) -> str | None:
    if isinstance(thing, str | os.PathLike):
        return Path(thing).stem if Path(thing).is_file() else str(thing)
    return plain(thing).partition(":")[2] if callable(thing) else None


def _case(problem: Any) -> Case:
    if isinstance(problem, Case):
        return problem
    if isinstance(problem, Dataset):
        return Case(problem)
    if is_function(problem):
        return Case(fitness=problem)
    if not isinstance(problem, str | os.PathLike):
        raise EvoframeError(f"a problem is a Case, a Dataset, a file or a function, not {problem!r:.60}")
    table = read_table(problem)
    data = table.dataset()
    for note in table.notes:
        warnings.warn(f"{problem}: {note}", stacklevel=1)
    return Case(data)
