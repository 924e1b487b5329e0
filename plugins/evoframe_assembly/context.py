"""What the operators know about the data. It depends on nothing else, so checkpoints leave it out."""

import gc
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cache
from threading import Lock, get_ident

import numpy as np
from threadpoolctl import ThreadpoolController

from evoframe import Dataset, Floats, Mask, Memory
from evoframe.formula import (
    GROUP,
    Archive,
    Block,
    Factor,
    FormulaProblem,
    Loss,
    Noise,
    Origins,
    Sum,
    Term,
    Tree,
    Variable,
    evaluate,
    from_tree,
    group,
    replace_leaves,
    to_tree,
)
from evoframe_assembly import tuning
from evoframe_assembly.normalising import normal
from evoframe_assembly.spelling import with_bare_columns, without_leading_minus

LOG_OF_ZERO = -1e4
"""Finite, so that a fitted power of 0 has a derivative."""

_turn, _working, _undoing = Lock(), list[int](), ExitStack()


class Context:
    floor: float
    baseline: float
    """The loss of an exact form, and that of a constant; known once it is `under` some noise."""

    def __init__(self, problem: FormulaProblem) -> None:
        self.problem, self.primitives = problem, problem.primitives
        self.allowed = frozenset(problem.primitives.names)
        far = Origins(problem.data.columns)
        origins = far.by_column if "sub" in problem.primitives else {}
        counted = [problem.data.columns[column] - origin for column, origin in origins.items()]
        data = replace(problem.data, columns=np.vstack([problem.data.columns, *counted]))
        self.sources = [*range(len(data.names)), *origins]
        """The table's column behind each of ours. One far from zero comes twice: also from its origin."""
        self._spelt: list[Tree] = [*map(Variable, range(len(data.names))), *far.trees]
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
        self.own_columns = [c for c in self.varying if c not in origins]
        """One of those for each of the table's: counted from its origin, if it has one."""
        self.positive: Mask = np.r_[problem.table.data.columns.min(axis=1), [c.min() for c in counted]] > 0
        """Which columns can take any power."""
        sizes = np.abs(data.columns)
        logs = np.log(sizes, out=np.zeros_like(sizes), where=sizes > 0)
        middles = logs.sum(axis=1) / np.maximum((sizes > 0).sum(axis=1), 1)
        self.log_scales: Floats = middles
        """The logarithm of each column's typical size."""
        logs = np.where(sizes > 0, logs - middles[:, None], LOG_OF_ZERO)
        self.data = replace(data, columns=np.vstack([data.columns, logs]))
        """The columns, then their centred logarithms, in which a product of fitted powers is linear."""
        self.effort = min(1.0, tuning.LEAST_EFFORT + data.rows / tuning.ROWS_FOR_FULL_EFFORT)
        """The share of the usual work that pays: a few rows can tell few forms apart."""
        self.loss, self.is_even = problem.objective.loss, True
        self.hints: list[Sum] = []
        for hint in (*problem.hints, *problem.knowledge.unit_fragments):
            with suppress(ArithmeticError), np.errstate(all="ignore"):
                self.hints += filter(None, [normal(from_tree(hint))])
        self._typical = float(np.median(np.abs(data.target))) or float(np.abs(data.target).max()) or 1.0

    def tree(self, terms: Sum) -> Tree:
        tree = to_tree(without_leading_minus(with_bare_columns(terms)), self.allowed)
        if self.features == len(self.data.names):
            return tree
        return replace_leaves(
            tree, lambda leaf: self._spelt[leaf.column] if isinstance(leaf, Variable) else leaf
        )

    def log_scale(self, base: int | Block) -> float:
        """The logarithm of a base's typical size, roughly."""
        if isinstance(base, int):
            return self.log_scales.item(base)
        return max(map(self.term_log_scale, base.terms)) if base.function == GROUP else 0.0

    def term_log_scale(self, term: Term) -> float:
        scales = (power * self.log_scale(base) for base, power, _ in term.factors)
        return math.log(abs(term.coefficient) or 1e-300) + sum(scales)

    def under(self, noise: Noise, guide: Floats | None = None) -> Context:
        """For fitting under that noise: on its ordinary rows, weighted to suit formulas near the guide."""
        context = copy(self)
        context.data, context.loss = noise.loss.working(self.data, guide)
        context.is_even = not np.ptp(context.data.weights / self.data.weights)
        errors = self.problem.objective.likelihood.tolerances
        if not noise.ordinary.all():
            context.data, errors = context.data.take(noise.ordinary), errors[noise.ordinary]
        y, weights = context.data.target, context.data.weights
        context.floor = max(
            float(np.average(errors**2, weights=weights)), float(context.loss.mean(y, y + errors, weights))
        )
        context.baseline = max(
            float(context.loss.mean(y, np.full(len(y), np.average(y, weights=weights)), weights)),
            context.floor,
        )
        return context

    def under_best(self, memory: Memory, outliers: bool = False) -> Context:
        """Under the best formula's noise; with its `outliers` too, if asked."""
        problem, best = self.problem, Archive(memory).best
        noise = problem.noise(memory)
        guide = evaluate(best, problem.data.columns, self.primitives)[0] if len(best) else None
        return self.under(noise._replace(ordinary=noise.ordinary | outliers), guide)

    def under_only(self, loss: Loss) -> Context:
        """Under the noise that a loss suits, on all rows."""
        return self.under(Noise.throughout(self.data, loss))

    def constant_nats(self, loss: float, rows: float) -> float:
        """What one more fitted constant would add to the score of a form with this loss, on so many rows."""
        return self.problem.objective.prior.constant_nats(max(loss, self.floor) / self.baseline, rows)

    def view(self, rng: np.random.Generator, rows: int, relative: bool = False) -> Dataset:
        """Some of the rows. A relative view weights them so that a few huge values do not hide the rest."""
        data = self.data
        if data.rows > rows:
            data = data.take(rng.choice(data.rows, rows, replace=False))
        if relative and self.is_even:
            return replace(data, weights=data.weights / (1 + (data.target / self._typical) ** 2))
        return data


@contextmanager
def at_work() -> Iterator[None]:
    """Most guesses overflow somewhere. The first thread to start work prepares the process for all."""
    thread = get_ident()
    with _turn:
        if not _working:
            _prepare(_undoing)
        _working.append(thread)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _turn:
            _working.remove(thread)
            if not _working:
                _undoing.close()


def _prepare(undoing: ExitStack) -> None:
    """The matrices are too small to gain from threads, and forms hold no cycles for the garbage collector."""
    undoing.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
    if gc.isenabled():
        undoing.callback(gc.enable)
        gc.disable()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
