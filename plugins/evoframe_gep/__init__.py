"""GEP, gene expression programming: chromosomes of linked genes, each read level by level."""

from pathlib import Path

from evoframe import Operator, Representation, hookimpl, recipes_in
lazy from evoframe_gep.chromosomes import Chromosomes
lazy from evoframe_gep.mutation import constant_mutation, dc_mutation, gep_mutation
lazy from evoframe_gep.rearrangement import (
    dc_inversion,
    dc_transposition,
    gene_transposition,
    gep_inversion,
    is_transposition,
    ris_transposition,
)
lazy from evoframe_gep.recombination import (
    gene_recombination,
    one_point_recombination,
    two_point_recombination,
)


@hookimpl
def evoframe_representations() -> list[type[Representation]]:
    return [Chromosomes]


@hookimpl
def evoframe_operators() -> list[Operator]:
    return [
        gep_mutation,
        dc_mutation,
        constant_mutation,
        gep_inversion,
        is_transposition,
        ris_transposition,
        dc_transposition,
        dc_inversion,
        gene_transposition,
        one_point_recombination,
        two_point_recombination,
        gene_recombination,
    ]


@hookimpl
def evoframe_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).with_name("recipes"))
