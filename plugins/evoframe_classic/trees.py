"""DEAP's tree GP as a representation of formulas, so that the `deap.gp` operators use our evaluator."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field
lazy from deap import gp
lazy from hypothesis import strategies as st
lazy from hypothesis.strategies import SearchStrategy

from evoframe import Array, Count, Memory, RecipeError, Representation, seeded_globals
from evoframe.formula import Alphabet, FormulaProblem, Programs

type Genome = tuple[int | float, ...]
"""A tree in prefix order: an int is a symbol of the alphabet, and a float is a constant."""


class Trees(Representation):
    """Expression trees of any shape, for DEAP's tree operators.

    The first are ramped half and half, up to `first_height`. None grows past `max_height` or `max_size`.
    New constants are uniform within `constant_range` of zero.
    """

    name = "tree"
    kinds = frozenset({"formula"})
    problem_type = FormulaProblem

    def __init__(
        self,
        problem: FormulaProblem,
        *,
        first_height: Annotated[Count, Field(le=8)] = 3,
        max_height: Count = 17,
        max_size: Annotated[int, Field(ge=4)] = 40,
        constant_range: Annotated[float, Field(gt=0, le=1e300)] = 2.0,
    ) -> None:
        if first_height > max_height:
            raise RecipeError(f"representation: first_height {first_height} is above max_height {max_height}")
        self.alphabet = Alphabet(problem.primitives, problem.data.names)
        self.first_height, self.max_height, self.max_size = first_height, max_height, max_size
        self.constant_range = constant_range

    def sample(self, rng: Generator, count: int, memory: Memory) -> Array:
        trees: list[Any] = []
        with seeded_globals(rng):
            while len(trees) < count:
                if len(tree := gp.genHalfAndHalf(self.pset, 1, self.first_height)) <= self.max_size:
                    trees.append(tree)
        return self.from_individuals(trees)

    def decode(self, genomes: Array, memory: Memory) -> Programs:
        packed = self.pack(genomes)
        used = np.arange(packed["lengths"].max(initial=1)) < packed["lengths"][:, None]
        symbols, constants = np.zeros(used.shape, np.intp), np.zeros(used.shape)
        symbols[used], constants[used] = packed["symbols"], packed["constants"]
        values = self.alphabet.values[symbols] + constants
        return Programs(self.alphabet.codes[symbols], values, packed["lengths"])

    def pack(self, genomes: Array) -> Memory:
        genes, constant = [*genome for genome in genomes], self.alphabet.size - 1
        return {
            "lengths": np.array([len(genome) for genome in genomes], np.intp),
            "symbols": np.array([constant if isinstance(g, float) else g for g in genes], np.intp),
            "constants": np.array([g if isinstance(g, float) else 0.0 for g in genes]),
        }

    def unpack(self, arrays: Memory) -> Array:
        pairs = zip(arrays["symbols"].tolist(), arrays["constants"].tolist(), strict=True)
        genes = (value if symbol == self.alphabet.size - 1 else symbol for symbol, value in pairs)
        return _array(tuple(islice(genes, length)) for length in arrays["lengths"])

    # What DEAP's operators work with.

    @cached_property
    def pset(self) -> Any:
        """A `deap.gp.PrimitiveSet` of the problem's primitives, its columns, and random constants."""
        alphabet, limit = self.alphabet, self.constant_range
        pset = gp.PrimitiveSet("formula", alphabet.size - 1 - alphabet.first_terminal)
        for primitive in alphabet.primitives:
            pset.addPrimitive(primitive.value, primitive.arity, primitive.name)
        pset.addEphemeralConstant("?", partial(_draw_constant, limit))
        return pset

    @cached_property
    def _nodes(self) -> list[Any]:
        """In the alphabet's order. The last is the class of constants."""
        return [*self.pset.primitives[object], *self.pset.terminals[object]]

    def grow_branch(self, pset: Any, type_: Any) -> Any:
        return gp.genGrow(pset, 0, 2, type_)

    def admits(self, tree: Any) -> bool:
        return len(tree) <= self.max_size and (len(tree) <= self.max_height or tree.height <= self.max_height)

    def to_individual(self, genome: Genome) -> list[Any]:
        tree: list[Any] = gp.PrimitiveTree(
            self._constant(g) if isinstance(g, float) else self._nodes[g] for g in genome
        )
        return tree

    def from_individuals(self, individuals: Sequence[Any]) -> Array:
        symbols = {node.name: symbol for symbol, node in enumerate(self._nodes[:-1])}
        return _array(
            tuple(symbols[node.name] if node.name in symbols else float(node.value) for node in tree)
            for tree in individuals
        )

    def _constant(self, value: float) -> Any:
        node = object.__new__(self._nodes[-1])  # its constructor would draw a value
        node.value = value
        return node

    def violations(self, genome: Genome, memory: Memory) -> Iterator[str]:
        arities = [0 if isinstance(gene, float) else self.alphabet.arities[gene] for gene in genome]
        open_places = 1 + np.cumsum(arities) - np.arange(1, len(genome) + 1)
        if not genome or open_places[-1] or not open_places[:-1].all():
            yield "the genes must spell exactly one tree"
        elif not self.admits(self.to_individual(genome)):
            yield f"a tree may have {self.max_size} nodes and a height of {self.max_height}"

    def describe(self, genome: Genome, memory: Memory) -> str:
        return " ".join(repr(g) if isinstance(g, float) else self.alphabet.write([g]) for g in genome)

    @classmethod
    def strategy(cls) -> SearchStrategy[dict[str, Any]]:
        limits = {
            "first_height": st.integers(1, 3),
            "max_height": st.integers(3, 6),
            "max_size": st.integers(4, 30),
        }
        primitives = st.lists(
            st.sampled_from(["add", "div", "sqrt", "sin", "where"]), min_size=1, unique=True
        )
        tables = {
            "representation": st.fixed_dictionaries(limits),
            "problem": st.fixed_dictionaries({"primitives": primitives}),
        }
        return st.fixed_dictionaries(tables)


def _draw_constant(limit: float) -> float:
    return random.uniform(-limit, limit)  # DEAP's operators run with this generator seeded from the run's


def _array(genomes: Iterable[Genome]) -> Array:
    return np.fromiter(genomes, object)
