"""Where to break: a first guess from polynomials, then the exact place from the pieces' own formulas."""

import numpy as np

from evoframe import Clock, Dataset, Floats, Formula, Indices
from evoframe.formula import FormulaProblem, Tree, fit_constants
from evoframe_piecewise.pieces import Split

FEWEST_ROWS = 5
BINS = 24
OTHER_COLUMNS = 8
ROUNDS, ITERATIONS, TOLERANCE = 3, 20, 1e-8
JITTER = 0.2
"""Of the logarithm of each guess's error, so that close seconds get their turns."""
SLACK = 6.0
"""Variances of loss that a break may cost, to lie where the two formulas meet."""


def guessed_break(rng: np.random.Generator, data: Dataset, clock: Clock) -> tuple[int, float] | None:
    """The column and place at which two quadratics, in the values or their logarithms, fit best."""
    others = rng.permutation(len(data.names))[:OTHER_COLUMNS]
    logs = np.array([np.log(c) if c.min() > 0 else c for c in data.columns])
    spaces = [(data.columns, data.target, data.weights), (logs, data.target, data.weights)]
    if (data.target > 0).all():
        spaces.append((logs, np.log(data.target), data.weights * data.target**2))
    guesses = []
    for column, x in enumerate(data.columns):
        if clock.expired:
            return None
        order = x.argsort()
        if not len(cuts := _cuts(x[order])):
            continue
        cuts = np.unique(cuts[np.linspace(0, len(cuts) - 1, BINS).round().astype(int)])
        for inputs, target, weights in spaces:
            own = _standard(inputs[column])
            design = np.array([np.ones(data.rows), own, own**2, *map(_standard, inputs[others]), target])
            errors = _two_fits((design * np.sqrt(weights))[:, order], cuts)
            cut = cuts[errors.argmin()]
            guesses.append(
                (errors.min() * rng.lognormal(0, JITTER), column, x[order[cut - 1 : cut + 1]].mean())
            )
    return min(guesses)[1:] if guesses else None


def settled(tree: Tree, data: Dataset, problem: FormulaProblem) -> Tree:
    """With each break moved to its best place, and each piece's constants fitted to its own rows."""
    if not (split := Split.of(tree)):
        fitted, _ = fit_constants(
            problem.programs([tree]), data, problem.primitives, problem.objective.loss, ITERATIONS, TOLERANCE
        )
        return fitted.tree(0, problem.primitives)
    for _ in range(ROUNDS):
        split = split._replace(threshold=_best_threshold(split, data, problem))
        above, below = split.sides(data)
        if not (above.rows and below.rows):
            return settled(split.above if above.rows else split.below, data, problem)
        split = split._replace(
            above=settled(split.above, above, problem), below=settled(split.below, below, problem)
        )
    return split._replace(threshold=_best_threshold(split, data, problem)).tree


def row_losses(tree: Tree, data: Dataset, problem: FormulaProblem) -> Floats:
    """Huber's scale would follow the other regime's rows, so a robust loss counts as the absolute one."""
    values = Formula(tree, data.names, problem.primitives).predict(data.columns.T)
    loss = problem.objective.loss
    losses = np.abs(values - data.target) if loss.is_robust(data.target) else loss(data.target, values)
    return np.where(np.isnan(losses), np.inf, losses * data.weights)


def _best_threshold(split: Split, data: Dataset, problem: FormulaProblem) -> float:
    data = data.take(data.columns[split.column].argsort())
    x = data.columns[split.column]
    if not len(cuts := _cuts(x)):
        return split.threshold
    below, above = (row_losses(tree, data, problem) for tree in (split.below, split.above))
    totals = below.cumsum()[cuts - 1] + above[::-1].cumsum()[::-1][cuts]
    if not np.isfinite(least := totals.min()):
        return split.threshold
    rounding = np.mean(problem.objective.likelihood.tolerances**2)
    best, near = cuts[totals.argmin()], cuts[totals <= least * (1 + SLACK / data.rows) + rounding]
    meeting = _meeting(split, data.columns[:, best], x[near[0] - 1], x[near[-1]], problem)
    return float(x[best - 1 : best + 1].mean() if meeting is None else meeting)


def _meeting(split: Split, row: Floats, low: float, high: float, problem: FormulaProblem) -> float | None:
    """Where between `low` and `high` the two formulas cross, with the other columns as in `row`."""
    above, below = (Formula(tree, problem.data.names, problem.primitives) for tree in split[2:])
    table = np.tile(row, (65, 1))
    for _ in range(9):  # each round narrows it 64 times, down to the last digit
        table[:, split.column] = grid = np.linspace(low, high, len(table))
        signs = np.sign(above.predict(table) - below.predict(table))
        if not len(crossings := (signs[:-1] * signs[1:] <= 0).nonzero()[0]):
            return None
        low, high = grid[crossings[0] : crossings[0] + 2]
    return (low + high) / 2


def _cuts(ordered: Floats) -> Indices:
    """The rows before which a break can go: between different values, with enough rows on each side."""
    cuts: Indices = np.flatnonzero(np.diff(ordered) > 0) + 1
    return cuts[(cuts >= FEWEST_ROWS) & (cuts <= len(ordered) - FEWEST_ROWS)]


def _standard(values: Floats) -> Floats:
    return (values - float(values.mean())) / (float(values.std()) or 1.0)


def _two_fits(design: Floats, cuts: Indices) -> Floats:
    """For each cut, the squared error of regressing the last row on the others, on each side separately."""
    grams = np.cumsum([part @ part.T for part in np.split(design, cuts, axis=1)], axis=0)
    sides = np.array([grams[:-1], grams[-1] - grams[:-1]])
    if not np.isfinite(sides).all():
        return np.full(len(cuts), np.inf)
    inverse, moments = np.linalg.pinv(sides[..., :-1, :-1], 1e-12, hermitian=True), sides[..., :-1, -1]
    errors: Floats = (sides[..., -1, -1] - np.einsum("...i,...ij,...j", moments, inverse, moments)).sum(
        axis=0
    )
    return errors
