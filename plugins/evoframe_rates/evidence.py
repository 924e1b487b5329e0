"""The score of a system: its formulas' `Prior`, and each measured state's `Likelihood`."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from evoframe import Dataset, Floats, Mask
from evoframe.formula import (
    LOSSES,
    FormulaProblem,
    Likelihood,
    Programs,
    Tree,
    fitted_values,
    size,
)
from evoframe_rates.courses import Courses
from evoframe_rates.linearisation import DRIFT, RESOLUTION
from evoframe_rates.shooting import SystemFit
from evoframe_rates.steps import freedoms
from evoframe_rates.terms import ZERO, Rates, columns_of, plain, spelled, term_skeleton, terms_of

REPEAT_NATS = 1.5
"""For a term that another equation has too, besides saying which."""
TIME_NATS = 4.0
"""For a term that depends on time itself. Any one course can be told in such terms, but few laws are."""
DRIFT_NATS = 6.0
"""For an equation whose course is no exact solution of it."""
UNMET_NATS = 1e6
"""For a required column that no equation uses. It is finite so that a search can begin without one."""
USUAL_UNEXPLAINED = 1e-4


class Evidence:
    """`rules` holds what the user knows of each state's rate; the prior is that of their shared columns."""

    def __init__(self, courses: Courses, rules: Sequence[FormulaProblem], required: Collection[int]) -> None:
        self._rules, self._required = rules, set(required)
        self.primitives, self._time = rules[0].primitives, len(rules[0].data.names) - 1
        self.has_constraints = any(rule.knowledge.constraints.any for rule in rules)
        self._prior = rules[0].objective.prior
        self._likelihoods = {}
        for state, values in enumerate(courses.values.T):
            if len(known := values[~np.isnan(values)]):
                data = Dataset.of(np.arange(len(known)), known)
                self._likelihoods[state] = Likelihood.of(data, LOSSES["huber"])
        self._digit_nats = math.log(len(courses) / USUAL_UNEXPLAINED) / 2

    def programs(self, trees: Sequence[Tree]) -> Programs:
        return Programs.from_trees(trees, self.primitives)

    def as_written(self, trees: Sequence[Tree]) -> Programs:
        return self.programs([spelled(tree, self.primitives) for tree in trees])

    def permits(self, equation: int, trees: Sequence[Tree]) -> Mask:
        constraints = self._rules[equation].knowledge.constraints
        are_small = [not constraints.max_size or size(tree) <= constraints.max_size for tree in trees]
        return constraints.permit(self.as_written(trees)) & np.array(are_small, np.bool_)

    def unmet(self, rates: Rates) -> set[int]:
        return self._required - columns_of(rates) if self._required else set()

    def nats(self, fit: SystemFit) -> float:
        """The negative log evidence."""
        if not fit.linearisation.is_sound:
            return math.inf
        drifts = float(freedoms(fit.linearisation)[DRIFT].clip(0, 1).sum())
        return self.prior_nats(fit.system.rates) + self._error_nats(fit) + DRIFT_NATS * drifts

    def prior_nats(self, rates: Rates) -> float:
        written = [plain(rate) for rate in rates]
        if self.has_constraints and not all(self.permits(row, [rate])[0] for row, rate in enumerate(written)):
            return math.inf
        terms = [term for rate in rates for term in terms_of(rate)]
        counts = Counter(term for rate in rates for term in {*map(term_skeleton, terms_of(rate))})
        nats = self._prior.nats(self.as_written([*written, *counts]))
        # No rate at all is the plainest; even a constant one is a regression on time.
        nats[: len(rates)] += self._prior.weights.regression
        nats[: len(rates)] *= [rate != ZERO for rate in rates]
        savings = (nats[len(rates) :] - self.repeat_nats(len(counts), digits=False)).clip(min=0)
        timed = sum(self._time in columns_of([term]) for term in terms)
        further = TIME_NATS * timed + UNMET_NATS * len(self.unmet(rates))
        total = nats[: len(rates)].sum() - savings @ (np.array([*counts.values()]) - 1) + further
        return float(np.nan_to_num(total, nan=np.inf, posinf=np.inf))

    # Proposals are ranked before they are fitted, when the price of a constant's digits is only a guess.

    def rough_nats(self, rates: Rates) -> float:
        constants = {abs(value) for rate in rates for value in fitted_values(rate)}
        return self.prior_nats(rates) + self._digit_nats * len(constants)

    def term_nats(self, terms: Sequence[Tree]) -> Floats:
        programs = self.as_written(terms)
        timed = np.array([self._time in columns_of([term]) for term in terms])
        digits: Floats = self._digit_nats * programs.tunable.sum(axis=1) + TIME_NATS * timed
        return self._prior.nats(programs) + digits

    def repeat_nats(self, distinct_terms: int, digits: bool = True) -> float:
        return REPEAT_NATS + math.log(max(distinct_terms, 1)) + self._digit_nats * digits

    def _error_nats(self, fit: SystemFit) -> float:
        """The filter's surprises are independent, so on a common scale they are errors like any others."""
        linear, equations = fit.linearisation, fit.equations
        states, variances = (
            linear.filter.measured.nonzero()[1],
            linear.filter.variances[linear.filter.measured],
        )
        inflations = linear.inflations[linear.filter.measured]  # the likelihood prices outliers itself
        variances = variances / inflations
        squares = (
            linear.residuals**2 * inflations
            + (RESOLUTION * linear.mesh.sizes[linear.filter.measured]) ** 2 / variances
        )
        # A parameter is paid for once, by the equations that hold it. Hidden states' go to the measured ones.
        shares = np.bincount(
            equations.owners, 1 / np.bincount(equations.ties)[equations.ties], len(fit.system.rates)
        )
        hidden = shares[len(self._likelihoods) :].sum() / len(self._likelihoods)
        total = 0.0
        for state, likelihood in self._likelihoods.items():
            own = states == state
            errors = np.sqrt(squares[own]) * np.exp(np.log(variances[own]).mean() / 2)
            total += likelihood.nats(likelihood.data.target + errors[None], shares[[state]] + hidden)[0]
        return float(total)
