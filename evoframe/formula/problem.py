"""The search for a formula: it reads the recipe's `[problem]` table, and joins the parts that do the work."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from evoframe.arrays import Floats, Memory
from evoframe.classes import with_classes_of
from evoframe.dataset import Dataset
from evoframe.errors import DataError
from evoframe.formula.algebra.tidy import tidy
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.evidence.prior import read_weights
from evoframe.formula.groups.grouping import Grouping
from evoframe.formula.groups.numbered import suspects
from evoframe.formula.groups.panel import Panel
from evoframe.formula.groups.searches import Searches
from evoframe.formula.knowledge.constraints import Constraints
from evoframe.formula.knowledge.headers import find_column
from evoframe.formula.knowledge.hints import read_earlier, read_hint
from evoframe.formula.knowledge.knowledge import Knowledge, usable_curves
from evoframe.formula.knowledge.shape import Range, ShapeConstraints
from evoframe.formula.knowledge.unit_rule import UnitRule
from evoframe.formula.knowledge.units import read_units
from evoframe.formula.knowledge.vocabulary import PrimitiveSource, read_primitives
from evoframe.formula.loss import BINOMIAL, SQUARED, Loss, as_loss
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import Programs
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.search.archive import Archive
from evoframe.formula.search.naming import Law, law_of
from evoframe.formula.search.objective import Objective
from evoframe.formula.search.presenting import Presentation
from evoframe.formula.search.recall import Recall
from evoframe.formula.search.selection import Candidate, select
from evoframe.formula.search.whole_table import COMPARED_ROWS, Choice, WholeTable
from evoframe.formula.tree import Tree, primitives_in
from evoframe.parts.parameters import Count
from evoframe.parts.problem import Problem
from evoframe.tables import read_table

USUAL_PRIMITIVES = ("add", "sub", "mul", "div", "pow", "square", "sqrt", "exp", "log", "sin", "cos")
TARGET_RANGE = 1e142
READABLE_LOG_ODDS = 25
"""The largest formula for a class, unless the user allows more."""
_FOR_ANY_ROWS = (
    *("primitives", "costs", "loss", "hints", "curves", "prior", "max_size", "nesting", "required"),
    *("units", "dimensionless_constants", "validation", "realignments"),
    *("increasing", "decreasing", "value_range"),
)
MAX_CASES = 1000

type Nats = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class FormulaProblem(Problem):
    """Find a formula for the target.

    `search_rows` limits the rows that the search sees. `curves` makes textbook curves likelier than other
    formulas of their size, and names them. `prior` changes the weights of the prior's terms.

    Constants may vary by the columns in `group`, and by those that held words. `realignments` allows so many
    further searches, by the default recipe, and lets it try whole numbers as labels.
    """

    always_allowed: ClassVar[tuple[str, ...]] = ()
    is_search: ClassVar[bool] = True
    """Otherwise the formula is the user's, and its constants are simply the likeliest."""

    def __init__(
        self,
        data: Dataset | None,
        n_jobs: int,
        *,
        primitives: Sequence[PrimitiveSource] = USUAL_PRIMITIVES,
        costs: Mapping[str, Nats] = {},
        loss: str | Loss | Callable[[Floats, Floats], Any] = "squared",
        hints: Sequence[str] = (),
        warm_start: Sequence[str] = (),
        curves: bool = False,
        prior: Mapping[str, Nats] = {},
        max_size: Count | None = None,
        nesting: Mapping[str, Mapping[str, Annotated[int, Field(ge=0)]]] = {},
        required: Sequence[str] = (),
        increasing: Sequence[str] = (),
        decreasing: Sequence[str] = (),
        value_range: Range | None = None,
        units: Mapping[str, Any] | bool = True,
        dimensionless_constants: bool = False,
        validation: Path | None = None,
        search_rows: Count | None = None,
        group: str | Sequence[str] = (),
        realignments: Annotated[int, Field(ge=0)] = 0,
    ) -> None:
        given = locals()
        self._settings = {key: given[key] for key in _FOR_ANY_ROWS}
        super().__init__(data, n_jobs)
        self.panel = Panel.of(_checked(data), [group] if isinstance(group, str) else group, self.is_search)
        data = self.panel.numbers
        self.data, names = data.spanning_sample(search_rows or data.rows), data.names
        self.primitives = allowed = read_primitives([*primitives, *self.always_allowed], costs)

        named = BINOMIAL if data.classes else None if loss == "auto" else as_loss(loss)
        known_units = read_units(data, units, dimensionless_constants)
        rule = UnitRule(known_units, allowed) if known_units else None
        columns = [find_column(name, names, "problem.required") for name in required]
        max_size = max_size or (READABLE_LOG_ODDS if data.classes and self.is_search else None)
        shape = ShapeConstraints(data, allowed, named or SQUARED, increasing, decreasing, value_range)
        self.knowledge = Knowledge(
            allowed,
            Constraints(allowed, max_size, nesting, columns, rule, shape),
            known_units,
            {text: read_hint(text, names, allowed, data.other_names) for text in hints},
            [read_earlier(text, names, PrimitiveSet(allowed.by_code)) for text in warm_start],
            usable_curves(data, allowed) if curves else [],
        )
        usable = (tree for tree in self.knowledge.earlier if primitives_in(tree) <= set(allowed.names))
        self.hints = (*self.knowledge.hints.values(), *usable)
        """What a search should start from."""

        if named:
            named.check(data.target)
            named = named.for_search(self.data.weights) if self.is_search else named
        self.objective = Objective(self.data, self.knowledge, named, read_weights(prior), n_jobs)
        self.validation = _read_like(self.panel.data, validation)
        self.grouping = (
            Grouping(self.panel, self.objective, self.validation) if self.panel.has_labels else None
        )
        if self.grouping and self.is_search:
            self.data = data = self.grouping.first_alignment
            self.objective = self.objective.on(data)
        compared = self.objective.on(self.data.spanning_sample(COMPARED_ROWS))
        self.table, self.recall = WholeTable(compared, data), Recall(self.data.rows)
        self._tries_labels = bool(realignments and not group and suspects(self.panel))
        self.finishing_seconds = self.table.usual_seconds() + self._tries_labels
        self.finishing_seconds += (1 + realignments) * self.panel.has_labels

        constant = self.programs([self.objective.constant])
        self._constants_noise = noise = self.objective.noise(constant)
        # Then there is nothing to search for, even where a representation cannot spell that constant.
        self._constant_will_do = noise.is_exact and bool(noise.ordinary.all()) and self._is_usable(constant)

    def programs(self, trees: Sequence[Tree]) -> Programs:
        return self.objective.programs(trees)

    def losses(self, programs: Programs) -> Floats:
        """The mean loss of each program; infinite where it breaks a constraint or has no value on a row."""
        return self.objective.losses(programs)

    def scores(self, programs: Programs) -> Floats:
        """The negative log evidence of each program, in nats; infinite in the same cases."""
        return self.objective.scores(programs)

    def errors(self, phenotypes: Programs) -> Floats:
        """The root of the loss, by default the absolute error, on each row or a sample of many."""
        cases, loss = self._cases, self.objective.named_loss or as_loss("squared")
        predictions = evaluate(phenotypes, cases.columns, self.primitives, self.n_jobs)
        with np.errstate(all="ignore"):
            return np.sqrt(loss.deviance(cases.target, predictions))

    @cached_property
    def _cases(self) -> Dataset:
        return self.data.spanning_sample(MAX_CASES)

    def noise(self, memory: Memory) -> Noise:
        """The noise around the best formula so far."""
        return Archive(memory).noise(self.objective.likelihood.losses) or self._constants_noise

    def observe(self, phenotypes: Programs, costs: Floats, memory: Memory) -> None:
        archive, objective, first = Archive(memory), self.objective, costs[:, 0].copy()
        while len(first) and first[row := int(first.argmin())] < archive.least_cost:
            if self._is_usable(best := phenotypes[[row]]):
                archive.note_noise(*objective.guidance(best), objective.likelihood.losses)
                break
            first[row] = np.inf
        archive.offer(phenotypes, first)

    def absorb(self, memory: Memory, other: Memory) -> None:
        programs, costs = Archive(other).everything
        self.observe(programs, costs[:, None], memory)

    def is_outdated(self, memory: Memory) -> bool:
        return Archive(memory).is_outdated

    def solved(self, memory: Memory) -> bool:
        return self._constant_will_do or Archive(memory).is_solved

    def describe(self, memory: Memory) -> str:
        front = Archive(memory).front
        tree = front.tree(len(front) - 1, self.primitives) if len(front) else self.objective.constant
        return str(Formula(tidy(tree, self.primitives), self.data.names, self.primitives, digits=4))

    def model(self, memory: Memory) -> FormulaModel:
        found = select(self.table.objective, Archive(memory), self.table.judge)
        searches = Searches(self._settings, self.objective)
        if self.grouping:
            model = self.grouping.model(found, searches.realigned, self._settings["realignments"])
        else:
            choice = self.table.choice(found)
            law = law_of(self.table.objective, choice.candidates[0], choice.noise.is_exact)
            model = Presentation(choice, self.table.data, self.validation, law).model()
        return searches.with_numbers_as_labels(self.panel, model) if self._tries_labels else model

    def model_of(
        self, tree: Tree, parameters: tuple[Sequence[str], Sequence[int]], rows: Dataset
    ) -> FormulaModel:
        """One formula as it stands, fitted to these rows: its parameters' names, and each constant's own."""
        objective = self.objective.on(rows)
        choice = Choice([Candidate(tree)], objective, objective.noise(self.programs([tree])))
        return Presentation(choice, self.table.data, self.validation, Law("", tree, parameters)).model()

    def _is_usable(self, program: Programs) -> bool:
        """Tidying may yet break a constraint, as `x - x` does the need for `x`."""
        constraints = self.knowledge.constraints
        return not constraints.any or bool(
            constraints.finished(program.tree(0, self.primitives), self.data.columns)
        )


def _checked(data: Dataset | None) -> Dataset:
    if data is None or not data.names:
        raise DataError("a formula needs data with a target and at least one other column")
    if data.target.ndim != 1 or len(data.classes) > 2:
        raise DataError("a run finds a formula for one target or two classes; evoframe.run_each takes more")
    if (largest := np.abs(data.target).max()) and not 1 / TARGET_RANGE < largest < TARGET_RANGE:
        raise DataError(f"the target reaches {largest:.0e}, too extreme to square; change its unit")
    return data.numbered()


def _read_like(data: Dataset, path: Path | None) -> Dataset | None:
    if path is None:
        return None
    table = read_table(path)
    table.require([*data.names, data.target_name])
    rows = table.dataset(data.target_name, data.names, encodings=data.encodings)
    for note in table.notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    rows = replace(rows, names=data.names)
    return with_classes_of(rows, data.classes) if data.classes else rows
