"""The operators that make new forms. Each guesses many, and returns the few that refine well."""

from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Memory, Population, Probability, operator
from evoframe.formula import Sum, Term
from evoframe_assembly import tuning
from evoframe_assembly.assembling.products import as_factors
from evoframe_assembly.assembling.rationals import as_rational
from evoframe_assembly.assembling.sums import as_sums
from evoframe_assembly.context import at_work
from evoframe_assembly.editing.editor import Editor
from evoframe_assembly.evolving.growth import Screen
from evoframe_assembly.forms import alone
from evoframe_assembly.fragments.atoms import recurring
from evoframe_assembly.refining.relaxing import Freedom
from evoframe_assembly.regimes import Regime
from evoframe_assembly.representation import Forms
from evoframe_assembly.task import Task, best_of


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
    fragments: Count = 1500,
    rows: Count = 96,
    depth: Count = 3,
    keep: Count = 4,
    afresh: Probability = 0.35,
    dissent: Probability = 0.15,
) -> Array:
    """Assemble a product, powers of the columns times a few fragments, for the target or a part of a form."""
    task = Task(rng, representation, memory, clock, dissent)
    if len(population) and task.rests(tuning.FACTORS_REST):
        return genomes[:0]
    view = task.view(rows)
    guesses: list[Sum] = []
    for part, share in task.parts(genomes, population, view, afresh):
        library = task.library(view, share * fragments, tuning.PLAIN_FACTORS, part.old)
        columns = task.likeliest_columns(
            part, min(tuning.MOST_FREE_COLUMNS, view.rows // tuning.ROWS_A_POWER)
        )
        guesses += as_factors(part, view, columns, library, rng.random() < tuning.BY_SIZE_CHANCE, depth)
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
    if task.rests(tuning.TERMS_REST):
        return genomes[:0]
    view, context = task.view(rows), task.context
    guesses: list[Sum] = []
    for part, share in task.parts(genomes, population, view, afresh):
        plain = rng.choice(tuning.PLAIN_TERMS_IF_NARROW if share < 1 else tuning.PLAIN_TERMS)
        library = task.library(view, share * fragments, plain, part.old)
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
    view = task.view((tuning.EMPIRICAL_GROWTH_ROWS if empirical else tuning.GROWTH_ROWS) * rows)
    screen = Screen(task.library(view, task.breadth * fragments, tuning.PLAIN_INSERTIONS), view, task.context)
    guesses: list[Sum] = []
    for genome in task.some(genomes):
        with suppress(ArithmeticError):
            found = (
                []
                if clock.expired
                else screen.insertions(
                    rng,
                    genome.terms,
                    Freedom(int(rng.integers(Freedom.COEFFICIENTS, len(Freedom)))),
                    insertions,
                )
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
def assemble_rational(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    population: Population,
    memory: Memory,
    clock: Clock,
    generation: int,
    rows: Count = 256,
    hosts: Count = 2,
    keep: Count = 2,
) -> Array:
    """Test whether the target or a function of it is exactly a ratio of polynomials."""
    task, context = Task(rng, representation, memory, clock), representation.context
    view, guesses = context.view(rng, rows), list[Sum]()
    forms = [] if task.noisy else [task.host(genomes, best_of(population, genomes)) for _ in range(hosts)]
    if generation == 1:  # the errors near a pole look like noise, and its best form may lack columns
        forms.append(tuple(term for column in context.own_columns for term in alone(column)))
    for host in filter(None, forms):
        with suppress(ArithmeticError):
            guesses += as_rational(rng, host, recurring(host, context, memory), view, context)
    return task.refined(guesses, task.view(rows), keep, Freedom.NONE) if guesses else genomes[:0]


@operator("breed", suits="forms")
@at_work()
def edit(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    population: Population,
    memory: Memory,
    clock: Clock,
    generation: int,
    edits: Count = 60,
    rows: Count = 32,
    keep: Count = 4,
) -> Array:
    """Mutate flat programs in up to `edits` broods of hundreds: for parts of forms, then for the whole."""
    task, best = Task(rng, representation, memory, clock), best_of(population, genomes)
    editor, guesses = Editor(task, rows), list[Sum]()
    broods = task.broods(generation, edits)
    while broods > 0 and not clock.expired:
        host, kind = task.host(genomes, best), rng.random()
        spent = min(broods, tuning.PART_BROODS) if kind < tuning.PARTS_UP_TO else broods
        with suppress(ArithmeticError):
            if kind < tuning.FUNCTIONS_OF_A_PIECE_UP_TO:
                guesses += editor.for_a_piece(host, spent)
            elif kind < tuning.PARTS_UP_TO:
                guesses += editor.for_a_part(host, spent)
            else:
                guesses += editor.for_the_whole(host, [each.terms for each in (*best, *genomes)], spent)
        broods -= spent
    return task.refined(guesses, task.view(tuning.EDITED_ROWS), keep)
