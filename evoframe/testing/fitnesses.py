"""Checks a fitness, as the loop calls it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.engine.bridge.batch import as_costs
from evoframe.engine.bridge.lifting import evaluate_each, unwrap
from evoframe.engine.bridge.toolbox import toolbox_for
from evoframe.engine.search import Search
from evoframe.errors import PluginError
from evoframe.parts.operator import Fitness
from evoframe.testing.cases import Case
from evoframe.testing.contracts import REPEATABLE, SHAPES, Breach, no_global_randomness, require, untouched

INDEPENDENT = "each row by itself"


def try_fitness(fitness: Fitness, case: Case, parameters: Mapping[str, Any]) -> None:
    search = case.search(fitness, parameters)
    genomes = case.genomes(search)
    with case.reported(search, genomes, parameters):
        costs = _costs(search, genomes)
        again = _costs(search, genomes)
        require(np.array_equal(costs, again), REPEATABLE, f"it gave {costs.tolist()}, then {again.tolist()}")
        # The loop scores in chunks of any size.
        alone = _costs(search, genomes[-1:])
        detail = f"the last genome costs {alone[0].tolist()} alone, and {costs[-1].tolist()} with the others"
        require(alone.shape[1] == costs.shape[1] and np.allclose(alone, costs[-1]), INDEPENDENT, detail)


def _costs(search: Search, genomes: Array) -> Floats:
    toolbox = toolbox_for(search)
    phenotypes = search.representation.decode(genomes.copy(), search.state.memory)
    with untouched(phenotypes=phenotypes, data=search.data), no_global_randomness():
        batch = unwrap(toolbox.evaluate)
        values = batch.apply(phenotypes) if batch else evaluate_each(toolbox, phenotypes, genomes)
    try:
        return as_costs(values, len(genomes), search)
    except PluginError as error:
        raise Breach(SHAPES, str(error)) from None
