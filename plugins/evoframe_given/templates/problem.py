"""The problem of filling a template, and its genomes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
lazy from hypothesis.strategies import SearchStrategy, just

from evoframe import (
    Array,
    Count,
    Dataset,
    Floats,
    Formula,
    FormulaError,
    Memory,
    ObjectRepresentation,
    RecipeError,
    to_genomes,
)
from evoframe.formula import (
    STANDARD,
    Archive,
    Constant,
    FormulaModel,
    FormulaProblem,
    Loss,
    PrimitiveSource,
    Programs,
    Range,
    Tree,
    Variable,
    fitted_values,
    with_parameters,
)
from evoframe_given.bounds import Bounds
from evoframe_given.templates.template import Filling, Template, Use


class TemplateProblem(FormulaProblem):
    """Search for the parts of `formula` that are marked as in `?f(x)`, and fit the rest.

    `primitives`, `costs` and `nesting` hold within those parts; all else holds for the whole.
    """

    always_allowed, is_search = STANDARD.names, False

    def __init__(
        self,
        data: Dataset | None,
        n_jobs: int,
        *,
        formula: str = "",
        bounds: Mapping[str, Range] = {},
        starts: Mapping[str, float] = {},
        primitives: Sequence[PrimitiveSource] = (),
        costs: Mapping[str, float] = {},
        nesting: Mapping[str, Mapping[str, int]] = {},
        max_size: Count | None = None,
        increasing: Sequence[str] = (),
        decreasing: Sequence[str] = (),
        value_range: Range | None = None,
        loss: str | Loss | Callable[[Floats, Floats], Any] = "auto",
        validation: Path | None = None,
        search_rows: Count | None = None,
        group: str | Sequence[str] = (),
    ) -> None:
        if not formula:
            raise RecipeError("problem.formula: give the template to fill, such as a*?f(x)/(b + ?f(x))")
        super().__init__(
            data,
            n_jobs,
            primitives=primitives,
            loss=loss,
            prior={"length": 0},  # the user has asked for a long formula
            max_size=max_size,
            increasing=increasing,
            decreasing=decreasing,
            value_range=value_range,
            units=False,
            validation=validation,
            search_rows=search_rows,
            group=group,
        )
        self.text, self.template = formula, Template(formula, self.table.data, self.primitives)
        self.bounds = Bounds(self.template.parameters, bounds, starts)
        own = {"primitives": primitives, "costs": costs, "nesting": nesting}
        self.hole_settings = {key: value for key, value in own.items() if value}

    def model(self, memory: Memory) -> FormulaModel:
        if not len(best := Archive(memory).best):
            raise FormulaError(f"no way was found to fill {self.text!r} that suits every row and constraint")
        tree = best.tree(0, self.primitives)
        names, ties = self._parameters(tree)
        if self.grouping:
            return self.bounds.checked(self.grouping.model_of([tree], names, ties, {}))
        rows = self.table.final_rows(self.objective.noise(best).loss)
        tree = self._last_fit(tree, ties, rows)
        model, values = self.model_of(tree, (names, ties), rows), _by_parameter(tree, ties)
        contents = {part: content for part, content in self.template.parts_of(tree) if isinstance(part, Use)}
        found = [
            f"{use.text} = {Formula(content, self.data.names, self.primitives, digits=model.formula.digits)}"
            for use, content in contents.items()
        ]
        return replace(
            model, notes=[*found, *model.notes, *self.bounds.notes(values[: len(self.bounds.names)])]
        )

    def _parameters(self, tree: Tree) -> tuple[list[str], list[int]]:
        """Their names, and the one that each constant stands for. Uses of a hole share its constants."""
        named, ties = self.template.parameters, list[int]()
        places: dict[tuple[int, int], int] = {}
        for part, content in self.template.parts_of(tree):
            if isinstance(part, Use):
                keys = [(part.hole, place) for place in range(len(fitted_values(content)))]
                ties += [places.setdefault(key, len(named) + len(places)) for key in keys]
            else:
                ties.append(part)
        fresh = (name for number in count(1) if (name := f"c{number}") not in (*named, *self.data.names))
        return [*named, *(next(fresh) for _ in places)], ties

    def _last_fit(self, tree: Tree, ties: list[int], rows: Dataset) -> Tree:
        """To every digit, under the formula's own noise; unless that breaks a constraint."""
        program = self.programs([tree])
        noise = self.objective.on(rows).noise(program)
        model, loss = with_parameters(tree, ties, len(rows.names)), noise.loss.never_negative(rows.target)
        start, ordinary = _by_parameter(tree, ties)[None], rows.take(noise.ordinary)
        program.values[program.tunable] = self.bounds.fitted(
            model, start, ordinary, self.primitives, loss, 50
        )[0][0, ties]
        return program.tree(0, self.primitives) if self.knowledge.constraints.permit(program)[0] else tree


def _by_parameter(tree: Tree, ties: list[int]) -> Floats:
    return np.array(fitted_values(tree))[np.unique(ties, return_index=True)[1]]


class Fillings(ObjectRepresentation):
    """Values for a template's parameters, and a formula for each hole, from short runs of `recipe`."""

    name = "fillings"
    kinds = frozenset({"formula"})
    problem_type = TemplateProblem

    def __init__(self, problem: TemplateProblem, *, recipe: str = "default") -> None:
        self.problem, self.recipe = problem, recipe

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Array:
        """Each hole is its first argument."""
        bounds, holes = self.problem.bounds, (Variable(0),) * len(self.problem.template.names)
        values = bounds.started(bounds.drawn_within(rng, rng.lognormal(size=(count, len(bounds.names)))))
        return to_genomes(Filling(tuple(row), holes) for row in values.tolist())

    def decode(self, genomes: Array, memory: Memory) -> Programs:
        return self.problem.programs([*map(self.problem.template.tree, genomes)])

    def pack(self, genomes: Array) -> Memory:
        trees = [tree for genome in genomes for tree in (*map(Constant, genome.parameters), *genome.holes)]
        return self.problem.programs(trees).pack()

    def unpack(self, arrays: Memory) -> Array:
        problem, programs = self.problem, Programs.unpack(arrays)
        named = len(problem.template.parameters)
        return to_genomes(
            Filling(
                tuple(programs.values[rows[:named], 0].tolist()),
                tuple(programs.tree(row, problem.primitives) for row in rows[named:]),
            )
            for rows in np.arange(len(programs)).reshape(-1, named + len(problem.template.names))
        )

    def violations(self, genome: Any, memory: Memory) -> Iterator[str]:
        if not isinstance(genome, Filling) or len(genome.holes) != len(self.problem.template.names):
            yield "each hole has one formula"

    def describe(self, genome: Filling, memory: Memory) -> str:
        return Formula(
            self.problem.template.tree(genome), self.problem.data.names, self.problem.primitives
        ).text

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        return just({"problem": {"formula": "a + ?f(x0)"}, "representation": {"recipe": "ifda-1"}})
