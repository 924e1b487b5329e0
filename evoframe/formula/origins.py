"""Columns that lie far from zero, such as years and timestamps, and the origins to count them from."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.tree import Tree, Variable, call, exactly

FAR = 8
"""How many times its own range a column lies from zero."""


class Origins:
    def __init__(self, columns: Floats) -> None:
        least, spans = columns.min(axis=1), np.ptp(columns, axis=1)
        far = np.flatnonzero((least > FAR * spans) & (spans > 0)).tolist()
        self.by_column = {column: _rounded_down(least[column], spans[column]) for column in far}
        self.values, self.wasted_nats = np.full(len(least), np.nan), np.zeros(len(least))
        """For each column: its origin, and the further digits that constants need where it is not used."""
        self.values[far], self.wasted_nats[far] = (
            [*self.by_column.values()],
            2 * np.log(least[far] / spans[far]),
        )

    @property
    def trees(self) -> list[Tree]:
        """Each `x - origin`."""
        return [call("sub", Variable(column), exactly(origin)) for column, origin in self.by_column.items()]


def _rounded_down(value: float, span: float) -> float:
    """To the second digit of the span."""
    decimals = 1 - math.floor(math.log10(span))
    return float(round(math.floor(round(value * 10.0**decimals, 6)) / 10.0**decimals, decimals))
