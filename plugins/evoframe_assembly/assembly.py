"""Assembles whole formulas from fragments by least squares: as factors, as terms or as a ratio."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from evoframe import Dataset, Floats, Mask
from evoframe_assembly.forms import ONE, Block, Factor, Sum, Term, block, group
from evoframe_assembly.library import Library
from evoframe_assembly.parts import Part
from evoframe_assembly.pursuit import normalise, sparse_fits
from evoframe_assembly.workbench import Workbench

ROUNDED = 12
_ROUND_POWERS = np.array([1, -1, 0.5, -0.5, 2, -2, -4])
RATIO_SHARE = 0.3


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


def as_factors(
    part: Part, view: Dataset, columns: list[int], library: Library, by_size: bool, depth: int
) -> Iterator[Sum]:
    """Regress `log|y|` on the logarithms of the columns, which makes their powers free, and of fragments.

    Weighting the rows `by_size` suits noise; without it, every row tells as much about an exact law.
    """
    sizes = np.abs(part.smooth)
    by_size = by_size or (part.smooth != part.target).any()
    roots = part.roots * sizes if by_size else (part.roots * sizes > 0) * 1.0
    bases: list[int | Block] = [c for c in columns if view.columns[c, roots > 0].all()]
    bent, always = np.flatnonzero(library.bent), len(bases)
    values = np.vstack([view.columns[bases], library.values[bent]])  # type: ignore[index]
    logs = np.log(np.abs(np.vstack([sizes, np.full(view.rows, np.e), values])))
    logs[0] += part.target / part.smooth - 1
    logs[:, roots == 0] = 0
    rounded = list(_rounded_fits(logs[0], logs[1:], 1 + always, library.nats[bent], roots)) if by_size else []
    fitted = sparse_fits(
        logs[0], logs[1:], 1 + always, library.nats[bent], roots, depth, library.shapes[bent]
    )
    for exact, (picked, (scale, *powers)) in [
        *((True, fit) for fit in rounded),
        *((False, fit) for fit in fitted),
    ]:
        chosen = bases + [group(Term(factors=library.factors(bent[index]))) for index in picked]
        rows = [*range(always), *(always + index for index in picked)]
        factors = tuple(_factor(*entry, exact) for entry in zip(chosen, values[rows], powers, strict=True))
        odd = np.array(
            [f.power % 2 == 1 and f.base == base for f, base in zip(factors, chosen, strict=True)], bool
        )
        sign = -1.0 if np.sign(values[rows][odd]).prod(axis=0) @ (part.target * roots) < 0 else 1.0
        yield part.put((Term(sign * float(np.exp(scale)), True, factors),))


def _factor(base: int | Block, values: Floats, power: float, exact: bool) -> Factor:
    if (values > 0).all():
        return Factor(base, power, not exact)
    if (values < 0).all():
        return Factor(group(Term(-1.0, False, (Factor(base),))), power, not exact)
    return Factor(base, float(round(power)))


def _rounded_fits(
    target: Floats, columns: Floats, always: int, nats: Floats, roots: Floats
) -> Iterator[tuple[list[int], list[float]]]:
    """Single columns at round powers, ranked by their fit once the first `always` are rounded too.

    Under noise, fitted powers can stand in for most fragments; only with round ones does the truth stand out.
    """
    base, target = columns[:always] * roots, target * roots
    usable = np.flatnonzero(np.isfinite(columns[always:].sum(axis=1)))
    others = columns[always + usable] * roots
    if not np.isfinite(target @ target) or not len(usable):
        return
    inverse = np.linalg.pinv(base)
    shares, own_shares = others @ inverse, target @ inverse
    others -= shares @ base
    target = target - own_shares @ base
    powers = _ROUND_POWERS[:, None]
    errors = (
        target @ target - 2 * powers * (others @ target) + powers**2 * np.einsum("ij,ij->i", others, others)
    )
    solutions = own_shares - powers[:, :, None] * shares
    rounded = np.round(2 * solutions) / 2
    gram = base @ base.T
    gram -= np.outer(gram[0], gram[0]) / gram[0, 0]  # the scale stays free
    misses = (solutions - rounded)[:, :, 1:]
    errors += ((misses @ gram[1:, 1:]) * misses).sum(axis=2)
    lengths = ((rounded != 0) * 2 + (rounded % 1 != 0) * 2 + (np.abs(rounded) > 1))[:, :, 1:].sum(axis=2)
    scores = 0.5 * len(target) * np.log(np.maximum(errors, 1e-300)) + 0.5 * nats[usable] + lengths
    for power, index in zip(
        *np.unravel_index(scores.argsort(axis=None)[:ROUNDED], scores.shape), strict=True
    ):
        scale = solutions[power, index, 0] + misses[power, index] @ (base[1:] @ base[0]) / (base[0] @ base[0])
        yield [int(usable[index])], [scale, *rounded[power, index, 1:].tolist(), float(_ROUND_POWERS[power])]


def as_sums(
    rng: np.random.Generator, part: Part, library: Library, depth: int, bench: Workbench
) -> Iterator[Sum]:
    """Sums or ratios of fragments, for the target or for a function of it that is drawn at random."""
    sign = -1.0 if np.median(part.target) < 0 else 1.0
    target = sign * part.smooth
    options = [t for t in TRANSFORMS if t.needs in bench.primitives and t.covers(target).mean() > 0.9]
    if not options:
        return
    weights = np.array([transform.weight for transform in options])
    transform = options[rng.choice(len(options), p=weights / weights.sum())]
    smooth, slope = transform.apply(target), transform.slope(target)
    roots = part.roots / np.maximum(np.abs(slope), 0.1 * np.quantile(np.abs(slope), 0.2))
    arrays = np.array([smooth + slope * (sign * part.target - target), smooth, roots])
    transformed, smooth, roots = np.where(
        transform.covers(target) & np.isfinite(arrays).all(axis=0), arrays, 0
    )
    as_ratio = rng.random() < RATIO_SHARE and "div" in bench.primitives
    for terms in (
        _as_ratio(transformed, smooth, library, roots, depth)
        if as_ratio
        else _as_terms(transformed, library, roots, depth)
    ):
        yield part.put((Term(sign, True, (transform.undo(terms),)),))


def as_polynomial(part: Part, view: Dataset, columns: list[int], bench: Workbench) -> Iterator[Sum]:
    """Whether the target or a function of it is exactly a polynomial, however many terms that takes."""
    degree = max(d for d in range(7) if math.comb(len(columns) + d, d) <= max(1, 0.7 * view.rows))
    products = [p for d in range(degree + 1) for p in combinations_with_replacement(columns, d)]
    values = np.array([view.columns[list(product)].prod(axis=0) for product in products])
    lengths = normalise(values, np.ones(view.rows), values)
    sign = -1.0 if np.median(part.target) < 0 else 1.0
    options = [t for t in TRANSFORMS if t.needs in bench.primitives and t.covers(sign * part.target).all()]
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


def _as_terms(target: Floats, library: Library, roots: Floats, depth: int) -> Iterator[Sum]:
    columns = np.vstack([np.ones(len(target)), library.values])
    for picked, (offset, *coefficients) in sparse_fits(target, columns, 1, library.nats, roots, depth):
        yield (
            Term(offset, True),
            *(Term(c, True, library.factors(i)) for i, c in zip(picked, coefficients, strict=True)),
        )


def _as_ratio(target: Floats, smooth: Floats, library: Library, roots: Floats, depth: int) -> Iterator[Sum]:
    """`y = P/(1 + Q)` is linear as `y = P - y*Q`."""
    count, nats = len(library.nats), np.tile(library.nats, 2)
    columns = np.vstack([np.ones(len(target)), library.values, -smooth * library.values])
    for picked, (offset, *coefficients) in sparse_fits(target, columns, 1, nats, roots, depth):
        above, below = [Term(offset, True)], [ONE]
        for index, coefficient in zip(picked, coefficients, strict=True):
            (above if index < count else below).append(
                Term(coefficient, True, library.factors(index % count))
            )
        yield (Term(1.0, True, (Factor(group(*above)), Factor(group(*below), -1.0))),)


def as_linear(view: Dataset, features: int, depth: int) -> Iterator[Sum]:
    """The best linear formula in one column, in two, and so on."""
    columns = np.vstack([np.ones(view.rows), view.columns[:features]])
    fits = sparse_fits(view.target, columns, 1, np.zeros(features), np.sqrt(view.weights), depth)
    for picked, (offset, *slopes) in fits:
        yield (
            Term(offset, True),
            *(Term(c, True, (Factor(i),)) for i, c in zip(picked, slopes, strict=True)),
        )
