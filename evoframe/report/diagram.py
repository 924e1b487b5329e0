"""An expression tree laid on its side, with a row for each leaf, so that a long formula still fits a page."""

from typing import NamedTuple

from evoframe.formula.results.formula import Formula
from evoframe.formula.text.printing import write
from evoframe.formula.tree import Call, Constant, Tree, fold

_SIGNS = {"add": "+", "sub": "−", "mul": "×", "div": "÷", "pow": "^"}
_PADDING, _GAP = 2.5, 3.5


class Node(NamedTuple):
    """Distances across are in characters."""

    label: str
    kind: str
    left: float
    right: float
    row: float
    stem: tuple[float, float] | None
    """Where the line from its parent starts."""


class _Branch(NamedTuple):
    label: str
    kind: str
    rows: int
    children: list["_Branch"]


def lay_out(formula: Formula) -> list[Node]:
    """Arguments run from top to bottom. A chain of sums or products is one node."""

    def branch(node: Tree, children: list[_Branch]) -> _Branch:
        if not isinstance(node, Call):
            label = write(node, ()) if isinstance(node, Constant) else formula.names[node.column]
            return _Branch(label, type(node).__name__.lower(), 1, [])
        label = _SIGNS.get(node.primitive, node.primitive)
        if node.primitive in ("add", "mul") and children[0][:2] == (label, "call"):
            children = [*children[0].children, children[1]]
        return _Branch(label, "call", sum(child.rows for child in children), children)

    nodes: list[Node] = []
    pending: list[tuple[_Branch, int, tuple[float, float] | None]] = [
        (fold(formula.displayed, branch), 0, None)
    ]
    while pending:
        current, top, stem = pending.pop()
        left = stem[0] + _GAP if stem else 0
        right, row = left + len(current.label) + _PADDING, top + (current.rows - 1) / 2
        nodes.append(Node(current.label, current.kind, left, right, row, stem))
        for child in current.children:
            pending.append((child, top, (right, row)))
            top += child.rows
    return nodes
