"""The operators that propose rates. Each proposal is fitted by shooting before it joins the population."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from evoframe import (
    Array,
    Clock,
    Count,
    Floats,
    Indices,
    Memory,
    Population,
    Probability,
    fitness,
    operator,
    to_genomes,
)
from evoframe.formula import (
    Tree,
)
from evoframe_rates.archive import best_of_each
from evoframe_rates.linearisation import System
from evoframe_rates.problem import RatesProblem
from evoframe_rates.proposals import Regression
from evoframe_rates.shooting import SystemFit
from evoframe_rates.simplifying import freed
from evoframe_rates.terms import Rates, has_inner_constants, multiplied_out, structure, terms_of
from evoframe_rates.trials import LEAST_DRIFT, Scored, is_untried

AFRESH_SHARE, KEPT_SHARE = 0.6, 0.7
"""Of the regressions, those that keep no term; in the others, the terms with inner constants that stay."""
FIRST_TRIES, LEAST_PRICE = ((2, 1.0), (2, 0.25), (3, 0.6)), 0.1
"""Degrees, and shares of the terms' prices. On few rows, a term pays only once all rates are right."""
WEAK_ROUNDS = 4
WEAK_DEGREES, DEGREES = (2, 3), (2, 4)
"""The least and the most that are drawn for polynomials: in the weak form, and later."""
PROPOSALS_SEEN = 40

type Proposer = Callable[[SystemFit, int], Iterable[Rates | None]]


@fitness(suits="fitted-courses")
@np.errstate(all="ignore")
def course_evidence(systems: Array, *, problem: RatesProblem) -> Floats:
    """The negative log evidence for each system of equations, in nats."""
    return np.array([problem.evidence.nats(problem.shooting.as_it_stands(system)) for system in systems])


@operator("survive", suits="rates")
def distinct_systems(
    rng: np.random.Generator, costs: Floats, count: int, *, population: Population
) -> Indices:
    """The best of each set of terms, and then of those the best."""
    return np.resize(best_of_each(list(population.genomes), costs[:, 0]), count)


@operator("immigrate", suits="rates")
@np.errstate(all="ignore")
def weak_form(
    rng: np.random.Generator,
    count: int,
    *,
    problem: RatesProblem,
    generation: int,
    clock: Clock,
    terms: Count = 60,
) -> Array:
    """Polynomial rates for all states at once, from the smoothed measurements alone.

    They are regressed again on the course that they lead to, which is right between the rows too.
    """
    trials, found = problem.trials(clock), list[System]()
    for number in range(count):
        drawn = int(rng.integers(*WEAK_DEGREES, endpoint=True)), rng.uniform(LEAST_PRICE, 1)
        degree, price = drawn if generation or number >= len(FIRST_TRIES) else FIRST_TRIES[number]
        system, reached = problem.smoothing, list[Scored]()
        for round_ in range(WEAK_ROUNDS):
            rates = _polynomials(rng, system, problem, terms, degree, price ** (1 / (1 + round_)))
            if structure(rates) == structure(system.rates) or clock.expired:
                break
            if not (fitted := trials.fitted(system._replace(rates=rates))):
                break
            reached.append(trials.remeshed(fitted))
            system = reached[-1].fit.system
        if reached:
            found.append(trials.polished(min(reached, key=lambda scored: scored.nats)).fit.system)
    return to_genomes(found)


def _polynomials(
    rng: np.random.Generator, system: System, problem: RatesProblem, terms: int, degree: int, price: float
) -> Rates:
    fit = problem.shooting.as_it_stands(
        system._replace(rates=freed(system.rates, rng, problem.shooting.velocities))
    )
    rates = list(system.rates)
    for row in problem.free_equations:
        regression = Regression(fit, row, [], problem.evidence)
        drawn = problem.library.drawn(rng, terms, degree, system.rates, row, regression.columns)
        rates[row] = next(regression.proposals(drawn._replace(nats=price * drawn.nats)), rates)[row]
    return tuple(rates)


@operator("breed", suits="rates")
def regress_rates(
    rng: np.random.Generator,
    genomes: Array,
    *,
    problem: RatesProblem,
    memory: Memory,
    clock: Clock,
    terms: Count = 600,
    tries: Count = 5,
    polynomial: Probability = 0.2,
    loosen: Probability = 0.15,
) -> Array:
    """Build each rate anew from `terms` drawn terms, and fit the best `tries`.

    With the chances given, the terms are only products of the variables, and the course is loosened first.
    """

    def propose(fit: SystemFit, equation: int) -> Iterator[Rates]:
        rates, degree = (
            fit.system.rates,
            int(rng.integers(*DEGREES, endpoint=True)) if rng.random() < polynomial else None,
        )
        share = 0 if degree or rng.random() < AFRESH_SHARE else KEPT_SHARE
        kept = [
            term for term in terms_of(rates[equation]) if has_inner_constants(term) and rng.random() < share
        ]
        regression = Regression(fit, equation, kept, problem.evidence)
        return regression.proposals(
            problem.library.drawn(rng, terms, degree, rates, equation, regression.columns)
        )

    return _rate_by_rate(rng, genomes, propose, tries, loosen, problem, memory, clock)


@operator("breed", suits="rates")
def search_rates(
    rng: np.random.Generator,
    genomes: Array,
    *,
    problem: RatesProblem,
    memory: Memory,
    clock: Clock,
    recipe: str = "default",
    generations: Count = 2,
    tries: Count = 5,
    only_with_hints: bool = False,
) -> Array:
    """Let a formula search explain the rate of the fitted course, and fit its hints, rivals and front."""

    def propose(fit: SystemFit, equation: int) -> Iterator[Rates | None]:
        formulas: list[Tree] = problem.rate_problems.searched(rng, fit, equation, recipe, generations, clock)
        regression = Regression(fit, equation, [], problem.evidence)
        return (regression.with_terms(multiplied_out(formula)) for formula in formulas)

    if only_with_hints and not problem.hints:
        return genomes[:0]
    return _rate_by_rate(rng, genomes, propose, tries, 0, problem, memory, clock)


@np.errstate(all="ignore")
def _rate_by_rate(
    rng: np.random.Generator,
    genomes: Array,
    propose: Proposer,
    tries: int,
    loosen: float,
    problem: RatesProblem,
    memory: Memory,
    clock: Clock,
) -> Array:
    """Each rate is changed in the best system that the ones before it have led to."""
    trials, courses, found = problem.trials(clock), problem.courses, list[System]()
    for genome in genomes:
        best = trials.scored(genome)
        for equation in rng.permutation(problem.free_equations).tolist():
            if clock.expired or best.nats == np.inf:
                break
            is_loosened, rows_in_a_run = rng.random() < loosen, len(courses) / len(courses.each_run)
            drift = rows_in_a_run ** rng.random() if is_loosened else LEAST_DRIFT
            start = trials.drifting(best.fit.system, drift)
            start = start._replace(rates=freed(start.rates, rng, problem.shooting.velocities))
            proposals = islice(propose(problem.shooting.as_it_stands(start), equation), PROPOSALS_SEEN)
            children = trials.children(
                best, start, islice(_worth_a_fit(rng, proposals, start, memory), tries)
            )
            found += [child.fit.system for child in children]
            best = children[0] if children and children[0].nats < best.nats else best
    return to_genomes(found)


def _worth_a_fit(
    rng: np.random.Generator, proposals: Iterable[Rates | None], start: System, memory: Memory
) -> Iterator[Rates]:
    """Those not yet tried; and the best in any case, if it changes the terms."""
    for rank, rates in enumerate(proposals):
        if rates and (
            is_untried(rates, memory, rng) or (not rank and structure(rates) != structure(start.rates))
        ):
            yield rates
