"""Textbook curves as an MHC set: as the whole formula, as a part of one, and in a formula's residuals."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from evoframe import Array, Clock, Count, Dataset, Memory, Population, operator
from evoframe.formula import Curve, Sum, Term, Variable, fit_curves, from_tree
from evoframe_assembly import tuning
from evoframe_assembly.context import Context, at_work
from evoframe_assembly.forms import columns_in
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining.batches import Batch, values_of
from evoframe_assembly.refining.refiner import Refiner
from evoframe_assembly.representation import Forms, genomes_of
from evoframe_assembly.subproblems import Subproblem, added_to, whole
from evoframe_assembly.task import Task, best_of, is_fresh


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
    if len(representation.context.own_columns) <= tuning.NARROW:
        for loss in problem.objective.likelihood.extremes:
            context = representation.context.under_only(loss)
            view = context.view(rng, rows)
            for column in () if clock.expired else context.varying:
                found += _with_curves(rng, problem.knowledge.curves, whole(view, (), context), view, column)
    return genomes_of(found)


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
    if not known or not task.context.varying or task.rests(tuning.CURVES_REST):
        return genomes[:0]
    view, guesses = task.view(rows), list[Sum]()
    order = np.argsort([curve.rarity for curve in known] - rng.gumbel(size=len(known)))
    for part, _ in task.parts(genomes, population, view, tuning.CURVES_AFRESH):
        if len(columns := columns_in(part.old)) <= tuning.NARROW:
            (column,) = (
                task.likeliest_columns(part, 1) if not columns else rng.choice(sorted(columns), 1).tolist()
            )
            guesses = _with_curves(rng, [known[i] for i in order[:curves]], part, view, column)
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
    looks: Count = 2,
) -> Array:
    """Add waves, peaks or kinks to a good form or a baseline, where its residuals on all rows show them.

    Outliers count too: neighbours that deviate together are structure.
    """
    task, columns = Task(rng, representation, memory, clock), representation.context.own_columns
    components = [curve for curve in task.context.problem.knowledge.curves if curve.component]
    if not (components and columns and (task.noisy or len(columns) <= tuning.NARROW)):
        return genomes[:0]
    context, best = representation.context.under_best(memory, outliers=True), best_of(population, genomes)[0]
    column, hosts, found = columns[rng.integers(len(columns))], list[Sum](), list[Sum]()
    if is_fresh(memory, "read", representation.flat([best]).skeletons[0], looks * len(columns)):
        hosts.append(best.terms)
    elif not task.rests(1) and rng.random() < tuning.PARENT_READ_CHANCE:
        hosts.append(genomes[rng.integers(len(genomes))].terms)
    # The best form may already imitate them, and leave nothing to read.
    if len(columns) == 1 and is_fresh(memory, "baselines", 0, looks):
        plain = [curve for curve in context.problem.knowledge.curves if curve.baseline]
        hosts += _with_curves(rng, plain, whole(context.data, (), context), context.data, column)
        hosts.append((Term(0.0, True),))
    for host, component in product(hosts, components):
        with suppress(ArithmeticError):
            found += [] if clock.expired else _added_while_it_pays(rng, host, component, column, context)
    return genomes_of([*found, *Refiner(rng, context, memory, clock).polish(found)])


def _added_while_it_pays(
    rng: np.random.Generator, form: Sum, component: Curve, column: int, context: Context
) -> Iterator[Sum]:
    """The form with one such component, with two, and so on, each time fitted as a whole."""
    data = context.data
    loss = context.loss.mean(data.target, values_of(form, data, context), data.weights)
    for _ in range(tuning.MOST_COMPONENTS):
        if not (guesses := _with_curves(rng, [component], added_to(form, data, context), data, column)):
            return
        batch = Batch.of(guesses, context)
        before, (loss,) = loss, batch.fitted(data, *tuning.TRIAL_FIT)
        price = tuning.COMPONENT_CONSTANTS * context.constant_nats(min(before, loss), data.rows)
        pays = data.rows / 2 * np.log(before / max(loss, context.floor)) > price
        # Enough peaks imitate any smooth curve, digit by digit.
        is_patch = before < tuning.PRECISE * context.baseline and batch.complexities[0] > tuning.LONGEST_LAW
        if is_patch or not (pays and (form := batch.form(0))):
            return
        yield form


def _with_curves(
    rng: np.random.Generator,
    curves: Sequence[Curve],
    part: Subproblem,
    view: Dataset,
    column: int,
) -> list[Sum]:
    """The whole form, with each curve in one column fitted as the part."""

    def forms(data: Dataset) -> Iterator[Sum]:
        for curve, parameters, _ in fit_curves(rng, curves, data):
            with suppress(ArithmeticError):
                yield normal(part.put(from_tree(curve.tree(Variable(column), parameters))))

    known = np.isfinite(part.target * part.root_weights**2) & (part.root_weights**2 > 0)
    data = Dataset(view.columns[[column]], part.target, part.root_weights**2, ("x",))
    return list(filter(None, forms(data.take(known)))) if known.any() else []
