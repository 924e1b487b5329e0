"""Checks that a representation keeps its own invariants, and can travel."""

import copy

import numpy as np

from evoframe.arrays import Array
from evoframe.engine.bridge.individuals import to_genomes, to_individuals
from evoframe.engine.checkpoints.states import pack, unpack
from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.testing.cases import Example, require_valid
from evoframe.testing.contracts import (
    REPEATABLE,
    SHAPES,
    VALID,
    fingerprint,
    no_global_randomness,
    require,
    untouched,
)

ROUND_TRIP = "round trip"


def try_representation(case: Example) -> None:
    with no_global_randomness():
        search, twin = case.search(), case.search()
        genomes = case.genomes(search)
    representation, memory = search.representation, search.state.memory
    is_array = isinstance(genomes, np.ndarray) and len(genomes) == case.size
    require(is_array, SHAPES, f"sample must return an array of {case.size} rows, not {genomes!r:.60}")
    with case.reported(search, genomes):
        require_valid(search, genomes, "it sampled")
        repeated = fingerprint((case.genomes(twin), twin.state.memory)) == fingerprint((genomes, memory))
        require(repeated, REPEATABLE, "start and sample must draw from `rng` alone")
        confined = representation.confine(copy.deepcopy(genomes))
        require(fingerprint(confined) == fingerprint(genomes), VALID, "confine changed a valid genome")
        with untouched(genomes=genomes, memory=memory), no_global_randomness():
            phenotypes = representation.decode(genomes, memory)
            require(len(phenotypes) == len(genomes), SHAPES, "decode must give a phenotype for each genome")
            require(len(phenotypes[np.array([0, 0])]) == 2, SHAPES, "phenotypes must take an index array")
            require(
                isinstance(representation.describe(genomes[0], memory), str),
                SHAPES,
                "describe must give text",
            )
            _round_trips(search, genomes)


def _round_trips(search: Search, genomes: Array) -> None:
    representation, state = search.representation, search.state
    back = to_genomes(search, to_individuals(search, Population.unscored(genomes)))
    detail = "from_individuals must undo to_individual"
    require(fingerprint(back) == fingerprint(genomes), ROUND_TRIP, detail)
    state.population = Population.unscored(genomes)
    back = unpack(pack(state, representation), representation).population.genomes
    require(fingerprint(back) == fingerprint(genomes), ROUND_TRIP, "unpack must undo pack")
