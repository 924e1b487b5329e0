"""From what a search found to its model: refit, tidy, measure afresh, choose, and say how sure it is."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from evoframe.dataset import Dataset
from evoframe.engine.clock import Clock, out_of_time, time_left
from evoframe.errors import EvoframeError
from evoframe.formula.algebra.sizes import size
from evoframe.formula.evaluator.evaluation import losses
from evoframe.formula.evaluator.fitting import fit_constants
from evoframe.formula.knowledge.unit_rule import parameter_exponents
from evoframe.formula.knowledge.vocabulary import without_costs
from evoframe.formula.loss import SQUARED
from evoframe.formula.merit.description import reading_nats
from evoframe.formula.merit.misfit import EXACT
from evoframe.formula.merit.noise import why
from evoframe.formula.programs import Programs
from evoframe.formula.results.assessment import assessed
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.results.uncertainty import with_parameters
from evoframe.formula.search import front
from evoframe.formula.tree import Tree

if TYPE_CHECKING:
    from evoframe.formula.search.problem import FormulaProblem

CHOSEN_ROWS, OTHER_ROWS = 20_000, 2000
"""The most rows on which formulas are compared and the chosen one's uncertainty is found; and the others'."""
MEASURED_CELLS = 8_000_000
"""The most rows times formulas to measure under the squared loss. A larger table gets a thinner front."""
SECONDS_PER_ROW = 3e-7
SLOWER = 4
"""How much longer measuring takes under any other loss, or with a primitive that runs in Python."""
LOSS_CALLS = 20
REFITTING_SHARE = 0.25
"""Of the time left. The sample's fit starts at its optimum, so it understates the work."""

Parameters = tuple[Sequence[str], Sequence[int]]


def finishing_seconds(problem: "FormulaProblem") -> float:
    """A user's loss may be slow at any size, so one call is timed."""
    data, clock = problem.all_data, Clock()
    problem.reported_loss.mean(data.target, data.target, data.weights)
    by_size = data.rows * SECONDS_PER_ROW * (SLOWER if problem.calls_python else 1)
    return max(LOSS_CALLS * clock.elapsed, by_size)


def choose(problem: "FormulaProblem", found: Programs) -> FormulaModel:
    """The front around the formula with the shortest description."""
    data, many = problem.all_data, problem.all_data.spanning_sample(CHOSEN_ROWS)
    trees = _ranked(problem, _candidates(problem, found, many), many)
    if many is not data:
        problem = _within_time(problem, trees[:1], many)
        trees = _for_a_large_table(problem, trees)
    formulas, baseline = measured(problem, trees)
    if not (best := next((f for f in formulas if f.loss is not None and f.loss < np.inf), None)):
        raise EvoframeError("no formula was found that keeps the constraints; loosen them, or search longer")
    exact_loss = problem.reported_loss.mean(data.target, data.target * (1 + EXACT), data.weights)
    members = front.around(best, formulas, float(exact_loss))
    chosen = members.index(best)
    if problem.is_exact(problem.programs([best.tree])):
        del members[chosen + 1 :]
    return presented(problem, members, chosen, baseline)


def given_model(problem: "FormulaProblem", tree: Tree, parameters: Parameters) -> FormulaModel:
    """The model of one formula as it stands, whose fitted constants stand for named parameters."""
    formulas, baseline = measured(problem, [tree])
    return presented(problem, formulas, 0, baseline, parameters)


def measured(problem: "FormulaProblem", trees: Sequence[Tree]) -> tuple[list[Formula], Formula]:
    """The trees with their losses on all rows; and the best constant, to compare them with."""
    data, primitives, loss = problem.all_data, without_costs(problem.primitives), problem.reported_loss
    trees = [*trees, *_refitted(problem, [problem.constant], problem.final_data)]
    programs = problem.programs(trees)
    means = losses(programs, data, primitives, loss, problem.n_jobs)
    squared = means if loss is SQUARED else losses(programs, data, primitives)
    variance = np.cov(data.target, aweights=data.weights, ddof=0)
    r2 = 1 - squared / variance if variance > 0 else 1.0 * (squared <= (EXACT * data.target[0]) ** 2)
    *formulas, baseline = (
        Formula(
            tree,
            data.names,
            primitives,
            float(mean),
            float(score),
            cells=data.cells,
            encodings=data.encodings,
        )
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
        formula = assessed(
            formula, sample, problem.final_data.rows, problem.reported_loss, problem.misfit.robust, named
        )
        if rule and (known := formula.uncertainty):
            model = with_parameters(formula.tree, known.ties, len(data.names))
            values = [constant.value for constant in formula.constants]
            units = map(
                rule.units.write, parameter_exponents(model, values, rule.units.written, rule.primitives)
            )
            formula = replace(formula, uncertainty=replace(known, units=list(units)))
        shown.append(formula)
    loss = problem.reported_loss
    note = (
        why(loss, problem.data, members[chosen].predict(problem.data.columns.T))
        if problem.chose_its_loss
        else ""
    )
    result = FormulaModel(shown[:-1], chosen, data.target_name, shown[-1], loss.name, note)
    return result.validated(problem.validation, loss) if problem.validation else result


def _candidates(problem: "FormulaProblem", found: Programs, data: Dataset) -> list[Tree]:
    """Beside what was found: the earlier fit's formulas, and the simplest that the constraints allow."""
    constraints, primitives = problem.constraints, problem.primitives
    others = [*problem.earlier, *constraints.simplest()]
    trees = [problem.constant, *(found.tree(row, primitives) for row in range(len(found)))]
    if others:
        fitted, _ = fit_constants(problem.programs(others), problem.data, primitives, problem.loss)
        trees += [fitted.tree(row, primitives) for row in range(len(fitted))]
    if problem.misfit.robust and problem.data.rows <= OTHER_ROWS:
        # Outliers keep the loss high, so a search's fits stop short of the last digits.
        fitted, _ = fit_constants(problem.programs(trees), problem.data, primitives, problem.loss, 20, 0)
        trees = [fitted.tree(row, primitives) for row in range(len(fitted))]
    finished = (constraints.finished(tree, problem.data.columns) for tree in _refitted(problem, trees, data))
    return [tree for tree in finished if tree]


@np.errstate(all="ignore")
def _ranked(problem: "FormulaProblem", trees: list[Tree], data: Dataset) -> list[Tree]:
    """The shortest description first."""
    programs, sizes = problem.programs(trees), np.array([size(tree) for tree in trees])
    misfits = losses(programs, data, problem.primitives, problem.misfit.measure, problem.n_jobs)
    reading = reading_nats(sizes, misfits / problem.baseline, problem.data.rows)
    return [
        trees[row]
        for row in (problem.description_lengths(programs, misfits) + reading).argsort(kind="stable")
    ]


def _within_time(problem: "FormulaProblem", best: list[Tree], sample: Dataset) -> "FormulaProblem":
    """With no more final rows than there is time to fit, judging by a fit to the sample."""
    if time_left() == np.inf:
        return problem
    clock = Clock()
    _refitted(problem, best, sample)
    rows = sample.rows * max(1.0, REFITTING_SHARE * time_left() / clock.elapsed)
    if rows >= problem.final_data.rows:
        return problem
    hurried = copy(problem)
    hurried.final_data = problem.all_data.spanning_sample(int(rows))
    return hurried


def _for_a_large_table(problem: "FormulaProblem", ranked: list[Tree]) -> list[Tree]:
    """The best with a value on every row, fitted once more, and the others that there is time to measure."""
    data = problem.all_data
    for place, tree in enumerate(ranked):
        (refitted,) = _refitted(problem, [tree], problem.final_data)
        for best in problem.constraints.finished(refitted, problem.data.columns) or tree, tree:
            if losses(problem.programs([best]), data, problem.primitives, problem.loss)[0] < np.inf:
                cells = 0 if out_of_time() else MEASURED_CELLS // (1 if problem.is_quick else SLOWER)
                others = ranked[place + 1 :]
                places = np.linspace(len(others) - 1, 0, min(len(others), cells // data.rows + 1), dtype=int)
                return [best, *(others[other] for other in places[::-1])]
    return []


def _refitted(problem: "FormulaProblem", trees: list[Tree], data: Dataset) -> list[Tree]:
    """With constants that suit these rows, where the search saw only some."""
    if problem.data is problem.all_data:
        return trees
    programs, _ = fit_constants(
        problem.programs(trees), data, problem.primitives, problem.loss, 5, 1e-7, problem.n_jobs
    )
    return [programs.tree(row, problem.primitives) for row in range(len(programs))]
