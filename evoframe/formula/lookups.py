"""What every export needs of a constant that varies by group."""

from collections.abc import Sequence
from typing import NamedTuple

from evoframe.formula.text.parsing import Indexed


class Lookup(NamedTuple):
    """The tree refers to the first as to a column past the last, and so on."""

    name: Indexed
    column: int
    labels: Sequence[str]
    codes: Sequence[float]
    values: Sequence[float]
    typical: float
    """For any other label."""

    def rounded(self, digits: int) -> Lookup:
        *values, typical = (float(f"{value:.{digits}g}") for value in (*self.values, self.typical))
        return self._replace(values=values, typical=typical)
