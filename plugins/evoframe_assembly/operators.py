"""The operators that make new forms. Each guesses many, and returns the few that refine well."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Dataset, Memory, Population, Probability, operator, ranking
from evoframe_assembly.assembly import as_factors, as_polynomial, as_sums
from evoframe_assembly.atoms import relevance
from evoframe_assembly.edits import Editor
from evoframe_assembly.forms import Sum, columns_in
from evoframe_assembly.growth import Screen
from evoframe_assembly.library import Library
from evoframe_assembly.parts import Part, part_of, whole
from evoframe_assembly.refining import Refinery, is_noisy
from evoframe_assembly.relaxing import Freedom
from evoframe_assembly.representation import Forms, to_genomes
from evoframe_assembly.workbench import Workbench, at_work

MOST_FREE_COLUMNS = 16
NOISY_ROWS = 512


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
) -> Array:
    """Assemble a product, powers of the columns times a few fragments, for the target or a part of a form."""
    bench = representation.bench.without_outliers(memory)
    view = _view(rng, bench, memory, rows)
    guesses: list[Sum] = []
    for part, share in _parts(rng, genomes, population, view, bench, afresh, is_noisy(memory)):
        library = Library(
            rng, representation.grammar, memory, view, int(share * fragments) + 1, 0.05, part.old
        )
        columns = _likeliest(rng, bench, memory, part, min(MOST_FREE_COLUMNS, view.rows // 3))
        guesses += as_factors(part, view, columns, library, rng.random() < 0.5, depth)
    return to_genomes(Refinery(rng, bench, memory, clock).refine(guesses, view, keep))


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
) -> Array:
    """Assemble sums and ratios of fragments, for the target, a function of it, or a part of a form."""
    bench = representation.bench.without_outliers(memory)
    view = _view(rng, bench, memory, rows)
    guesses: list[Sum] = []
    for part, share in _parts(rng, genomes, population, view, bench, afresh, is_noisy(memory)):
        plain = rng.choice([0.95, 0.95, 0.7, 0.1 if share < 1 or bench.features < 3 else 1.0])
        library = Library(
            rng, representation.grammar, memory, view, int(share * fragments) + 1, plain, part.old
        )
        if not is_noisy(memory):
            guesses += as_polynomial(
                part, view, sorted(columns_in(part.old)) or _likeliest(rng, bench, memory, part, 10), bench
            )
        for _ in range(tries):
            guesses += as_sums(rng, part, library, depth, bench)
    return to_genomes(Refinery(rng, bench, memory, clock).refine(guesses, view, keep))


def _likeliest(
    rng: np.random.Generator, bench: Workbench, memory: Memory, part: Part, count: int
) -> list[int]:
    chances = relevance(bench, memory, columns_in(part.old)) * rng.lognormal(0, 0.5, bench.features)
    return sorted(np.argsort(-chances)[:count].tolist())


def _view(rng: np.random.Generator, bench: Workbench, memory: Memory, rows: int) -> Dataset:
    """A few rows will do to test an exact law, but under noise the evidence is in their number."""
    if is_noisy(memory):
        return bench.view(rng, max(rows, NOISY_ROWS))
    return bench.view(rng, rows, relative=rng.random() < 0.45)


def _parts(
    rng: np.random.Generator,
    parents: Array,
    population: Population,
    view: Dataset,
    bench: Workbench,
    afresh: float,
    noisy: bool,
) -> Iterator[tuple[Part, float]]:
    """The whole target, or parts of parents and of the best, each with its share of the work."""
    best = (population.genomes[ranking(population.costs)] if len(population) else parents)[: len(parents)]
    hosts, spent = [*parents, *best], 0.0
    while spent < 1:
        share = 1.0
        with suppress(ArithmeticError):
            if not spent and rng.random() < afresh:
                part = whole(view, best[0].terms if noisy else (), bench)
            else:
                part = part_of(rng, hosts[rng.integers(len(hosts))].terms, view, bench, noisy)
                share = {1: 0.34, 2: 0.5}.get(len(columns_in(part.old)), 1.0)
            yield part, share
        spent += share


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
    rows: Count = 512,
    trial_rows: Count = 96,
    insertions: Count = 3,
    keep: Count = 6,
) -> Array:
    """Insert into each parent the fragments that promise most, at any depth."""
    bench = representation.bench.without_outliers(memory)
    noisy = is_noisy(memory)
    relative = rng.random() < (0.1 if noisy else 0.4)
    view = bench.view(rng, rows if noisy else 2 * trial_rows, relative)
    screen = Screen(Library(rng, representation.grammar, memory, view, fragments, 0.5), view, bench)
    guesses: list[Sum] = []
    for genome in genomes:
        if clock.expired:
            break
        with suppress(ArithmeticError):
            found = screen.insertions(rng, genome.terms, Freedom(rng.integers(1, 4)), insertions)
            guesses += [
                guess for insertion in found for guess in screen.guesses(rng, genome.terms, insertion)
            ]
    with suppress(ArithmeticError):
        best = population.genomes[population.costs[:, 0].argmin()]
        headroom = screen.headroom(rng, best.terms)
        memory["assembly.headroom"] = np.array((headroom + memory.get("assembly.headroom", headroom)) / 2)
    view = view if noisy else bench.view(rng, trial_rows, relative)
    return to_genomes(Refinery(rng, bench, memory, clock).refine(guesses, view, keep))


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
    bench, editor = representation.bench.without_outliers(memory), Editor(rng, representation.grammar)
    guesses = []
    for genome in genomes:
        for _ in range(edits):
            with suppress(ArithmeticError):
                guesses.append(editor.edited(genome.terms))
    view = _view(rng, bench, memory, rows)
    return to_genomes(Refinery(rng, bench, memory, clock).refine(guesses, view, keep))
