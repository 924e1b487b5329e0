"""The default search: formulas assembled from fragments by least squares, and evolved from there."""

from pathlib import Path

from evoframe import Operator, Representation, hookimpl, recipes_in
from evoframe_assembly.assembling.starts import assemble_linear, straighten, try_hints
from evoframe_assembly.assembling.textbook import insert_curves, read_residuals, try_curves
from evoframe_assembly.evolving.diagnosis import diagnose
from evoframe_assembly.evolving.selection import best_for_size, least_explored, mhc_feedback
from evoframe_assembly.evolving.substitutions import find_substitutions
from evoframe_assembly.finishing.simplifying import simplify
from evoframe_assembly.operators import assemble_factors, assemble_rational, assemble_terms, edit, grow
from evoframe_assembly.representation import Forms


@hookimpl
def evoframe_representations() -> list[type[Representation]]:
    return [Forms]


@hookimpl
def evoframe_operators() -> list[Operator]:
    return [
        assemble_linear,
        straighten,
        try_hints,
        try_curves,
        insert_curves,
        read_residuals,
        diagnose,
        find_substitutions,
        assemble_factors,
        assemble_terms,
        assemble_rational,
        grow,
        edit,
        least_explored,
        best_for_size,
        mhc_feedback,
        simplify,
    ]


@hookimpl
def evoframe_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).with_name("recipes"))
