"""The MHC set as the run's memory keeps it, and the user's knowledge as fragments."""

from collections.abc import Iterator, Mapping

import numpy as np

from evoframe import Memory, RecipeError
from evoframe.formula import Alphabet, Call, Constant, Tree, Variable, call, fold
from evoframe_ifda.layout import Layout

type Fragment = tuple[int, ...]

FRAGMENTS, LENGTHS, STRENGTHS = "ifda.fragments", "ifda.fragment_lengths", "ifda.strengths"


def stored(strengths: Mapping[Fragment, float]) -> Memory:
    lengths = np.array([len(fragment) for fragment in strengths], np.intp)
    symbols = np.zeros((len(lengths), lengths.max(initial=0)), np.int32)
    for row, fragment in zip(symbols, strengths, strict=True):
        row[: len(fragment)] = fragment
    return {FRAGMENTS: symbols, LENGTHS: lengths, STRENGTHS: np.array([*strengths.values()], np.float64)}


def mhc_set(memory: Memory) -> dict[Fragment, float]:
    """Each fragment's strength."""
    rows = zip(*(memory[key].tolist() for key in (FRAGMENTS, LENGTHS, STRENGTHS)), strict=True)
    return {tuple(symbols[:length]): strength for symbols, length, strength in rows}


def read_fragment(text: str, alphabet: Alphabet, layout: Layout) -> Fragment:
    if not (fragment := alphabet.read(text)):
        raise RecipeError("representation.fragments: a fragment needs at least one symbol")
    if not layout.holds(fragment):
        raise RecipeError(
            f"representation.fragments: {text!r} cannot fit an antibody with {layout.operators} operators; "
            "shorten it or raise representation.operators"
        )
    return fragment


def without_literal_squares(hint: Tree, alphabet: Alphabet) -> Tree:
    """A fragment holds no numbers, so `v^2` is better spelt `square v` or `* v v` than `^ v ?`."""

    def rewrite(node: Tree, arguments: list[Tree]) -> Tree:
        if not isinstance(node, Call):
            return node
        if node.primitive == "pow" and arguments[1] == Constant(2, fixed=True):
            base = arguments[0]
            if "square" in alphabet.primitives:
                return call("square", base)
            if "mul" in alphabet.primitives and isinstance(base, Variable):
                return call("mul", base, base)
        return call(node.primitive, *arguments)

    return fold(hint, rewrite)


def largest_parts(hint: Tree, alphabet: Alphabet, layout: Layout) -> Iterator[Tree]:
    """The hint if an antibody can hold it, and otherwise its largest subtrees that have an operator."""
    if layout.holds(alphabet.spell(hint)):
        yield hint
    elif isinstance(hint, Call):
        for argument in hint.arguments:
            if isinstance(argument, Call):
                yield from largest_parts(argument, alphabet, layout)
