"""The frequencies at which values vary along a column, however the rows are spaced."""

import numpy as np

from evoframe.arrays import Floats

OVERSAMPLING = 4
"""Grid points for each gap between rows, and frequencies for each cycle over the whole range."""
MOST_GAPS = 2**14
CLOSE_GAPS = 0.2
"""The share of the gaps between rows that may be too short for the highest frequency."""


def strongest_frequencies(x: Floats, values: Floats, count: int) -> Floats:
    """The highest peaks of the periodogram, in radians for each unit of `x`, once a line is taken off.

    Rows are moved to a fine grid, so one FFT does the work of a sine and a cosine for each row and frequency.
    """
    gaps, span = np.diff(np.unique(x)), float(np.ptp(x))
    if len(gaps) < 3:
        return np.zeros(0)
    step = max(float(np.quantile(gaps, CLOSE_GAPS)), span / MOST_GAPS) / OVERSAMPLING
    centred = (x - x.mean()) / span
    level = values - values.mean() - centred * (centred @ values) / (centred @ centred)
    grid = np.bincount(((x - x.min()) / step).round().astype(np.intp), level)
    size = 1 << (OVERSAMPLING * len(grid)).bit_length()
    power = np.abs(np.fft.rfft(grid, size)[: size // (2 * OVERSAMPLING) + 1])
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    frequencies: Floats = peaks[np.argsort(-power[peaks])[:count]] * 2 * np.pi / (size * step)
    return frequencies
