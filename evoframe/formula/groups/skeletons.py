"""A formula with a parameter in every place where groups might differ."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.exact import exact_form
from evoframe.formula.knowledge.curves import Curve
from evoframe.formula.tree import (
    Call,
    Constant,
    Tree,
    Variable,
    call,
    exactly,
    fitted_values,
    fold,
    replace_leaves,
    walk,
    with_parameters,
)

_SUMS, _PRODUCTS = ("add", "sub"), ("mul", "div")


@dataclass(frozen=True, eq=False)
class Skeleton:
    """The first `fitted` parameters are the formula's constants. The others lie dormant until they vary."""

    model: Tree
    """As `parse_with_parameters` gives it."""
    features: int
    start: Floats
    fitted: int
    written: int
    """Up to here the dormant ones are exact numbers; the rest are factors of 1 and an offset of 0."""
    names: Sequence[str] = ()
    """Of the constants, if they have their own."""
    curve: Curve | None = None
    hint: str = ""

    @classmethod
    def of(cls, tree: Tree, features: int, curve: Curve | None = None, hint: str = "") -> Self:
        tree = tree if hint else replace_leaves(tree, _freed_unless_simple)
        start = fitted_values(tree)
        fitted = len(start)

        def parameter(value: float) -> Variable:
            start.append(value)
            return Variable(features + len(start) - 1)

        def with_numbers(node: Tree, arguments: list[Tree]) -> Tree:
            if not isinstance(node, Call):
                return node
            is_product = node.primitive in _PRODUCTS  # in which -1 is only a sign
            opened = (
                parameter(a.value) if isinstance(a, Constant) and not (is_product and a.value == -1) else a
                for a in arguments
            )
            return call(node.primitive, *opened)

        def scaled(term: Tree) -> Tree:
            return term if _has_coefficient(term, features) else call("mul", parameter(1.0), term)

        def with_factors(node: Tree, arguments: list[Tree]) -> Tree:
            if not isinstance(node, Call):
                return node
            if node.primitive in _SUMS:
                arguments = [a if _is(a, _SUMS) else scaled(a) for a in arguments]
            return call(node.primitive, *arguments)

        model = fold(with_parameters(tree, range(fitted), features), with_numbers)
        written = len(start)
        model = call("add", scaled(fold(model, with_factors)), parameter(0.0))
        return cls(
            model, features, np.array(start), fitted, written, curve.model[1] if curve else (), curve, hint
        )

    @classmethod
    def given(cls, tree: Tree, features: int, names: Sequence[str], ties: Sequence[int]) -> Self:
        """A user's formula, in which only the named parameters may vary."""
        start = np.empty(len(names))
        start[list(ties)] = fitted_values(tree)
        return cls(with_parameters(tree, ties, features), features, start, len(names), len(names), names)

    @cached_property
    def key(self) -> tuple[Tree, bytes]:
        """Equal where skeletons differ only in their constants' values."""
        return self.model, self.start[self.fitted :].tobytes()

    def closed(self, values: Floats, varying: Collection[int]) -> tuple[Tree, list[int]]:
        """The formula at these values, without what lies dormant; and the parameter of each constant."""

        def pruned(node: Tree, arguments: list[Tree | None]) -> Tree | None:
            if isinstance(node, Call):
                kept = [argument for argument in arguments if argument is not None]
                return call(node.primitive, *kept) if len(kept) == len(arguments) else kept[0]
            parameter = node.column - self.features if isinstance(node, Variable) else -1
            if parameter < self.fitted or parameter in varying:
                return node
            return exactly(self.start[parameter]) if parameter < self.written else None

        def valued(node: Tree, arguments: list[Tree]) -> Tree:
            if isinstance(node, Variable) and node.column >= self.features:
                return Constant(float(values[node.column - self.features]))
            return call(node.primitive, *arguments) if isinstance(node, Call) else node

        model = fold(self.model, pruned)
        assert model is not None
        columns = (node.column for node in walk(model) if isinstance(node, Variable))
        return fold(model, valued), [column - self.features for column in columns if column >= self.features]


def _freed_unless_simple(leaf: Tree) -> Tree:
    """On exact rows a search fixes a decimal such as 0.8371, which is still a constant to name."""
    return Constant(leaf.value) if isinstance(leaf, Constant) and not exact_form(leaf) else leaf


def _is(tree: Tree, primitives: Collection[str]) -> bool:
    return isinstance(tree, Call) and tree.primitive in primitives


def _has_coefficient(term: Tree, features: int) -> bool:
    if isinstance(term, Call):
        return _is(term, _PRODUCTS) and any(_has_coefficient(factor, features) for factor in term.arguments)
    return isinstance(term, Variable) and term.column >= features
