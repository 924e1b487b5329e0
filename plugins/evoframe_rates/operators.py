"""The operators that propose rates. Each proposal is fitted by shooting before it joins the population."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from evoframe import Array, Clock, Count, Floats, Indices, Memory, Population, Probability, fitness, operator
from evoframe.formula import Tree
from evoframe_rates.equations import Rates, has_inner_constants, structure, terms_of
from evoframe_rates.linearisation import System
from evoframe_rates.packing import to_genomes
from evoframe_rates.problem import RatesProblem
from evoframe_rates.proposals import Regression
from evoframe_rates.shooting import Fit
from evoframe_rates.simplifying import freed
from evoframe_rates.trials import LEAST_DRIFT, is_untried

AFRESH_SHARE, KEPT_SHARE = 0.6, 0.7
"""Of the regressions, those that keep no term; in the others, the terms with inner constants that stay."""
WEAK_ROUNDS = 4
PROPOSALS_SEEN = 40

Proposer = Callable[[Fit, int], Iterable[Rates | None]]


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
    order = costs[:, 0].argsort(kind="stable").tolist()
    firsts = {structure(population.genomes[row].rates): row for row in reversed(order)}
    return np.resize([row for row in order if row in firsts.values()], count)


@operator("immigrate", suits="rates")
@np.errstate(all="ignore")
def weak_form(
    rng: np.random.Generator, count: int, *, problem: RatesProblem, clock: Clock, terms: Count = 60
) -> Array:
    """Polynomial rates from the smoothed measurements alone, of degree 2, 3 and so on.

    Each is regressed again on the course that it leads to, which is right between the rows too.
    """
    trials, found = problem.trials(clock), list[System]()
    for degree in range(2, 2 + count):
        best = start = trials.scored(problem.smoothing)
        for _ in range(WEAK_ROUNDS):
            system = start.fit.system
            fit = problem.shooting.as_it_stands(
                system._replace(rates=freed(system.rates, rng, problem.definitions))
            )
            rates, columns = list(system.rates), fit.linearisation.mesh.columns(system.states)
            for row in problem.free_equations:
                drawn = problem.library.drawn(rng, terms, degree, system.rates, row, columns)
                rates[row] = next(Regression(fit, row, [], problem.evidence).proposals(drawn), rates)[row]
            if clock.expired or structure(tuple(rates)) == structure(system.rates):
                break
            if not (fitted := trials.fitted(system._replace(rates=tuple(rates)))):
                break
            start = trials.remeshed(fitted)
            best = start if start.nats < best.nats else best
        found.append(trials.polished(best).fit.system)
    return to_genomes(found)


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

    def propose(fit: Fit, equation: int) -> Iterator[Rates]:
        rates, degree = fit.system.rates, int(rng.integers(2, 5)) if rng.random() < polynomial else None
        share = 0 if degree or rng.random() < AFRESH_SHARE else KEPT_SHARE
        kept = [
            term for term in terms_of(rates[equation]) if has_inner_constants(term) and rng.random() < share
        ]
        columns = fit.linearisation.mesh.columns(fit.system.states)
        drawn = problem.library.drawn(rng, terms, degree, rates, equation, columns)
        return Regression(fit, equation, kept, problem.evidence).proposals(drawn)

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
    """Let a formula search explain the slopes of the fitted course, and fit its hints, rivals and front."""

    def propose(fit: Fit, equation: int) -> Iterator[Rates | None]:
        formulas: list[Tree] = problem.searched(rng, fit, equation, recipe, generations, clock)
        regression = Regression(fit, equation, [], problem.evidence)
        return (regression.with_terms(terms_of(formula)) for formula in formulas)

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
            drift = (
                (len(courses) / len(courses.each_run)) ** rng.random()
                if rng.random() < loosen
                else LEAST_DRIFT
            )
            start = trials.drifting(best.fit.system, drift)
            start = start._replace(rates=freed(start.rates, rng, problem.definitions))
            proposals = islice(propose(problem.shooting.as_it_stands(start), equation), PROPOSALS_SEEN)
            untried = (
                rates
                for rank, rates in enumerate(proposals)
                if rates
                and (
                    is_untried(rates, memory, rng)
                    or (not rank and structure(rates) != structure(start.rates))
                )
            )
            children = trials.children(best, start, islice(untried, tries))
            found += [child.fit.system for child in children]
            best = children[0] if children and children[0].nats < best.nats else best
    return to_genomes(found)
