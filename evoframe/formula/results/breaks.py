"""How well the breakpoints of a piecewise formula are known. Their Jacobian is zero, and says nothing."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.uncertainty import parameter_jacobian
from evoframe.formula.tree import (
    Call,
    Constant,
    Variable,
    walk,
    with_parameters,
)

_STEP = 1e-6
"""Of the gap between the rows on either side."""


def break_errors(
    formula: Formula, ties: Sequence[int], spread: Floats, columns: Floats
) -> Iterator[tuple[int, float]]:
    """Each break's parameter and standard error, given a root of the other parameters' covariance.

    Where the pieces meet, it is that of their crossing. A jump lies anywhere between two rows.
    """
    named = with_parameters(formula.tree, ties, len(columns))
    for node, twin in zip(walk(formula.tree), walk(named), strict=True):
        match node, twin:
            case (
                Call("where", (Call("sub", (Variable(column), Constant(place, False))), _, _)),
                Call(_, (Call(_, (_, Variable(parameter))), _, _)),
            ) if columns[column].min() < place < columns[column].max():
                x = columns[column]
                gap = x[x > place].min() - x[x <= place].max()
                rows = columns[:, [np.abs(x - place).argmin()] * 4]
                rows[column] = place + _STEP * gap * np.array([-2, -1, 1, 2])
                values, derivatives = parameter_jacobian(formula.tree, formula.primitives, rows, ties)
                below, jump, above = np.diff(values)
                doubt = math.hypot(*((derivatives[:, 2] - derivatives[:, 1]) @ spread))
                meet = abs(jump - below - above) <= 2 * doubt + 1e-3 * abs(above - below) and above != below
                crossing = doubt * _STEP * gap / abs(above - below) if meet else gap / math.sqrt(12)
                yield parameter - len(columns), float(crossing)
