"""Which constants enter a linked program linearly, so that they can be solved for instead of searched for."""

from evoframe.arrays import Array, Indices
from evoframe.compiling import inner
from evoframe.formula.primitives import OPCODES
from evoframe.formula.programs import CONSTANT, REPEAT

ADD, SUB, MUL, DIV, WHERE = (OPCODES[name] for name in ("add", "sub", "mul", "div", "where"))


@inner
def list_constants(nodes: Array, counts: Indices, constants: Indices) -> tuple[int, int]:
    """List the tunable nodes, first the largest set in which the output is jointly linear. Counts both."""
    _count_linear(nodes, counts)
    linear, listed = 0, counts[0]
    for index in range(nodes[0].end):
        code, first = nodes[index].entry, index + 1
        if code == CONSTANT and counts[index]:
            constants[linear], linear = index, linear + 1
        elif code == CONSTANT:
            constants[listed], listed = index, listed + 1
        elif code >= 0 and not counts[index]:
            for below in range(first, nodes[index].end):
                counts[below] = 0
        elif code == DIV or (code == MUL and counts[first] == counts[index]):
            counts[nodes[first].end] = 0
        elif code in (MUL, WHERE):
            counts[first] = 0
    return linear, listed


@inner
def _count_linear(nodes: Array, counts: Indices) -> None:
    """The most constants in which each subtree can be linear at once."""
    length = nodes[0].end
    for index in range(length):
        counts[index] = nodes[index].entry == CONSTANT
    for index in range(length):
        if nodes[index].entry == REPEAT:
            counts[nodes[index].source] = 0
    for index in range(length - 2, -1, -1):
        code, first = nodes[index].entry, index + 1
        second = nodes[first].end
        if code in (ADD, SUB):
            counts[index] = counts[first] + counts[second]
        elif code == MUL:
            counts[index] = max(counts[first], counts[second])
        elif code == DIV:
            counts[index] = counts[first]
        elif code == WHERE:
            counts[index] = counts[second] + counts[nodes[second].end]
