"""An antibody is one row of integers: the G region's symbols, then the C region's indices into the pool."""

from collections.abc import Sequence
from typing import NamedTuple

from evoframe import Array, Floats, Indices, inner, kernel


class Layout(NamedTuple):
    operators: int
    """How many of G's symbols are operators."""
    length: int
    """G's length."""
    first_terminal: int
    """Symbols below this are operators."""
    symbols: int
    pool_size: int

    @property
    def width(self) -> int:
        """C has an index for each of G's terminals."""
        return 2 * self.length - self.operators

    def count_operators(self, symbols: Sequence[int]) -> int:
        return sum(symbol < self.first_terminal for symbol in symbols)

    def holds(self, fragment: Sequence[int]) -> bool:
        """Whether some valid G contains the fragment. One that starts with a terminal needs a root too."""
        operators = self.count_operators(fragment)
        root = fragment[0] >= self.first_terminal
        return (
            operators + root <= self.operators and len(fragment) - operators <= self.length - self.operators
        )


@inner
def pick(low: int, high: int, draw: float) -> int:
    """A number in `range(low, high)`, from a uniform draw in [0, 1)."""
    return low + int(draw * (high - low))


@inner
def pick_other(old: int, low: int, high: int, draw: float) -> int:
    """Like `pick`, but not `old` if there is any other."""
    if not low <= old < high or high - low == 1:
        return pick(low, high, draw)
    new = pick(low, high - 1, draw)
    return new + (new >= old)


@kernel
def express(
    antibodies: Array,
    layout: Layout,
    pool: Floats,
    alphabet: tuple[Indices, Array, Floats],
    programs: tuple[Array, Floats, Indices],
) -> None:
    """Read each G in prefix order until its tree is complete. A broken antibody's length stays 0."""
    arity_of, code_of, value_of = alphabet
    codes, values, lengths = programs
    for row in range(len(antibodies)):
        missing, slot = 1, layout.length
        for node in range(layout.length):
            symbol = antibodies[row, node]
            if not 0 <= symbol < layout.symbols:
                break
            codes[row, node], values[row, node] = code_of[symbol], value_of[symbol]
            if symbol == layout.symbols - 1:
                if slot == antibodies.shape[1] or not 0 <= antibodies[row, slot] < len(pool):
                    break
                values[row, node] = pool[antibodies[row, slot]]
                slot += 1
            missing += arity_of[symbol] - 1
            if not missing:
                lengths[row] = node + 1
                break
