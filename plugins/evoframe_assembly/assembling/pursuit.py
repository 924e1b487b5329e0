"""Picks a few of many columns to explain a target: orthogonal matching pursuit with a beam."""

from collections.abc import Iterator

import numpy as np

from evoframe import Array, Floats, Indices, kernel
from evoframe_assembly import tuning

_DEPENDENT, DEPENDENT_IN_SINGLE = 1e-11, 3e-6
"""A column with less of its squares outside the others adds nothing but rounding."""
_EXHAUSTED = 1e-24
"""A residual this small, as a share of the target's squares, is rounding."""
_WELL_APART, _LEAST_SHARE = 1e-9, 1e-7


def sparse_fits(
    target: Floats,
    columns: Floats,
    always: int,
    nats: Floats,
    root_weights: Floats,
    depth: int,
    kinds: Indices | None = None,
) -> Iterator[tuple[list[int], list[float]]]:
    """Sets of the columns after the first `always`, with all their coefficients."""
    target = target * root_weights
    if not np.isfinite(target @ target):
        return
    # Many rows mean noise, which hides the last digits anyway.
    is_large = columns.size > tuning.MOST_CELLS_IN_DOUBLE and len(columns) > len(target)
    units = np.empty(columns.shape, np.float32 if is_large else np.float64)
    lengths = normalise(columns, root_weights, units)
    for picked in [
        [],
        *pursue(target, columns[:always] * root_weights, units[always:], nats, depth, tuning.BEAM, kinds),
    ]:
        used = np.array([*range(always), *(always + index for index in picked)])
        yield picked, _least_squares(columns, used, lengths, root_weights, target).tolist()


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
    least = _DEPENDENT if columns.dtype == np.float64 else DEPENDENT_IN_SINGLE

    def products(vectors: Floats) -> Floats:
        return (vectors.astype(columns.dtype) @ columns.T).astype(np.float64)

    # Each member of the beam has a basis, a residual, and what is left of every column outside the basis.
    bases, residuals = basis[None], residual[None]
    size = np.linalg.norm(residual) or 1.0
    first = products(np.vstack([residual / size, basis]))
    lengths, overlaps = 1 - (first[1:] ** 2).sum(axis=0, keepdims=True), size * first[:1]
    chosen: list[tuple[int, ...]] = [()]
    spent = np.zeros(1)
    # A wrong form's errors are not noise, so simplicity counts as if there were few rows.
    discount = np.exp(nats / min(rows, tuning.PURSUIT_ROWS))
    found = []
    if kinds is not None and len(kinds):
        left = np.where(
            lengths[0] > least, (residual @ residual - overlaps[0] ** 2 / lengths[0]) * discount, np.inf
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
        scores, picks = _best_additions(errors, lengths, overlaps, discount, least, min(width, len(columns)))
        scores *= np.exp(spent / min(rows, tuning.PURSUIT_ROWS))[:, None]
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
        gains, shares = (residuals[members] * fresh).sum(axis=1, keepdims=True), products(fresh)
        bases, residuals = np.concatenate([bases, fresh[:, None]], axis=1), residuals[members] - gains * fresh
        lengths, overlaps = lengths[members] - shares**2, overlaps[members] - gains * shares
        spent = spent[members] + nats[added]
        found.append([int(column) for column in chosen[0]])
    return found


def linear_relations(vectors: Floats) -> Iterator[Floats]:
    """For each row that is exactly a combination of earlier ones, the coefficients that make the sum 0."""
    units = np.empty(vectors.shape)
    if not (lengths := normalise(vectors, np.ones(vectors.shape[1]), units)).all():
        return
    triangle = _orthogonalise(units, len(units), _EXHAUSTED)
    own = triangle.diagonal()
    for last in np.flatnonzero(own == 0).tolist():
        earlier = np.flatnonzero(own[:last])
        if own[earlier].min() < _WELL_APART:
            return  # the rows only come ever closer to a relation
        shares = np.zeros(len(units))
        shares[earlier] = np.linalg.solve(triangle[np.ix_(earlier, earlier)], triangle[earlier, last])
        shares[last] = -1
        yield np.where(np.abs(shares) > _LEAST_SHARE * np.abs(shares).max(), shares / lengths, 0)


def orthonormal(vectors: Floats) -> Floats:
    """An orthonormal basis of the rows' span."""
    basis = np.empty(vectors.shape)
    normalise(vectors, np.ones(vectors.shape[1]), basis)
    return basis[_orthogonalise(basis, len(basis), _DEPENDENT).diagonal() > 0]


@kernel
def _orthogonalise(vectors: Floats, count: int, least: float) -> Floats:
    """Gram-Schmidt in place, against the first `count` rows; gives R. A dependent row is left out."""
    triangle, rows = np.zeros((len(vectors), len(vectors))), vectors.shape[1]
    for i in range(count):
        for j in range(i, len(vectors)):
            overlap = 0.0
            for row in range(rows):
                overlap += vectors[i, row] * vectors[j, row]
            if j > i:
                triangle[i, j] = overlap
                for row in range(rows):
                    vectors[j, row] -= overlap * vectors[i, row]
            elif overlap > least:
                triangle[i, i] = length = np.sqrt(overlap)
                for row in range(rows):
                    vectors[i, row] /= length
            else:
                break
    return triangle


@kernel
def _least_squares(
    columns: Floats, used: Indices, lengths: Floats, root_weights: Floats, target: Floats
) -> Floats:
    """The coefficients of the columns `used`, given their weighted lengths. A dependent column gets 0."""
    vectors = np.zeros((len(used) + 1, len(target)))
    for row in range(len(target)):
        vectors[-1, row] = target[row]
        for i in range(len(used)):
            if lengths[used[i]]:
                vectors[i, row] = columns[used[i], row] * root_weights[row] / lengths[used[i]]
    triangle = _orthogonalise(vectors, len(used), np.float64(_EXHAUSTED))
    count, solution, largest = len(used), np.zeros(len(used)), 0.0
    for i in range(count - 1, -1, -1):
        if triangle[i, i] > 0:
            rest = triangle[i, count]
            for j in range(i + 1, count):
                rest -= triangle[i, j] * solution[j]
            solution[i] = rest / triangle[i, i]
            largest = max(largest, abs(solution[i]))
    for i in range(count):
        solution[i] = solution[i] / lengths[used[i]] if abs(solution[i]) > _DEPENDENT * largest else 0.0
    return solution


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
    errors: Floats, lengths: Floats, overlaps: Floats, discount: Floats, least: float, count: int
) -> tuple[Floats, Array]:
    """For each member of the beam, the `count` columns that leave the least error, and that error."""
    scores, picks = np.full((len(errors), count), np.inf), np.zeros((len(errors), count), np.int64)
    for member in range(len(errors)):
        for column in range(len(discount)):
            length, overlap = lengths[member, column], overlaps[member, column]
            score = max(errors[member] - overlap * overlap / length, 1e-9 * errors[member]) * discount[column]
            if length > least and score < scores[member, count - 1]:
                rank = count - 1
                while rank and score < scores[member, rank - 1]:
                    scores[member, rank], picks[member, rank] = (
                        scores[member, rank - 1],
                        picks[member, rank - 1],
                    )
                    rank -= 1
                scores[member, rank], picks[member, rank] = score, column
    return scores, picks
