"""Recognises a textbook curve by its values, however a search has spelt it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evoframe.dataset import Dataset
from evoframe.formula.algebra.sizes import size
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.evaluator.fitting import fit_constants
from evoframe.formula.knowledge.curves import Curve, fit_curves
from evoframe.formula.origins import Origins
from evoframe.formula.search.objective import Objective
from evoframe.formula.search.selection import Candidate
from evoframe.formula.tree import Call, Constant, Tree, Variable, columns_in, fold, walk

ROWS, TRIES = 200, 2
SAME = 1e-10
"""The share of the values' spread within which two formulas are one."""


class Law(NamedTuple):
    name: str
    tree: Tree
    parameters: tuple[Sequence[str], Sequence[int]] | None = None
    """Their names, and the one that each of the tree's constants stands for."""


def law_of(objective: Objective, chosen: Candidate, is_exact: bool) -> Law | None:
    """The curve that has the formula's values, and a parameter for each of its numbers.

    The formula keeps its own spelling if that says more: that a number is 2*pi, or fits without being fitted.
    """
    if chosen.is_ridge:
        return Law("ridge regression", chosen.tree)
    if len(used := columns_in(tree := chosen.tree)) != 1:
        return None
    origins = [x for x in Origins(objective.data.columns).trees if columns_in(x) == used]
    data, numbers = objective.data.sample(ROWS), _numbers(tree, origins)
    curves = [curve for curve in objective.knowledge.curves if len(curve.model[1]) == len(numbers)]
    values = evaluate(objective.programs([tree]), data.columns, objective.primitives)[0]
    exact = Dataset(data.columns, values, np.ones(data.rows), data.names, data.target_name)
    laws = [
        law for x in (Variable(*used), *origins) for law in _matching(objective, curves * TRIES, x, exact)
    ]
    law = min(laws, key=lambda law: _awkwardness(law.tree), default=None)
    exact_numbers = [number.value for number in numbers if number.fixed]
    if law and exact_numbers and not (is_exact and all(float(f"{x:.10g}") == x for x in exact_numbers)):
        return Law(law.name, tree)
    return law


def _numbers(tree: Tree, origins: list[Tree]) -> list[Constant]:
    """Those that a curve would have parameters for: not 1, an origin or an exact exponent."""

    def gather(node: Tree, below: list[list[Constant]]) -> list[Constant]:
        match node:
            case Constant(value, fixed):
                return [] if fixed and abs(value) in (0, 1) else [node]
            case Call("pow", (_, Constant(value, True))) if value % 0.5 == 0:
                return below[0]
        return [] if node in origins else [number for numbers in below for number in numbers]

    return fold(tree, gather)


def _matching(objective: Objective, curves: list[Curve], x: Tree, data: Dataset) -> Iterator[Law]:
    primitives, constraints = objective.primitives, objective.knowledge.constraints
    inputs, variance = evaluate(objective.programs([x]), data.columns, primitives), data.target.var()
    own = Dataset(inputs, data.target, data.weights, ("x",))
    for curve, parameters, rough in fit_curves(np.random.default_rng(0), curves, own):
        if rough > SAME * variance:
            continue
        program, (loss,) = fit_constants(
            objective.programs([curve.tree(x, parameters)]), data, primitives, tolerance=0
        )
        tree, (model, names) = program.tree(0, primitives), curve.model
        is_allowed = constraints.permit(program)[0] and size(tree) <= (constraints.max_size or np.inf)
        if loss <= SAME**2 * variance and is_allowed:
            ties = [leaf.column - 1 for leaf in walk(model) if isinstance(leaf, Variable) and leaf.column]
            taken = {*data.names, data.target_name}
            yield Law(curve.name, tree, ([name + "_" * (name in taken) for name in names], ties))


def _awkwardness(tree: Tree) -> float:
    """Its nodes and its numbers' digits: `3*exp(0.4*(t - 1960))` is plainer than `1e-340*exp(0.4*t)`."""
    numbers = [abs(node.value) or 1.0 for node in walk(tree) if isinstance(node, Constant)]
    return size(tree) + float(np.abs(np.log10(numbers)).max())
