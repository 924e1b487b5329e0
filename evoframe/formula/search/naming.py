"""Recognises a textbook curve by its values, however a search has spelt it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evoframe.dataset import Dataset
from evoframe.formula.algebra.sizes import size
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.evaluator.fitting import fit_constants
from evoframe.formula.knowledge.curves import Curve, fit_curves
from evoframe.formula.loss import SQUARED
from evoframe.formula.origins import Origins
from evoframe.formula.results.uncertainty import fitted_values
from evoframe.formula.search.objective import Objective
from evoframe.formula.search.selection import Candidate
from evoframe.formula.tree import Constant, Tree, Variable, columns_in, walk

ROWS = 200
SAME = 1e-10
"""The share of the values' spread within which two formulas are one."""


class Law(NamedTuple):
    name: str
    tree: Tree
    parameters: tuple[Sequence[str], Sequence[int]] | None = None
    """Their names, and the one that each of the tree's constants stands for."""


def law_of(objective: Objective, chosen: Candidate, is_exact: bool) -> Law | None:
    return (
        Law("ridge regression", chosen.tree)
        if chosen.is_ridge
        else _textbook(objective, chosen.tree, is_exact)
    )


def _textbook(objective: Objective, tree: Tree, is_exact: bool) -> Law | None:
    """The curve that has the formula's values, in its usual parameters.

    It must have as many constants as the formula has fitted, or as an exact one has numbers.
    """
    knowledge, data, primitives = objective.knowledge, objective.data.sample(ROWS), objective.primitives
    if len(used := columns_in(tree)) != 1:
        return None
    program, column, count = (
        objective.programs([tree]),
        Variable(*used),
        len(fitted_values(tree)),
    )
    curves = [curve for curve in knowledge.curves if len(curve.model[1]) == count]
    if is_exact:
        shapes = objective.programs([c.tree(column, np.ones(len(c.model[1]))) for c in knowledge.curves])
        is_alike = np.isclose(
            objective.prior.signatures(shapes), objective.prior.signatures(program), 1e-10, 0
        )
        curves += [curve for curve, alike in zip(knowledge.curves, is_alike, strict=True) if alike]
    values = evaluate(program, data.columns, primitives)[0]
    exact = Dataset(data.columns, values, np.ones(data.rows), data.names)
    origins = [x for x in Origins(objective.data.columns).trees if columns_in(x) == used]
    laws = [law for x in (column, *origins) for law in _matching(objective, curves, x, exact)]
    return min(laws, key=lambda law: _awkwardness(law.tree), default=None)


def _matching(objective: Objective, curves: list[Curve], x: Tree, data: Dataset) -> list[Law]:
    primitives, constraints, laws = objective.primitives, objective.knowledge.constraints, []
    inputs = evaluate(objective.programs([x]), data.columns, primitives)
    own, variance = Dataset(inputs, data.target, data.weights, ("x",)), data.target.var()
    for curve, parameters, loss in fit_curves(np.random.default_rng(0), curves, own, SQUARED):
        if loss <= SAME * variance:
            program = objective.programs([curve.tree(x, parameters)])
            program, (loss,) = fit_constants(program, data, primitives, tolerance=0)
            tree, names = program.tree(0, primitives), list(curve.model[1])
            fits = constraints.permit(program)[0] and size(tree) <= (constraints.max_size or np.inf)
            if loss <= SAME**2 * variance and fits and not {*names} & {*data.names}:
                ties = [
                    node.column - 1
                    for node in walk(curve.model[0])
                    if isinstance(node, Variable) and node.column
                ]
                laws.append(Law(curve.name, tree, (names, ties)))
    return laws


def _awkwardness(tree: Tree) -> float:
    """Its nodes and its numbers' digits: `3*exp(0.4*(t - 1960))` is plainer than `1e-340*exp(0.4*t)`."""
    numbers = [abs(node.value) or 1.0 for node in walk(tree) if isinstance(node, Constant)]
    return size(tree) + float(np.abs(np.log10(numbers)).max())
