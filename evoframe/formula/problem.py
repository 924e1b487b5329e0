"""The search for a formula: its data, its primitives, and the front of the best found."""

from collections.abc import Sequence

import numpy as np

from evoframe.arrays import Floats, Memory
from evoframe.dataset import Dataset
from evoframe.errors import DataError, RecipeError
from evoframe.formula import front
from evoframe.formula.description import error_nats, formula_nats
from evoframe.formula.evaluation import losses
from evoframe.formula.fitting import fit_constants
from evoframe.formula.formula import Formula
from evoframe.formula.loss import SQUARED
from evoframe.formula.model import FormulaModel
from evoframe.formula.parsing import parse_with_parameters
from evoframe.formula.primitives import Primitive, PrimitiveSet
from evoframe.formula.programs import Programs
from evoframe.formula.tidy import tidy
from evoframe.formula.tree import Constant, Tree, Variable, replace_leaves
from evoframe.parts.parameters import Count
from evoframe.parts.problem import Problem
from evoframe.registry import registry

USUAL_PRIMITIVES = ("add", "sub", "mul", "div", "pow", "square", "sqrt", "exp", "log", "sin", "cos")
EXACT = 1e-12
"""An error below this share of the target's size is rounding."""


class FormulaProblem(Problem):
    """Find a formula for the target.

    `search_rows` limits the rows that the search sees; the final constants are fitted to all of them.
    """

    def __init__(
        self,
        data: Dataset | None,
        n_jobs: int,
        *,
        primitives: Sequence[str | Primitive] = USUAL_PRIMITIVES,
        hints: Sequence[str] = (),
        search_rows: Count | None = None,
    ) -> None:
        super().__init__(data, n_jobs)
        if data is None or data.target.ndim != 1 or not data.names:
            raise DataError("a formula needs data with one target and at least one other column")
        if not primitives:
            raise RecipeError("problem.primitives: give at least one")
        self.all_data = self.data = data
        if search_rows is not None and data.rows > search_rows:
            self.data = data.take(np.random.default_rng(0).choice(data.rows, search_rows, replace=False))
        shelf = registry().primitives
        self.primitives = PrimitiveSet(shelf.find(p) if isinstance(p, str) else p for p in primitives)
        self.loss = SQUARED
        self.hints = tuple(self._hint(text) for text in hints)
        self.constant = self._best_constant(self.data)
        spread, size = self.losses(self._programs([self.constant, Constant(0.0)]))
        self.exact_loss = max(EXACT**2 * size, np.finfo(float).tiny)
        self.baseline = max(spread, self.exact_loss)
        """The loss of the best constant."""

    def losses(self, programs: Programs) -> Floats:
        """The mean loss of each program; infinite where it has no value on some row."""
        return losses(programs, self.data, self.primitives, self.loss, self.n_jobs)

    def description_lengths(self, programs: Programs, mean_losses: Floats) -> Floats:
        rows, floor = self.data.rows, self.exact_loss / self.baseline
        errors = error_nats(mean_losses / self.baseline, programs.tunable.sum(axis=1), rows, floor)
        return errors + formula_nats(programs, self.primitives, len(self.data.names), rows)

    def observe(self, phenotypes: Programs, costs: Floats, memory: Memory) -> None:
        if front.offer(memory, phenotypes, costs[:, 0]):
            best = phenotypes[[int(costs[:, 0].argmin())]]
            has_rows_to_spare = self.data.rows > 2 * best.tunable.sum() or self.baseline == self.exact_loss
            memory["front.exact"] = np.array(has_rows_to_spare and self.losses(best)[0] <= self.exact_loss)

    def absorb(self, memory: Memory, other: Memory) -> None:
        programs, costs = front.members(other)
        if len(programs):
            self.observe(programs, costs[:, None], memory)

    def solved(self, memory: Memory) -> bool:
        return bool(memory.get("front.exact", False))

    def describe(self, memory: Memory) -> str:
        programs, _ = front.members(memory)
        tree = programs.tree(len(programs) - 1, self.primitives) if len(programs) else self.constant
        return str(Formula(tidy(tree, self.primitives), self.data.names, self.primitives, digits=4))

    def model(self, memory: Memory) -> FormulaModel:
        """Tidy the front's formulas, measure them afresh, and choose the shortest description."""
        data, found = self.all_data, front.members(memory)[0]
        programs = Programs.concatenate([self._programs([self.constant]), found])
        if data is not self.data:
            programs, _ = fit_constants(programs, data, self.primitives, self.loss, n_jobs=self.n_jobs)
        trees = [programs.tree(row, self.primitives) for row in range(len(programs))]
        trees = [tidy(tree, self.primitives, self.data.columns) for tree in trees]
        programs = self._programs(trees)
        measured = losses(programs, data, self.primitives, self.loss, self.n_jobs)
        squared = measured if self.loss is SQUARED else losses(programs, data, self.primitives)
        variance = np.cov(data.target, aweights=data.weights, ddof=0)
        r2 = 1 - squared / variance if variance > 0 else np.ones(len(trees))
        formulas = [
            Formula(tree, data.names, self.primitives, float(loss), float(score))
            for tree, loss, score in zip(trees, measured, r2, strict=True)
        ]
        chosen = formulas[int(self.description_lengths(programs, measured).argmin())]
        members = front.around(chosen, formulas, self.exact_loss)
        shown = [formula.rounded_for(data) for formula in members]
        return FormulaModel(shown, members.index(chosen), data.target_name)

    def _programs(self, trees: Sequence[Tree]) -> Programs:
        return Programs.from_trees(trees, self.primitives)

    def _best_constant(self, data: Dataset) -> Constant:
        middle = float(np.median(data.target))
        start = Constant(middle + float(np.average(data.target - middle, weights=data.weights)))
        if self.loss is SQUARED:
            return start
        return Constant(fit_constants(self._programs([start]), data, self.primitives, self.loss)[0].values[0, 0])

    def _hint(self, text: str) -> Tree:
        """Names that are not columns are constants to fit."""
        tree, _ = parse_with_parameters(text, self.data.names, self.primitives)
        features = len(self.data.names)
        return replace_leaves(
            tree, lambda leaf: Constant(1.0) if isinstance(leaf, Variable) and leaf.column >= features else leaf
        )
