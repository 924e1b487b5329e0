"""A prediction interval that allows for not knowing which of several formulas is the true one."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.special import ndtr, ndtri

from evoframe.arrays import Floats

HALVINGS, REACH = 30, 40.0
"""A bound is found by bisection on the arcsinh of its distance, in the first formula's own half-widths."""


@np.errstate(all="ignore")
def mixed_interval(
    members: Sequence[tuple[Floats, Floats, Floats]], probabilities: Sequence[float], level: float
) -> tuple[Floats, Floats]:
    """From each formula's lower bounds, values and upper bounds. One has no say where it has no value.

    Each formula's errors count as normal on either side of its value. The first one's value is always inside.
    """
    lower, values, upper = table = np.array(members).transpose(1, 0, 2)
    shares = np.array(probabilities)[:, None] * np.isfinite(table).all(axis=0)
    shares /= shares.sum(axis=0)
    tail = (1 - level) / 2
    below, above = (values - lower) / -ndtri(tail), (upper - values) / -ndtri(tail)

    def bound(side: int, half_widths: Floats) -> Floats:
        near, far = np.zeros(len(half_widths)), np.full(len(half_widths), REACH)
        for _ in range(HALVINGS):
            middle = (near + far) / 2
            gaps = values[0] + side * half_widths * np.sinh(middle) - values
            beyond = np.nansum(shares * ndtr(-side * gaps / np.where(gaps > 0, above, below)), axis=0)
            near, far = np.where(beyond > tail, [middle, far], [near, middle])
        found: Floats = values[0] + side * half_widths * np.sinh(far)
        return found

    return bound(-1, values[0] - lower[0]), bound(1, upper[0] - values[0])
