"""Columns of whole numbers that may be labels, such as the numbers of subjects or of runs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.engine.clock import out_of_time
from evoframe.formula.algebra.tidy import tidy
from evoframe.formula.evidence.noise import Noise
from evoframe.formula.groups.choosing import screened
from evoframe.formula.groups.fitting import MixedFitter
from evoframe.formula.groups.mixed import MixedFit
from evoframe.formula.groups.panel import GroupingFactor, Panel
from evoframe.formula.groups.skeletons import Skeleton
from evoframe.formula.search.objective import Objective
from evoframe.formula.tree import Call, Constant, Tree, Variable, columns_in, replace_leaves, walk

FEWEST_LABELS, FEWEST_ROWS = 3, 3
"""Two values do as well as numbers. Labels have so many rows each, but for a few."""
UNEVEN = 3
CLEAR_ORDER = 2.0
"""In nats. About one set of true labels in a hundred looks as ordered as this."""
MOST_TRIED, ROWS = 3, 1200
WITHIN_REACH = 5.0
"""A search by groups may make up so many nats on the formula that it begins with."""


def likeliest_labels(panel: Panel, objective: Objective, tree: Tree, kept: Sequence[int]) -> int | None:
    """An input that may explain more as labels than `tree` does with it as a number, or without it.

    `tree`, `kept` and the result count the panel's inputs.
    """
    used, promise = columns_in(tree), {}
    for suspect in sorted({*suspects(panel)} - {*kept}, key=lambda column: column not in used)[:MOST_TRIED]:
        if not out_of_time():
            promise[suspect] = _promise(panel, objective, tree, suspect)
    best = max(promise, key=promise.__getitem__, default=None)
    return best if best is not None and promise[best] > 0 else None


def suspects(panel: Panel) -> list[int]:
    return [place for place, column in enumerate(panel.inputs) if _could_be_labels(panel.data, column)]


def _could_be_labels(data: Dataset, column: int) -> bool:
    """Labels are counted off, or else share the rows evenly; a quantity shows in the target as a trend."""
    values, first = data.columns[column], data.columns[column, :100]
    if data.names[column] in data.encodings or (first != first.round()).any():
        return False
    factor = GroupingFactor(column, values)
    codes, counts, steps = factor.codes, factor.counts, np.diff(factor.codes)
    if len(codes) < FEWEST_LABELS or np.quantile(counts, 0.2) < FEWEST_ROWS:
        return False
    if (codes != codes.round()).any() or not 0 <= codes[0] < codes[-1] < 2**53:
        return False
    is_even = counts.max() <= UNEVEN * counts.min() and np.gcd.reduce(steps.astype(np.int64)) == 1
    return bool(np.median(steps) == 1 or is_even) and _order(factor.sums(data.target) / counts) < CLEAR_ORDER


@np.errstate(all="ignore")
def _order(values: Floats) -> float:
    """The nats by which the groups' values are likelier as a walk along their numbers than as draws."""
    scatter, steps = np.sum((values - values.mean()) ** 2), np.sum(np.diff(values) ** 2)
    return float((len(values) - 1) * np.log(scatter / steps) + math.log(len(values))) / 2


def is_a_quantity(tree: Tree, column: int, by_group: Sequence[Floats]) -> bool:
    """Whether its effects are ordered. A hint of that will do if a formula uses it, outside any wave."""
    waves = (n for n in walk(tree) if isinstance(n, Call) and n.primitive in ("sin", "cos", "tan"))
    is_plain = column in columns_in(tree) and not any(column in columns_in(wave) for wave in waves)
    orders = list(map(_order, by_group))
    return max(orders) > CLEAR_ORDER or (is_plain and min(orders) > 0)


@np.errstate(all="ignore")
def _promise(panel: Panel, objective: Objective, tree: Tree, suspect: int) -> float:
    """The nats that this very formula gains by varying with the column, in place of using it."""
    sample = replace(panel, labelled=[*panel.labelled, panel.inputs[suspect]]).few_groups(ROWS)
    fitter = MixedFitter(sample, objective.on(sample.numbers))
    noise = Noise.throughout(fitter.data, fitter.objective.noise(objective.programs([tree])).loss)

    def best(tree: Tree, fitter: MixedFitter) -> MixedFit:
        skeleton = Skeleton.of(tree, len(fitter.data.names))
        return screened(fitter, [skeleton], noise)[0]

    middle = Constant(float(np.median(fitter.data.columns[suspect])))
    without = tidy(
        replace_leaves(tree, lambda x: middle if x == Variable(suspect) else x), objective.primitives
    )
    fit = best(without, fitter)
    by_group = [own.values for effect, own in fit.effects.items() if effect.factor == len(panel.labelled)]
    if not by_group or is_a_quantity(tree, suspect, by_group):
        return -math.inf
    as_number = best(tree, MixedFitter(replace(sample, labelled=panel.labelled), fitter.objective))
    return as_number.score - fit.score + WITHIN_REACH * (suspect in columns_in(tree))
