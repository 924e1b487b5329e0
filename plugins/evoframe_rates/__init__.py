"""Differential equations from time courses: the weak form proposes, and shooting fits and chooses."""

from pathlib import Path

from evoframe import Fitness, Model, Operator, Representation, hookimpl, recipes_in
lazy from evoframe_rates.given import GivenSystems, restart_rates
lazy from evoframe_rates.integration import SolutionWarning
lazy from evoframe_rates.model import RatesModel
lazy from evoframe_rates.operators import (
    course_evidence,
    distinct_systems,
    regress_rates,
    search_rates,
    weak_form,
)
lazy from evoframe_rates.representation import Systems

__all__ = ["RatesModel", "SolutionWarning"]


@hookimpl
def evoframe_representations() -> list[type[Representation]]:
    return [Systems, GivenSystems]


@hookimpl
def evoframe_operators() -> list[Operator]:
    return [weak_form, regress_rates, search_rates, distinct_systems, restart_rates]


@hookimpl
def evoframe_fitnesses() -> list[Fitness]:
    return [course_evidence]


@hookimpl
def evoframe_models() -> list[type[Model]]:
    return [RatesModel]


@hookimpl
def evoframe_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).with_name("recipes"))
