"""The search for a formula: its data, what is known about it, and the front of the best found."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from evoframe.arrays import Floats, Mask, Memory
from evoframe.dataset import Dataset
from evoframe.errors import DataError
from evoframe.formula.algebra.tidy import tidy
from evoframe.formula.evaluator.dispatch import dispatch
from evoframe.formula.evaluator.evaluation import evaluate, losses
from evoframe.formula.evaluator.fitting import fit_constants
from evoframe.formula.knowledge.constraints import Constraints
from evoframe.formula.knowledge.groups import unit_fragments
from evoframe.formula.knowledge.headers import find_column
from evoframe.formula.knowledge.hints import read_earlier, read_hint
from evoframe.formula.knowledge.unit_rule import UnitRule
from evoframe.formula.knowledge.units import read_units
from evoframe.formula.knowledge.vocabulary import PrimitiveSource, read_primitives
from evoframe.formula.loss import SQUARED, Loss, as_loss
from evoframe.formula.merit.judge import Judge
from evoframe.formula.merit.misfit import EXACT, Misfit, are_ordinary
from evoframe.formula.merit.noise import Likeliest
from evoframe.formula.primitives import STANDARD, PrimitiveSet
from evoframe.formula.programs import Programs
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.search import front
from evoframe.formula.search.finishing import CHOSEN_ROWS, choose, finishing_seconds
from evoframe.formula.search.recall import Recall
from evoframe.formula.tree import Constant, Tree, primitives_in
from evoframe.parts.parameters import Count
from evoframe.parts.problem import Problem
from evoframe.tables import read_table

USUAL_PRIMITIVES = ("add", "sub", "mul", "div", "pow", "square", "sqrt", "exp", "log", "sin", "cos")
REWEIGHTED_ROWS = 100_000
TARGET_RANGE = 1e142


class FormulaProblem(Problem):
    """Find a formula for the target.

    `search_rows` limits the rows that the search sees; the chosen formula's constants are fitted to all
    of them, to 100,000 under a loss other than the squared one, or to 20,000 if a primitive runs in Python.
    """

    always_allowed: ClassVar[tuple[str, ...]] = ()
    chose_its_loss = False
    """Whether `auto` has left the squared loss."""

    def __init__(
        self,
        data: Dataset | None,
        n_jobs: int,
        *,
        primitives: Sequence[PrimitiveSource] = USUAL_PRIMITIVES,
        costs: Mapping[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = {},
        loss: str | Loss | Callable[[Floats, Floats], Any] = "squared",
        hints: Sequence[str] = (),
        warm_start: Sequence[str] = (),
        max_size: Count | None = None,
        nesting: Mapping[str, Mapping[str, Annotated[int, Field(ge=0)]]] = {},
        required: Sequence[str] = (),
        units: Mapping[str, Any] | bool = True,
        dimensionless_constants: bool = False,
        validation: Path | None = None,
        search_rows: Count | None = None,
    ) -> None:
        super().__init__(data, n_jobs)
        if data is None or not data.names:
            raise DataError("a formula needs data with a target and at least one other column")
        if data.target.ndim != 1:
            raise DataError("a run finds a formula for one target; evoframe.run_each takes several")
        if (largest := np.abs(data.target).max()) and not 1 / TARGET_RANGE < largest < TARGET_RANGE:
            raise DataError(f"the target reaches {largest:.0e}, too extreme to square; change its unit")
        self.all_data, self.data = data, data.spanning_sample(search_rows or data.rows)
        self.primitives = read_primitives([*primitives, *self.always_allowed], costs)
        self.recall, self._judge = Recall(self.data.rows), Judge(self.data, self.primitives)
        self.origins = self._judge.origins

        self.validation = validation and _read_like(data, validation)
        self.units = read_units(data, units, dimensionless_constants)
        rule = UnitRule(self.units, self.primitives) if self.units else None
        columns = [find_column(name, data.names, "problem.required") for name in required]
        self.constraints = Constraints(self.primitives, max_size, nesting, columns, rule)

        every = PrimitiveSet(self.primitives.by_code)
        self.earlier = [read_earlier(text, data.names, every) for text in warm_start]
        self.hints = (
            *(read_hint(text, data.names, self.primitives, data.other_names) for text in hints),
            *(tree for tree in self.earlier if primitives_in(tree) <= set(self.primitives.names)),
        )

        self._likeliest: Likeliest | None = None
        self._adopt(SQUARED if loss == "auto" else as_loss(loss))
        self.finishing_seconds = finishing_seconds(self)
        self.readings: list[FormulaProblem] = [self]
        """The problem under each loss that may suit it: several for `auto`, the squared loss first."""
        if loss == "auto":
            likeliest = Likeliest(data)
            self.readings = [self._under(rival) for rival in likeliest.losses]
            self._likeliest = likeliest

    def _under(self, loss: Loss) -> "FormulaProblem":
        problem = copy(self)
        problem.readings, problem.chose_its_loss = [problem], loss is not SQUARED
        problem._adopt(loss)
        return problem

    def _adopt(self, loss: Loss) -> None:
        loss.check(self.all_data.target)
        self.reported_loss = loss
        self.misfit = Misfit(self.reported_loss, self.data)
        self.loss = self.misfit.loss
        """The user's loss, less that of a perfect fit: never negative."""
        self.calls_python = bool(self.primitives.custom) and dispatch(self.primitives).calls_python
        self.is_quick = self.loss is SQUARED and not self.calls_python
        self.constant = self._best_constant(self.data)
        spread = self._mean(self.programs([self.constant]), self.misfit.measure)[0]
        self.exact_loss = self.misfit.floor
        self.baseline = max(float(np.nan_to_num(spread, posinf=1.0)), self.exact_loss)
        """The misfit of the best constant."""
        self.constant_will_do = spread <= self.exact_loss and bool(
            self.constraints.finished(self.constant, self.data.columns)
        )
        """Then there is nothing to search for, even where a representation cannot spell that constant."""

    @cached_property
    def final_data(self) -> Dataset:
        """The rows that the chosen formula's constants are fitted to."""
        data, most = self.all_data, CHOSEN_ROWS if self.calls_python else REWEIGHTED_ROWS
        return data if self.is_quick or self.data is data else data.spanning_sample(most)

    @cached_property
    def unit_fragments(self) -> list[Tree]:
        """Hints that follow from the units, for a search that wants them."""
        return unit_fragments(self.units) if self.units else []

    def programs(self, trees: Sequence[Tree]) -> Programs:
        return Programs.from_trees(trees, self.primitives)

    def losses(self, programs: Programs) -> Floats:
        """The mean loss of each program; infinite where it breaks a constraint or has no value on a row."""
        return self._constrained(programs, self.loss)

    def misfits(self, programs: Programs) -> Floats:
        """Like `losses`, but under any loss it behaves as a variance does."""
        return self._constrained(programs, self._likeliest or self.misfit.measure)

    def description_lengths(self, programs: Programs, misfits: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self._judge.nats(programs, misfits / self.baseline, self.exact_loss / self.baseline)

    def reading(self, memory: Memory) -> "FormulaProblem":
        """The problem under the loss that suits the best formula so far."""
        return self.readings[int(memory.get("front.reading", 0))]

    def observe(self, phenotypes: Programs, costs: Floats, memory: Memory) -> None:
        first = costs[:, 0]
        if self.constraints.any:  # tidying may yet break one, as `x - x` does the need for `x`
            first = np.full(len(costs), np.inf)
            for row in front.contenders(memory, phenotypes, costs[:, 0]):
                if self.constraints.finished(phenotypes.tree(row, self.primitives), self.data.columns):
                    first[row] = costs[row, 0]
        if front.offer(memory, phenotypes, first):
            best = phenotypes[[int(first.argmin())]]
            if self._likeliest:
                memory["front.reading"] = np.array(self._likeliest_reading(best, self._likeliest))
            own = self.reading(memory)
            memory["front.exact"] = np.array(own.is_exact(best) and not own._may_be_an_imitation(best))

    def is_exact(self, program: Programs) -> bool:
        has_rows_to_spare = self.data.rows > 2 * program.tunable.sum() or self.baseline == self.exact_loss
        predictions = evaluate(program, self.data.columns, self.primitives)[0]
        return bool(has_rows_to_spare) and self.misfit.is_exact(self.data, predictions)

    def absorb(self, memory: Memory, other: Memory) -> None:
        programs, costs = front.members(other)
        if len(programs):
            self.observe(programs, costs[:, None], memory)

    def solved(self, memory: Memory) -> bool:
        return bool(self.constant_will_do or memory.get("front.exact", False))

    def found(self, memory: Memory) -> Programs:
        """The programs that cost less than every shorter one, shortest first."""
        return front.members(memory)[0]

    def ordinary_rows(self, memory: Memory) -> Mask:
        """The rows of `data` that are no outliers to the best formula so far: all, but for a robust loss."""
        if not self.misfit.robust:
            return np.ones(self.data.rows, np.bool_)
        found = self.found(memory)
        best = found[-1:] if len(found) else self.programs([self.constant])
        errors = evaluate(best, self.data.columns, self.primitives)[0] - self.data.target
        return are_ordinary(np.maximum(np.abs(errors) - 10 * EXACT * np.abs(self.data.target), 0))

    def describe(self, memory: Memory) -> str:
        programs = self.found(memory)
        tree = programs.tree(len(programs) - 1, self.primitives) if len(programs) else self.constant
        return str(Formula(tidy(tree, self.primitives), self.data.names, self.primitives, digits=4))

    def model(self, memory: Memory) -> FormulaModel:
        reading, found = self.reading(memory), self.found(memory)
        if len(found) and (reading.chose_its_loss or self._any_suits_a_rival(found, reading)):
            found, _ = fit_constants(found, self.data, self.primitives, reading.loss, 10, 1e-6)
        return choose(reading, found)

    def _any_suits_a_rival(self, programs: Programs, reading: "FormulaProblem") -> bool:
        """Such a program was fitted under another loss than that of the `reading`."""
        return bool(self._likeliest and (self.misfits(programs) < 0.999 * reading.misfits(programs)).any())

    def _likeliest_reading(self, program: Programs, likeliest: Likeliest) -> int:
        data = self.data
        predictions = evaluate(program, data.columns, self.primitives)[0]
        is_exact = self.misfit.is_exact(data, predictions)
        return 0 if is_exact else int(likeliest.variances(data.target, predictions, data.weights).argmin())

    def _may_be_an_imitation(self, program: Programs) -> bool:
        """Many constants can bring a wrong formula to the edge of exactness, but seldom far beyond it."""
        many = program.tunable.sum() > 5 and not self.misfit.robust
        return bool(many and self.misfits(program)[0] > 1e-4 * self.misfit.floor)

    def _constrained(self, programs: Programs, loss: Loss) -> Floats:
        if not self.constraints.any:
            return self._mean(programs, loss)
        means, permitted = np.full(len(programs), np.inf), self.constraints.permit(programs)
        if permitted.any():
            means[permitted] = self._mean(programs[permitted], loss)
        return means

    def _mean(self, programs: Programs, loss: Loss) -> Floats:
        return losses(programs, self.data, self.primitives, loss, self.n_jobs)

    def _best_constant(self, data: Dataset) -> Constant:
        middle = float(np.median(data.target))
        start = Constant(middle + float(np.average(data.target - middle, weights=data.weights)))
        if self.loss is SQUARED:
            return start
        starts = self.programs([start, Constant(middle)])
        fitted, reached = fit_constants(starts, data.sample(CHOSEN_ROWS), STANDARD, self.loss)
        return Constant(float(fitted.values[reached.argmin(), 0]))


def _read_like(data: Dataset, path: Path) -> Dataset:
    table = read_table(path)
    table.require([*data.names, data.target_name])
    rows = table.dataset(data.target_name, data.names, encodings=data.encodings)
    for note in table.notes:
        warnings.warn(f"{path}: {note}", stacklevel=2)
    return replace(rows, names=data.names)
