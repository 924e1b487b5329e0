"""The interpreter: a program is linked into a list of steps, which run on one block of rows at a time."""

from typing import Any, NamedTuple, cast

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.compiling import inner, kernel
from evoframe.errors import FormulaError
from evoframe.formula.evaluator.lanes import VECTOR_BYTES
from evoframe.formula.evaluator.loops import LARGEST_SMALL_POWER, SMALL_POWERS, STEP, take_step
from evoframe.formula.evaluator.places import spread
from evoframe.formula.primitives import OPCODES
from evoframe.formula.programs import CONSTANT, LITERAL, REPEAT, VARIABLE

# The rows of a block, chosen to stay in the fastest cache: fewer where every node's values are kept.
BLOCK, KEPT_BLOCK = 512, 128

ENTRY = np.dtype([("arity", np.int64), ("loops", np.int64, 4), ("functions", np.int64, 4)])
"""A table has one for each opcode, then one for each small power: the value's loop, and each derivative's."""

NODE = np.dtype(
    [(name, np.int64) for name in ("entry", "end", "place", "source", "adjoint", "constants_onward")]
)

# The first lines of a machine's memory. The columns follow, then the nodes' values, then their adjoints.
# They are NumPy integers because Numba compiles a function anew for each Python one passed to it.
TARGET, WEIGHT, RESIDUAL, SCRATCH, FIRST_COLUMN = cast("list[int]", np.arange(5))

ADD, SUB, MUL, POW, MAX = (OPCODES[name] for name in ("add", "sub", "mul", "pow", "max"))


class Machine(NamedTuple):
    table: Array
    memory: Array
    """Lines of `block` numbers each, followed by one vector for each node."""
    nodes: Array
    steps: Array
    loaded: Array
    """The first row of the block that each input line holds."""
    block: int


@kernel(no_cpython_wrapper=True)
def new_machine(table: Array, example: Array, width: int, features: int, rows: int) -> Machine:
    """Room for programs of up to `width` nodes and blocks of `rows`, at the precision of `example`."""
    lanes = VECTOR_BYTES // example.itemsize
    block = max(-(-rows // lanes), 1) * lanes
    memory = np.empty((FIRST_COLUMN + features + 2 * width) * block + (width + 1) * lanes, example.dtype)
    aligned = memory[-np.int64(memory.ctypes.data) % VECTOR_BYTES // example.itemsize :]
    loaded = np.empty(FIRST_COLUMN + features, np.int64)
    for line in range(len(loaded)):
        loaded[line] = -1
    return Machine(table, aligned, np.empty(width + 1, NODE), np.empty(2 * width + 3, STEP), loaded, block)


@inner
def link(machine: Machine, codes: Array, values: Floats, length: int, keep: np.bool_) -> int:
    """Write the steps that compute a program, and count them. Only `keep` preserves every node's values."""
    table, memory, nodes, steps, loaded, block = machine
    if not 0 < length <= len(codes):
        raise FormulaError("a program's length is out of range")
    first_single, lanes = (len(loaded) + 2 * len(codes)) * block + 1, VECTOR_BYTES // memory.itemsize
    last = nodes[length]
    last.end, last.place, last.constants_onward = length, 1, 0
    count = depth = 0
    for index in range(length - 1, -1, -1):
        node, code = nodes[index], codes[index]
        node.constants_onward = nodes[index + 1].constants_onward + ((code == CONSTANT) | (code == REPEAT))
        node.end, node.place, node.entry = index + 1, first_single + index * lanes, code
        depth += 1
        if code == VARIABLE:
            if not 0 <= values[index] < len(loaded) - FIRST_COLUMN:
                raise FormulaError("a formula uses a column that the table does not have")
            node.source = int(values[index])
            node.place = (FIRST_COLUMN + node.source) * block
        elif code == REPEAT:
            if not 0 < values[index] < length - index or codes[index + int(values[index])] != CONSTANT:
                raise FormulaError("a program repeats a constant that is not there")
            node.source = index + int(values[index])
            node.place = nodes[node.source].place
        elif code < 0:
            spread(memory, node.place, values[index])
        else:
            if code >= len(table) - SMALL_POWERS or table[code].arity >= depth:
                raise FormulaError("a program has an unknown opcode, or too few arguments for one")
            arity, a = table[code].arity, nodes[index + 1]
            b = nodes[a.end] if arity > 1 else a
            c = nodes[b.end] if arity > 2 else b
            depth -= arity
            if code == POW and codes[a.end] == LITERAL and abs(values[a.end]) <= LARGEST_SMALL_POWER:
                halves = int(2 * values[a.end])
                if halves == 2 * values[a.end]:
                    node.entry = len(table) - 1 - 2 * LARGEST_SMALL_POWER + halves
            if not a.place & b.place & c.place & 1:
                node.place = (len(loaded) + (index if keep else depth - 1)) * block
            node.end, step, entry = c.end, steps[count], table[node.entry]
            step.loop, step.function, step.target = entry.loops[0], entry.functions[0], node.place
            step.a, step.b, step.c = a.place, b.place, c.place
            step.value, step.adjoint = RESIDUAL * block, SCRATCH * block  # the residual comes later
            count += 1
    if depth != 1:
        raise FormulaError("a program has nodes left over")
    return count


@inner
def link_residual(machine: Machine, count: int) -> int:
    """Add the steps that put `(target - output) * weight` in the RESIDUAL line."""
    block, residual = machine.block, RESIDUAL * machine.block
    _arithmetic(machine.steps[count], machine.table[SUB], residual, TARGET * block, machine.nodes[0].place)
    _arithmetic(machine.steps[count + 1], machine.table[MUL], residual, residual, WEIGHT * block)
    return count + 2


@inner
def link_adjoints(machine: Machine, count: int, everywhere: np.bool_) -> int:
    """Add the steps that find `weight * d output / d node`, everywhere or on the way to tunable constants.

    Each tunable constant gets a line of its own. Other terms of a sum share the sum's.
    """
    table, _, nodes, steps, loaded, block = machine
    first_line, length = len(loaded) + len(nodes) - 1, nodes[0].end
    nodes[0].adjoint = WEIGHT * block
    if nodes[0].entry == CONSTANT:
        nodes[0].adjoint = first_line * block
        _arithmetic(steps[count], table[MAX], nodes[0].adjoint, WEIGHT * block, WEIGHT * block)  # a copy
        count += 1
    for index in range(length):
        node, position = nodes[index], index + 1
        if node.entry < 0:
            continue
        entry, a = table[node.entry], nodes[position]
        b = nodes[a.end] if entry.arity > 1 else a
        c = nodes[b.end] if entry.arity > 2 else b
        for argument in range(1, entry.arity + 1):
            child = nodes[position]
            if child.entry != CONSTANT and (node.entry == ADD or (node.entry == SUB and argument == 1)):
                child.adjoint = node.adjoint
            elif everywhere or child.constants_onward > nodes[child.end].constants_onward:
                step = steps[count]
                step.target = child.adjoint = (first_line + position) * block
                step.loop, step.function = entry.loops[argument], entry.functions[argument]
                step.a, step.b, step.c = a.place, b.place, c.place
                step.value, step.adjoint = node.place, node.adjoint
                count += 1
            position = child.end
    for index in range(length):
        if nodes[index].entry == REPEAT:
            total = nodes[nodes[index].source].adjoint
            _arithmetic(steps[count], table[ADD], total, total, nodes[index].adjoint)
            count += 1
    return count


@inner
def _arithmetic(step: Any, entry: Any, target: int, a: int, b: int) -> None:
    step.loop, step.target, step.a, step.b, step.c = entry.loops[0], target, a, b, b


@inner
def load(machine: Machine, line: int, source: Array, start: int) -> None:
    """Copy a block into a line. Spare lanes repeat the last row, with a weight of zero."""
    if machine.loaded[line] != start:
        machine.loaded[line] = start
        given, room = source[start : start + machine.block], machine.memory[line * machine.block :]
        for row in range(len(given)):
            room[row] = given[row]
        for row in range(len(given), machine.block):
            room[row] = 0 if line == WEIGHT else given[-1]


@inner
def run(machine: Machine, count: int, columns: Array, start: int) -> int:
    """Take the steps on the block of rows that begins at `start`, and count its rows."""
    rows = load_variables(machine, columns, start)
    for index in range(count):
        take_step(machine.memory, machine.steps[index], rows)
    return rows


@inner
def load_variables(machine: Machine, columns: Array, start: int) -> int:
    """Load the block of each column that the linked program uses, and count its rows."""
    for index in range(machine.nodes[0].end):
        node = machine.nodes[index]
        if node.entry == VARIABLE and machine.loaded[FIRST_COLUMN + node.source] != start:
            load(machine, FIRST_COLUMN + node.source, columns[node.source], start)
    return min(machine.block, columns.shape[1] - start)


@inner
def read(machine: Machine, place: int, into: Array) -> None:
    found = machine.memory[place:]
    if place & 1:
        for row in range(len(into)):
            into[row] = found[0]
    else:
        for row in range(len(into)):
            into[row] = found[row]
