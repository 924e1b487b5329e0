"""Tuning the constants of programs."""

from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.formula.dispatch import dispatch
from evoframe.formula.evaluation import batches, evaluate, least_squares_problem
from evoframe.formula.interpreter import ADD, MUL
from evoframe.formula.loss import SQUARED, Loss
from evoframe.formula.marquardt import fit_each
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import CONSTANT, LITERAL, REPEAT, VARIABLE, Programs
from evoframe.formula.tree import Tree

STEPS_PER_WEIGHTING = 3
HALVINGS = 5


def fit_constants(
    programs: Programs,
    data: Dataset,
    primitives: PrimitiveSet,
    loss: Loss = SQUARED,
    iterations: int = 100,
    tolerance: float = 1e-10,
    n_jobs: int = 1,
) -> tuple[Programs, Floats]:
    """The programs with their tunable constants at the nearest optimum, and their losses. None gets worse.

    A fit stops once its steps gain less than `tolerance` times the loss. Use about 1e-3 to give up early
    while searching, and 0 for every digit. With no iterations, only linear constants are solved for.
    """
    fitted = Programs(programs.codes, programs.values.copy(), programs.lengths)
    if type(loss) is Loss:
        sums = _minimise(
            fitted, data, primitives, data.target[None], data.weights[None], iterations, tolerance, n_jobs
        )
        return fitted, sums / data.weights.sum()
    reached = np.empty(len(programs))
    with np.errstate(all="ignore"):
        for batch in batches(len(programs), data.rows, n_jobs):
            reached[batch] = _reweight(fitted[batch], data, primitives, loss, iterations, tolerance, n_jobs)
    return fitted, reached


def fit_parameters(
    model: Tree, starts: Floats, data: Dataset, primitives: PrimitiveSet, *settings: Any, **named: Any
) -> tuple[Floats, Floats]:
    """Fit a tree from `parse_with_parameters` from each row of `starts`: the parameters, and the losses.

    A parameter may appear more than once. Further arguments are those of `fit_constants`.
    """
    template, found = Programs.from_trees([model], primitives), np.array(starts, np.float64, ndmin=2)
    codes, values = template.codes[0], template.values[0]
    parameters = np.where(codes == VARIABLE, values - len(data.columns), -1).astype(np.intp)
    codes[codes == CONSTANT] = LITERAL
    for parameter in np.unique(parameters[parameters >= 0]):
        *repeats, last = np.flatnonzero(parameters == parameter)
        codes[repeats], values[repeats], codes[last] = REPEAT, last - np.array(repeats), CONSTANT
    programs, tuned = template[np.zeros(len(found), np.intp)], codes == CONSTANT
    programs.values[:, tuned] = found[:, parameters[tuned]]
    fitted, reached = fit_constants(programs, data, primitives, *settings, **named)
    found[:, parameters[tuned]] = fitted.values[:, tuned]
    return found, reached


def scale_linearly(programs: Programs, data: Dataset, primitives: PrimitiveSet, n_jobs: int = 1) -> Programs:
    """Each program `f` as `a*f + b`, with the tunable `a` and `b` of least weighted squares."""
    count, width = programs.codes.shape
    codes, values = np.full((count, width + 4), CONSTANT, np.int16), np.zeros((count, width + 4))
    codes[:, :2], values[:, 2] = (ADD, MUL), 1
    codes[:, 3:-1], values[:, 3:-1] = (
        np.where(programs.codes == CONSTANT, LITERAL, programs.codes),
        programs.values,
    )
    offsets = np.arange(count), programs.lengths + 3
    codes[offsets], values[offsets] = CONSTANT, 0
    scaled = Programs(codes, values, programs.lengths + 4)
    _minimise(scaled, data, primitives, data.target[None], data.weights[None], 2, 1e-12, n_jobs)
    scaled.codes[:, 3:-1][programs.tunable] = CONSTANT
    return scaled


def _minimise(
    programs: Programs,
    data: Dataset,
    primitives: PrimitiveSet,
    targets: Floats,
    weights: Floats,
    iterations: int,
    tolerance: float,
    n_jobs: int,
) -> Floats:
    """Least squares in place, with one row of targets and weights for all programs or one for each."""
    loops, codes, values, lengths = dispatch(primitives), programs.codes, programs.values, programs.lengths
    columns, targets, roots = least_squares_problem(data.columns, targets, weights)
    sums, limits = np.empty(len(codes)), (int(iterations), float(tolerance))

    def task(part: slice) -> None:
        own = part if len(targets) > 1 else slice(1)
        program = codes[part], values[part], lengths[part]
        fit_each(loops.table, *program, columns, targets[own], roots[own], *limits, sums[part])

    loops.share(task, len(codes), codes.size * data.rows * 4 * min(iterations + 2, 20), n_jobs)
    return sums


def _reweight(
    programs: Programs,
    data: Dataset,
    primitives: PrimitiveSet,
    loss: Loss,
    iterations: int,
    tolerance: float,
    n_jobs: int,
) -> Floats:
    """Minimise any loss in place, by solving the least-squares problem that matches it, again and again."""
    predictions = evaluate(programs, data.columns, primitives, n_jobs)
    reached: Floats = loss.mean(data.target, predictions, data.weights)
    active = np.flatnonzero(np.isfinite(predictions).all(axis=1))
    for _ in range(max(iterations, 1)):
        if not len(active):
            break
        trials, before = programs[active], reached[active]
        targets, weights = np.broadcast_arrays(*loss.least_squares(data.target, predictions[active]))
        # Outside the loss's domain, plain least squares may lead back in.
        known = np.isfinite(before)[:, None]
        targets, weights = np.where(known, targets, data.target), np.where(known, weights, 1) * data.weights
        _minimise(
            trials,
            data,
            primitives,
            targets,
            weights,
            min(iterations, STEPS_PER_WEIGHTING),
            tolerance,
            n_jobs,
        )
        pending = active
        for _ in range(HALVINGS):
            predicted = evaluate(trials, data.columns, primitives, n_jobs)
            found = loss.mean(data.target, predicted, data.weights)
            better = found < reached[pending]
            kept = pending[better]
            programs.values[kept], predictions[kept], reached[kept] = (
                trials.values[better],
                predicted[better],
                found[better],
            )
            trials, pending = trials[~better], pending[~better]
            if not len(pending):
                break
            trials.values[:] += (programs.values[pending] - trials.values) / 2
        excess = loss.deviance(data.target, predictions[active]) @ data.weights / data.weights.sum()
        active = active[before - reached[active] > tolerance * np.nan_to_num(excess)]
    return reached
