"""Assembles a formula as a sum or a ratio of fragments, by least squares."""

from collections.abc import Iterator

import numpy as np

from evoframe import Dataset
from evoframe.formula import Factor, Sum, Term, block, group
from evoframe_assembly import tuning
from evoframe_assembly.assembling.pursuit import sparse_fits
from evoframe_assembly.context import Context
from evoframe_assembly.forms import ONE, alone
from evoframe_assembly.fragments.library import Library
from evoframe_assembly.subproblems import Subproblem, transformed
from evoframe_assembly.transforms import covering


def as_sums(
    rng: np.random.Generator, part: Subproblem, library: Library, depth: int, context: Context
) -> Iterator[Sum]:
    """Sums or ratios of fragments, for the target or for a function of it that is drawn at random."""
    part = transformed(rng, part, context)
    as_ratio = rng.random() < tuning.RATIO_SHARE and "div" in context.primitives
    return map(part.put, (_as_ratio if as_ratio else _as_terms)(part, library, depth))


def _as_terms(part: Subproblem, library: Library, depth: int) -> Iterator[Sum]:
    target, root_weights = part.target, part.root_weights
    columns = np.vstack([np.ones(len(target)), library.values])
    for picked, (offset, *coefficients) in sparse_fits(target, columns, 1, library.nats, root_weights, depth):
        yield (
            Term(offset, True),
            *(Term(c, True, library.factors(i)) for i, c in zip(picked, coefficients, strict=True)),
        )


def _as_ratio(part: Subproblem, library: Library, depth: int) -> Iterator[Sum]:
    """`y = P/(1 + Q)` is linear as `y = P - y*Q`."""
    target, smooth, root_weights = part.target, part.smooth, part.root_weights
    count, nats = len(library.nats), np.tile(library.nats, 2)
    columns = np.vstack([np.ones(len(target)), library.values, -smooth * library.values])
    for picked, (offset, *coefficients) in sparse_fits(target, columns, 1, nats, root_weights, depth):
        above, below = [Term(offset, True)], [ONE]
        for index, coefficient in zip(picked, coefficients, strict=True):
            (above if index < count else below).append(
                Term(coefficient, True, library.factors(index % count))
            )
        yield (Term(1.0, True, (Factor(group(*above)), Factor(group(*below), -1.0))),)


def as_straightened(view: Dataset, context: Context) -> Iterator[Sum]:
    """Lines through a function of the target, plotted against one column, its reciprocal or its logarithm."""
    axes = []
    for column in context.varying:
        x = view.columns[column]
        axes += [(Factor(column), x), (Factor(column, -1.0), 1 / x)]
        axes += [(Factor(block("log", alone(column))), np.log(x))]
    for transform in covering(view.target, context.primitives, tuning.TRANSFORM_WEIGHTS):
        root_weights = np.sqrt(view.weights) / np.abs(transform.derivative(view.target))
        for factor, x in axes:
            if np.isfinite(x).all():
                both = np.vstack([np.ones(view.rows), x])
                for _, (offset, slope) in sparse_fits(
                    transform.apply(view.target), both, 2, x[:0], root_weights, 0
                ):
                    line = Term(offset, True), Term(slope, True, (factor,))
                    yield (Term(1.0, True, (transform.undo(line),)),)


def as_linear(view: Dataset, inputs: list[int], depth: int) -> Iterator[Sum]:
    """The best linear formula in one of those columns, in two, and so on."""
    columns = np.vstack([np.ones(view.rows), view.columns[inputs]])
    fits = sparse_fits(view.target, columns, 1, np.zeros(len(inputs)), np.sqrt(view.weights), depth)
    for picked, (offset, *slopes) in fits:
        yield (
            Term(offset, True),
            *(Term(c, True, (Factor(inputs[i]),)) for i, c in zip(picked, slopes, strict=True)),
        )
