"""Where the nodes of an expression tree go, measured in characters across and levels down."""

from typing import NamedTuple

from evoframe.formula.formula import Formula
from evoframe.formula.printing import write
from evoframe.formula.tree import Call, Constant, Tree, fold

_SIGNS = {"add": "+", "sub": "−", "mul": "×", "div": "÷", "pow": "^"}
_MARGIN = 4


class Node(NamedTuple):
    label: str
    kind: str
    """ "call", "constant" or "variable"."""
    x: float
    level: int
    parent: int | None


class _Branch(NamedTuple):
    label: str
    kind: str
    width: float
    children: list["_Branch"]


def lay_out(formula: Formula) -> tuple[list[Node], float]:
    """The nodes, parents first, and the width that they take. A chain of sums or products is one node."""

    def branch(node: Tree, children: list[_Branch]) -> _Branch:
        if isinstance(node, Call):
            label = _SIGNS.get(node.primitive, node.primitive)
            if node.primitive in ("add", "mul") and children[0][:2] == (label, "call"):
                children = [*children[0].children, children[1]]
        else:
            label = write(node, ()) if isinstance(node, Constant) else formula.names[node.column]
        width = max(len(label) + _MARGIN, sum(child.width for child in children))
        return _Branch(label, type(node).__name__.lower(), width, children)

    root = fold(formula.displayed, branch)
    nodes: list[Node] = []
    pending: list[tuple[_Branch, float, int, int | None]] = [(root, root.width / 2, 0, None)]
    while pending:
        current, centre, level, parent = pending.pop()
        left = centre - sum(child.width for child in current.children) / 2
        for child in current.children:
            pending.append((child, left + child.width / 2, level + 1, len(nodes)))
            left += child.width
        nodes.append(Node(current.label, current.kind, centre, level, parent))
    return nodes, root.width
