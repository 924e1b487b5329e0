"""Piecewise formulas: the breakpoints, and a formula for each regime."""

from pathlib import Path

from evoframe import Operator, Representation, hookimpl, recipes_in
lazy from evoframe_piecewise.operators import one_piece, search_piece, split_piece
lazy from evoframe_piecewise.pieces import Pieces


@hookimpl
def evoframe_representations() -> list[type[Representation]]:
    return [Pieces]


@hookimpl
def evoframe_operators() -> list[Operator]:
    return [one_piece, split_piece, search_piece]


@hookimpl
def evoframe_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).with_name("recipes"))
