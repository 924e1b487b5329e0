"""Fits the parameters of a formula that the user gives, and searches for any parts of it that are marked."""

from pathlib import Path

from evoframe import Operator, Representation, hookimpl, recipes_in
lazy from evoframe_given.starts import Parameters, restart
lazy from evoframe_given.templates.operators import guess_holes, search_holes, snap_holes
lazy from evoframe_given.templates.problem import Fillings


@hookimpl
def evoframe_representations() -> list[type[Representation]]:
    return [Parameters, Fillings]


@hookimpl
def evoframe_operators() -> list[Operator]:
    return [restart, guess_holes, search_holes, snap_holes]


@hookimpl
def evoframe_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).with_name("recipes"))
