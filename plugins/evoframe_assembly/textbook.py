"""Textbook curves as an MHC set: as the whole formula, as a part of one, and in a formula's residuals."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Dataset, Memory, Population, operator
from evoframe.formula import SQUARED, Curve, Variable, fit_curves
from evoframe_assembly.forms import Sum, columns_in
from evoframe_assembly.normalising import normal
from evoframe_assembly.parts import Part, added_to, whole
from evoframe_assembly.refining import Refinery
from evoframe_assembly.relaxing import Freedom
from evoframe_assembly.representation import Forms, to_genomes
from evoframe_assembly.trees import from_tree
from evoframe_assembly.workbench import Workbench, at_work
from evoframe_assembly.workshop import Workshop, best_of, is_fresh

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
    problem, found = representation.bench.problem, list[Sum]()
    if len(representation.bench.own_columns) <= NARROW:
        for loss in problem.objective.likelihood.extremes:
            bench = representation.bench.under_only(loss)
            view = bench.view(rng, rows)
            for column in () if clock.expired else bench.varying:
                found += _with_curves(
                    rng, problem.knowledge.curves, whole(view, (), bench), view, column, bench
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
    shop, known = Workshop(rng, representation, memory, clock), representation.bench.problem.knowledge.curves
    if not known or not shop.bench.varying or shop.rests(0.5):
        return genomes[:0]
    view, guesses = shop.view(rows), list[Sum]()
    order = np.argsort([curve.rarity for curve in known] - rng.gumbel(size=len(known)))
    for part, _ in shop.parts(genomes, population, view, afresh=0.2):
        if len(columns := columns_in(part.old)) <= NARROW:
            (column,) = (
                shop.likeliest_columns(part, 1) if not columns else rng.choice(sorted(columns), 1).tolist()
            )
            guesses = _with_curves(rng, [known[i] for i in order[:curves]], part, view, column, shop.bench)
            break
    return shop.refined(guesses, view, keep)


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
    components = [curve for curve in representation.bench.problem.knowledge.curves if curve.component]
    shop, best = Workshop(rng, representation, memory, clock), best_of(population, genomes)[0]
    columns = representation.bench.own_columns
    if not (components and columns and (shop.noisy or len(columns) <= NARROW)):
        return genomes[:0]
    host = (
        best if is_fresh(memory, "read", best, looks * len(columns)) else genomes[rng.integers(len(genomes))]
    )
    if host is not best and (shop.rests(1) or rng.random() < 0.5):
        return genomes[:0]
    bench, guesses = representation.bench.under_best(memory, outliers=True), list[Sum]()
    with suppress(ArithmeticError):
        part = added_to(host.terms, bench.data, bench)
        guesses = _with_curves(rng, components, part, bench.data, columns[rng.integers(len(columns))], bench)
    return to_genomes(Refinery(rng, bench, memory, clock).refine(guesses, bench.data, keep, (Freedom.NONE,)))


def _with_curves(
    rng: np.random.Generator,
    curves: Sequence[Curve],
    part: Part,
    view: Dataset,
    column: int,
    bench: Workbench,
) -> list[Sum]:
    """The whole form, with each curve in one column fitted as the part."""

    def forms(data: Dataset) -> Iterator[Sum]:
        for curve, parameters, _ in fit_curves(rng, curves, data, SQUARED):
            with suppress(ArithmeticError):
                yield normal(part.put(from_tree(curve.tree(Variable(column), parameters))))

    known = np.isfinite(part.target * part.roots**2) & (part.roots**2 > 0)
    data = Dataset(view.columns[[column]], part.target, part.roots**2, ("x",))
    return list(filter(None, forms(data.take(known)))) if known.any() else []
