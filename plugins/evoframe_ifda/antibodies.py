"""The representation: antibodies, the pool of constants they share, and the first MHC set."""

import math
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat
lazy from hypothesis.strategies import (
    SearchStrategy,
    booleans,
    fixed_dictionaries,
    integers,
    lists,
    sampled_from,
)

from evoframe import Array, Floats, Memory, PluginError, RecipeError, Representation, operator
from evoframe.formula import STANDARD, Alphabet, Call, Constant, FormulaProblem, Programs, Tree, walk
from evoframe_ifda.fragments import largest_parts, mhc_set, read_fragment, stored, without_literal_squares
from evoframe_ifda.layout import Layout, express

POOL = "ifda.pool"

type Size = Annotated[int, Field(ge=1, le=1000)]


class Antibodies(Representation):
    """IFDA's prefix strings with a fixed number of operators, and indices into a shared pool of constants."""

    name = "antibody"
    kinds = frozenset({"formula"})
    problem_type = FormulaProblem

    def __init__(
        self,
        problem: FormulaProblem,
        operators: Size = 10,
        pool_size: Size = 10,
        constants: tuple[FiniteFloat, ...] = (math.e, math.pi),
        constant_range: Annotated[float, Field(gt=0, le=1e15)] = 10,
        integers: bool = False,
        mhc_size: Annotated[int, Field(ge=0, le=1000)] = 10,
        fragments: tuple[str, ...] = (),
        fragment_length: Size | None = None,
    ) -> None:
        self.alphabet = alphabet = Alphabet(problem.primitives, problem.data.names)
        self.constant_range, self.integers, self.mhc_size = constant_range, integers, mhc_size
        length = alphabet.largest_arity * operators + 1
        self.fragment_length = fragment_length or alphabet.largest_arity + 1
        if self.fragment_length > length:
            raise RecipeError(f"representation.fragment_length: an antibody has only {length} symbols")

        layout = Layout(operators, length, alphabet.first_terminal, alphabet.size, pool_size)
        hints = [without_literal_squares(hint, alphabet) for hint in problem.hints]
        self.hints = [part for hint in hints for part in largest_parts(hint, alphabet, layout)]
        self.given_fragments = [
            *(read_fragment(text, alphabet, layout) for text in fragments),
            *map(alphabet.spell, self.hints),
        ]
        hinted = dict.fromkeys(value for hint in self.hints for value in _numbers(hint))
        self.given_constants = [*constants, *(value for value in hinted if value not in constants)]
        self.layout = layout._replace(pool_size=max(pool_size, len(self.given_constants)))

    def start(self, rng: np.random.Generator) -> Memory:
        drawn = self.draw_constants(rng, self.layout.pool_size - len(self.given_constants))
        fragments = dict.fromkeys(self.given_fragments if self.mhc_size else (), 1.0)
        for antibody in self.sample(rng, 10 * self.mhc_size, {}):  # spares, as some will repeat
            if len(fragments) < self.mhc_size:
                fragments[tuple(antibody[: self.fragment_length].tolist())] = 1.0
        return {POOL: np.concatenate([self.given_constants, drawn]), **stored(fragments)}

    def draw_constants(self, rng: np.random.Generator, count: int, floats: bool = False) -> Floats:
        limit = self.constant_range
        if self.integers and not floats:
            return rng.integers(-int(limit), int(limit), count, endpoint=True).astype(np.float64)
        return rng.uniform(-limit, limit, count)

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Array:
        return self.completed(rng, count, ())

    def completed(self, rng: np.random.Generator, count: int, start: tuple[int, ...]) -> Array:
        """Random antibodies whose G begins with `start`."""
        layout = self.layout
        shape = count, layout.length - len(start)
        is_operator = np.tile(
            np.arange(shape[1]) < layout.operators - layout.count_operators(start), (count, 1)
        )
        below_root = is_operator[:, 0 if start else 1 :]
        rng.permuted(below_root, axis=1, out=below_root)
        operators = rng.integers(layout.first_terminal, size=shape)
        terminals = rng.integers(layout.first_terminal, layout.symbols, shape)
        indices = rng.integers(layout.pool_size, size=(count, layout.width - layout.length))
        parts = np.tile(start, (count, 1)), np.where(is_operator, operators, terminals), indices
        return np.hstack(parts).astype(np.int32)

    def decode(self, genomes: Array, memory: Memory) -> Programs:
        alphabet, shape = self.alphabet, (len(genomes), self.layout.length)
        codes, values, lengths = np.zeros(shape, np.int16), np.zeros(shape), np.zeros(len(genomes), np.intp)
        tables = alphabet.arities, alphabet.codes, alphabet.values
        express(genomes, self.layout, memory[POOL], tables, (codes, values, lengths))
        if not lengths.all():
            broken = genomes[lengths.argmin()]
            faults = "; ".join(self.violations(broken, memory))
            raise PluginError(f"an operator broke the antibody {self.describe(broken, memory)}: {faults}")
        return Programs(codes, values, lengths)

    def details(self, memory: Memory) -> dict[str, list[dict[str, Any]]]:
        strengths = mhc_set(memory)
        total = sum(strengths.values())
        rows = [
            {"fragment": self.alphabet.write(fragment), "share of strength": strength / total}
            for fragment, strength in strengths.items()
        ]
        return {"Strongest fragments": rows} if rows else {}

    def violations(self, genome: Array, memory: Memory) -> Iterator[str]:
        layout = self.layout
        if genome.shape != (layout.width,):
            yield f"its shape is {genome.shape}, not {(layout.width,)}"
            return
        symbols, indices = genome[: layout.length].tolist(), genome[layout.length :].tolist()
        if not all(0 <= symbol < layout.symbols for symbol in symbols):
            yield "a symbol is not in the alphabet"
        if (count := layout.count_operators(symbols)) != layout.operators:
            yield f"it has {count} operators, not {layout.operators}"
        if symbols[0] >= layout.first_terminal:
            yield "its first symbol is not an operator"
        if not all(0 <= index < layout.pool_size for index in indices):
            yield "an index is not in the pool"

    def describe(self, genome: Array, memory: Memory) -> str:
        """G, then C with indices that count from 1, as published."""
        symbols, indices = np.split(genome, [self.layout.length])
        return f"{self.alphabet.write(symbols)} | {' '.join(map(str, indices + 1))}"

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        sizes = {"operators": integers(1, 12), "pool_size": integers(1, 12), "mhc_size": integers(0, 12)}
        primitives = lists(sampled_from(STANDARD.names), min_size=1, max_size=8, unique=True)
        return fixed_dictionaries(
            {
                "representation": fixed_dictionaries({**sizes, "integers": booleans()}),
                "problem": fixed_dictionaries({"primitives": primitives}),
            }
        )


@operator("immigrate", suits="antibody")
def hinted_antibodies(rng: np.random.Generator, count: int, *, representation: Antibodies) -> Array:
    """One antibody for each of the problem's hints. Use it at the start, while the pool has their numbers."""
    antibodies = [representation.sample(rng, 0, {})]
    for hint in representation.hints:
        if isinstance(hint, Call):
            antibody = representation.completed(rng, 1, representation.alphabet.spell(hint))
            indices = [representation.given_constants.index(value) for value in _numbers(hint)]
            antibody[0, representation.layout.length :][: len(indices)] = indices
            antibodies.append(antibody)
    return np.concatenate(antibodies)[:count]


def _numbers(hint: Tree) -> list[float]:
    return [node.value for node in walk(hint) if isinstance(node, Constant)]
