"""`where` as people write it: a piece for each range of one quantity, the lowest range first."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from evoframe.formula.tree import Call, Constant, Tree, Variable, call, exactly, fold

CASES = "in cases"
"""Stands for a primitive in a tree that is only for show. No real one can have this name."""


class Cases(NamedTuple):
    subject: Tree
    bounds: Sequence[Tree]
    """Each belongs to the range below it."""
    pieces: Sequence[Tree]

    @classmethod
    def of(cls, tree: Tree) -> Self | None:
        if isinstance(tree, Call) and tree.primitive == CASES:
            return cls(tree.arguments[0], tree.arguments[2::2], tree.arguments[1::2])
        return None

    @property
    def node(self) -> Call:
        later = (*pair for pair in zip(self.bounds, self.pieces[1:], strict=True))
        return call(CASES, self.subject, self.pieces[0], *later)

    @property
    def where(self) -> Tree:
        """The same in real primitives."""
        tree = self.pieces[-1]
        for bound, piece in zip(self.bounds[::-1], self.pieces[-2::-1], strict=True):
            tree = call("where", call("sub", self.subject, bound), tree, piece)
        return tree


def as_cases(tree: Tree, parameters: Mapping[int, float] | None = None) -> Tree:
    """Each `where` becomes `CASES`. `parameters` are the values of variables that stand for constants."""

    def value(bound: Tree) -> float:
        if isinstance(bound, Variable):
            return (parameters or {}).get(bound.column, math.nan)
        return bound.value if isinstance(bound, Constant) else math.nan

    def converted(node: Tree, arguments: list[Tree]) -> Tree:
        if not isinstance(node, Call):
            return node
        if node.primitive != "where":
            return call(node.primitive, *arguments)
        condition, above, below = arguments
        subject, bound = _comparison(condition)
        lower, upper = (_ranges(side, subject) for side in (below, above))
        bounds = [*lower.bounds, bound, *upper.bounds]
        if all(a < b for a, b in pairwise(map(value, bounds))):
            return Cases(subject, bounds, [*lower.pieces, *upper.pieces]).node
        return Cases(subject, [bound], [below, above]).node

    return fold(tree, converted)


def _comparison(condition: Tree) -> tuple[Tree, Tree]:
    """The two sides of `condition > 0`, as in `x > 2` for `x - 2`."""
    match condition:
        case Call("sub", (subject, bound)):
            return subject, bound
        case Call("add", (subject, Constant(value, fixed)) | (Constant(value, fixed), subject)):
            return subject, Constant(-value, fixed)
    return condition, exactly(0)


def _ranges(tree: Tree, subject: Tree) -> Cases:
    cases = Cases.of(tree)
    return cases if cases and cases.subject == subject else Cases(subject, [], [tree])
