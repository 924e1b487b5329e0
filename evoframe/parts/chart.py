"""What a chart shows. The report draws it as SVG, and `report.plot` with Matplotlib."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np

from evoframe.arrays import Floats

type Kind = Literal[
    "points", "line", "band", "dashed", "guide", "threshold", "crosses", "members", "operation", "leaf"
]

_LOGARITHMIC_SPAN = 100
_CROWD, _LOW_END = 0.3, 20
"""Values crowd if this share of them is so many times smaller than the largest."""


class Axis(NamedTuple):
    label: str
    log: bool = False
    whole: bool = False
    """It counts something, so its ticks are whole numbers."""

    @classmethod
    def suiting(cls, label: str, *values: Floats) -> Self:
        """Logarithmic if the values are positive, span decades and crowd at the low end."""
        finite = np.concatenate([part[np.isfinite(part)] for part in values])
        if not len(finite) or finite.min() <= 0:
            return cls(label)
        is_wide = finite.max() / _LOGARITHMIC_SPAN > finite.min()
        is_crowded = len(finite) < 4 or np.quantile(finite, _CROWD) < finite.max() / _LOW_END
        return cls(label, log=bool(is_wide and is_crowded))


class Series(NamedTuple):
    """Marks of one kind. A line breaks at NaN, and a threshold is an upright line at each `x`."""

    kind: Kind
    x: Floats
    y: Floats
    label: str = ""
    """Its entry in the legend, or the text of an operation or a leaf."""
    group: str = ""
    """The series of a group share a colour of their own, and an entry in the legend."""

    @classmethod
    def band(cls, x: Floats, lower: Floats, upper: Floats, label: str = "", group: str = "") -> Self:
        """The area between two curves, as an outline for each stretch on which both have values."""
        known = np.flatnonzero(np.isfinite(lower) & np.isfinite(upper))
        stretches = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
        across = np.concatenate([np.r_[x[rows], x[rows[::-1]], np.nan] for rows in stretches])
        up = np.concatenate([np.r_[lower[rows], upper[rows[::-1]], np.nan] for rows in stretches])
        return cls("band", across, up, label, group)


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    """Later ones are drawn over earlier ones."""
    caption: str = ""
