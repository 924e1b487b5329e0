"""Finds pairs of columns that act only through `u = x + c*y`, before any formula says how.

A smooth surface through the rows has derivatives along `x` and `y` that are then in one ratio everywhere.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from evoframe import Array, Count, Floats, Memory, operator
from evoframe.formula import Block, Factor, Term, group
from evoframe_assembly import tuning
from evoframe_assembly.context import at_work
from evoframe_assembly.fragments.atoms import packed
from evoframe_assembly.representation import Forms


@operator("adapt", suits="forms")
@at_work()
def find_substitutions(
    rng: np.random.Generator, genomes: Array, *, representation: Forms, memory: Memory, rows: Count = 300
) -> None:
    """Offer `x + c*y` as an atom, wherever the target seems to depend on two columns through that alone."""
    context, columns = representation.context, representation.context.own_columns
    suits = (
        2
        <= len(columns)
        <= min(tuning.MOST_SURFACE_COLUMNS, context.data.rows / tuning.SURFACE_ROWS_A_COLUMN)
    )
    if suits and not context.problem.solved(memory):
        view = context.view(rng, rows)
        inputs = view.columns[columns]
        if np.isfinite(gradients := surface_gradients(inputs, view.target)).all():
            memory["assembly.substitutions"] = packed([*_sums(columns, inputs, gradients)])


def surface_gradients(inputs: Floats, target: Floats) -> Floats:
    """By kernel ridge regression, for each input and row; of the target's logarithm if it has one."""
    target = np.log(np.abs(target)) if abs(np.sign(target).mean()) == 1 else target
    target, spreads = (target - target.mean()) / target.std(), inputs.std(axis=1, keepdims=True)
    points = (inputs - inputs.mean(axis=1, keepdims=True)) / spreads
    squares = (points**2).sum(axis=0)
    distances = (squares + squares[:, None] - 2 * points.T @ points) / len(points)
    least, gradients = np.inf, np.full(inputs.shape, np.nan)
    for sharpness, ridge in product(tuning.SURFACE_SHARPNESSES, tuning.SURFACE_RIDGES):
        likeness = np.exp(-sharpness * distances)
        inverse = np.linalg.inv(likeness + ridge * np.eye(len(target)))
        weights = inverse @ target
        if (left_out_error := np.abs(weights / inverse.diagonal()).mean()) < least:
            least, pulls = left_out_error, likeness * weights
            gradients = (points @ pulls.T - points * pulls.sum(axis=1)) / spreads
    return gradients


def _sums(columns: list[int], inputs: Floats, gradients: Floats) -> Iterator[Block]:
    """A product of powers passes the same test on logarithms, and must not pass it better."""
    for a, b in combinations(range(len(columns)), 2):
        misfit = _misfit(gradients[a], gradients[b])
        as_product = _misfit(gradients[a] * inputs[a], gradients[b] * inputs[b])
        if misfit < min(tuning.SUBSTITUTION_MISFIT, tuning.SUM_OVER_PRODUCT * as_product):
            ratio = float(gradients[a] @ gradients[b] / (gradients[a] @ gradients[a]))
            is_sign = abs(abs(ratio) - 1) < tuning.NEARLY_ONE
            second = Term(float(np.sign(ratio)) if is_sign else ratio, not is_sign, (Factor(columns[b]),))
            yield group(Term(factors=(Factor(columns[a]),)), second)


def _misfit(a: Floats, b: Floats) -> float:
    """The share of either's squares that no multiple of the other explains."""
    return float(1 - (a @ b) ** 2 / (a @ a) / (b @ b))
