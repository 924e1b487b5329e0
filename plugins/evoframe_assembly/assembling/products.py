"""Assembles a formula as a product, by least squares on logarithms."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evoframe import Dataset, Floats, kernel
from evoframe.formula import Block, Factor, Sum, Term, group
from evoframe_assembly import tuning
from evoframe_assembly.assembling.pursuit import orthonormal, sparse_fits
from evoframe_assembly.fragments.library import Library
from evoframe_assembly.subproblems import Subproblem

_ROUND_POWERS = np.array(tuning.ROUND_POWERS)


def as_factors(
    part: Subproblem, view: Dataset, columns: list[int], library: Library, by_size: bool, depth: int
) -> Iterator[Sum]:
    """Regress `log|y|` on the logarithms of the columns, which makes their powers free, and of fragments.

    Weighting the rows `by_size` suits noise; without it, every row tells as much about an exact law.
    """
    sizes = np.abs(part.smooth)
    by_size = by_size or (part.smooth != part.target).any()
    root_weights: Floats = part.root_weights * sizes if by_size else np.sign(part.root_weights * sizes)
    bases = [column for column in columns if view.columns[column, root_weights > 0].all()]
    bent, always = np.flatnonzero(library.bent), 1 + len(bases)
    logs = np.ones((always + len(bent), view.rows))
    logs[1:always] = np.log(np.abs(view.columns[bases]))
    library.write_logarithms(bent, logs[always:])
    target = np.log(sizes) + part.target / part.smooth - 1
    if not root_weights.all():
        target[root_weights == 0] = logs[:, root_weights == 0] = 0
    nats = library.nats[bent]
    fits = (
        [(True, *fit) for fit in _rounded_fits(target, logs, always, nats, root_weights)] if by_size else []
    )
    fits += [
        (False, *fit)
        for fit in sparse_fits(target, logs, always, nats, root_weights, depth, library.bends[bent])
    ]

    used = sorted({index for _, picked, _ in fits for index in picked})
    blocks = [group(Term(factors=library.factors(fragment))) for fragment in bent[used].tolist()]
    signs = np.sign(np.vstack([view.columns[bases], library.values_of(bent[used].tolist())]))
    offered: list[int | Block] = [*bases, *blocks]
    candidates = [*map(_Candidate, offered, signs, signs.mean(axis=1).tolist(), strict=True)]
    fragments, signed = dict(zip(used, candidates[len(bases) :], strict=True)), part.target * root_weights
    for exact, picked, (scale, *powers) in fits:
        chosen = [*candidates[: len(bases)], *map(fragments.__getitem__, picked)]
        factors = tuple(
            candidate.raised(power, exact) for candidate, power in zip(chosen, powers, strict=True)
        )
        odd = [c.signs for c, f in zip(chosen, factors, strict=True) if abs(c.mean_sign) < 1 and f.power % 2]
        sign = -1.0 if math.prod(odd, start=signed).sum() < 0 else 1.0
        yield part.put((Term(sign * float(np.exp(scale)), True, factors),))


class _Candidate(NamedTuple):
    base: int | Block
    signs: Floats
    mean_sign: float

    def raised(self, power: float, exact: bool) -> Factor:
        """One that changes sign can only take a whole power."""
        if self.mean_sign == 1:
            return Factor(self.base, power, not exact)
        if self.mean_sign == -1:
            return Factor(group(Term(-1.0, False, (Factor(self.base),))), power, not exact)
        return Factor(self.base, float(round(power)))


def _rounded_fits(
    target: Floats, columns: Floats, always: int, nats: Floats, root_weights: Floats
) -> Iterator[tuple[list[int], list[float]]]:
    """Single columns at round powers, ranked by their fit once the first `always` are rounded too.

    Under noise, fitted powers can stand in for most fragments; only with round ones does the truth stand out.
    """
    base, target = columns[:always] * root_weights, target * root_weights
    if not np.isfinite(target @ target):
        return
    # With a basis of the columns that are always in, a fragment's part outside them needs no copy of it.
    others, inverse, basis = columns[always:], np.linalg.pinv(base), orthonormal(base)
    own_shares = target @ inverse
    target = target - own_shares @ base
    overlaps = others @ (np.vstack([target, basis, inverse.T]) * root_weights).T
    outside = _weighted_squares(others, root_weights) - (overlaps[:, 1 : 1 + len(basis)] ** 2).sum(axis=1)
    powers = _ROUND_POWERS[:, None]
    errors = target @ target - 2 * powers * overlaps[:, 0] + powers**2 * outside
    # Rounding can only add to an error, so most fragments are out of the running already.
    usable = (len(target) * np.log(np.maximum(errors.min(axis=0), 1e-300)) + nats).argsort()[
        : tuning.ROUNDED_SHORTLIST
    ]
    usable = usable[np.isfinite(outside[usable])]
    errors, shares = errors[:, usable], overlaps[usable, 1 + len(basis) :]
    solutions = own_shares - powers[:, :, None] * shares
    rounded = np.round(2 * solutions) / 2
    gram = base @ base.T
    gram -= np.outer(gram[0], gram[0]) / gram[0, 0]  # the scale stays free
    misses = (solutions - rounded)[:, :, 1:]
    errors += ((misses @ gram[1:, 1:]) * misses).sum(axis=2)
    lengths = ((rounded != 0) * 2 + (rounded % 1 != 0) * 2 + (np.abs(rounded) > 1))[:, :, 1:].sum(axis=2)
    scores = (
        0.5 * len(target) * np.log(np.maximum(errors, 1e-300))
        + tuning.ROUNDED_SIMPLICITY * nats[usable]
        + lengths
    )
    for power, index in zip(
        *np.unravel_index(scores.argsort(axis=None)[: tuning.ROUNDED_GUESSES], scores.shape), strict=True
    ):
        scale = solutions[power, index, 0] + misses[power, index] @ (base[1:] @ base[0]) / (base[0] @ base[0])
        yield [int(usable[index])], [scale, *rounded[power, index, 1:].tolist(), float(_ROUND_POWERS[power])]


@kernel
def _weighted_squares(columns: Floats, root_weights: Floats) -> Floats:
    totals = np.zeros(len(columns))
    for column in range(len(columns)):
        total = 0.0
        for row in range(len(root_weights)):
            total += (columns[column, row] * root_weights[row]) ** 2
        totals[column] = total
    return totals
