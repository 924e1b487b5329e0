"""Skeletons to try before any search, and beside what it finds: regressions and textbook curves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from evoframe.dataset import Dataset
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.evaluator.fitting import fit_constants
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.evidence.numbers import simple_numbers
from evoframe.formula.groups.fitting import MixedFitter
from evoframe.formula.groups.mixed import MixedFit
from evoframe.formula.groups.skeletons import Skeleton
from evoframe.formula.knowledge.curves import fit_curves
from evoframe.formula.search.objective import Objective
from evoframe.formula.tree import (
    Call,
    Constant,
    Tree,
    Variable,
    call,
    chain,
    columns_in,
    exactly,
    with_constants,
)

CURVE_COLUMNS, CURVE_ROWS = 2, 300
"""Curves are fitted to tables with no more columns, on so many rows."""
NEAR, SIMPLER_NATS = 0.02, 8.0
"""The share by which a constant may miss a simple number for one nat; and how far aligned rows, which favour
the formula that aligned them, may prefer it to a simpler one that is still tried."""
MOST_TERMS, ROWS_A_TERM = 30, 4


def regressions(objective: Objective, noise: Noise) -> list[Skeleton]:
    """Planes and quadratics, in the inputs and in their logarithms. They stand in for a law not yet found."""
    data, trees = objective.data, list[Tree]([objective.constant])
    varying = np.flatnonzero(np.ptp(data.columns, axis=1)).tolist()
    plain: list[Tree] = [Variable(column) for column in varying]
    logs = [call("log", x) if data.columns[c].min() > 0 else x for c, x in zip(varying, plain, strict=True)]
    for inputs in (plain, logs) if logs != plain else (plain,):
        squares = [call("square", x) for x in inputs]
        products = [call("mul", *pair) for pair in combinations_with_replacement(inputs, 2)]
        for terms in dict.fromkeys([(*inputs,), (*inputs, *squares), (*inputs, *products)]):
            if 0 < len(terms) <= min(MOST_TERMS, data.rows / ROWS_A_TERM):
                trees.append(_regression(objective, terms, data))
                if data.target.min() > 0:
                    trees.append(call("exp", _regression(objective, terms, _in_logarithms(data))))
    programs = objective.fitted(objective.programs(trees), noise)
    return [Skeleton.of(tree, len(data.names)) for tree in programs.trees(objective.primitives)]


def curves(objective: Objective, data: Dataset, noise: Noise, count: int) -> list[Skeleton]:
    """The textbook curves that score best on these rows."""
    varying, skeletons = np.flatnonzero(np.ptp(data.columns, axis=1)).tolist(), []
    rows, loss = noise.loss.working(data.sample(CURVE_ROWS))
    for column in varying if len(varying) <= CURVE_COLUMNS else ():
        own = replace(rows, columns=rows.columns[[column]], names=("x",))
        for curve, values, _ in fit_curves(np.random.default_rng(0), objective.knowledge.curves, own, loss):
            tree = curve.tree(Variable(column), values)
            skeletons.append(Skeleton.of(tree, len(data.names), curve))
    programs = objective.programs([skeleton.closed(skeleton.start, ())[0] for skeleton in skeletons])
    return (
        [skeletons[row] for row in objective.on(data).scores(programs).argsort()[:count]] if skeletons else []
    )


def simpler(aligned: Objective, fit: MixedFit, count: int) -> list[Skeleton]:
    """The fit without one term, or with one shared constant made exact: those that suit the aligned rows."""
    tree, ties = fit.tree, fit.ties
    trees, (numbers, nats) = list(_without_a_term(tree)), simple_numbers()
    for parameter in sorted({*ties} - {*fit.varying}):
        value = fit.typical[parameter]
        nearest = numbers[np.argmin(nats + (np.log(numbers / abs(value)) / NEAR) ** 2)]
        trees.append(_replaced(tree, ties, parameter, exactly(math.copysign(nearest, value))))
    programs = aligned.fitted(aligned.programs([tree, *trees]), fit.noise)
    finished = aligned.knowledge.constraints.finished
    tidy = (
        finished(programs.tree(row, aligned.primitives), aligned.data.columns)
        for row in range(1, len(programs))
    )
    trees = [tree, *filter(None, tidy)]
    scores = aligned.scores(aligned.programs(trees))
    rows = [row for row in scores.argsort().tolist() if row and scores[row] < scores[0] + SIMPLER_NATS]
    return [Skeleton.of(trees[row], fit.skeleton.features) for row in rows[:count]]


def with_covariates(fitter: MixedFitter, fit: MixedFit) -> Iterator[Skeleton]:
    """A varying constant may follow a column that is the same throughout each group, such as a dose."""
    columns = fitter.data.columns
    tree, ties = fit.tree, fit.ties
    for (parameter, place), own in fit.effects.items():
        factor, values = fitter.factors[place], own.around(fit.typical[parameter])
        by_group = columns[:, factor.first_rows]
        is_covariate = (by_group[:, factor.group_of] == columns).all(axis=1) & (np.ptp(by_group, axis=1) > 0)
        for column in np.setdiff1d(np.flatnonzero(is_covariate), columns_in(tree)).tolist():
            x, rows = Variable(column), Dataset(by_group, values, np.ones(len(factor)), fitter.data.names)
            line = call("mul", Constant(1.0), x)
            power = call("mul", Constant(float(values.mean())), call("pow", x, Constant(0.0)))
            links = fitter.objective.programs([line, call("add", Constant(1.0), line), power])
            links, losses = fit_constants(links, rows, fitter.objective.primitives)
            for row in np.flatnonzero(losses < values.var()).tolist():
                link = links.tree(row, fitter.objective.primitives)
                yield Skeleton.of(_replaced(tree, ties, parameter, link), fit.skeleton.features)


def _without_a_term(tree: Tree) -> Iterator[Tree]:
    if isinstance(tree, Call):
        if tree.primitive in ("add", "sub"):
            first, second = tree.arguments
            yield from (first, second if tree.primitive == "add" else call("mul", exactly(-1), second))
        for place, argument in enumerate(tree.arguments):
            for shorter in _without_a_term(argument):
                yield call(tree.primitive, *tree.arguments[:place], shorter, *tree.arguments[place + 1 :])


def _replaced(tree: Tree, ties: Sequence[int], parameter: int, new: Tree) -> Tree:
    return with_constants(tree, (new if owner == parameter else None for owner in ties))


def _in_logarithms(data: Dataset) -> Dataset:
    return replace(data, target=np.log(data.target))


def _regression(objective: Objective, terms: Sequence[Tree], data: Dataset) -> Tree:
    design = np.vstack(
        [np.ones(data.rows), evaluate(objective.programs(terms), data.columns, objective.primitives)]
    )
    sizes = np.abs(design := np.nan_to_num(design)).max(axis=1) + np.finfo(float).tiny
    first, *slopes = (np.linalg.lstsq(design.T / sizes, data.target)[0] / sizes).tolist()
    return chain(
        "add", [Constant(first), *(call("mul", Constant(c), x) for c, x in zip(slopes, terms, strict=True))]
    )
