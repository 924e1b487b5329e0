"""The operators that make new forms. Each guesses many, and returns the few that refine well."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Dataset, Floats, Memory, operator
from evoframe.formula import evaluate
from evoframe_assembly.assembly import as_factors, as_ratio, as_terms, transforms_for
from evoframe_assembly.atoms import relevance
from evoframe_assembly.edits import Editor
from evoframe_assembly.forms import Factor, Sum, Term
from evoframe_assembly.growth import Screen
from evoframe_assembly.library import Library
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining import refine
from evoframe_assembly.relaxing import Freedom, relaxed
from evoframe_assembly.representation import Forms, to_genomes
from evoframe_assembly.tuning import Layout, to_programs
from evoframe_assembly.workbench import Workbench

MOST_FREE_COLUMNS = 16


@operator("breed", suits="forms")
@np.errstate(all="ignore")
def assemble_factors(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    memory: Memory,
    clock: Clock,
    fragments: Count = 3000,
    rows: Count = 96,
    depth: Count = 3,
    keep: Count = 4,
) -> Array:
    """Assemble products: powers of all columns, times a few fragments."""
    bench = representation.bench
    view = bench.view(rng, rows, relative=rng.random() < 0.5)
    library = Library(rng, representation.grammar, memory, view, fragments, plain=0.05)
    chances = relevance(bench, memory)
    columns = sorted(
        np.argsort(-chances * rng.lognormal(0, 0.5, len(chances)))[
            : min(MOST_FREE_COLUMNS, view.rows // 3)
        ].tolist()
    )
    sizes = np.abs(view.target)
    roots = np.sqrt(view.weights) * sizes if rng.random() < 0.5 else np.ones(view.rows)
    guesses = as_factors(view, columns, library, roots, depth)
    return _refined(rng, guesses, keep, view, bench, clock, (Freedom.COEFFICIENTS, Freedom.NEW_POWERS))


@operator("breed", suits="forms")
@np.errstate(all="ignore")
def assemble_terms(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    memory: Memory,
    clock: Clock,
    fragments: Count = 2000,
    rows: Count = 96,
    depth: Count = 6,
    keep: Count = 5,
    tries: Count = 3,
) -> Array:
    """Assemble sums and ratios of fragments, for the target or a function of it, keeping some of a parent."""
    bench = representation.bench
    view = bench.view(rng, rows, relative=rng.random() < 0.5)
    library = Library(rng, representation.grammar, memory, view, fragments, plain=0.8)
    guesses: list[Sum] = []
    for _ in range(tries):
        parent = genomes[rng.integers(len(genomes))].terms
        kept = (
            tuple(f for f in parent[0].factors if rng.random() < (0.2 if f.free else 0.8))
            if len(parent) == 1 and rng.random() < 0.6
            else ()
        )
        with suppress(ArithmeticError):
            multiplier = evaluate(
                to_programs([Layout((Term(factors=kept),), bench)]), view.columns, bench.primitives
            )[0]
            guesses += _assembled(rng, view, library, kept, multiplier, depth, bench)
    return _refined(rng, guesses, keep, view, bench, clock, (Freedom.COEFFICIENTS, Freedom.NEW_POWERS))


def _assembled(
    rng: np.random.Generator,
    view: Dataset,
    library: Library,
    kept: tuple[Factor, ...],
    multiplier: Floats,
    depth: int,
    bench: Workbench,
) -> Iterator[Sum]:
    target = view.target / multiplier
    sign = -1.0 if target.max() < 0 else 1.0
    target *= sign
    if not (transforms := transforms_for(target, bench)):
        return
    weights = np.array([transform.weight for transform in transforms])
    transform = transforms[rng.choice(len(transforms), p=weights / weights.sum())]
    roots = np.sqrt(view.weights) * np.abs(multiplier / transform.slope(target))
    assemble = as_ratio if rng.random() < 0.3 and "div" in bench.primitives else as_terms
    for terms in assemble(transform.apply(target), library, roots, depth):
        yield (Term(sign, True, (*kept, transform.undo(terms))),)


@operator("breed", suits="forms")
@np.errstate(all="ignore")
def grow(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    memory: Memory,
    clock: Clock,
    fragments: Count = 1500,
    rows: Count = 512,
    trial_rows: Count = 96,
    insertions: Count = 4,
    keep: Count = 12,
) -> Array:
    """Insert into each parent the fragments that promise most, at any depth."""
    bench = representation.bench
    relative = rng.random() < 0.3
    view = bench.view(rng, rows, relative)
    screen = Screen(Library(rng, representation.grammar, memory, view, fragments, plain=0.5), view, bench)
    guesses: list[Sum] = []
    gains = [0.0]
    for genome in genomes:
        if clock.expired:
            break
        with suppress(ArithmeticError):
            found = screen.insertions(rng, genome.terms, Freedom(rng.integers(1, 4)), insertions)
            guesses += [
                guess for insertion in found for guess in screen.guesses(rng, genome.terms, insertion)
            ]
            gains += [insertion.gain for insertion in found]
    faint = np.median(gains) < 0.2
    view = view if faint else bench.view(rng, trial_rows, relative)
    return _refined(rng, guesses, keep, view, bench, clock)


@operator("breed", suits="forms")
@np.errstate(all="ignore")
def edit(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    clock: Clock,
    edits: Count = 10,
    rows: Count = 128,
    keep: Count = 10,
) -> Array:
    """Change each parent's structure at random: drop, shift, wrap, reshape, multiply out."""
    bench, editor = representation.bench, Editor(rng, representation.grammar)
    guesses = []
    for genome in genomes:
        for _ in range(edits):
            with suppress(ArithmeticError):
                guesses.append(editor.edited(genome.terms))
    return _refined(rng, guesses, keep, bench.view(rng, rows, relative=rng.random() < 0.3), bench, clock)


def _refined(
    rng: np.random.Generator,
    guesses: Iterable[Sum],
    keep: int,
    view: Dataset,
    bench: Workbench,
    clock: Clock,
    freedoms: tuple[Freedom, ...] = (),
) -> Array:
    trials = []
    for guess in guesses:
        with suppress(ArithmeticError):
            form = normal(guess)
            for freedom in freedoms or (_FREEDOMS[int(rng.random() * len(_FREEDOMS))],):
                trials.append(relaxed(form, freedom, bench))
    return to_genomes(refine(trials, keep, view, bench, clock))


_FREEDOMS = (Freedom.COEFFICIENTS, Freedom.POWERS, Freedom.NEW_POWERS, Freedom.NEW_POWERS)
