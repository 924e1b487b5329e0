"""The representation: chromosomes of genes whose values a linking function folds."""

import math
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat
lazy from hypothesis.strategies import SearchStrategy, builds, integers, lists, sampled_from

from evoframe import Floats, Indices, Memory, PluginError, RecipeError, Representation, kernel
from evoframe.formula import STANDARD, Alphabet, FormulaProblem, Programs
from evoframe_gep.layout import Layout, express

type Size = Annotated[int, Field(ge=1, le=100)]


class Chromosomes(Representation):
    """GEP's linked genes: each has a head, a tail of terminals, and Dc indices into its own constants."""

    name = "chromosome"
    kinds = frozenset({"formula"})
    problem_type = FormulaProblem

    def __init__(
        self,
        problem: FormulaProblem,
        genes: Size = 3,
        head: Size = 6,
        linker: str = "add",
        pool_size: Size = 10,
        constants: tuple[FiniteFloat, ...] = (math.e, math.pi),
        constant_range: Annotated[float, Field(gt=0, le=1e15)] = 1,
    ) -> None:
        if problem.hints:
            raise RecipeError("problem.hints: GEP has no way to use hints; choose another recipe")
        linkers = [primitive.name for primitive in problem.primitives if primitive.arity == 2]
        if genes > 1 and linker not in linkers:
            raise RecipeError(
                f"representation.linker: {linker!r} is not an allowed primitive with two arguments; "
                f"those are {', '.join(linkers) or 'none'}"
            )
        self.alphabet = Alphabet(problem.primitives, problem.data.names)
        self.genes, self.given_constants, self.constant_range = genes, constants, constant_range
        self.linker = problem.primitives.code(linker)
        tail = head * (self.alphabet.largest_arity - 1) + 1
        self.layout = Layout(*np.cumsum([head, tail, tail, max(pool_size, len(constants))]).tolist())

    def symbols(self, draws: Floats, positions: Indices) -> Floats:
        """Symbols from uniform draws. In a head, functions and terminals have even odds."""
        symbols, alphabet = draws.copy(), self.alphabet
        _to_symbols(symbols, positions, self.layout.tail, alphabet.first_terminal, alphabet.size)
        return symbols

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Floats:
        _, dc, constants, width = self.layout
        shape = count, self.genes
        positions = np.tile(np.arange(dc), count * self.genes)
        symbols = self.symbols(rng.random(len(positions)), positions).reshape(*shape, dc)
        indices = rng.integers(width - constants, size=(*shape, constants - dc))
        values = rng.uniform(-self.constant_range, self.constant_range, (*shape, width - constants))
        values[..., : len(self.given_constants)] = self.given_constants
        return np.concatenate([symbols, indices, values], axis=2)

    def decode(self, genomes: Floats, memory: Memory) -> Programs:
        alphabet, links = self.alphabet, self.genes - 1
        shape = len(genomes), links + self.genes * self.layout.dc
        # In prefix order, a fold from the left is all its linkers and then all its genes.
        codes, values = np.full(shape, self.linker, np.int16), np.zeros(shape)
        lengths = np.full(len(genomes), links, np.intp)
        tables = alphabet.arities, alphabet.codes, alphabet.values
        express(
            genomes, self.layout, tables, (codes, values, lengths), np.empty((3, self.layout.dc), np.intp)
        )
        if not lengths.all():
            broken = genomes[lengths.argmin()]
            faults = "; ".join(self.violations(broken, memory))
            raise PluginError(f"an operator broke the chromosome {self.describe(broken, memory)}: {faults}")
        return Programs(codes, values, lengths)

    def violations(self, genome: Floats, memory: Memory) -> Iterator[str]:
        alphabet, layout = self.alphabet, self.layout
        if genome.shape != (self.genes, layout.width):
            yield f"its shape is {genome.shape}, not {(self.genes, layout.width)}"
            return
        heads, tails, indices, constants = np.split(genome, layout[:3], axis=1)
        if not np.isin(heads, range(alphabet.size)).all():
            yield "a head has a symbol that is not in the alphabet"
        if not np.isin(tails, range(alphabet.first_terminal, alphabet.size)).all():
            yield "a tail has a symbol that is not a terminal"
        if not np.isin(indices, range(constants.shape[1])).all():
            yield "a Dc index is out of range"
        if not np.isfinite(constants).all():
            yield "a constant is not finite"

    def describe(self, genome: Floats, memory: Memory) -> str:
        """Each gene as [head | tail | Dc], with indices that count from 1."""
        heads, tails, indices, _ = np.split(np.nan_to_num(genome, nan=-1), self.layout[:3], axis=1)
        write = self.alphabet.write
        return " ".join(
            f"[{write(map(int, head))} | {write(map(int, tail))} | {' '.join(f'{i + 1:g}' for i in dc)}]"
            for head, tail, dc in zip(heads, tails, indices, strict=True)
        )

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        def tables(linker: str, others: list[str], **sizes: int) -> dict[str, Any]:
            primitives = list(dict.fromkeys([linker, *others]))
            return {"representation": {"linker": linker, **sizes}, "problem": {"primitives": primitives}}

        linkers = sampled_from([primitive.name for primitive in STANDARD if primitive.arity == 2])
        others = lists(sampled_from(STANDARD.names), max_size=7)
        return builds(
            tables, linkers, others, genes=integers(1, 5), head=integers(1, 8), pool_size=integers(1, 10)
        )


@kernel
def _to_symbols(draws: Floats, positions: Indices, head: int, functions: int, size: int) -> None:
    for index in range(len(draws)):
        draw = 2 * draws[index] - 1 if positions[index] < head else draws[index]
        draws[index] = int((draw + 1) * functions) if draw < 0 else functions + int(draw * (size - functions))
