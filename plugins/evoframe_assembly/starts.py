"""Forms that every search should see at its start: linear ones, and the user's hints."""

from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Memory, operator
from evoframe.formula import fitted_hint
from evoframe_assembly.forms import Sum, Term
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining import Refinery
from evoframe_assembly.relaxing import Freedom
from evoframe_assembly.representation import Forms, to_genomes
from evoframe_assembly.sums import as_linear, as_straightened
from evoframe_assembly.trees import from_tree
from evoframe_assembly.workbench import at_work


@operator("breed", suits="forms")
@at_work()
def assemble_linear(
    rng: np.random.Generator, genomes: Array, *, representation: Forms, terms: Count = 40
) -> Array:
    """Assemble linear formulas column by column, so that no result is much worse than linear regression."""
    bench = representation.bench
    return to_genomes(normal(form) or (Term(0.0),) for form in as_linear(bench.data, terms))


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
    if len(representation.bench.varying) <= most_columns:
        for loss in representation.bench.problem.objective.likelihood.extremes:
            bench = representation.bench.under_only(loss)
            view, refinery = bench.view(rng, 256), Refinery(rng, bench, memory, clock)
            found += refinery.refine(as_straightened(view, bench), view, 6, (Freedom.NONE,))
    return to_genomes(found)


@operator("breed", suits="forms")
@at_work()
def try_hints(rng: np.random.Generator, genomes: Array, *, representation: Forms) -> Array:
    """Fit each hint as it stands, scaled, and scaled with an offset, from starts that suit the data."""
    problem, found = representation.bench.problem, []
    for tree in (*problem.hints, *problem.knowledge.unit_fragments):
        with suppress(ArithmeticError):
            found.append(normal(from_tree(fitted_hint(problem.objective, tree))))
    return to_genomes(filter(None, found))
