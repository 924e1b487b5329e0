"""New rates for one equation, by regression on terms.

A term's column is its integral along the course, as the filter weighs it. While the course drifts freely,
that is the weak form of the equation; as the drift dies away, it becomes the term's effect on a solution.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from evoframe import Dataset, Floats
from evoframe.formula import (
    Constant,
    Tree,
    evaluate,
    fit_constants,
    fitted_values,
)
from evoframe_rates.collocation import STAGES
from evoframe_rates.evidence import Evidence
from evoframe_rates.library import Terms
from evoframe_rates.shooting import SystemFit
from evoframe_rates.subsets import Selection, Subset
from evoframe_rates.terms import ONE, Rates, columns_of, kind_of, summed, terms_of, with_coefficient

MOST_TERMS, ROWS_FOR_A_TERM = 7, 2
BEAM_WIDTH = 12
TUNED_SUMS, TUNED_TERMS, TUNING_ROWS = 10, 4, 120
"""So many sums of each size have their inner constants tuned, up to so many terms, on so many rows."""
TUNING_STEPS, TUNING_TOLERANCE = 15, 1e-3


class Regression:
    """Explains the whole of one rate afresh, but for its `kept` terms. All other constants may give way."""

    def __init__(self, fit: SystemFit, equation: int, kept: Sequence[Tree], evidence: Evidence) -> None:
        self._linear, self._rates = fit.linearisation, fit.system.rates
        self._equation, self._evidence = equation, evidence
        self._kept = [with_coefficient(term, ONE) for term in kept]
        self.columns = self._linear.mesh.columns(self._linear.states)

        own, equations = self._responses([self._rates[equation], *self._kept]), fit.equations
        adjustable = np.isin(
            equations.parameters, [abs(c) for term in self._kept for c in fitted_values(term)]
        )
        adjustable[equations.ties[equations.owners != equation]] = True
        self._target = self._linear.residuals + own[0]
        self._given = np.vstack([own[1:], self._linear.jacobian.T[adjustable]])
        self._basis = _basis(self._given)

    @np.errstate(all="ignore")
    def proposals(self, drawn: Terms) -> Iterator[Rates]:
        if not (len(drawn.nats) and np.isfinite(self._target).all()):
            return
        responses = self._linear.responses(self._equation, drawn.values)
        present = tuple(
            t for t in np.flatnonzero(drawn.are_present).tolist() if drawn.tree(t) not in self._kept
        )
        selection = self._selection(responses, drawn.nats)
        if not (ranked := selection.best([present], BEAM_WIDTH, drawn.kinds, BEAM_WIDTH)):
            return
        curved = _worth_tuning(selection, ranked, drawn)
        met = sorted({*subset for subset in (*ranked, *curved)})
        places = {term: place for place, term in enumerate(met)}
        terms, responses, nats = [drawn.tree(term) for term in met], responses[met], drawn.nats[met]
        ranked, curved = (
            [tuple(map(places.__getitem__, subset)) for subset in some] for some in (ranked, curved)
        )

        if tuned := self._tuned(terms, ranked[0], curved):
            new = [term for _, own in tuned for term in own]
            ends = len(terms) + np.cumsum([len(own) for _, own in tuned])
            starts = [tuple(range(end - len(own), end)) for end, (_, own) in zip(ends, tuned, strict=True)]
            terms, responses = [*terms, *new], np.vstack([responses, self._responses(new)])
            nats = np.r_[nats, nats[[term for subset, _ in tuned for term in subset]]]
            kinds = np.array([*map(kind_of, terms)])
            selection = self._selection(responses, nats)
            ranked = selection.best(
                [*ranked[:BEAM_WIDTH], *starts], BEAM_WIDTH // 2, kinds, BEAM_WIDTH, sweeps=1
            )
        for subset in _in_turn(ranked):
            chosen = [terms[term] for term in subset]
            if needed := self._needed(chosen, drawn):
                yield self.with_terms([*chosen, *needed]) or self._rates
            else:
                yield self._with(chosen, responses[list(subset)])

    @np.errstate(all="ignore")
    def with_terms(self, terms: Sequence[Tree]) -> Rates | None:
        """The system in which the rate has these terms, with their best coefficients."""
        responses = self._responses([with_coefficient(term, ONE) for term in terms])
        return self._with(terms, responses) if np.isfinite(responses).all() else None

    def _selection(self, responses: Floats, nats: Floats) -> Selection:
        states = self._linear.filter.measured.nonzero()[1]
        own = states == self._equation if self._equation in states else states >= 0
        most = max(min(MOST_TERMS, (int(own.sum()) - 2) // ROWS_FOR_A_TERM) - len(self._kept), 1)
        columns, target = (part - part @ self._basis @ self._basis.T for part in (responses, self._target))
        return Selection(columns, target, nats, own, most)

    def _tuned(
        self, terms: list[Tree], leader: Subset, subsets: list[Subset]
    ) -> list[tuple[Subset, list[Tree]]]:
        """Sums whose inner constants have left their grids to imitate the rate that the `leader` gives."""
        if not subsets or not (best := self.with_terms([terms[term] for term in leader])):
            return []
        evidence, mesh = self._evidence, self._linear.mesh
        intervals = np.linspace(0, len(mesh.widths) - 1, min(TUNING_ROWS, len(mesh.widths))).astype(np.intp)
        columns = self.columns[:, intervals * STAGES + 1]
        rate = evaluate(evidence.programs([best[self._equation]]), columns, evidence.primitives)[0]
        weights = 1 / self._linear.visible_variances()[intervals, self._equation]
        data = Dataset(np.ascontiguousarray(columns), rate, weights / weights.max(), ())
        sums = [
            summed([with_coefficient(t, Constant(1.0)) for t in (*map(terms.__getitem__, s), *self._kept)])
            for s in subsets
        ]
        fitted, _ = fit_constants(
            evidence.programs(sums),
            data,
            evidence.primitives,
            iterations=TUNING_STEPS,
            tolerance=TUNING_TOLERANCE,
        )
        return [
            (
                subset,
                [
                    with_coefficient(t, ONE)
                    for t in terms_of(fitted.tree(row, evidence.primitives))[: len(subset)]
                ],
            )
            for row, subset in enumerate(subsets)
        ]

    def _needed(self, terms: list[Tree], drawn: Terms) -> list[Tree]:
        """The cheapest term with a required column that no equation would use."""
        others = (rate for row, rate in enumerate(self._rates) if row != self._equation)
        if not (unmet := self._evidence.unmet((*others, *terms, *self._kept))):
            return []
        cheapest = map(drawn.tree, drawn.nats.argsort().tolist())
        return next(([term] for term in cheapest if unmet & columns_of([term])), [])

    def _with(self, terms: Sequence[Tree], responses: Floats) -> Rates:
        columns = np.vstack([responses, self._given])
        norms = np.linalg.norm(columns, axis=1) + 1e-300
        coefficients = np.linalg.lstsq(columns.T / norms, self._target, 1e-10)[0] / norms
        pairs = zip([*terms, *self._kept], coefficients.tolist(), strict=False)
        rates = list(self._rates)
        rates[self._equation] = summed([with_coefficient(term, Constant(c)) for term, c in pairs if c])
        return tuple(rates)

    def _responses(self, trees: Sequence[Tree]) -> Floats:
        values = evaluate(self._evidence.programs(trees), self.columns, self._evidence.primitives)
        return self._linear.responses(self._equation, values)


def _worth_tuning(selection: Selection, ranked: list[Subset], drawn: Terms) -> list[Subset]:
    """The best short sums with inner constants, and some plain sums with each likely nonlinearity added."""
    curved = [subset for subset in ranked if drawn.are_curved[list(subset)].any()]
    plain = {len(subset): subset for subset in reversed(ranked) if subset not in curved}
    bases = [plain.get(1, ()), plain.get(2, ()), tuple(np.flatnonzero(drawn.kinds == 0)[:1].tolist())]
    bases.append(tuple(term for term in ranked[0] if not drawn.are_curved[term])[: TUNED_TERMS - 1])
    subsets = [
        own
        for base in dict.fromkeys(bases)
        for own in selection.completions(base, drawn.are_curved, TUNED_SUMS)
    ]
    for size in range(1, min(TUNED_TERMS, len(ranked[0])) + 1):
        subsets += [subset for subset in curved if len(subset) == size][:TUNED_SUMS]
    return list(
        dict.fromkeys(tuple(sorted(subset)) for subset in subsets if drawn.are_curved[list(subset)].any())
    )


def _in_turn(ranked: list[Subset]) -> Iterator[Subset]:
    """The best of each size, then each one's next, and so on.

    Smaller subsets come up too, since a further term often only makes up for a constant that is a little off.
    """
    best = len(ranked[0]) if ranked else 0
    sizes = (best, best - 1, best + 1, *range(best - 2, -1, -1))
    levels = [[subset for subset in ranked if len(subset) == size] for size in sizes]
    return (subset for turn in zip_longest(*levels) for subset in turn if subset is not None)


def _basis(columns: Floats) -> Floats:
    """Orthonormal, for the span of the rows of `columns`."""
    scaled = columns.T / (np.linalg.norm(columns, axis=1) + 1e-300)
    basis, sizes, _ = np.linalg.svd(np.nan_to_num(scaled), full_matrices=False)
    return basis[:, sizes > 1e-10]
