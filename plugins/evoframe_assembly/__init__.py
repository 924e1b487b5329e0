"""The default search: formulas assembled from fragments by least squares, and evolved from there."""

from pathlib import Path

from evoframe import Operator, Representation, hookimpl, recipes_in
lazy from evoframe_assembly.assembling.starts import assemble_linear, straighten, try_hints
lazy from evoframe_assembly.assembling.textbook import insert_curves, read_residuals, try_curves
lazy from evoframe_assembly.evolving.diagnosis import diagnose
lazy from evoframe_assembly.evolving.selection import best_for_size, least_explored, mhc_feedback
lazy from evoframe_assembly.evolving.substitutions import find_substitutions
lazy from evoframe_assembly.finishing.simplifying import simplify
lazy from evoframe_assembly.operators import assemble_factors, assemble_rational, assemble_terms, edit, grow
lazy from evoframe_assembly.representation import Forms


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
