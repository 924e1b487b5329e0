"""What the operators know about the data. It depends on nothing else, so checkpoints leave it out."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from evoframe import Dataset, Floats, Memory
from evoframe.formula import FormulaProblem, Tree, Variable, replace_leaves
from evoframe_assembly.forms import Factor, Sum, Term, group
from evoframe_assembly.normalising import normal
from evoframe_assembly.trees import from_tree, to_tree


class Workbench:
    def __init__(self, problem: FormulaProblem) -> None:
        self.problem, self.primitives = problem, problem.primitives
        origins = problem.origins.by_column if "sub" in problem.primitives else {}
        counted = [problem.data.columns[column] - origin for column, origin in origins.items()]
        data = replace(problem.data, columns=np.vstack([problem.data.columns, *counted]))
        self.sources = [*range(len(data.names)), *origins]
        """The table's column behind each of ours. One far from zero comes twice: also from its origin."""
        self._spelt: list[Tree] = [*map(Variable, range(len(data.names))), *problem.origins.trees]
        self.recounted = {
            column: group(Term(origin), Term(factors=(Factor(twin),)))
            for twin, (column, origin) in enumerate(origins.items(), len(data.names))
        }
        """Each column that lies far from zero, as its origin plus its twin."""
        self.features = len(self.sources)
        distinct = {
            column.tobytes(): c for c, column in reversed([*enumerate(data.columns)]) if np.ptp(column)
        }
        self.varying = sorted(distinct.values())
        """The columns worth using: not constant, and no copy of an earlier one."""
        self.positive: list[bool] = (problem.all_data.columns.min(axis=1) > 0).tolist()
        self.positive += [bool(column.min() > 0) for column in counted]
        """Which columns can take any power."""
        sizes = np.abs(data.columns)
        logs = np.log(sizes, out=np.zeros_like(sizes), where=sizes > 0)
        middles = logs.sum(axis=1) / np.maximum((sizes > 0).sum(axis=1), 1)
        self.log_scales: list[float] = middles.tolist()
        """The logarithm of each column's typical size."""
        self.data = replace(data, columns=np.vstack([data.columns, logs - middles[:, None]]))
        """The columns, then their centred logarithms, in which a product of fitted powers is linear."""
        self.hints: list[Sum] = []
        for hint in (*problem.hints, *problem.unit_fragments):
            with suppress(ArithmeticError), np.errstate(all="ignore"):
                self.hints += filter(None, [normal(from_tree(hint))])
        self._typical = float(np.median(np.abs(data.target))) or float(np.abs(data.target).max()) or 1.0

    def tree(self, terms: Sum) -> Tree:
        tree = to_tree(terms, self.primitives)
        if self.features == len(self.data.names):
            return tree
        return replace_leaves(
            tree, lambda leaf: self._spelt[leaf.column] if isinstance(leaf, Variable) else leaf
        )

    def under(self, reading: FormulaProblem) -> "Workbench":
        """For fitting under the loss of one of the problem's readings."""
        bench = copy(self)
        bench.problem = reading
        return bench

    def weights(self, view: Dataset) -> Floats:
        """For least squares where there is no prediction yet to weight the rows by."""
        loss = self.problem.loss
        return (
            view.weights * loss.weights(view.target, view.target) if loss.name == "relative" else view.weights
        )

    def without_outliers(self, memory: Memory) -> "Workbench":
        """Assembly is by least squares, so under a robust loss it sees only the rows near the best form."""
        if not self.problem.misfit.robust:
            return self
        bench = copy(self)
        bench.data = self.data.take(self.problem.ordinary_rows(memory))
        return bench

    def view(self, rng: np.random.Generator, rows: int, relative: bool = False) -> Dataset:
        """Some of the rows. A relative view weights them so that a few huge values do not hide the rest."""
        data = self.data
        if data.rows > rows:
            data = data.take(rng.choice(data.rows, rows, replace=False))
        if relative and self.problem.loss.name != "relative":
            return replace(data, weights=data.weights / (1 + (data.target / self._typical) ** 2))
        return data


@contextmanager
def at_work() -> Iterator[None]:
    """Most guesses overflow somewhere, and the matrices are too small to gain from threads."""
    with np.errstate(all="ignore"), _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
