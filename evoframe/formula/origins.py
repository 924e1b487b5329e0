"""Columns that lie far from zero, such as years and timestamps, and the origins to count them from."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.primitives import OPCODES
from evoframe.formula.programs import LITERAL, VARIABLE, Programs
from evoframe.formula.tree import Tree, Variable, call, exactly

FAR = 8
"""How many times its own range a column lies from zero."""


class Origins:
    def __init__(self, columns: Floats) -> None:
        least, spans = columns.min(axis=1), np.ptp(columns, axis=1)
        far = np.flatnonzero((least > FAR * spans) & (spans > 0)).tolist()
        self.by_column = {column: _rounded_down(least[column], spans[column]) for column in far}
        self._origins, self._digits = np.full(len(least), np.nan), np.zeros(len(least))
        self._origins[far], self._digits[far] = (
            [*self.by_column.values()],
            2 * np.log(least[far] / spans[far]),
        )

    @property
    def trees(self) -> list[Tree]:
        """Each `x - origin`."""
        return [call("sub", Variable(column), exactly(origin)) for column, origin in self.by_column.items()]

    def counted_from(self, programs: Programs) -> tuple[Programs, Floats]:
        """The programs with each `x - origin` as a plain `x`, since it is no less simple.

        With them, the nats for using any such column as it stands: the constants then need more digits.
        """
        if not self.by_column:
            return programs, np.zeros(len(programs))
        codes, values, used = programs.codes, programs.values, programs.used
        is_column = used & (codes == VARIABLE)
        columns = np.where(is_column, values, 0).astype(np.intp)
        is_counted, dropped = np.zeros_like(used), np.zeros_like(used)
        for minus, origin in ((-1, 1), (-2, -1)):  # `x - origin` and `origin - x`, by their places beside `x`
            found = is_column & np.roll(used & (codes == OPCODES["sub"]), -minus, axis=1)
            found &= np.roll(np.where(codes == LITERAL, values, 0), -origin, axis=1) == self._origins[columns]
            is_counted |= found
            dropped |= np.roll(found, minus, axis=1) | np.roll(found, origin, axis=1)
        order = dropped.argsort(axis=1, kind="stable")
        codes, values = np.take_along_axis(codes, order, axis=1), np.take_along_axis(values, order, axis=1)
        nats = (self._digits[columns] * (is_column & ~is_counted)).max(axis=1, initial=0)
        return Programs(codes, values, programs.lengths - dropped.sum(axis=1)), nats


def _rounded_down(value: float, span: float) -> float:
    """To the second digit of the span."""
    decimals = 1 - math.floor(math.log10(span))
    return float(round(math.floor(round(value * 10.0**decimals, 6)) / 10.0**decimals, decimals))
