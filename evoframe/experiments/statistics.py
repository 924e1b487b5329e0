"""Confidence intervals and paired tests, from SciPy."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from evoframe.arrays import Floats

CONFIDENCE = 0.95
ROUNDING = 1e-9
"""Two values that differ by less than this share of their size are a tie."""


def interval(values: Floats) -> tuple[float, float]:
    """Student's interval for the mean; NaN for a single value."""
    if len(values) < 2 or not np.isfinite(values).all():
        return np.nan, np.nan
    with np.errstate(over="ignore", invalid="ignore"):
        reach = stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
        return float(values.mean() - reach), float(values.mean() + reach)


def differences(first: Floats, second: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.where(np.isclose(first, second, rtol=ROUNDING, atol=0), 0.0, first - second)


def signed_rank_test(gaps: Floats) -> tuple[float, float]:
    """Wilcoxon's two-sided p, and the side that the ranks lean to."""
    if not len(gaps := gaps[gaps != 0]):
        return 1.0, 0.0
    ranks = stats.rankdata(np.abs(gaps)) * np.sign(gaps)
    # For ties in a small sample, SciPy's default enumerates permutations, which takes seconds.
    method = "exact" if len(np.unique(np.abs(ranks))) == len(ranks) <= 50 else "approx"
    return float(stats.wilcoxon(ranks, method=method, correction=True).pvalue), float(np.sign(ranks.sum()))


def sign_test(sides: Floats) -> tuple[float, float]:
    """For problems whose values have no common scale: it counts only who is ahead."""
    if not len(sides := sides[sides != 0]):
        return 1.0, 0.0
    return float(stats.binomtest(int((sides > 0).sum()), len(sides)).pvalue), float(np.sign(sides.sum()))


def corrected(p_values: Sequence[float]) -> list[float]:
    """Benjamini and Hochberg's adjustment, which bounds the expected share of false findings."""
    return [float(p) for p in np.atleast_1d(stats.false_discovery_control(p_values))] if p_values else []
