"""Assembles a formula as a product, by least squares on logarithms."""

import math
from collections.abc import Iterator

import numpy as np

from evoframe import Dataset, Floats
from evoframe_assembly.assembling.pursuit import sparse_fits
from evoframe_assembly.assembling.subproblems import Subproblem
from evoframe_assembly.forms import Block, Factor, Sum, Term, group
from evoframe_assembly.fragments.library import Library

ROUNDED = 12
_ROUND_POWERS = np.array([1, -1, 0.5, -0.5, 2, -2, -4])


def as_factors(
    part: Subproblem, view: Dataset, columns: list[int], library: Library, by_size: bool, depth: int
) -> Iterator[Sum]:
    """Regress `log|y|` on the logarithms of the columns, which makes their powers free, and of fragments.

    Weighting the rows `by_size` suits noise; without it, every row tells as much about an exact law.
    """
    sizes = np.abs(part.smooth)
    by_size = by_size or (part.smooth != part.target).any()
    root_weights: Floats = part.root_weights * sizes if by_size else np.sign(part.root_weights * sizes)
    bases: list[int | Block] = [c for c in columns if view.columns[c, root_weights > 0].all()]
    bent, always = np.flatnonzero(library.bent), len(bases)
    values = np.vstack([*(view.columns[c] for c in bases if isinstance(c, int)), library.values[bent]])
    logs = np.log(np.abs(np.vstack([sizes, np.full(view.rows, math.e), values])))
    logs[0] += part.target / part.smooth - 1
    logs[:, root_weights == 0] = 0
    rounded = (
        list(_rounded_fits(logs[0], logs[1:], 1 + always, library.nats[bent], root_weights))
        if by_size
        else []
    )
    fitted = sparse_fits(
        logs[0], logs[1:], 1 + always, library.nats[bent], root_weights, depth, library.bends[bent]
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
        sign = -1.0 if np.sign(values[rows][odd]).prod(axis=0) @ (part.target * root_weights) < 0 else 1.0
        yield part.put((Term(sign * float(np.exp(scale)), True, factors),))


def _factor(base: int | Block, values: Floats, power: float, exact: bool) -> Factor:
    if (values > 0).all():
        return Factor(base, power, not exact)
    if (values < 0).all():
        return Factor(group(Term(-1.0, False, (Factor(base),))), power, not exact)
    return Factor(base, float(round(power)))


def _rounded_fits(
    target: Floats, columns: Floats, always: int, nats: Floats, root_weights: Floats
) -> Iterator[tuple[list[int], list[float]]]:
    """Single columns at round powers, ranked by their fit once the first `always` are rounded too.

    Under noise, fitted powers can stand in for most fragments; only with round ones does the truth stand out.
    """
    base, target = columns[:always] * root_weights, target * root_weights
    usable = np.flatnonzero(np.isfinite(columns[always:].sum(axis=1)))
    others = columns[always + usable] * root_weights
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
