"""Textbook curves as an MHC set: as the whole formula, as a part of one, and in a formula's residuals."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Dataset, Memory, Population, operator
from evoframe.formula import Curve, Sum, Variable, fit_curves, from_tree
from evoframe_assembly.assembling.subproblems import Subproblem, added_to, whole
from evoframe_assembly.context import Context, at_work
from evoframe_assembly.forms import columns_in
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining.refiner import Refiner
from evoframe_assembly.refining.relaxing import Freedom
from evoframe_assembly.representation import Forms, to_genomes
from evoframe_assembly.task import Task, best_of, is_fresh

NARROW = 2
"""With no more columns, a curve in one of them is likely to be most of the answer."""


@operator("breed", suits="forms")
@at_work()
def try_curves(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    clock: Clock,
    rows: Count = 300,
) -> Array:
    """On a narrow table, fit every textbook curve to each column, under even and proportional noise."""
    problem, found = representation.context.problem, list[Sum]()
    if len(representation.context.own_columns) <= NARROW:
        for loss in problem.objective.likelihood.extremes:
            context = representation.context.under_only(loss)
            view = context.view(rng, rows)
            for column in () if clock.expired else context.varying:
                found += _with_curves(
                    rng, problem.knowledge.curves, whole(view, (), context), view, column, context
                )
    return to_genomes(found)


@operator("breed", suits="forms")
@at_work()
def insert_curves(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    population: Population,
    memory: Memory,
    clock: Clock,
    curves: Count = 6,
    rows: Count = 96,
    keep: Count = 3,
) -> Array:
    """Put a few textbook curves, the common ones most often, in place of a factor or some terms of a form."""
    task, known = Task(rng, representation, memory, clock), representation.context.problem.knowledge.curves
    if not known or not task.context.varying or task.rests(0.5):
        return genomes[:0]
    view, guesses = task.view(rows), list[Sum]()
    order = np.argsort([curve.rarity for curve in known] - rng.gumbel(size=len(known)))
    for part, _ in task.parts(genomes, population, view, afresh=0.2):
        if len(columns := columns_in(part.old)) <= NARROW:
            (column,) = (
                task.likeliest_columns(part, 1) if not columns else rng.choice(sorted(columns), 1).tolist()
            )
            guesses = _with_curves(rng, [known[i] for i in order[:curves]], part, view, column, task.context)
            break
    return task.refined(guesses, view, keep)


@operator("breed", suits="forms")
@at_work()
def read_residuals(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    population: Population,
    memory: Memory,
    clock: Clock,
    looks: Count = 3,
    keep: Count = 3,
) -> Array:
    """Add a wave, a peak or a kink to a good form, where its residuals on all rows show one.

    Outliers count too: neighbours that deviate together are structure.
    """
    components = [curve for curve in representation.context.problem.knowledge.curves if curve.component]
    task, best = Task(rng, representation, memory, clock), best_of(population, genomes)[0]
    columns = representation.context.own_columns
    if not (components and columns and (task.noisy or len(columns) <= NARROW)):
        return genomes[:0]
    host = (
        best
        if is_fresh(memory, "read", representation.flat([best]).skeletons[0], looks * len(columns))
        else genomes[rng.integers(len(genomes))]
    )
    if host is not best and (task.rests(1) or rng.random() < 0.5):
        return genomes[:0]
    context, guesses = representation.context.under_best(memory, outliers=True), list[Sum]()
    with suppress(ArithmeticError):
        part = added_to(host.terms, context.data, context)
        guesses = _with_curves(
            rng, components, part, context.data, columns[rng.integers(len(columns))], context
        )
    return to_genomes(Refiner(rng, context, memory, clock).refine(guesses, context.data, keep, Freedom.NONE))


def _with_curves(
    rng: np.random.Generator,
    curves: Sequence[Curve],
    part: Subproblem,
    view: Dataset,
    column: int,
    context: Context,
) -> list[Sum]:
    """The whole form, with each curve in one column fitted as the part."""

    def forms(data: Dataset) -> Iterator[Sum]:
        for curve, parameters, _ in fit_curves(rng, curves, data):
            with suppress(ArithmeticError):
                yield normal(part.put(from_tree(curve.tree(Variable(column), parameters))))

    known = np.isfinite(part.target * part.root_weights**2) & (part.root_weights**2 > 0)
    data = Dataset(view.columns[[column]], part.target, part.root_weights**2, ("x",))
    return list(filter(None, forms(data.take(known)))) if known.any() else []
