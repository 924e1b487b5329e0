"""Columns that lie far from zero, such as years and timestamps, and the origins to count them from."""

import math

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.tree import Call, Constant, Tree, Variable, call, exactly, fold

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

    def absorbed(self, tree: Tree) -> Tree:
        """With `t - 1790 - 240` as `t - 2030`, for people. A search needs its origins apart."""
        origins = dict(zip(self.trees, self.by_column.values(), strict=True))

        def joined(node: Tree, arguments: list[Tree]) -> Tree:
            match node:
                case Call("sub", (Call() as inner, Constant(shift, fixed))) if inner in origins:
                    return call("sub", inner.arguments[0], Constant(origins[inner] + shift, fixed))
                case Call("sub", (Constant(shift, fixed), Call() as inner)) if inner in origins:
                    return call("sub", Constant(origins[inner] + shift, fixed), inner.arguments[0])
                case Call(
                    "add",
                    (Call() as inner, Constant(shift, fixed)) | (Constant(shift, fixed), Call() as inner),
                ) if inner in origins:
                    return call("sub", inner.arguments[0], Constant(origins[inner] - shift, fixed))
            return call(node.primitive, *arguments) if isinstance(node, Call) else node

        return fold(tree, joined) if origins else tree


def _rounded_down(value: float, span: float) -> float:
    """To the second digit of the span."""
    decimals = 1 - math.floor(math.log10(span))
    return float(round(math.floor(round(value * 10.0**decimals, 6)) / 10.0**decimals, decimals))
