"""Fits the parameters of a formula that the user gives, with no starting values."""

from pathlib import Path

from evoframe import Operator, Representation, hookimpl, recipes_in
from evoframe_given.starts import Parameters, restart


@hookimpl
def evoframe_representations() -> list[type[Representation]]:
    return [Parameters]


@hookimpl
def evoframe_operators() -> list[Operator]:
    return [restart]


@hookimpl
def evoframe_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).with_name("recipes"))
