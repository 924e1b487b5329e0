"""Many formulas as three flat arrays: the form that every representation decodes to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evoframe.arrays import Array, Floats, Indices, Mask, Memory
from evoframe.errors import FormulaError
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.tree import Call, Constant, Tree, Variable, walk

# Opcodes count from 0, so a negative code is a leaf.
VARIABLE = -1
CONSTANT = -2
LITERAL = -3
REPEAT = -4
"""The same tunable constant as the node that is `value` places further on."""


@dataclass(frozen=True, eq=False)
class Programs:
    """One formula in each row, in prefix order. What lies past a row's length is ignored."""

    codes: NDArray[np.int16]
    """Shape `(n, width)`: an opcode or a leaf's code. Fitting tunes a CONSTANT and leaves a LITERAL alone."""
    values: Floats
    """Shape `(n, width)`: a variable's column, or a number's value."""
    lengths: Indices

    def __post_init__(self) -> None:
        # One layout, so that each kernel compiles once.
        for name, dtype in ("codes", np.int16), ("values", np.float64), ("lengths", np.intp):
            array = np.ascontiguousarray(getattr(self, name), dtype)
            object.__setattr__(self, name, array if array.flags.writeable else array.copy())
        shape = self.codes.shape
        if len(shape) != 2 or self.values.shape != shape or self.lengths.shape != shape[:1]:
            raise FormulaError("programs need codes and values of one shape (n, width), and n lengths")

    @classmethod
    def from_trees(cls, trees: Iterable[Tree], primitives: PrimitiveSet) -> Programs:
        rows = [[_encode(node, primitives) for node in walk(tree)] for tree in trees]
        programs = cls._blank(np.array([len(row) for row in rows], np.intp))
        used = programs.used
        programs.codes[used] = [code for row in rows for code, _ in row]
        programs.values[used] = [value for row in rows for _, value in row]
        return programs

    @classmethod
    def unpack(cls, arrays: Memory) -> Programs:
        return cls(arrays["codes"], arrays["values"], arrays["lengths"])

    def pack(self) -> Memory:
        return {"codes": self.codes, "values": self.values, "lengths": self.lengths}

    @classmethod
    def concatenate(cls, parts: Sequence[Programs]) -> Programs:
        programs = cls._blank(np.concatenate([part.lengths for part in parts]))
        used = programs.used
        programs.codes[used] = np.concatenate([part.codes[part.used] for part in parts])
        programs.values[used] = np.concatenate([part.values[part.used] for part in parts])
        return programs

    @classmethod
    def _blank(cls, lengths: Indices) -> Programs:
        shape = len(lengths), lengths.max(initial=1)
        return cls(np.full(shape, LITERAL, np.int16), np.zeros(shape), lengths)

    @property
    def used(self) -> Mask:
        """Which cells of `codes` and `values` belong to a formula."""
        return np.arange(self.codes.shape[1]) < self.lengths[:, None]

    @property
    def tunable(self) -> Mask:
        """Which cells of `values` constant fitting may change."""
        tunable: Mask = self.used & (self.codes == CONSTANT)
        return tunable

    def tree(self, index: int, primitives: PrimitiveSet) -> Tree:
        length = self.lengths[index]
        codes, values = self.codes[index, :length].tolist(), self.values[index, :length].tolist()
        stack: list[Tree] = []
        for node in reversed(range(length)):
            code, value = codes[node], values[node]
            if code == VARIABLE:
                stack.append(Variable(int(value)))
            elif code == REPEAT:
                stack.append(Constant(values[node + int(value)]))
            elif code < 0:
                stack.append(Constant(value, fixed=code == LITERAL))
            else:
                primitive = primitives.by_code[code]
                stack.append(Call(primitive.name, tuple([stack.pop() for _ in range(primitive.arity)])))
        return stack.pop()

    def trees(self, primitives: PrimitiveSet) -> list[Tree]:
        return [self.tree(row, primitives) for row in range(len(self))]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: slice | Sequence[int] | Array) -> Programs:
        return Programs(self.codes[rows], self.values[rows], self.lengths[rows])


def _encode(node: Tree, primitives: PrimitiveSet) -> tuple[int, float]:
    if isinstance(node, Variable):
        return VARIABLE, node.column
    if isinstance(node, Constant):
        return LITERAL if node.fixed else CONSTANT, node.value
    return primitives.code(node.primitive), 0.0
