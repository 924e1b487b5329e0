"""The operators that make new forms. Each guesses many, and returns the few that refine well."""

from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Memory, Population, Probability, operator
from evoframe_assembly.assembling.products import as_factors
from evoframe_assembly.assembling.sums import as_polynomial, as_sums
from evoframe_assembly.context import at_work
from evoframe_assembly.evolving.edits import Editor
from evoframe_assembly.evolving.growth import Screen
from evoframe_assembly.forms import Sum, Term, columns_in
from evoframe_assembly.refining.relaxing import Freedom
from evoframe_assembly.regimes import Regime
from evoframe_assembly.representation import Forms
from evoframe_assembly.task import Task, best_of

MOST_FREE_COLUMNS, MOST_POLYNOMIAL_COLUMNS = 16, 10


@operator("breed", suits="forms")
@at_work()
def assemble_factors(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    population: Population,
    memory: Memory,
    clock: Clock,
    fragments: Count = 2000,
    rows: Count = 96,
    depth: Count = 3,
    keep: Count = 4,
    afresh: Probability = 0.35,
    dissent: Probability = 0.15,
) -> Array:
    """Assemble a product, powers of the columns times a few fragments, for the target or a part of a form."""
    task = Task(rng, representation, memory, clock, dissent)
    if len(population) and task.rests(0.7):
        return genomes[:0]
    view = task.view(rows)
    guesses: list[Sum] = []
    for part, share in task.parts(genomes, population, view, afresh):
        library = task.library(view, share * fragments, 0.05, part.old)
        columns = task.likeliest_columns(part, min(MOST_FREE_COLUMNS, view.rows // 3))
        guesses += as_factors(part, view, columns, library, rng.random() < 0.5, depth)
    return task.refined(guesses, view, keep)


@operator("breed", suits="forms")
@at_work()
def assemble_terms(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    population: Population,
    memory: Memory,
    clock: Clock,
    fragments: Count = 1500,
    rows: Count = 80,
    depth: Count = 5,
    keep: Count = 4,
    afresh: Probability = 0.5,
    tries: Count = 2,
    dissent: Probability = 0.15,
) -> Array:
    """Assemble sums and ratios of fragments, for the target, a function of it, or a part of a form."""
    task = Task(rng, representation, memory, clock, dissent)
    if task.rests(0.5):
        return genomes[:0]
    view, context = task.view(rows), task.context
    guesses: list[Sum] = []
    for part, share in task.parts(genomes, population, view, afresh):
        plain = rng.choice([0.95, 0.95, 0.7, 0.1 if share < 1 or context.features < 3 else 1.0])
        library = task.library(view, share * fragments, plain, part.old)
        if not task.noisy:
            columns = sorted(columns_in(part.old)) or task.likeliest_columns(part, MOST_POLYNOMIAL_COLUMNS)
            guesses += as_polynomial(part, view, columns, context)
        for _ in range(tries):
            guesses += as_sums(rng, part, library, depth, context)
    return task.refined(guesses, view, keep)


@operator("breed", suits="forms")
@at_work()
def grow(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    population: Population,
    memory: Memory,
    clock: Clock,
    fragments: Count = 1200,
    rows: Count = 96,
    insertions: Count = 3,
    keep: Count = 6,
) -> Array:
    """Insert into each parent the fragments that promise most, at any depth."""
    task = Task(rng, representation, memory, clock)
    empirical = task.regime == Regime.EMPIRICAL
    view = task.view((12 if empirical else 2) * rows)
    screen = Screen(task.library(view, fragments, 0.5), view, task.context)
    guesses: list[Sum] = []
    for genome in task.some(genomes):
        with suppress(ArithmeticError):
            found = (
                []
                if clock.expired
                else screen.insertions(rng, genome.terms, Freedom(int(rng.integers(1, 4))), insertions)
            )
            guesses += [
                guess for insertion in found for guess in screen.guesses(rng, genome.terms, insertion)
            ]
    best = best_of(population, genomes)[0]
    guesses.append((*best.terms, Term(0.0, True)))  # a baseline is the commonest thing to lack
    with suppress(ArithmeticError):
        guesses += screen.extensions(best.terms) if empirical else ()
    return task.refined(guesses, view if task.noisy else task.view(rows), keep)


@operator("breed", suits="forms")
@at_work()
def edit(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    memory: Memory,
    clock: Clock,
    edits: Count = 8,
    rows: Count = 96,
    keep: Count = 5,
) -> Array:
    """Change each parent's structure at random: drop, shift, wrap, reshape, multiply out."""
    task, editor = Task(rng, representation, memory, clock), Editor(rng, representation.grammar)
    guesses = []
    for genome in task.some(genomes):
        for _ in range(edits):
            with suppress(ArithmeticError):
                guesses.append(editor.edited(genome.terms))
    return task.refined(guesses, task.view(rows), keep)
