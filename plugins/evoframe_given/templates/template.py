"""The outer form, its holes, and what fills them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from evoframe import Dataset, Floats, FormulaError
from evoframe.formula import (
    Call,
    Constant,
    PrimitiveSet,
    Programs,
    Tree,
    Variable,
    evaluate,
    fitted_values,
    read_guess,
    with_constants,
    with_parameters,
    with_variables,
)

_TOKEN = re.compile(r"`(?:[^`]|``)*`|\?\s*\w*\s*\(?|[(),]")


class Use(NamedTuple):
    """A hole with its arguments. `?f(x) - ?f(z)` has one hole and two uses."""

    text: str
    hole: int
    arguments: tuple[Tree, ...]


class Filling(NamedTuple):
    parameters: tuple[float, ...]
    holes: tuple[Tree, ...]
    """In each, `Variable(i)` stands for the hole's argument `i`."""

    def with_hole(self, hole: int, tree: Tree) -> Filling:
        return self._replace(holes=(*self.holes[:hole], tree, *self.holes[hole + 1 :]))

    @property
    def values(self) -> Floats:
        """The parameters, and then each hole's fitted constants."""
        return np.array([*self.parameters, *(value for tree in self.holes for value in fitted_values(tree))])

    def with_values(self, values: Floats) -> Filling:
        remaining = iter(values.tolist())
        parameters = tuple(islice(remaining, len(self.parameters)))
        holes = (
            with_constants(tree, [Constant(next(remaining)) for _ in fitted_values(tree)])
            for tree in self.holes
        )
        return Filling(parameters, tuple(holes))


class Template:
    """In `outer`, the variables are the table's columns, then the uses, then the parameters."""

    def __init__(self, text: str, data: Dataset, primitives: PrimitiveSet) -> None:
        self._primitives, self._features = primitives, len(data.names)
        self.names: list[str] = []
        self.uses: list[Use] = []
        outer, end = "", 0
        for start, stop, name, texts in _holes_in(text):
            self.names += [name] * (name not in self.names)
            arguments = tuple(self._argument(argument, name, data) for argument in texts)
            use = Use(f"?{name}({', '.join(texts)})", self.names.index(name), arguments)
            use = next((known for known in self.uses if known[1:] == use[1:]), use)
            self.uses += [use] * (use not in self.uses)
            if len(arguments) != len(self.first_use(use.hole).arguments):
                raise FormulaError(f"?{name} must have as many arguments each time")
            outer, end = f"{outer}{text[end:start]}`{use.text.replace('`', '``')}`", stop
        if not self.uses:
            raise FormulaError(f"{text!r} has no part to search for; mark one, as in a*?f(x)")
        names = [*data.names, *(use.text for use in self.uses)]
        self.outer, self.parameters = read_guess(outer + text[end:], names, primitives, data.other_names)

    def first_use(self, hole: int) -> Use:
        return next(use for use in self.uses if use.hole == hole)

    def model(self, filling: Filling) -> Tree:
        """As from `parse_with_parameters`, with a parameter for each of the filling's `values`."""
        counts = [len(fitted_values(tree)) for tree in filling.holes]
        firsts = (self._features + len(self.parameters) + np.cumsum([0, *counts])).tolist()

        def filled(use: Use) -> Tree:
            own = range(counts[use.hole])
            leaves = [*use.arguments, *(Variable(firsts[use.hole] + place) for place in own)]
            return with_variables(with_parameters(filling.holes[use.hole], own, len(use.arguments)), leaves)

        columns = range(self._features + len(self.parameters))
        leaves: list[Tree] = [*map(Variable, columns)]
        leaves[self._features : self._features] = map(filled, self.uses)
        return with_variables(self.outer, leaves)

    def tree(self, filling: Filling) -> Tree:
        """An ordinary formula."""
        leaves: list[Tree] = [*map(Variable, range(self._features)), *map(Constant, filling.values.tolist())]
        return with_variables(self.model(filling), leaves)

    def parts_of(self, tree: Tree) -> Iterator[tuple[Use | int, Tree]]:
        """Of what `tree` gave, in prefix order: each use with its content, and each parameter's place."""
        pending = [(self.outer, tree)]
        while pending:
            form, part = pending.pop()
            if isinstance(form, Call) and isinstance(part, Call):
                pending += reversed([*zip(form.arguments, part.arguments, strict=True)])
            elif isinstance(form, Variable) and (place := form.column - self._features) >= 0:
                yield self.uses[place] if place < len(self.uses) else place - len(self.uses), part

    def arguments(self, use: Use, data: Dataset) -> Floats:
        return self.evaluated(use.arguments, data.columns)

    def values_of_uses(self, filling: Filling, data: Dataset) -> Floats:
        trees = [with_variables(filling.holes[use.hole], use.arguments) for use in self.uses]
        return self.evaluated(trees, data.columns)

    def outer_values(self, filling: Filling, data: Dataset, uses: Floats) -> Floats:
        """The formula's values if the uses had these."""
        parameters = np.outer(filling.parameters, np.ones(data.rows))
        return np.asarray(self.evaluated([self.outer], np.vstack([data.columns, uses, parameters]))[0])

    def evaluated(self, trees: Sequence[Tree], columns: Floats) -> Floats:
        return evaluate(Programs.from_trees(trees, self._primitives), columns, self._primitives)

    def _argument(self, text: str, hole: str, data: Dataset) -> Tree:
        tree, others = read_guess(text, data.names, self._primitives, data.other_names)
        if others:
            raise FormulaError(f"?{hole} takes columns or expressions in them, and {others[0]} is no column")
        if not np.isfinite(self.evaluated([tree], data.columns)).all():
            raise FormulaError(f"the argument {text} of ?{hole} has no value on some rows")
        return tree


def _holes_in(text: str) -> Iterator[tuple[int, int, str, list[str]]]:
    """Where each starts and stops, its name, and its arguments."""
    depth, start, name, cuts = 0, 0, "", list[int]()
    for token in _TOKEN.finditer(text):
        if token[0].startswith("?"):
            if depth or not re.fullmatch(r"\?\w+\s*\(", token[0]):
                raise FormulaError(f"in {text!r}, write each part as ?name(columns), and none inside another")
            depth, start, name, cuts = 1, token.start(), token[0][1:-1].strip(), [token.end()]
        elif depth and token[0] in ("(", ")"):
            depth += 1 if token[0] == "(" else -1
            if not depth:
                ends = [*cuts[1:], token.end()]
                arguments = [text[a : b - 1].strip() for a, b in zip(cuts, ends, strict=True)]
                yield start, token.end(), name, arguments
        elif depth == 1 and token[0] == ",":
            cuts.append(token.end())
    if depth:
        raise FormulaError(f"in {text!r}, ?{name}( is never closed")
