"""Tuning the constants of programs."""

from contextvars import copy_context
from typing import Any, NamedTuple

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.engine.clock import out_of_time
from evoframe.formula.evaluator.dispatch import dispatch
from evoframe.formula.evaluator.evaluation import batches, evaluate, least_squares_problem, losses
from evoframe.formula.evaluator.interpreter import ADD, MUL
from evoframe.formula.evaluator.marquardt import fit_each
from evoframe.formula.loss import SQUARED, Loss, Relative
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import CONSTANT, LITERAL, REPEAT, VARIABLE, Programs
from evoframe.formula.tree import Tree

STEPS_PER_WEIGHTING = 3
HALVINGS = 5
EVALUATIONS_PER_STEP, USUAL_STEPS = 4, 20
"""Rough figures, by which a job is shared among threads."""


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
    fitter = _Fitter(data, primitives, int(iterations), float(tolerance), n_jobs)
    y, weights = data.target, data.weights
    if type(loss) is Loss:
        return fitted, fitter.least_squares(fitted, y[None], weights[None]) / weights.sum()
    if type(loss) is Relative:  # its weights do not depend on the prediction
        fitter.least_squares(fitted, y[None], (weights * loss.weights(y, y))[None])
        return fitted, losses(fitted, data, primitives, loss, n_jobs)
    reached = np.empty(len(programs))
    with np.errstate(all="ignore"):
        for batch in batches(len(programs), data.rows, n_jobs):
            reached[batch] = fitter.reweight(fitted[batch], loss.impatient())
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
    codes[:, 3:-1] = np.where(programs.codes == CONSTANT, LITERAL, programs.codes)
    values[:, 3:-1] = programs.values
    offsets = np.arange(count), programs.lengths + 3
    codes[offsets], values[offsets] = CONSTANT, 0
    unscaled = Programs(codes, values, programs.lengths + 4)
    scaled, _ = fit_constants(unscaled, data, primitives, iterations=2, n_jobs=n_jobs)
    scaled.codes[:, 3:-1][programs.tunable] = CONSTANT
    return scaled


class _Fitter(NamedTuple):
    """Its methods tune the programs in place."""

    data: Dataset
    primitives: PrimitiveSet
    iterations: int
    tolerance: float
    n_jobs: int

    def least_squares(self, programs: Programs, targets: Floats, weights: Floats) -> Floats:
        """The sums of squares, given one row of targets and weights for all programs or one for each."""
        columns, targets, root_weights = least_squares_problem(self.data.columns, targets, weights)
        loops, sums = dispatch(self.primitives), np.full(len(programs), np.inf)
        context = copy_context()  # a primitive in Python runs on another thread

        def task(part: slice) -> None:
            if loops.calls_python and context.run(out_of_time):
                return
            own = part if len(targets) > 1 else slice(1)
            some = programs.codes[part], programs.values[part], programs.lengths[part]
            problem = columns, targets[own], root_weights[own]
            fit_each(loops.table, *some, *problem, self.iterations, self.tolerance, sums[part])

        evaluations = EVALUATIONS_PER_STEP * min(self.iterations + 2, USUAL_STEPS)
        loops.share(task, len(programs), programs.codes.size * self.data.rows * evaluations, self.n_jobs)
        return sums

    def reweight(self, programs: Programs, loss: Loss) -> Floats:
        """Minimise any loss by solving the least-squares problem that matches it, again and again."""
        data, briefly = self.data, self._replace(iterations=min(self.iterations, STEPS_PER_WEIGHTING))
        predictions = evaluate(programs, data.columns, self.primitives, self.n_jobs)
        reached: Floats = loss.mean(data.target, predictions, data.weights)
        active = np.flatnonzero(np.isfinite(predictions).all(axis=1))
        for _ in range(max(self.iterations, 1)):
            if not len(active):
                break
            trials, before, pending = programs[active], reached[active], active
            targets, weights = loss.least_squares(data.target, predictions[active])
            inside = np.isfinite(before)[:, None]  # from outside the loss's domain, squares may lead back in
            targets, weights = np.where(inside, targets, data.target), np.where(inside, weights, 1)
            briefly.least_squares(trials, targets, weights * data.weights)
            for _ in range(HALVINGS):
                predicted = evaluate(trials, data.columns, self.primitives, self.n_jobs)
                found = loss.mean(data.target, predicted, data.weights)
                better = found < reached[pending]
                kept, pending = pending[better], pending[~better]
                programs.values[kept] = trials.values[better]
                predictions[kept], reached[kept] = predicted[better], found[better]
                if not len(pending):
                    break
                trials = trials[~better]
                trials.values[:] += (programs.values[pending] - trials.values) / 2
            excess = np.average(loss.deviance(data.target, predictions[active]), axis=1, weights=data.weights)
            active = active[before - reached[active] > self.tolerance * np.nan_to_num(excess)]
        return reached
