"""Forms that stand in for a hole until it is known: a few rough ones, and one that bends any way."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from evoframe import Dataset, Floats
from evoframe.formula import Constant, Tree, Variable, call, chain, exactly

POWERS = np.array([-2, -1, -1, -0.5, 0, 0.5, 1, 1, 1, 2])
HIGHEST_DEGREE, MOST_PAIRS = 9, 3
LOGARITHM_CHANCE, FACTOR_CHANCE = 0.5, 0.6
"""That a correction is in the logarithms of the arguments; and that it multiplies, where it can."""
WIDE_RATIO = 30


def rough(rng: np.random.Generator, arguments: Floats, sizes: Floats) -> tuple[Tree, Floats]:
    """A sum or a product of powers, with a row of random constants for each size that it is to have."""
    count, kind = len(sizes), rng.choice(["product", "product", "offset product", "sum"])
    variables = [*map(Variable, range(len(arguments)))]
    typical = np.abs(arguments).mean(axis=1) + np.finfo(float).tiny
    offsets = sizes * rng.normal(size=count) * rng.integers(2, size=count)
    if kind == "sum":
        slopes = sizes[:, None] * rng.normal(size=(count, len(arguments))) / typical
        terms = [call("mul", Constant(1.0), x) for x in variables]
        return chain("add", [*terms, Constant(0.0)]), np.column_stack([slopes, offsets])
    is_positive = arguments.min(axis=1) > 0
    powers = np.where(is_positive, rng.choice(POWERS, (count, len(arguments))), 1)
    factors = [
        call("pow" if positive else "add", x, Constant(1.0))
        for x, positive in zip(variables, is_positive, strict=True)
    ]
    scales = sizes / (typical**powers).prod(axis=1)
    tree, constants = chain("mul", [Constant(1.0), *factors]), np.column_stack([scales, powers * is_positive])
    if kind == "product":
        return tree, constants
    return call("add", tree, Constant(0.0)), np.column_stack([constants, offsets])


def power_product(wanted: Dataset) -> Tree | None:
    """Fitted by logarithms. None unless all is positive, or the target wholly negative."""
    logs = np.log(np.vstack([wanted.columns, wanted.target * np.sign(wanted.target[0])]))
    if not np.isfinite(logs).all():
        return None
    scale, *powers = np.linalg.lstsq(np.vstack([np.ones(wanted.rows), logs[:-1]]).T, logs[-1])[0].tolist()
    factors = [call("pow", Variable(place), Constant(power)) for place, power in enumerate(powers)]
    return chain("mul", [Constant(float(np.sign(wanted.target[0]) * np.exp(scale))), *factors])


def neutral_factors(rng: np.random.Generator, arguments: Floats) -> Iterator[Tree]:
    """Common factors in one or two positive arguments, with constants that make them 1."""
    typical, count = np.median(arguments, axis=1), len(arguments)
    inners: list[tuple[Tree, float]] = []
    for place, size in enumerate(typical.tolist()):
        x = Variable(place)
        inners += [(x, size), (call("square", x), size**2), (call("div", exactly(1), x), 1 / size)]
    for first, second in rng.permutation([*combinations(range(count), 2)])[:MOST_PAIRS].tolist():
        pair, ratio = (Variable(first), Variable(second)), typical[first] / typical[second]
        inners += [(call("mul", *pair), typical[first] * typical[second]), (call("div", *pair), ratio)]
        inners.append((call("square", call("div", *pair)), ratio**2))
    for inner, size in inners:
        yield call("exp", call("mul", Constant(0.0), inner))
        yield call("pow", call("add", inner, Constant(float(size))), Constant(0.0))


def relaxed(rng: np.random.Generator, tree: Tree, arguments: Floats, values: Floats, terms: int) -> Tree:
    """The same values, with a polynomial correction of about so many terms that starts at nothing."""
    count, by_ratios = len(arguments), rng.random() < LOGARITHM_CHANCE
    degree = max([1, *(d for d in range(1, HIGHEST_DEGREE + 1) if math.comb(d + count, count) <= terms)])
    inputs = [_centred(Variable(place), x, by_ratios) for place, x in enumerate(arguments) if np.ptp(x)]
    correction = _polynomial(inputs, degree)
    if (values.min() > 0 or values.max() < 0) and rng.random() < FACTOR_CHANCE:
        return call("mul", tree, call("exp", correction))
    return call("add", tree, call("mul", exactly(np.abs(values).mean() or 1), correction))


def _centred(variable: Tree, x: Floats, by_ratios: bool) -> Tree:
    """From -1 to 1. A column that spans decades is always taken by its logarithm."""
    if x.min() > 0 and (by_ratios or x.max() > WIDE_RATIO * x.min()):
        variable, x = call("log", variable), np.log(x)
    return call("mul", call("sub", variable, exactly((x.min() + x.max()) / 2)), exactly(2 / np.ptp(x)))


def _polynomial(inputs: Sequence[Tree], degree: int) -> Tree:
    """In Horner's form."""
    if not (inputs and degree):
        return call("sub", Constant(1.0), exactly(1))  # a fit moves a constant in proportion to its size
    return call(
        "add", _polynomial(inputs[1:], degree), call("mul", inputs[0], _polynomial(inputs, degree - 1))
    )
