"""A piecewise formula is an ordinary tree whose top is made of splits: `where(x - c, above, below)`."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from hypothesis.strategies import SearchStrategy, just

from evoframe import Array, Clock, Dataset, Memory, ObjectRepresentation, RecipeError, load_recipe, to_genomes
from evoframe.formula import (
    Call,
    Constant,
    FormulaModel,
    FormulaProblem,
    Programs,
    Tree,
    Variable,
    call,
    nested_search,
    write,
)

TIME_SHARE = 0.2
"""Of the time that is left, the most that one formula search takes."""

type Path = tuple[int, ...]
"""The way down from the root: 1 leads above a break, and 2 below it."""


class Split(NamedTuple):
    column: int
    threshold: float
    above: Tree
    below: Tree

    @classmethod
    def of(cls, tree: Tree) -> Split | None:
        match tree:
            case Call("where", (Call("sub", (Variable(column), Constant(threshold, _))), above, below)):
                return cls(column, threshold, above, below)
        return None

    @property
    def tree(self) -> Tree:
        condition = call("sub", Variable(self.column), Constant(self.threshold))
        return call("where", condition, self.above, self.below)

    def sides(self, data: Dataset) -> tuple[Dataset, Dataset]:
        """The rows above the break, and the others."""
        above = data.columns[self.column] > self.threshold
        return data.take(above), data.take(~above)


class Piece(NamedTuple):
    path: Path
    formula: Tree
    data: Dataset


def pieces_of(tree: Tree, data: Dataset, path: Path = ()) -> Iterator[Piece]:
    if split := Split.of(tree):
        above, below = split.sides(data)
        yield from pieces_of(split.above, above, (*path, 1))
        yield from pieces_of(split.below, below, (*path, 2))
    else:
        yield Piece(path, tree, data)


def replaced(tree: Tree, path: Path, new: Tree) -> Tree:
    if not path or not isinstance(tree, Call):
        return new
    arguments = [replaced(a, path[1:], new) if i == path[0] else a for i, a in enumerate(tree.arguments)]
    return call(tree.primitive, *arguments)


class PiecewiseProblem(FormulaProblem):
    """Find a formula in pieces. The settings hold for the whole, and so for each piece."""

    always_allowed = ("where", "sub")

    def __init__(self, data: Dataset | None, n_jobs: int, **settings: Any) -> None:
        super().__init__(data, n_jobs, **settings)
        primitives = [primitive for primitive in self.primitives if primitive.name != "where"]
        own: dict[str, Any] = {"primitives": primitives, "costs": {}, "required": (), "validation": None}
        own |= {"group": (), "realignments": 0}
        self.piece_settings = {"loss": "squared", "curves": False} | settings | own

    # A recipe's keys are read from the signature.
    __init__.__wrapped__ = FormulaProblem.__init__  # type: ignore[attr-defined]


class Pieces(ObjectRepresentation):
    """Formulas joined at breakpoints. The formula of each piece comes from a short run of `recipe`."""

    name = "pieces"
    kinds = frozenset({"formula"})
    problem_type = PiecewiseProblem

    def __init__(self, problem: PiecewiseProblem, *, recipe: str = "default") -> None:
        if load_recipe(recipe).problem.part is not FormulaProblem:
            raise RecipeError(f"representation.recipe: {recipe!r} does not search for a formula of one piece")
        self.problem, self._recipe = problem, recipe

    def searched(
        self, rng: np.random.Generator, data: Dataset, starts: Sequence[Tree], generations: int, clock: Clock
    ) -> FormulaModel:
        """Search these rows for one formula."""
        texts = [write(start, data.names, self.problem.primitives) for start in starts]
        problem, stop = self.problem.piece_settings | {"warm_start": texts}, {"generations": generations}
        seed, n_jobs = int(rng.integers(2**32)), self.problem.n_jobs
        return nested_search(
            self._recipe, data, problem, stop, TIME_SHARE, seed=seed, n_jobs=n_jobs, clock=clock
        )

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Array:
        """The earlier fit's formulas, largest first, then the best constant."""
        earlier, constant = self.problem.knowledge.earlier, self.problem.objective.constant
        return to_genomes([*reversed(earlier), *[constant] * count][:count])

    def decode(self, genomes: Array, memory: Memory) -> Programs:
        return self.problem.programs(list(genomes))

    def pack(self, genomes: Array) -> Memory:
        return self.decode(genomes, {}).pack()

    def unpack(self, arrays: Memory) -> Array:
        return to_genomes(Programs.unpack(arrays).trees(self.problem.primitives))

    def violations(self, genome: Any, memory: Memory) -> Iterator[str]:
        if not isinstance(genome, Call | Constant | Variable):
            yield "a genome is a tree"

    def describe(self, genome: Tree, memory: Memory) -> str:
        return write(genome, self.problem.data.names, self.problem.primitives)

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        return just({"representation": {"recipe": "ifda-1"}})  # the quickest to run again and again
