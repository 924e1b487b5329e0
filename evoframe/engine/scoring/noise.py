"""A noisy fitness is evaluated again and again, so that no individual lives on one lucky draw."""

import math
from collections.abc import Callable

import numpy as np

from evoframe.arrays import Array
from evoframe.engine.population import Population
from evoframe.engine.search import Search
from evoframe.parts.traits import DRAWS, MEASURED, STANDARD_ERROR

type Score = Callable[[Population], Population]

FINAL_DRAWS = 32
"""For `noisy = true`: the draws in each round of the final race, and behind the value that is reported."""


def resampled(search: Search, score: Score, population: Population) -> Population:
    """The population after one more draw each. The best so far gets one too, as it may have left by now."""
    everyone = _with_more_draws(search, score, Population.join(population, search.state.best), 1)
    search.state.best = everyone.champions()
    return everyone[np.arange(len(population))]


def settle_best(search: Search, score: Score, population: Population) -> None:
    """Race the best, dropping half in each round. The winner is valued by draws that had no part in that."""
    noisy = search.fitness.part.noisy
    draws = FINAL_DRAWS if noisy is True else noisy
    population = Population.join(population, search.state.best)
    finalists = population.best(max(2, draws // 2))
    while len(finalists) > 1 and not search.clock.expired:
        finalists = _with_more_draws(search, score, finalists, draws // len(finalists))
        finalists = finalists.best(len(finalists) // 2)
    fresh = score(Population.unscored(finalists.genomes[:1].repeat(draws, axis=0)))
    if search.clock.expired:  # the draws that there was no time for count as worst
        fresh = fresh.best(max(1, int(np.count_nonzero(fresh.costs[:, 0] < np.inf))))
    traits = {name: _means(values, 1) for name, values in fresh.traits.items()}
    has_spread = len(fresh) > 1 and fresh.feasible.all()
    error = fresh.costs[:, 0].std(ddof=1) / math.sqrt(len(fresh)) if has_spread else math.nan
    winner = Population(
        fresh.genomes[:1], _means(fresh.costs, 1), traits | {STANDARD_ERROR: np.array([error])}
    )
    search.state.best = population.champions()
    search.state.best.put(np.array([0]), winner)


def _with_more_draws(search: Search, score: Score, population: Population, draws: int) -> Population:
    fresh = score(Population.unscored(population.genomes.repeat(draws, axis=0)))
    if search.clock.expired:
        return population
    total = population.traits[DRAWS] + draws

    def pooled(old: Array, new: Array) -> Array:
        share = (draws / total).reshape(-1, *[1] * (old.ndim - 1))
        means: Array = np.fmin((1 - share) * old + share * _means(new, len(old)), np.inf)
        return means

    measured = MEASURED & population.traits.keys() & fresh.traits.keys()
    traits = {name: pooled(population.traits[name], fresh.traits[name]) for name in measured}
    costs = pooled(population.costs, fresh.costs)
    return Population(population.genomes, costs, population.traits | traits | {DRAWS: total})


def _means(values: Array, count: int) -> Array:
    """Of each of `count` runs of rows."""
    means: Array = values.reshape(count, -1, *values.shape[1:]).mean(axis=1)
    return means
