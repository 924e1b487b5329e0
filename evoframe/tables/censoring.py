"""Finds the measurements that passed a detection limit only by the luck of their noise."""

import numpy as np

from evoframe.arrays import Floats, Mask

FEWEST_NEIGHBOURS, NEIGHBOURS_PER_LIMIT = 3, 0.25
"""On each side of a row."""
NOISE_IN_LIMITS, NOISE_IN_RANGES = 2, 0.1
"""Noise takes a value no further past the limit than this, in units of the limit and of the values' range."""


def lifted_by_noise(inputs: Floats, values: Floats, are_below: Mask) -> Mask:
    """The rows just above a lower limit whose neighbours are mostly below it. `values` is NaN for those.

    There, only errors of one sign are on record, and they would be fitted as a plateau.
    Rows are neighbours along the input that gathers the limits most.
    """
    known = (are_below | ~np.isnan(values)) & ~np.isnan(inputs).any(axis=1)
    if are_below[known].all() or not are_below[known].any():
        return np.zeros_like(known)
    along_each = (_local_shares(column, are_below[known]) for column in inputs[known].T)
    shares = np.zeros(len(values))
    shares[known] = max(along_each, key=lambda own: float(own.var()))
    least, most = np.nanmin(values), np.nanmax(values)
    reach = min(NOISE_IN_LIMITS * abs(least), NOISE_IN_RANGES * (most - least))
    lifted: Mask = (shares > 0.5) & (values < least + reach)
    return lifted


def _local_shares(column: Floats, are_below: Mask) -> Floats:
    order, shares = np.argsort(column, kind="stable"), np.empty(len(column))
    side = max(FEWEST_NEIGHBOURS, int(NEIGHBOURS_PER_LIMIT * are_below.sum()))
    width = 2 * side + 1
    totals = np.cumulative_sum(np.pad(are_below[order], side, mode="reflect"), include_initial=True)
    shares[order] = (totals[width:] - totals[:-width]) / width
    return shares
