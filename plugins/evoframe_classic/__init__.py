"""Classic evolutionary algorithms: vectors, permutations, DEAP's trees, and the selections that all share."""

from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path

from evoframe import Operator, Representation, hookimpl, recipes_in
lazy from evoframe_classic import (
    cma,
    crossovers,
    differential,
    lexicase,
    mutations,
    orderings,
    selections,
    swarm,
)
lazy from evoframe_classic.mixed import Mixed
lazy from evoframe_classic.stock import StockOperators
lazy from evoframe_classic.trees import Trees
lazy from evoframe_classic.vectors import Bits, Integers, Permutation, Reals


@hookimpl
def evoframe_representations() -> list[type[Representation]]:
    return [Reals, Integers, Bits, Mixed, Permutation, Trees]


@hookimpl
def evoframe_operators() -> Mapping[str, Operator]:
    modules = selections, lexicase, crossovers, mutations, orderings, cma, differential, swarm
    ours = {name: part for m in modules for name, part in vars(m).items() if isinstance(part, Operator)}
    return ChainMap(StockOperators(), ours)  # type: ignore[arg-type]


@hookimpl
def evoframe_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
