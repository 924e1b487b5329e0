"""Assembles whole formulas from fragments by least squares: as factors, as terms or as a ratio."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from evoframe import Dataset, Floats
from evoframe_assembly.forms import ONE, Factor, Sum, Term, block, group
from evoframe_assembly.library import Library
from evoframe_assembly.pursuit import normalise, pursue
from evoframe_assembly.workbench import Workbench

BEAM = 10


class Transform(NamedTuple):
    """A function of the target that may be a sum of fragments."""

    apply: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    undo: Callable[[Sum], Factor]
    weight: float
    needs: str = "add"
    bounds: tuple[float, float] = (-np.inf, np.inf)


def _power(power: float, weight: float) -> Transform:
    bounds = (-np.inf if abs(power) == 1 else 0, np.inf)
    needs = "add" if power == 1 else "div" if power == -1 else "sqrt"
    undo = lambda terms: Factor(group(*terms), 1 / power)  # noqa: E731
    return Transform(lambda y: y**power, lambda y: y ** (power - 1), undo, weight, needs, bounds)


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
    Transform(np.sin, np.ones_like, _inverse("asin"), 1.5, "asin", (-np.pi / 2, np.pi / 2)),
    Transform(np.cos, np.ones_like, _inverse("acos"), 1.5, "acos", (0, np.pi)),
    Transform(np.tan, lambda y: 1 + np.tan(y) ** 2, _inverse("atan"), 1, "atan", (-np.pi / 2, np.pi / 2)),
)


def transforms_for(target: Floats, bench: Workbench) -> list[Transform]:
    low, high = target.min(), target.max()
    return [t for t in TRANSFORMS if t.needs in bench.primitives and t.bounds[0] < low and high < t.bounds[1]]


def as_factors(
    view: Dataset, columns: list[int], library: Library, roots: Floats, depth: int
) -> Iterator[Sum]:
    """Regress `log|y|` on the logarithms of the columns, which makes their powers free, and of fragments."""
    target = np.log(np.abs(view.target) + (view.target == 0))
    roots = roots * (view.target != 0)
    columns = [c for c in columns if view.columns[c, roots > 0].all()]
    bent = np.flatnonzero(library.bent)
    logs = np.log(np.abs(np.vstack([np.full(view.rows, np.e), view.columns[columns], library.values[bent]])))
    logs[:, roots == 0] = 0
    always = 1 + len(columns)
    sets = _sparse_fits(target, logs, always, library.nats[bent], roots, depth)
    for picked, powers in sets:
        bases = [(column, view.columns[column]) for column in columns]
        bases += [(group(Term(factors=library.factors(bent[i]))), library.values[bent[i]]) for i in picked]  # type: ignore[misc]
        factors = [
            _factor(base, values, power) for (base, values), power in zip(bases, powers[1:], strict=True)
        ]
        yield (Term(float(np.exp(powers[0])), True, tuple(factors)),)


def _factor(base: "int | object", values: Floats, power: float) -> Factor:
    if (values > 0).all():
        return Factor(base, power, True)  # type: ignore[arg-type]
    if (values < 0).all():
        return Factor(group(Term(-1.0, False, (Factor(base),))), power, True)  # type: ignore[arg-type]
    return Factor(base, float(round(power)))  # type: ignore[arg-type]


def as_terms(target: Floats, library: Library, roots: Floats, depth: int) -> Iterator[Sum]:
    columns = np.vstack([np.ones(len(target)), library.values])
    for picked, (offset, *coefficients) in _sparse_fits(target, columns, 1, library.nats, roots, depth):
        yield (
            Term(offset, True),
            *(Term(c, True, library.factors(i)) for i, c in zip(picked, coefficients, strict=True)),
        )


def as_ratio(target: Floats, library: Library, roots: Floats, depth: int) -> Iterator[Sum]:
    """`y = P/(1 + Q)` is linear as `y = P - y*Q`."""
    count, nats = len(library.nats), np.tile(library.nats, 2)
    columns = np.vstack([np.ones(len(target)), library.values, -target * library.values])
    for picked, (offset, *coefficients) in _sparse_fits(target, columns, 1, nats, roots, depth):
        above, below = [Term(offset, True)], [ONE]
        for index, coefficient in zip(picked, coefficients, strict=True):
            (above if index < count else below).append(
                Term(coefficient, True, library.factors(index % count))
            )
        yield (Term(1.0, True, (Factor(group(*above)), Factor(group(*below), -1.0))),)


def _sparse_fits(
    target: Floats, columns: Floats, always: int, nats: Floats, roots: Floats, depth: int
) -> Iterator[tuple[list[int], list[float]]]:
    """Sets of the columns after the first `always`, and the coefficients of both. `columns` is overwritten."""
    target = target * roots
    if not np.isfinite(target @ target):
        return
    lengths = normalise(columns, roots, columns)
    for picked in [[], *pursue(target, columns[:always], columns[always:], nats, depth, BEAM)]:
        used = [*range(always), *(always + index for index in picked)]
        solution = np.linalg.lstsq(columns[used].T, target)[0]
        solution[np.abs(solution) < 1e-11 * np.abs(solution).max()] = 0
        yield picked, np.nan_to_num(solution / lengths[used]).tolist()
