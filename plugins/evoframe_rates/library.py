"""Draws terms for a rate from the grammar. A term is a pair of factors until it is chosen."""

from collections.abc import Sequence
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from evoframe import Floats, Indices, Mask
from evoframe.formula import Call, Constant, Tree, Variable, call, evaluate, replace_leaves, walk
from evoframe_rates import factors
from evoframe_rates.courses import Courses
from evoframe_rates.equations import ONE, Rates, columns_of, kind_of, terms_of, times, with_coefficient
from evoframe_rates.evidence import Evidence

UNIT = Constant(1.0)
"""A term that is only its coefficient."""
DRAW_NATS = np.array([2.0, 12.0])
"""A term is e times less likely to be drawn if its variables, or its shape, cost this much more."""
MOST_PRODUCTS = 400
FAR_TIME = 3
"""Time is counted from its start if that lies so many spans from zero."""


class Terms(NamedTuple):
    factors: list[Tree]
    pairs: Indices
    values: Floats
    """Shape `(terms, stages)`."""
    nats: Floats
    kinds: Indices
    """Equal for terms that differ only in their constants."""
    are_curved: Mask
    """Which have inner constants."""
    present: tuple[int, ...]
    """Those that the rate has now."""

    def tree(self, term: int) -> Tree:
        left, right = (self.factors[factor] for factor in self.pairs[term])
        return times(times(ONE, left), right)


class Library:
    def __init__(self, evidence: Evidence, courses: Courses, columns: Floats, hints: Sequence[Tree]) -> None:
        self._evidence, count = evidence, len(columns) - 1
        self._variables = variables = [Variable(column) for column in range(count)]
        first, span = float(courses.times.min()), float(np.ptp(courses.times))
        time = factors.counted_from(count, first if abs(first) > FAR_TIME * span else 0)

        by_degree = [
            self._allowed([*factors.monomials(variables, degree)][:MOST_PRODUCTS]) for degree in range(6)
        ]
        linear, quadratic = by_degree[0] + by_degree[1], by_degree[0] + by_degree[1] + by_degree[2]
        waves = self._allowed([*factors.waves(variables)])
        wave_pairs = [times(a, b) for a, b in combinations_with_replacement(waves, 2)]
        tangents = [tree for x in variables for tree in (call("tan", x), call("div", ONE, call("tan", x)))]
        shapes = [*waves, *factors.fixed_shapes(variables), *factors.fitted_shapes(variables, columns[:-1])]
        of_time = factors.shapes_of_time(time, span, len(courses) // len(courses.each_run))
        pairs = [
            *product([monomial for level in by_degree for monomial in level], [ONE]),
            *product(quadratic, self._allowed([*shapes, *hints])),
            *product([*linear, *waves], self._allowed(wave_pairs)),
            *product(waves, self._allowed([*tangents, *(call("div", ONE, x) for x in variables)])),
            *product(linear, self._allowed([*of_time])),
        ]
        places: dict[Tree, int] = {}
        self._pairs = np.array([[places.setdefault(tree, len(places)) for tree in pair] for pair in pairs])
        self._factors = list(places)
        self._kinds = [*map(kind_of, self._factors)]
        self._factor_nats = self._priced(self._factors)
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
        keys = self._factor_nats[self._pairs] @ (1 / DRAW_NATS) - rng.gumbel(size=len(self._pairs))
        keys[self._is_hinted] -= np.ptp(keys) / 2
        pool = np.flatnonzero((self._degrees <= (degree or np.inf)) | self._is_hinted)
        pairs = self._pairs[pool[keys[pool].argsort()[:count]]]

        bodies = [[with_coefficient(term, ONE) for term in terms_of(rate)] for rate in rates]
        whole = [] if degree else list(dict.fromkeys(body for own in bodies for body in own))
        shapes = [shape for body in whole for shape in _shapes_in(body)]
        moved = [
            _moved(shape, x) for shape in shapes if len(columns_of([shape])) == 1 for x in self._variables
        ]
        parts = list(dict.fromkeys([*shapes, *moved]))
        trees, first = [*self._factors, *whole, *parts], len(self._factors)
        relatives = [(self._simplest[0], place) for place in range(first, len(trees))]
        relatives += product(self._simplest[1:], range(first, len(trees)))
        pairs = np.array([*relatives, *pairs], np.intp).reshape(-1, 2)

        nats = np.r_[self._factor_nats, self._priced(trees[first:])][pairs].sum(
            axis=1
        ) + self._evidence.term_nats([UNIT])
        others = {body for other, own in enumerate(bodies) if other != equation for body in own}
        shared = [place for place, body in enumerate(whole) if body in others]
        nats[shared] = np.minimum(nats[shared], self._evidence.repeat_nats(len(whole)))

        kinds = np.array([*self._kinds, *map(kind_of, trees[first:])])[pairs].sum(axis=1)
        used, pairs = np.unique(pairs, return_inverse=True)
        trees, pairs = [trees[place] for place in used], pairs.reshape(-1, 2)
        programs = self._evidence.programs(trees)
        values = evaluate(programs, columns, self._evidence.primitives)
        are_curved: Mask = programs.tunable.sum(axis=1)[pairs].sum(axis=1) > 0
        usable = np.isfinite(values.sum(axis=1))[pairs].all(axis=1)
        terms = Terms(trees, pairs, values, nats, kinds, are_curved, ())
        if self._evidence.has_constraints:
            usable &= self._evidence.permits(
                equation, [times(UNIT, terms.tree(term)) for term in range(len(pairs))]
            )
        pairs = pairs[usable]
        present = [
            int(usable[:place].sum())
            for place, body in enumerate(whole)
            if usable[place] and body in bodies[equation]
        ]
        return Terms(
            trees,
            pairs,
            values[pairs[:, 0]] * values[pairs[:, 1]],
            nats[usable],
            kinds[usable],
            are_curved[usable],
            tuple(present),
        )

    def _priced(self, trees: list[Tree]) -> Floats:
        """What each factor adds to the price of a term."""
        nats = self._evidence.term_nats([UNIT, *(times(UNIT, tree) for tree in trees)])
        added: Floats = nats[1:] - nats[0]
        return added

    def _allowed(self, trees: list[Tree]) -> list[Tree]:
        primitives = self._evidence.primitives
        return [
            tree
            for tree in trees
            if all(node.primitive in primitives for node in walk(tree) if isinstance(node, Call))
        ]


def _moved(shape: Tree, variable: Variable) -> Tree:
    """The same shape in another variable, as like parts of a system have. Its constants are its own."""

    def leaf_there(leaf: Constant | Variable) -> Tree:
        if isinstance(leaf, Variable):
            return variable
        return leaf if leaf.fixed else Constant(leaf.value * (1 + 1e-6 * (variable.column + 1)))

    return replace_leaves(shape, leaf_there)


def _shapes_in(term: Tree) -> list[Tree]:
    """The factors of a term that are more than a variable, and 1 over its divisor."""
    match term:
        case Call("mul", (left, right)):
            return [*_shapes_in(left), *_shapes_in(right)]
        case Call("div", (above, below)):
            return [*_shapes_in(above), call("div", ONE, below)]
    return [term] if isinstance(term, Call) else []
