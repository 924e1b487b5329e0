"""Checks a fitness, as the loop calls it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats
from evoframe.engine.bridge.lifting import unwrap
from evoframe.engine.scores import scores_of_batch, scores_of_each
from evoframe.engine.scoring.evaluator import one_by_one
from evoframe.engine.search import Search
from evoframe.engine.toolbox import toolbox_for
from evoframe.errors import PluginError
from evoframe.parts.operator import Fitness
from evoframe.parts.parameters import supplied
from evoframe.testing.cases import Example
from evoframe.testing.contracts import REPEATABLE, SHAPES, Breach, no_global_randomness, require, untouched

INDEPENDENT = "each row by itself"


def try_fitness(fitness: Fitness, case: Example, parameters: Mapping[str, Any]) -> None:
    search = case.search(fitness, parameters)
    genomes = case.genomes(search)
    with case.reported(search, genomes, parameters):
        costs = _costs(search, genomes)
        again = _costs(search, genomes)
        require(np.array_equal(costs, again), REPEATABLE, f"it gave {costs.tolist()}, then {again.tolist()}")
        if "rng" not in supplied(fitness):  # the loop scores any other in chunks of any size
            alone = _costs(search, genomes[-1:])
            detail = (
                f"the last genome costs {alone[0].tolist()} alone, and {costs[-1].tolist()} with the others"
            )
            require(alone.shape[1] == costs.shape[1] and np.allclose(alone, costs[-1]), INDEPENDENT, detail)


def _costs(search: Search, genomes: Array) -> Floats:
    toolbox, fitness = toolbox_for(search), search.fitness.part
    phenotypes = search.representation.decode(genomes.copy(), search.state.memory)
    rng = {"rng": np.random.default_rng(search.seed)} if "rng" in supplied(fitness) else {}
    with untouched(phenotypes=phenotypes, data=search.data), no_global_randomness():
        if batch := unwrap(toolbox.evaluate):
            returned, read = batch.apply(phenotypes, **rng), scores_of_batch
        else:
            each = one_by_one(phenotypes, fitness)
            returned, read = [toolbox.evaluate(one, **rng) for one in each], scores_of_each
    try:
        return read(returned, genomes, search).costs
    except PluginError as error:
        raise Breach(SHAPES, str(error)) from None
