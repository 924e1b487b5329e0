"""Assembles a formula as a sum or a ratio of fragments, by least squares."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from evoframe import Dataset, Floats, Mask
from evoframe.formula import Factor, Sum, Term, block, group
from evoframe_assembly import tuning
from evoframe_assembly.assembling.pursuit import normalise, sparse_fits
from evoframe_assembly.context import Context
from evoframe_assembly.forms import ONE
from evoframe_assembly.fragments.library import Library
from evoframe_assembly.subproblems import Subproblem


class Transform(NamedTuple):
    """A function of the target that may be a sum of fragments."""

    apply: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    undo: Callable[[Sum], Factor]
    weight: float
    needs: str = "add"
    bounds: tuple[float, float] = (-np.inf, np.inf)

    def covers(self, target: Floats) -> Mask:
        return (self.bounds[0] < target) & (target < self.bounds[1])


def _power(power: float, weight: float) -> Transform:
    bounds = (-np.inf if abs(power) == 1 else 0, np.inf)
    needs = "add" if power == 1 else "div" if power == -1 else "sqrt"
    undo = lambda terms: Factor(group(*terms), 1 / power)  # noqa: E731
    return Transform(lambda y: y**power, lambda y: power * y ** (power - 1), undo, weight, needs, bounds)


def _inverse(name: str) -> Callable[[Sum], Factor]:
    return lambda terms: Factor(block(name, terms))


TRANSFORMS = (
    _power(1, 6),
    _power(-1, 3),
    _power(2, 3),
    _power(-2, 1.5),
    _power(0.5, 0.7),
    Transform(np.log, np.reciprocal, _inverse("exp"), 1.5, "exp", (0, np.inf)),
    Transform(np.exp, np.exp, _inverse("log"), 0.5, "log", (-30, 30)),
    Transform(np.sin, np.cos, _inverse("asin"), 3, "asin", (-np.pi / 2, np.pi / 2)),
    Transform(np.cos, lambda y: -np.sin(y), _inverse("acos"), 4, "acos", (0, np.pi)),
    Transform(np.tan, lambda y: 1 + np.tan(y) ** 2, _inverse("atan"), 1, "atan", (-np.pi / 2, np.pi / 2)),
)


def as_sums(
    rng: np.random.Generator, part: Subproblem, library: Library, depth: int, context: Context
) -> Iterator[Sum]:
    """Sums or ratios of fragments, for the target or for a function of it that is drawn at random."""
    sign = -1.0 if np.median(part.target) < 0 else 1.0
    target = sign * part.smooth
    options = [
        t
        for t in TRANSFORMS
        if t.needs in context.primitives and t.covers(target).mean() > tuning.LEAST_COVERED
    ]
    if not options:
        return
    weights = np.array([transform.weight for transform in options])
    transform = options[rng.choice(len(options), p=weights / weights.sum())]
    smooth, slope = transform.apply(target), transform.slope(target)
    root_weights = part.root_weights / np.maximum(
        np.abs(slope), tuning.FLAT_SLOPE * np.quantile(np.abs(slope), tuning.FLAT_QUANTILE)
    )
    arrays = np.array([smooth + slope * (sign * part.target - target), smooth, root_weights])
    transformed, smooth, root_weights = np.where(
        transform.covers(target) & np.isfinite(arrays).all(axis=0), arrays, 0
    )
    as_ratio = rng.random() < tuning.RATIO_SHARE and "div" in context.primitives
    for terms in (
        _as_ratio(transformed, smooth, library, root_weights, depth)
        if as_ratio
        else _as_terms(transformed, library, root_weights, depth)
    ):
        yield part.put((Term(sign, True, (transform.undo(terms),)),))


def monomials(view: Dataset, columns: list[int], most: float) -> tuple[list[tuple[int, ...]], Floats]:
    """Products of the columns, 1 first, up to the highest degree that `most` allows; and their values."""
    degree = max(
        d for d in range(tuning.HIGHEST_DEGREE + 1) if math.comb(len(columns) + d, d) <= max(1, most)
    )
    products = [p for d in range(degree + 1) for p in combinations_with_replacement(columns, d)]
    return products, np.array([view.columns[list(product)].prod(axis=0) for product in products])


def as_polynomial(part: Subproblem, view: Dataset, columns: list[int], context: Context) -> Iterator[Sum]:
    """Whether the target or a function of it is exactly a polynomial, however many terms that takes."""
    products, values = monomials(view, columns, tuning.MONOMIALS_A_ROW * view.rows)
    lengths = normalise(values, np.ones(view.rows), values)
    sign = -1.0 if np.median(part.target) < 0 else 1.0
    options = _covering(sign * part.target, context)
    targets = np.array([transform.apply(sign * part.target) for transform in options]).reshape(-1, view.rows)
    sizes = normalise(targets, np.ones(view.rows), targets)
    solutions = np.linalg.lstsq(values.T, targets.T)[0].T
    errors = np.linalg.norm(solutions @ values - targets, axis=1)
    for transform, solution, size, error in zip(options, solutions, sizes, errors, strict=True):
        needed = np.flatnonzero(np.abs(solution) > 1e-7)
        if error < 1e-9 and len(needed) < len(products):
            coefficients = (solution * size / lengths)[needed].tolist()
            terms = (
                Term(c, True, tuple(map(Factor, products[i])))
                for i, c in zip(needed, coefficients, strict=True)
            )
            yield part.put((Term(sign, True, (transform.undo(tuple(terms)),)),))


def _as_terms(target: Floats, library: Library, root_weights: Floats, depth: int) -> Iterator[Sum]:
    columns = np.vstack([np.ones(len(target)), library.values])
    for picked, (offset, *coefficients) in sparse_fits(target, columns, 1, library.nats, root_weights, depth):
        yield (
            Term(offset, True),
            *(Term(c, True, library.factors(i)) for i, c in zip(picked, coefficients, strict=True)),
        )


def _as_ratio(
    target: Floats, smooth: Floats, library: Library, root_weights: Floats, depth: int
) -> Iterator[Sum]:
    """`y = P/(1 + Q)` is linear as `y = P - y*Q`."""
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
        axes += [(Factor(block("log", (Term(factors=(Factor(column),)),))), np.log(x))]
    for transform in _covering(view.target, context):
        root_weights = np.sqrt(view.weights) / np.abs(transform.slope(view.target))
        for factor, x in axes:
            if np.isfinite(x).all():
                both = np.vstack([np.ones(view.rows), x])
                for _, (offset, slope) in sparse_fits(
                    transform.apply(view.target), both, 2, x[:0], root_weights, 0
                ):
                    line = Term(offset, True), Term(slope, True, (factor,))
                    yield (Term(1.0, True, (transform.undo(line),)),)


def _covering(target: Floats, context: Context) -> list[Transform]:
    return [t for t in TRANSFORMS if t.needs in context.primitives and t.covers(target).all()]


def as_linear(view: Dataset, inputs: list[int], depth: int) -> Iterator[Sum]:
    """The best linear formula in one of those columns, in two, and so on."""
    columns = np.vstack([np.ones(view.rows), view.columns[inputs]])
    fits = sparse_fits(view.target, columns, 1, np.zeros(len(inputs)), np.sqrt(view.weights), depth)
    for picked, (offset, *slopes) in fits:
        yield (
            Term(offset, True),
            *(Term(c, True, (Factor(inputs[i]),)) for i, c in zip(picked, slopes, strict=True)),
        )
