"""Classic evolutionary algorithms: vectors, permutations, DEAP's trees, and the selections that all share."""

from collections import ChainMap
from collections.abc import Mapping

from evoframe import Operator, hookimpl
from evoframe_classic import selections
from evoframe_classic.stock import StockOperators


@hookimpl
def evoframe_operators() -> Mapping[str, Operator]:
    modules = (selections,)
    ours = {name: part for m in modules for name, part in vars(m).items() if isinstance(part, Operator)}
    return ChainMap(StockOperators(), ours)  # type: ignore[arg-type]
