"""Forms that every search should see at its start: linear ones, and the user's hints."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Memory, operator
from evoframe_assembly.forms import GROUP, Block, Factor, Sum, Term, block, group, scaled
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining import Refinery
from evoframe_assembly.relaxing import Freedom
from evoframe_assembly.representation import Forms, to_genomes
from evoframe_assembly.sums import as_linear, as_straightened
from evoframe_assembly.tuning import term_log_scale
from evoframe_assembly.workbench import Workbench, at_work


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
        for reading in representation.bench.problem.readings:
            bench = representation.bench.under(reading).without_outliers(memory)
            view, refinery = bench.view(rng, 256), Refinery(rng, bench, memory, clock)
            found += refinery.refine(as_straightened(view, bench), view, 6, (Freedom.NONE,))
    return to_genomes(found)


@operator("breed", suits="forms")
@at_work()
def try_hints(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    memory: Memory,
    clock: Clock,
    starts: Count = 24,
) -> Array:
    """Fit each hint as it stands, scaled, and scaled with an offset, from starts that suit the data."""
    bench, found = representation.bench, []
    refinery = Refinery(rng, bench, memory, clock)
    for hint in bench.hints:
        guesses = _guesses(rng, hint, starts, bench)
        found += refinery.refine(guesses, bench.view(rng, 256), 3, (Freedom.NONE,))
    return to_genomes(found)


def _guesses(rng: np.random.Generator, hint: Sum, starts: int, bench: Workbench) -> Iterator[Sum]:
    for start in range(starts):
        with suppress(ArithmeticError):
            form = _restarted(rng, hint, bench) if start else hint
            multiple = Term(1.0, True, (Factor(group(*form)),))
            yield from (form, (multiple,), (multiple, Term(1.0, True)))


def _restarted(rng: np.random.Generator, terms: Sum, bench: Workbench, in_group: bool = False) -> Sum:
    """With each fitted coefficient at a random value that lets its term show."""

    def inside(base: int | Block) -> int | Block:
        if isinstance(base, int):
            return base
        return block(
            base.function, *(_restarted(rng, a, bench, base.function == GROUP) for a in base.arguments)
        )

    fresh = [
        Term(c, free, tuple(f._replace(base=inside(f.base)) for f in factors)) for c, free, factors in terms
    ]
    wanted = max((term_log_scale(term, bench) for term in fresh if in_group and not term.free), default=0.0)
    sizes = wanted + rng.normal(0.3, 1.2, len(fresh))
    signs = rng.choice([1, 1, -1], len(fresh)).tolist()
    return tuple(
        scaled(term, sign * math.exp(size - term_log_scale(term, bench))) if term.free else term
        for term, sign, size in zip(fresh, signs, sizes, strict=True)
    )
