"""Numbered symbols, for representations that spell a formula as a string of them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from evoframe.errors import FormulaError, unknown
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import CONSTANT, VARIABLE
from evoframe.formula.text.parsing import quote
from evoframe.formula.tree import Call, Tree, Variable, walk

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "^", "sqrt": "Q", "exp": "E"}
_WORD = re.compile(r"`(?:[^`]|``)*`|\w+|\S")


class Alphabet:
    """The allowed primitives come first, then the terminals: the columns, and last `?`, a constant."""

    def __init__(self, primitives: PrimitiveSet, columns: Sequence[str]) -> None:
        self.primitives = primitives
        self.first_terminal = len(primitives)
        self.size = len(primitives) + len(columns) + 1
        self.largest_arity = int(primitives.arities.max())

        # What each symbol becomes in a program.
        self.arities = np.pad(primitives.arities, (0, len(columns) + 1))
        self.codes = np.array([*primitives.codes, *[VARIABLE] * len(columns), CONSTANT], np.int16)
        self.values = np.pad(np.arange(len(columns), dtype=np.float64), (len(primitives), 1))

        signs = [_SIGNS.get(name, name) for name in primitives.names]
        self._ambiguous = {*signs, *primitives.names} & {*map(quote, columns)}
        self._words = [
            *(
                name if sign in self._ambiguous else sign
                for name, sign in zip(primitives.names, signs, strict=True)
            ),
            *(f"`{name}`" if name in self._ambiguous else quote(name) for name in columns),
            "?",
        ]
        self._symbols = {
            **{name: symbol for symbol, name in enumerate(primitives.names)},
            **{f"`{name}`": symbol for symbol, name in enumerate(columns, self.first_terminal)},
            **{word: symbol for symbol, word in enumerate(self._words)},
        }

    def read(self, text: str) -> tuple[int, ...]:
        """The symbols of text such as `* V Q ?`. They need not make a whole formula."""
        words = _WORD.findall(text)
        for word in words:
            if word in self._symbols:
                continue
            if word in self._ambiguous:
                problem = f"{word} could be a function or a column; name the function, or write `{word}`"
            elif word in _SIGNS.values():
                problem = f"{word} is not among the allowed primitives"
            else:
                problem = unknown("symbol", word, self._words)
            raise FormulaError(f"cannot read the symbols {text!r}: {problem}")
        return tuple(self._symbols[word] for word in words)

    def write(self, symbols: Iterable[int]) -> str:
        return " ".join(self._words[s] if 0 <= s < self.size else f"<{s}>" for s in symbols)

    def spell(self, tree: Tree) -> tuple[int, ...]:
        """A tree's symbols in prefix order."""
        return tuple(map(self._symbol, walk(tree)))

    def _symbol(self, node: Tree) -> int:
        if not isinstance(node, Call):
            return self.first_terminal + node.column if isinstance(node, Variable) else self.size - 1
        if node.primitive not in self.primitives:
            raise FormulaError(f"{node.primitive} is not among the allowed primitives")
        return self._symbols[node.primitive]
