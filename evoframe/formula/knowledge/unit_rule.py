"""The rule that units lay on formulas: checking it, mending a breach, and finding the constants' units."""

import math
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from evoframe.arrays import Floats, Mask
from evoframe.formula.evaluator.prediction import predictor
from evoframe.formula.knowledge.dimensions import TOLERANCE, Dimensions
from evoframe.formula.knowledge.units import Units
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import VARIABLE, Programs
from evoframe.formula.tree import Call, Constant, Tree, call, columns_in, exactly, fold

_LARGEST_EXPONENT = 200


class UnitRule:
    """A unit's size counts as one more dimension, in which any number but 1 may convert.

    So kilometres and metres add up as `1000*x + y`, and never as `x + y`.
    """

    def __init__(self, units: Units, primitives: PrimitiveSet) -> None:
        self.units, self.primitives = units, primitives
        exponents = np.vstack([np.vstack([units.columns, units.target]).T, units.scales])
        is_size = np.arange(len(exponents)) == len(exponents) - 1
        free = is_size | (not units.dimensionless_constants)
        self._dimensions = Dimensions(primitives, exponents, free, is_size)

    def permits(self, programs: Programs) -> Mask:
        return self._dimensions.consistent(programs)

    def mended(self, tree: Tree) -> Tree:
        """The same function, with a fitted constant wherever one must carry a unit."""
        found, wanted = self._dimensions.demands(Programs.from_trees([tree], self.primitives))
        breaches = [bool(row.any()) for row in np.abs(found - wanted) > TOLERANCE]
        places = count(len(breaches) - 1, -1)  # `fold` meets the nodes in reverse

        def mend(node: Tree, arguments: list[Tree]) -> Tree:
            breach = breaches[next(places)]
            if not isinstance(node, Call):
                return _with_coefficient(node) if breach else node
            has_mended_terms = self.primitives[node.primitive].units in ("same", "choice")
            node = call(node.primitive, *arguments)
            return _with_coefficient(node) if breach and not has_mended_terms else node

        return _offset_in_logarithm(fold(tree, mend)) if any(breaches) else tree


def parameter_exponents(model: Tree, values: ArrayLike, known: Floats, primitives: PrimitiveSet) -> Floats:
    """The unit of each parameter of a tree from `parse_with_parameters`, when they have these values.

    `known` has a row of exponents for each column, then for the target; the result, one for each parameter.
    """
    features, row = len(known) - 1, np.r_[np.zeros(len(known) - 1), values]

    def with_plain_powers(node: Tree, arguments: list[Tree]) -> Tree:
        if not isinstance(node, Call):
            return node
        if node.primitive == "pow" and all(column >= features for column in columns_in(arguments[1])):
            arguments[1] = exactly(predictor(arguments[1], primitives)(row[None])[0])
        return call(node.primitive, *arguments)

    program = Programs.from_trees([fold(model, with_plain_powers)], primitives)
    exponents = np.insert(known, [features] * (len(row) - features), np.nan, axis=0)
    own = exponents[features:-1]
    while len(unsettled := np.isnan(own[:, 0]).nonzero()[0]):
        # An exact number may convert kilometres to metres, so first settle what holds either way.
        if not any(_settle(program, exponents, primitives, free) for free in (True, False)):
            own[unsettled[-1]] = 0
    return own


def _settle(program: Programs, exponents: Floats, primitives: PrimitiveSet, free_literals: bool) -> bool:
    """Fill in one parameter whose unit follows from its place, if there is one."""
    free = np.full(exponents.shape[1], free_literals)
    found, wanted = Dimensions(primitives, exponents.T, free, free).demands(program)
    forced = (program.codes[0] == VARIABLE) & np.isnan(found[:, 0]) & ~np.isnan(wanted[:, 0])
    if forced.any():
        exponents[int(program.values[0, forced.argmax()])] = wanted[forced.argmax()]
    return bool(forced.any())


def _offset_in_logarithm(tree: Tree) -> Tree:
    """`b*log(1*x) + a` as `b*log(c*x)`, in which no constant is idle."""
    match tree:
        case Call("add" | "sub" as operation, (left, right)):
            sign = 1 if operation == "add" else -1
        case _:
            return tree
    for offset, term, a, b in ((right, left, sign, 1), (left, right, 1, sign)):
        match offset, _with_coefficient(term):
            case Constant(number), Call("mul", (Constant(slope), Call("log", (argument,)))):
                ratio = a * number / (b * slope) if slope else math.inf
                if abs(ratio) < _LARGEST_EXPONENT:
                    logarithm = call("log", _with_coefficient(argument, math.exp(ratio)))
                    return call("mul", Constant(b * slope), logarithm)
    return tree


def _with_coefficient(tree: Tree, factor: float = 1.0) -> Tree:
    if isinstance(tree, Constant):
        return Constant(factor * tree.value)
    if isinstance(tree, Call) and tree.primitive in ("mul", "div"):
        return call(tree.primitive, _with_coefficient(tree.arguments[0], factor), tree.arguments[1])
    return call("mul", Constant(factor), tree)
