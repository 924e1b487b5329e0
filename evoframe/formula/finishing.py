"""From what a search found to its model: refit, tidy, measure afresh, choose, and say how sure it is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from evoframe.errors import EvoframeError
from evoframe.formula import front
from evoframe.formula.assessment import assessed
from evoframe.formula.description import reading_nats
from evoframe.formula.evaluation import losses
from evoframe.formula.fitting import fit_constants
from evoframe.formula.formula import Formula
from evoframe.formula.knowledge.unit_rule import parameter_exponents
from evoframe.formula.knowledge.vocabulary import without_costs
from evoframe.formula.loss import SQUARED
from evoframe.formula.misfit import EXACT
from evoframe.formula.model import FormulaModel
from evoframe.formula.programs import Programs
from evoframe.formula.tree import Tree
from evoframe.formula.uncertainty import with_parameters

if TYPE_CHECKING:
    from evoframe.formula.problem import FormulaProblem

CHOSEN_ROWS, OTHER_ROWS = 20_000, 2000
"""The most rows from which a formula's uncertainty is worked out."""

Parameters = tuple[Sequence[str], Sequence[int]]


def choose(problem: "FormulaProblem", found: Programs) -> FormulaModel:
    """The front around the formula with the shortest description."""
    data, primitives, n_jobs = problem.all_data, problem.primitives, problem.n_jobs
    trees = _candidates(problem, found)
    if not trees:
        raise EvoframeError("no formula was found that keeps the constraints; loosen them, or search longer")
    programs, (formulas, baseline) = problem.programs(trees), measured(problem, trees)
    if problem.misfit.measure is problem.reported_loss:
        misfits = np.array([formula.loss for formula in formulas])
    else:
        misfits = losses(programs, problem.data, primitives, problem.misfit.measure, n_jobs)
    sizes = np.array([formula.size for formula in formulas])
    reading = reading_nats(sizes, misfits / problem.baseline, problem.data.rows)
    best = int((problem.description_lengths(programs, misfits) + reading).argmin())
    exact_loss = problem.reported_loss.mean(data.target, data.target * (1 + EXACT), data.weights)
    members = front.around(formulas[best], formulas, float(exact_loss))
    chosen = members.index(formulas[best])
    if problem.is_exact(programs[[best]]):
        del members[chosen + 1 :]
    return presented(problem, members, chosen, baseline)


def given_model(problem: "FormulaProblem", tree: Tree, parameters: Parameters) -> FormulaModel:
    """The model of one formula as it stands, whose fitted constants stand for named parameters."""
    formulas, baseline = measured(problem, [tree])
    return presented(problem, formulas, 0, baseline, parameters)


def measured(problem: "FormulaProblem", trees: Sequence[Tree]) -> tuple[list[Formula], Formula]:
    """The trees with their losses on all rows; and the best constant, to compare them with."""
    data, primitives, loss = problem.all_data, without_costs(problem.primitives), problem.reported_loss
    trees = [*trees, *_refitted(problem, [problem.constant])]
    programs = problem.programs(trees)
    means = losses(programs, data, primitives, loss, problem.n_jobs)
    squared = means if loss is SQUARED else losses(programs, data, primitives)
    variance = np.cov(data.target, aweights=data.weights, ddof=0)
    r2 = 1 - squared / variance if variance > 0 else np.ones(len(trees))
    *formulas, baseline = (
        Formula(tree, data.names, primitives, float(mean), float(score))
        for tree, mean, score in zip(trees, means, r2, strict=True)
    )
    return formulas, baseline


def presented(
    problem: "FormulaProblem",
    members: Sequence[Formula],
    chosen: int,
    baseline: Formula,
    parameters: Parameters | None = None,
) -> FormulaModel:
    """The model, with each member's digits, uncertainty and units. `parameters` are the chosen one's."""
    data, rule = problem.all_data, problem.constraints.units
    many = data.sample(CHOSEN_ROWS)
    few = many.sample(OTHER_ROWS)
    shown = []
    for index, formula in enumerate([*members, baseline]):
        sample, named = (many, parameters) if index == chosen else (few, None)
        formula = formula.rounded_for(few)
        formula = assessed(formula, sample, data.rows, problem.reported_loss, problem.misfit.robust, named)
        if rule and (known := formula.uncertainty):
            model = with_parameters(formula.tree, known.ties, len(data.names))
            values = [constant.value for constant in formula.constants]
            units = map(
                rule.units.write, parameter_exponents(model, values, rule.units.written, rule.primitives)
            )
            formula = replace(formula, uncertainty=replace(known, units=list(units)))
        shown.append(formula)
    return FormulaModel(shown[:-1], chosen, data.target_name, shown[-1], problem.reported_loss.name)


def _candidates(problem: "FormulaProblem", found: Programs) -> list[Tree]:
    """Beside what was found: the earlier fit's formulas, and the simplest that the constraints allow."""
    constraints, primitives = problem.constraints, problem.primitives
    others = [*problem.earlier, *constraints.simplest()]
    trees = [problem.constant, *(found.tree(row, primitives) for row in range(len(found)))]
    if others:
        fitted, reached = fit_constants(problem.programs(others), problem.data, primitives, problem.loss)
        trees += [fitted.tree(row, primitives) for row in np.isfinite(reached).nonzero()[0]]
    finished = (constraints.finished(tree, problem.data.columns) for tree in _refitted(problem, trees))
    return [tree for tree in finished if tree]


def _refitted(problem: "FormulaProblem", trees: list[Tree]) -> list[Tree]:
    """With constants that suit all rows, where the search saw only some."""
    data, primitives = problem.all_data, problem.primitives
    if data is problem.data:
        return trees
    programs, _ = fit_constants(
        problem.programs(trees), data, primitives, problem.loss, n_jobs=problem.n_jobs
    )
    return [programs.tree(row, primitives) for row in range(len(programs))]
