"""Rounding and sharing constants, wherever the data allow it."""

from collections.abc import Container, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evoframe import Floats
from evoframe.formula import (
    Call,
    Constant,
    Tree,
    Variable,
    call,
    exactly,
    fitted_values,
    fold,
    is_fitted,
    with_constants,
)
from evoframe_rates.equations import Equations
from evoframe_rates.linearisation import Linearisation
from evoframe_rates.shooting import SystemFit
from evoframe_rates.terms import (
    Rates,
    coefficient_of,
    factors_of,
    summed,
    term_skeleton,
    terms_of,
    with_coefficient,
)

STANDARD_ERRORS = 2.5
"""How far a constant may be from the value that it is given."""
FINEST = 1e-5
"""No constant is known to a smaller share, since the equations are not solved exactly."""
VAGUEST = 0.03
"""A constant that is known less well than this is near another number only by chance."""


class Rule(NamedTuple):
    """A parameter equals a number, or else another parameter."""

    parameter: int
    number: float = 0.0
    other: int | None = None


def covariance_root(linear: Linearisation) -> Floats:
    """`root @ root.T` is the parameters' covariance, with huge variances where the data say nothing."""
    norms = np.linalg.norm(linear.jacobian, axis=0) + 1e-100
    _, sizes, directions = np.linalg.svd(linear.jacobian / norms, full_matrices=False)
    root: Floats = directions.T / np.maximum(sizes, 1e-12) / norms[:, None]
    return root


@np.errstate(all="ignore")
def simplified(fit: SystemFit) -> Rates | None:
    """With every rule that the data allow, each given the likelier ones before it. None if there is none."""
    equations = fit.equations
    values, root = equations.parameters.copy(), covariance_root(fit.linearisation)
    rules, adopted = list(_rules(equations)), list[Rule]()
    while rules:
        contrasts = np.zeros((len(rules), len(values)))
        for contrast, rule in zip(contrasts, rules, strict=True):
            contrast[rule.parameter] = 1
            contrast[[] if rule.other is None else rule.other] = -1
        gaps, spreads = contrasts @ values - [rule.number for rule in rules], contrasts @ root
        errors = np.linalg.norm(spreads, axis=1)
        places, drops = [rule.parameter for rule in rules], [rule[1:] == (0, None) for rule in rules]
        is_vague = errors > VAGUEST * np.where(drops, np.inf, np.abs(values[places]))
        scores = np.where(
            is_vague, np.inf, np.fmin(np.abs(gaps) / np.hypot(errors, FINEST * values[places]), np.inf)
        )
        if scores[best := scores.argmin()] > STANDARD_ERRORS:
            break
        direction = spreads[best] / errors[best]
        values -= root @ direction * gaps[best] / errors[best]
        root = root - np.outer(root @ direction, direction)
        adopted.append(rule := rules[best])
        rules = [other for other in rules if rule.parameter not in (other.parameter, other.other)]
    return _obeying(equations, values, adopted) if adopted else None


def freed(rates: Rates, rng: np.random.Generator, kept: Container[int]) -> Rates:
    """With a fitted coefficient of its own for every term, but in the `kept` equations."""

    def free(term: Tree) -> Tree:
        return with_coefficient(term, Constant(coefficient_of(term).value * (1 + 1e-9 * rng.random())))

    return tuple(
        rate if row in kept else summed([*map(free, terms_of(rate))]) for row, rate in enumerate(rates)
    )


def _rules(equations: Equations) -> Iterator[Rule]:
    """A coefficient may be 0, an exponent a multiple of a half, and any 1. Like terms may share constants."""
    place_of = {value: place for place, value in enumerate(equations.parameters.tolist())}
    terms = [term for rate in equations.rates for term in terms_of(rate)]
    for place in place_of.values():
        yield from [Rule(place, 1.0)] + [Rule(place, 0.0)] * (not equations.is_inner[place])
    for exponent in {abs(exponent) for term in terms for exponent in _exponents(term)}:
        if exponent > 0.25:
            yield Rule(place_of[exponent], round(2 * exponent) / 2)
    for rate in equations.rates:  # as in `k*x - k*y`
        for first, second in combinations(terms_of(rate), 2):
            a, b = coefficient_of(first), coefficient_of(second)
            if (
                _degree(first) == _degree(second) > 0
                and not (a.fixed or b.fixed)
                and abs(a.value) != abs(b.value)
            ):
                yield Rule(place_of[abs(b.value)], other=place_of[abs(a.value)])
    for first, second in combinations(terms, 2):
        if term_skeleton(first) == term_skeleton(second):
            ours, theirs = ([place_of[abs(c)] for c in fitted_values(term)[::-1]] for term in (first, second))
            yield from (Rule(own, other=like) for own, like in zip(theirs, ours, strict=False) if own != like)


def _degree(term: Tree) -> float:
    """Of a product of variables; NaN for any other term."""
    return sum(exponent if isinstance(base, Variable) else np.nan for base, exponent in factors_of(term))


def _exponents(tree: Tree) -> Iterator[float]:
    if isinstance(tree, Call):
        if tree.primitive == "pow" and is_fitted(tree.arguments[1]):
            yield from fitted_values(tree.arguments[1])
        for argument in tree.arguments:
            yield from _exponents(argument)


def _obeying(equations: Equations, values: Floats, rules: list[Rule]) -> Rates:
    leaves = [Constant(value) for value in values.tolist()]
    for rule in reversed(rules):
        leaves[rule.parameter] = exactly(rule.number) if rule.other is None else leaves[rule.other]
    signed = [
        leaves[tie]._replace(value=sign * leaves[tie].value)
        for tie, sign in zip(equations.ties.tolist(), equations.signs.tolist(), strict=True)
    ]
    rates = []
    for row, rate in enumerate(equations.rates):
        own = [leaf for leaf, owner in zip(signed, equations.owners, strict=True) if owner == row]
        terms = terms_of(fold(with_constants(rate, own), _without_idle_numbers))
        rates.append(summed([term for term in terms if coefficient_of(term).value]))
    return tuple(rates)


def _without_idle_numbers(node: Tree, arguments: list[Tree]) -> Tree:
    if not isinstance(node, Call):
        return node
    match node.primitive, arguments:
        case ("mul", [Constant(1, True), rest]) | ("div" | "pow", [rest, Constant(1, True)]):
            return rest
        case "pow", [base, Constant(2, True)]:
            return call("square", base)
    return call(node.primitive, *arguments)
