"""Picks a few of many columns to explain a target: orthogonal matching pursuit with a beam."""

from collections.abc import Iterator

import numpy as np

from evoframe import Array, Floats, Indices, kernel

BEAM = 10
_EXHAUSTED = 1e-24
"""A residual this small, as a share of the target's squares, is rounding."""


def sparse_fits(
    target: Floats,
    columns: Floats,
    always: int,
    nats: Floats,
    root_weights: Floats,
    depth: int,
    kinds: Indices | None = None,
) -> Iterator[tuple[list[int], list[float]]]:
    """Sets of the columns after the first `always`, with all their coefficients. Overwrites `columns`."""
    target = target * root_weights
    if not np.isfinite(target @ target):
        return
    lengths = normalise(columns, root_weights, columns)
    for picked in [[], *pursue(target, columns[:always], columns[always:], nats, depth, BEAM, kinds)]:
        used = [*range(always), *(always + index for index in picked)]
        solution = np.linalg.lstsq(columns[used].T, target)[0]
        solution[np.abs(solution) < 1e-11 * np.abs(solution).max()] = 0
        yield picked, np.nan_to_num(solution / lengths[used]).tolist()


def pursue(
    target: Floats,
    base: Floats,
    columns: Floats,
    nats: Floats,
    depth: int,
    width: int,
    kinds: Indices | None = None,
) -> list[list[int]]:
    """The best set of each size up to `depth`. `base` is always in, and `columns` have unit length.

    Given `kinds`, the best single column of each kind is returned too, for fitting may yet put it ahead.
    """
    basis = orthonormal(base)
    residual = target - basis.T @ (basis @ target)
    rows, total = len(target), target @ target
    # Each member of the beam has a basis, a residual, and what is left of every column outside the basis.
    bases, residuals = basis[None], residual[None]
    lengths, overlaps = 1 - ((basis @ columns.T) ** 2).sum(axis=0, keepdims=True), residuals @ columns.T
    chosen: list[tuple[int, ...]] = [()]
    spent = np.zeros(1)
    # A wrong form's errors are not noise, so simplicity counts as if there were few rows.
    discount = np.exp(nats / min(rows, 60))
    found = []
    if kinds is not None and len(kinds):
        left = np.where(
            lengths[0] > 1e-11, (residual @ residual - overlaps[0] ** 2 / lengths[0]) * discount, np.inf
        )
        order = left.argsort()
        found = [
            [int(column)]
            for column in order[np.unique(kinds[order], return_index=True)[1]]
            if left[column] < np.inf
        ]
    for _ in range(min(depth, rows - len(basis) - 2)):
        errors = (residuals**2).sum(axis=1)
        if errors[0] <= _EXHAUSTED * total:
            break
        scores, picks = _best_additions(errors, lengths, overlaps, discount, min(width, len(columns)))
        scores *= np.exp(spent / min(rows, 60))[:, None]
        grown: dict[tuple[int, ...], tuple[int, int]] = {}
        for member, rank in zip(*np.unravel_index(scores.argsort(axis=None), scores.shape), strict=True):
            if len(grown) == width or not scores[member, rank] < np.inf:
                break
            grown.setdefault(
                tuple(sorted((*chosen[member], picks[member, rank]))), (member, picks[member, rank])
            )
        if not grown:
            break
        chosen, (members, added) = list(grown), np.array(list(grown.values())).T
        bases, fresh = bases[members], columns[added]
        for _ in range(2):  # twice, as once leaves too much of a nearly dependent column
            fresh = fresh - ((bases @ fresh[:, :, None]) * bases).sum(axis=1)
        fresh /= np.linalg.norm(fresh, axis=1, keepdims=True)
        gains, shares = (residuals[members] * fresh).sum(axis=1, keepdims=True), fresh @ columns.T
        bases, residuals = np.concatenate([bases, fresh[:, None]], axis=1), residuals[members] - gains * fresh
        lengths, overlaps = lengths[members] - shares**2, overlaps[members] - gains * shares
        spent = spent[members] + nats[added]
        found.append([int(column) for column in chosen[0]])
    return found


def orthonormal(vectors: Floats) -> Floats:
    """An orthonormal basis of the rows' span."""
    if not len(vectors):
        return vectors
    vectors = vectors.copy()
    normalise(vectors, np.ones(vectors.shape[1]), vectors)
    strengths, mixes = np.linalg.eigh(vectors @ vectors.T)
    kept = strengths > 1e-11
    basis: Floats = (mixes[:, kept] / np.sqrt(strengths[kept])).T @ vectors
    return basis


@kernel
def normalise(values: Floats, root_weights: Floats, unit: Array) -> Floats:
    """Write each row times `root_weights` at unit length, or zeros if it is not finite. Gives the lengths."""
    lengths = np.zeros(len(values))
    for index in range(len(values)):
        total = 0.0
        for row in range(len(root_weights)):
            total += (values[index, row] * root_weights[row]) ** 2
        usable = 0 < total < np.inf
        lengths[index] = np.sqrt(total) if usable else 0.0
        scale = 1 / lengths[index]
        for row in range(len(root_weights)):
            unit[index, row] = values[index, row] * root_weights[row] * scale if usable else 0.0
    return lengths


@kernel
def _best_additions(
    errors: Floats, lengths: Floats, overlaps: Floats, discount: Floats, count: int
) -> tuple[Floats, Array]:
    """For each member of the beam, the `count` columns that leave the least error, and that error."""
    scores, picks = np.full((len(errors), count), np.inf), np.zeros((len(errors), count), np.int64)
    for member in range(len(errors)):
        for column in range(len(discount)):
            length, overlap = lengths[member, column], overlaps[member, column]
            score = max(errors[member] - overlap * overlap / length, 1e-9 * errors[member]) * discount[column]
            if length > 1e-11 and score < scores[member, count - 1]:
                rank = count - 1
                while rank and score < scores[member, rank - 1]:
                    scores[member, rank], picks[member, rank] = (
                        scores[member, rank - 1],
                        picks[member, rank - 1],
                    )
                    rank -= 1
                scores[member, rank], picks[member, rank] = score, column
    return scores, picks
