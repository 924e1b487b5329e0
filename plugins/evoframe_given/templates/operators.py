"""The operators that guess at every hole, search for each in turn, and shorten the result."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile

import numpy as np

from evoframe import (
    Array,
    Clock,
    Count,
    DataError,
    Dataset,
    Memory,
    Population,
    Probability,
    operator,
    ranking,
    to_genomes,
)
from evoframe.formula import Tree, nested_search
from evoframe_given.templates.fitting import JointFit
from evoframe_given.templates.problem import Fillings
from evoframe_given.templates.stand_ins import rough
from evoframe_given.templates.sweep import Sweep
from evoframe_given.templates.template import Filling

STARTS, FITTED_STARTS, CANDIDATES = 100, 8, 12
SETTLING_STEPS, FIRST_STEPS = 50, 2
"""A guess to be mended is fitted only briefly, since a wrong form often runs off to an extreme."""
SCREENING, SETTLED = (3, 1e-2), 1e-5
"""The iterations and tolerance for all starts; and the tolerance for the best of them."""
COLUMN_SIZE_CHANCE, SIZE_SPREAD, SIGNS = 0.2, 1.2, (1, 1, 1, 1, -1)
"""How the sizes of a start's constants are drawn."""
TIME_SHARE = 0.25
"""Of the time that is left, the most that one formula search takes."""


@operator("breed", suits="fillings")
@np.errstate(all="ignore")
def guess_holes(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Fillings,
    memory: Memory,
    clock: Clock,
    forms: Count = 4,
    rows: Count = 64,
) -> Array:
    """Put a sum or a product of powers in each hole, and fit the whole from many random starts."""
    fit = JointFit(rng, representation.problem, memory, rows)
    guesses = islice(_guesses(rng, fit, SETTLING_STEPS), forms)
    return to_genomes(takewhile(lambda _: not clock.expired, filter(None, guesses)))


@operator("breed", suits="fillings")
@np.errstate(all="ignore")
def search_holes(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Fillings,
    population: Population,
    memory: Memory,
    clock: Clock,
    generations: Count = 3,
    rows: Count = 300,
    forms: Count = 4,
    afresh: Probability = 0.4,
) -> Array:
    """Search each hole in turn for the values that it should have, while polynomials mend the others."""
    fit = JointFit(rng, representation.problem, memory, rows)
    sweep = Sweep(rng, fit, lambda wanted: _searched(rng, representation, wanted, generations, clock))
    parents = [population.genomes[ranking(population.costs)[0]] if len(population) else genomes[0]]
    if "template.swept" not in memory or rng.random() < afresh:
        guesses = filter(None, islice(_guesses(rng, fit, FIRST_STEPS), forms))
        parents = [*parents * ("template.swept" not in memory), *guesses] or parents
    memory["template.swept"], found = np.array(True), list[Filling]()
    for fillings in islice(sweep.fillings(parents), len(parents[0].holes) + 1):
        found += fillings
        if clock.expired:
            break
    best = sorted(map(fit.tidied, found), key=fit.score)[:2]
    return to_genomes([*best, *(fit.snapped(first) for first in best[:1] if not clock.expired)])


@operator("breed", suits="fillings")
@np.errstate(all="ignore")
def snap_holes(
    rng: np.random.Generator, genomes: Array, *, representation: Fillings, memory: Memory
) -> Array:
    """Make the holes' constants exact, or drop them, wherever the score improves."""
    fit = JointFit(rng, representation.problem, memory, representation.problem.data.rows)
    return to_genomes(fit.snapped(fit.fitted(genome)[0]) for genome in genomes)


def _guesses(rng: np.random.Generator, fit: JointFit, iterations: int) -> Iterator[Filling | None]:
    """Rough forms for all holes, each the best of many random starts; None where none has a value."""
    template, bounds = fit.template, fit.problem.bounds
    usual = np.median(np.abs(np.vstack([fit.data.target, fit.data.columns])), axis=1)

    def sizes() -> Array:
        """About 1, or about the target's size, or now and then a column's."""
        is_a_columns = rng.random(STARTS) < COLUMN_SIZE_CHANCE
        scales = np.where(is_a_columns, rng.choice(usual, STARTS), rng.choice([1, usual[0]], STARTS))
        return np.asarray(scales * rng.lognormal(0, SIZE_SPREAD, STARTS) * rng.choice(SIGNS, STARTS))

    while True:
        uses = map(template.first_use, range(len(template.names)))
        trees, constants = zip(
            *(rough(rng, template.arguments(u, fit.data), sizes()) for u in uses), strict=True
        )
        named = np.array([sizes() for _ in bounds.names]).T.reshape(STARTS, -1)
        named = bounds.started(bounds.drawn_within(rng, named))
        filling = Filling(tuple(named[0]), trees)
        values, losses = fit.from_starts(filling, np.hstack([named, *constants]), *SCREENING)
        values, losses = fit.from_starts(
            filling, values[losses.argsort()[:FITTED_STARTS]], iterations, SETTLED
        )
        yield filling.with_values(values[losses.argmin()]) if losses.min() < np.inf else None


def _searched(
    rng: np.random.Generator, fillings: Fillings, data: Dataset, generations: int, clock: Clock
) -> list[Tree]:
    """The chosen formula and simpler ones."""
    problem, stop, seed = (
        fillings.problem.hole_settings,
        {"generations": generations},
        int(rng.integers(2**32)),
    )
    with suppress(DataError):  # the wanted values may be too extreme
        model = nested_search(fillings.recipe, data, problem, stop, TIME_SHARE, seed=seed, clock=clock)
        places = np.unique(np.linspace(0, model.chosen, CANDIDATES).round()).astype(int)
        return [model.front[place].tree for place in places]
    return []
