"""Forms that every search should see at its start: linear ones, and the user's hints."""

from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Memory, operator
from evoframe.formula import Sum, Term, fitted_hint, from_tree
from evoframe_assembly import tuning
from evoframe_assembly.assembling.sums import as_linear, as_straightened
from evoframe_assembly.context import at_work
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining.refiner import Refiner
from evoframe_assembly.refining.relaxing import Freedom
from evoframe_assembly.representation import Forms, genomes_of


@operator("breed", suits="forms")
@at_work()
def assemble_linear(
    rng: np.random.Generator, genomes: Array, *, representation: Forms, terms: Count = 40
) -> Array:
    """Assemble linear formulas column by column, so that no result is much worse than linear regression."""
    context = representation.context
    return genomes_of(
        normal(form) or (Term(0.0),) for form in as_linear(context.data, context.own_columns, terms)
    )


@operator("breed", suits="forms")
@at_work()
def straighten(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    memory: Memory,
    clock: Clock,
    most_columns: Count = 2,
) -> Array:
    """On a narrow table, try the axes on which the target would plot as a straight line."""
    found: list[Sum] = []
    if len(representation.context.varying) <= most_columns:
        for loss in representation.context.problem.objective.likelihood.extremes:
            context = representation.context.under_only(loss)
            view, refiner = context.view(rng, tuning.STRAIGHTENED_ROWS), Refiner(rng, context, memory, clock)
            found += refiner.refine(
                as_straightened(view, context), view, tuning.STRAIGHTENED_KEPT, Freedom.NONE
            )
    return genomes_of(found)


@operator("breed", suits="forms")
@at_work()
def try_hints(rng: np.random.Generator, genomes: Array, *, representation: Forms) -> Array:
    """Fit each hint as it stands, scaled, and scaled with an offset, from starts that suit the data."""
    problem, found = representation.context.problem, []
    for tree in (*problem.hints, *problem.knowledge.unit_fragments):
        with suppress(ArithmeticError):
            found.append(normal(from_tree(fitted_hint(problem.objective, tree))))
    return genomes_of(filter(None, found))
