"""Draws terms for a rate from the grammar. A term is a pair of factors until it is chosen."""

from collections.abc import Sequence
from itertools import combinations_with_replacement, compress, product
from typing import Any, NamedTuple

import numpy as np

from evoframe import Floats, Indices, Mask
from evoframe.formula import (
    Call,
    Constant,
    Tree,
    Variable,
    call,
    evaluate,
    replace_leaves,
    walk,
)
from evoframe_rates import factors
from evoframe_rates.courses import Courses
from evoframe_rates.evidence import Evidence
from evoframe_rates.terms import ONE, Rates, columns_of, kind_of, spelled, terms_of, times, with_coefficient

UNIT = Constant(1.0)
"""A term that is only its coefficient."""
DRAW_NATS = np.array([2.0, 12.0])
"""A term is e times less likely to be drawn if its variables, or its nonlinearity, cost this much more."""
HIGHEST_DEGREE, MOST_PRODUCTS = 5, 400
FAR_TIME = 3
"""Time is counted from its start if that lies so many spans from zero."""


class Terms(NamedTuple):
    """Each array has an entry for each term."""

    factors: list[Tree]
    pairs: Indices
    values: Floats
    """Shape `(terms, stages)`."""
    nats: Floats
    kinds: Indices
    """Equal for terms that differ only in their constants."""
    are_curved: Mask
    """Which have inner constants."""
    are_present: Mask
    """Which the rate has now."""

    def tree(self, term: int) -> Tree:
        left, right = (self.factors[factor] for factor in self.pairs[term])
        return times(times(ONE, left), right)

    def only(self, kept: Mask) -> Terms:
        arrays: list[Any] = [*self[1:]]
        return self if kept.all() else Terms(self.factors, *(array[kept] for array in arrays))


class Library:
    def __init__(self, evidence: Evidence, courses: Courses, columns: Floats, hints: Sequence[Tree]) -> None:
        self._evidence, count = evidence, len(columns) - 1
        self._variables = variables = [Variable(column) for column in range(count)]
        first, span = float(courses.times.min()), float(np.ptp(courses.times))
        time = factors.counted_from(count, first if abs(first) > FAR_TIME * span else 0)

        by_degree = [
            self._allowed([*factors.monomials(variables, degree)][:MOST_PRODUCTS])
            for degree in range(HIGHEST_DEGREE + 1)
        ]
        linear, quadratic = by_degree[0] + by_degree[1], by_degree[0] + by_degree[1] + by_degree[2]
        waves = self._allowed([*factors.waves(variables)])
        wave_pairs = [times(a, b) for a, b in combinations_with_replacement(waves, 2)]
        tangents = [tree for x in variables for tree in (call("tan", x), call("div", ONE, call("tan", x)))]
        nonlinearities = [
            *waves,
            *factors.fixed_nonlinearities(variables),
            *factors.fitted_nonlinearities(variables, columns[:-1]),
        ]
        of_time = factors.nonlinearities_of_time(time, span, len(courses) // len(courses.each_run))
        pairs = [
            *product([*level for level in by_degree], [ONE]),
            *product(quadratic, self._allowed([*nonlinearities, *hints])),
            *product([*linear, *waves], self._allowed(wave_pairs)),
            *product(waves, self._allowed([*tangents, *(call("div", ONE, x) for x in variables)])),
            *product(linear, self._allowed([*of_time])),
        ]
        places: dict[Tree, int] = {}
        self._pairs = np.array([[places.setdefault(tree, len(places)) for tree in pair] for pair in pairs])
        self._factors = list(places)
        self._kinds = [*map(kind_of, self._factors)]
        self._factor_nats = self._priced(self._factors)
        self._term_nats = evidence.term_nats([UNIT])
        self._degrees = np.full(len(pairs), np.inf)
        self._degrees[: sum(map(len, by_degree))] = np.repeat(range(len(by_degree)), [*map(len, by_degree)])
        self._is_hinted = np.isin(self._pairs[:, 1], [places[hint] for hint in hints if hint in places])
        self._simplest = [places[tree] for tree in (*linear, *waves)]

    @np.errstate(all="ignore")
    def drawn(
        self,
        rng: np.random.Generator,
        count: int,
        degree: int | None,
        rates: Rates,
        equation: int,
        columns: Floats,
    ) -> Terms:
        """So many terms, the cheap ones likelier; and those of `rates`, with their near relations.

        Given a `degree`, they are only the hints and products of so many variables at most.
        """
        bodies = [[with_coefficient(term, ONE) for term in terms_of(rate)] for rate in rates]
        whole = [] if degree else list(dict.fromkeys(*own for own in bodies))
        further, first = [*whole, *self._nonlinearities_like(whole)], len(self._factors)
        relatives = product(self._simplest, range(first, first + len(further)))  # the whole ones come first
        pairs = np.array([*relatives, *self._drawn_pairs(rng, count, degree)], np.intp).reshape(-1, 2)

        nats = np.r_[self._factor_nats, self._priced(further)][pairs].sum(axis=1) + self._term_nats
        others = {body for other, own in enumerate(bodies) if other != equation for body in own}
        shared = [place for place, body in enumerate(whole) if body in others]
        nats[shared] = np.minimum(nats[shared], self._evidence.repeat_nats(len(whole)))
        kinds = np.array([*self._kinds, *map(kind_of, further)])[pairs].sum(axis=1)
        are_present = np.isin(range(len(pairs)), [whole.index(body) for body in bodies[equation] if whole])

        used, places = np.unique(pairs, return_inverse=True)
        everything, pairs = [*self._factors, *further], places.reshape(-1, 2)
        trees = [everything[place] for place in used]
        programs = self._evidence.programs(trees)
        left, right = evaluate(programs, columns, self._evidence.primitives)[pairs.T]
        are_curved = programs.tunable.sum(axis=1)[pairs].sum(axis=1) > 0
        terms = Terms(trees, pairs, left * right, nats, kinds, are_curved, are_present)
        usable = np.isfinite(terms.values.sum(axis=1))
        if self._evidence.has_constraints:
            usable &= self._evidence.permits(
                equation, [times(UNIT, terms.tree(t)) for t in range(len(pairs))]
            )
        return terms.only(usable)

    def _drawn_pairs(self, rng: np.random.Generator, count: int, degree: int | None) -> Indices:
        keys = self._factor_nats[self._pairs] @ (1 / DRAW_NATS) - rng.gumbel(size=len(self._pairs))
        keys[self._is_hinted] -= np.ptp(keys) / 2
        pool = np.flatnonzero((self._degrees <= (degree or np.inf)) | self._is_hinted)
        drawn: Indices = self._pairs[pool[keys[pool].argsort()[:count]]]
        return drawn

    def _nonlinearities_like(self, terms: list[Tree]) -> list[Tree]:
        nonlinearities = [nonlinearity for term in terms for nonlinearity in _nonlinearities_in(term)]
        simple = [nonlinearity for nonlinearity in nonlinearities if len(columns_of([nonlinearity])) == 1]
        return list(
            dict.fromkeys(
                [
                    *nonlinearities,
                    *(_moved(nonlinearity, x) for nonlinearity in simple for x in self._variables),
                ]
            )
        )

    def _priced(self, trees: list[Tree]) -> Floats:
        """What each factor adds to the price of a term."""
        nats = self._evidence.term_nats([UNIT, *(times(UNIT, tree) for tree in trees)])
        added: Floats = nats[1:] - nats[0]
        return added

    def _allowed(self, trees: list[Tree]) -> list[Tree]:
        primitives = self._evidence.primitives
        calls = (
            (node for node in walk(spelled(tree, primitives)) if isinstance(node, Call)) for tree in trees
        )
        return list(compress(trees, (all(node.primitive in primitives for node in own) for own in calls)))


def _moved(nonlinearity: Tree, variable: Variable) -> Tree:
    """The same in another variable, as like parts of a system have. Its constants are its own."""

    def leaf_there(leaf: Constant | Variable) -> Tree:
        if isinstance(leaf, Variable):
            return variable
        return leaf if leaf.fixed else Constant(leaf.value * (1 + 1e-6 * (variable.column + 1)))

    return replace_leaves(nonlinearity, leaf_there)


def _nonlinearities_in(term: Tree) -> list[Tree]:
    """The factors of a term that are more than a variable, and 1 over its divisor."""
    match term:
        case Call("mul", (left, right)):
            return [*_nonlinearities_in(left), *_nonlinearities_in(right)]
        case Call("div", (above, below)):
            return [*_nonlinearities_in(above), call("div", ONE, below)]
    return [term] if isinstance(term, Call) else []
