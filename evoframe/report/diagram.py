"""An expression tree laid on its side, with a row for each leaf, so that a long formula still fits a page."""

from typing import NamedTuple

import numpy as np

from evoframe.formula.results.formula import Formula
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Call, Constant, Tree, fold
from evoframe.parts.chart import Axis, Chart, Series

_SIGNS = {"add": "+", "sub": "−", "mul": "×", "div": "÷", "pow": "^"}
_PADDING, _GAP, _ROW = 2.5, 3.5, 3.5


class Diagram(Chart):
    """A chart without axes, whose distances are in characters, from its top left corner."""

    @property
    def extent(self) -> tuple[float, float]:
        tags = [series for series in self.series if series.label]
        right = max(tag.x[0] + (len(tag.label) + _PADDING) / 2 for tag in tags)
        return float(right), float(max(tag.y[0] for tag in tags) + _ROW / 2)


class _Branch(NamedTuple):
    label: str
    rows: int
    children: list[_Branch]


def tree_diagram(formula: Formula) -> Diagram:
    """Arguments run from top to bottom. A chain of sums or products is one node."""

    def branch(node: Tree, children: list[_Branch]) -> _Branch:
        if not isinstance(node, Call):
            return _Branch(
                write(node, ()) if isinstance(node, Constant) else formula.symbols[node.column], 1, []
            )
        label = _SIGNS.get(node.primitive, node.primitive)
        if node.primitive in ("add", "mul") and children[0].label == label and children[0].children:
            children = [*children[0].children, children[1]]
        return _Branch(label, sum(child.rows for child in children), children)

    tags, stems = [], [(np.nan, np.nan)]
    pending = [(fold(formula.displayed, branch), 0.0, 0.0)]
    while pending:
        current, left, top = pending.pop()
        right, middle = left + len(current.label) + _PADDING, top + _ROW * current.rows / 2
        centre = np.array([[(left + right) / 2], [middle]])
        tags.append(Series("operation" if current.children else "leaf", centre[0], centre[1], current.label))
        for child in current.children:
            fork, level = right + _GAP / 2, top + _ROW * child.rows / 2
            stems += [(right, middle), (fork, middle), (fork, level), (right + _GAP, level), stems[0]]
            pending.append((child, right + _GAP, top))
            top += _ROW * child.rows
    return Diagram("Expression tree", Axis(""), Axis(""), [Series("guide", *np.transpose(stems)), *tags])
