"""IFDA, immune formula discovery: prefix-coded antibodies that inherit short MHC fragments."""

from pathlib import Path

from evoframe import Operator, Representation, hookimpl, recipes_in
lazy from evoframe_ifda.antibodies import Antibodies, hinted_antibodies
lazy from evoframe_ifda.grafting import mhc_insert, mhc_replace
lazy from evoframe_ifda.renewal import renew_mhc, renew_pool
lazy from evoframe_ifda.variation import antibody_exchange, antibody_mutation, antibody_shift


@hookimpl
def evoframe_representations() -> list[type[Representation]]:
    return [Antibodies]


@hookimpl
def evoframe_operators() -> list[Operator]:
    return [
        hinted_antibodies,
        renew_mhc,
        renew_pool,
        antibody_mutation,
        mhc_replace,
        mhc_insert,
        antibody_shift,
        antibody_exchange,
    ]


@hookimpl
def evoframe_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).with_name("recipes"))
