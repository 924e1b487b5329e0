"""Forms as genomes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from evoframe import Array, Memory, Representation, to_genomes
from evoframe.formula import GROUP, Block, Factor, FormulaProblem, Programs, Sum, Term, group, write
from evoframe_assembly.context import Context
from evoframe_assembly.forms import columns_in, sums_in
from evoframe_assembly.fragments.atoms import packed, remembered, unpacked
from evoframe_assembly.fragments.grammar import Grammar
from evoframe_assembly.refining.batches import Batch


class Forms(Representation):
    """Sums of products of powers, with sums inside functions and brackets: formulas as people write them."""

    name = "forms"
    kinds = frozenset({"formula"})
    problem_type = FormulaProblem

    def __init__(self, problem: FormulaProblem) -> None:
        self.context = Context(problem)
        self.grammar = Grammar(self.context)

    def sample(self, rng: np.random.Generator, count: int, memory: Memory) -> Array:
        """The best constant, then single columns."""
        constant = Term(self.context.problem.objective.constant.value, True)
        singles = (
            Term(factors=(Factor(c),)) for c in rng.choice(self.context.varying or [0], count).tolist()
        )
        return genomes_of((term,) for term in [constant, *singles][:count])

    def decode(self, genomes: Array, memory: Memory) -> Programs:
        return self.context.problem.programs([self.context.tree(genome.terms) for genome in genomes])

    def flat(self, genomes: Iterable[Block]) -> Batch:
        return Batch.of([genome.terms for genome in genomes], self.context)

    def details(self, memory: Memory) -> dict[str, list[dict[str, Any]]]:
        fragments = remembered(memory, "mhc")
        rows = [{"fragment": self.describe(group(Term(factors=(Factor(f),))), memory)} for f in fragments]
        return {"Strongest fragments": rows} if rows else {}

    def to_individual(self, genome: Block) -> list[Any]:
        return list(genome.terms)

    def from_individuals(self, individuals: Sequence[Any]) -> Array:
        return genomes_of(map(tuple, individuals))

    def pack(self, genomes: Array) -> Memory:
        return {"forms": packed(genomes.tolist())}

    def unpack(self, arrays: Memory) -> Array:
        return to_genomes(unpacked(arrays["forms"]))

    def violations(self, genome: Any, memory: Memory) -> Iterator[str]:
        if not isinstance(genome, Block) or genome.function != GROUP:
            yield "a genome is a group of terms"
            return
        if not all(terms for _, terms in sums_in(genome.terms)):
            yield "no sum is empty"
        if not columns_in(genome.terms) <= set(range(self.context.features)):
            yield "every column is in the data"

    def describe(self, genome: Block, memory: Memory) -> str:
        context = self.context
        return write(context.tree(genome.terms), context.problem.data.names, context.primitives)


def genomes_of(forms: Iterable[Sum]) -> Array:
    return to_genomes(group(*form) for form in forms)
