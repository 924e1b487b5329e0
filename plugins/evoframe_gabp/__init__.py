"""Heuristic genetic back-propagation by sample division, which trains feed-forward networks."""

from pathlib import Path

from evoframe import Fitness, Model, Operator, Representation, hookimpl, recipes_in
lazy from evoframe_gabp.division import sample_division
lazy from evoframe_gabp.estimators import GeneticBPClassifier, GeneticBPRegressor
lazy from evoframe_gabp.model import Network
lazy from evoframe_gabp.problem import log_network_error, network_error
lazy from evoframe_gabp.training import bp_plus, train_network
lazy from evoframe_gabp.variation import mark_cells, renew_unit, unvisited_immigrants
lazy from evoframe_gabp.weights import Weights

__all__ = ["GeneticBPClassifier", "GeneticBPRegressor", "Network"]


@hookimpl
def evoframe_representations() -> list[type[Representation]]:
    return [Weights]


@hookimpl
def evoframe_operators() -> list[Operator]:
    return [sample_division, unvisited_immigrants, mark_cells, renew_unit, bp_plus, train_network]


@hookimpl
def evoframe_fitnesses() -> list[Fitness]:
    return [network_error, log_network_error]


@hookimpl
def evoframe_models() -> list[type[Model]]:
    return [Network]


@hookimpl
def evoframe_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
