"""Finds where in a form which fragment would help most, with one matrix product for each place.

A small `c*g` added at some node changes the output by `c*g` times the derivative there. What the form's own
numbers could absorb is projected out, and the rest is compared with the residual.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evoframe import Dataset, Floats
from evoframe.formula import CONSTANT, Factor, Sum, Term, block, group, jacobian, losses, sensitivities
from evoframe_assembly import tuning
from evoframe_assembly.assembling.pursuit import DEPENDENT_IN_SINGLE, normalise, orthonormal, sparse_fits
from evoframe_assembly.context import Context
from evoframe_assembly.forms import ONE, Path, scaled, sums_in, times, with_sum
from evoframe_assembly.fragments.library import Library
from evoframe_assembly.refining.batches import Batch
from evoframe_assembly.refining.relaxing import Freedom


class Insertion(NamedTuple):
    gain: float
    """The share of the squared error that it promises to remove."""
    path: Path
    term: int | None
    """The term that it multiplies, or None if it is added to the sum."""
    fragment: int
    coefficient: float


class Screen:
    def __init__(self, library: Library, view: Dataset, context: Context) -> None:
        self._library, self._view, self._context = library, view, context
        self._unit = np.empty(library.values.shape, np.float32)
        self._lengths = normalise(library.values, np.ones(view.rows), self._unit)
        self._squares = self._unit**2

    def insertions(
        self, rng: np.random.Generator, form: Sum, freedom: Freedom, count: int
    ) -> list[Insertion]:
        view, context = self._view, self._context
        batch = Batch.of([form], context).relaxed(np.zeros(1, np.intp), np.array([freedom], np.intp))
        program = batch.programs
        values, derivatives = sensitivities(program, 0, view.columns, context.primitives)
        root_weights = np.sqrt(view.weights * context.loss.weights(view.target, values[0]))
        derivatives *= root_weights
        residual = (view.target - values[0]) * root_weights
        basis = orthonormal(derivatives[program.codes[0] == CONSTANT])
        residual -= basis.T @ (basis @ residual)
        error = np.linalg.norm(residual)
        if not 0 < error < np.inf:
            return []

        places: list[tuple[Path, int | None, Floats]] = []
        for site in batch.sites(0, form):
            places.append((site.path, None, derivatives[site.node]))
            places += [
                (site.path, t, derivatives[n] * values[n])
                for t, n in enumerate(site.term_nodes)
                if site.terms[t].factors
            ]
        places = [
            places[0],
            *(places[1 + i] for i in rng.permutation(len(places) - 1)[: tuning.MOST_PLACES - 1]),
        ]
        effects = np.array([effect for *_, effect in places])
        strengths = normalise(effects, np.ones(view.rows), effects)

        probes = np.vstack([residual / error, basis]).astype(np.float32)
        effects32 = effects.astype(np.float32)
        products = ((effects32[:, None] * probes).reshape(-1, view.rows) @ self._unit.T).reshape(
            len(places), len(probes), -1
        )
        whole = effects32**2 @ self._squares.T
        left = np.maximum(whole - (products[:, 1:] ** 2).sum(axis=1), 0) + DEPENDENT_IN_SINGLE * whole + 1e-30
        gains = np.minimum(products[:, 0] ** 2 / left, 0.999)
        # While much is unexplained, the errors are not noise, and simplicity counts as if rows were few.
        rows = view.rows / (1 + gains.max() * view.rows / tuning.TELLING_ROWS)
        scores = (
            -0.5 * rows * np.log1p(-gains)
            - tuning.INSERTION_SIMPLICITY * self._library.nats
            + rng.gumbel(size=len(self._lengths))
        )
        best = np.argpartition(-scores, min(tuning.FRAGMENTS_A_PLACE, scores.shape[1] - 1), axis=1)[
            :, : tuning.FRAGMENTS_A_PLACE
        ]
        pairs = sorted(
            ((p, f) for p in range(len(places)) for f in best[p].tolist()), key=lambda pair: -scores[pair]
        )
        return [
            Insertion(
                float(gains[p, f]),
                *places[p][:2],
                f,
                float(products[p, 0, f] / left[p, f] * error / (strengths[p] * self._lengths[f])),
            )
            for p, f in pairs[:count]
            if gains[p, f] > 0
        ]

    def shortfall(self, rng: np.random.Generator, form: Sum) -> tuple[float, float]:
        """The share of the variance that the form leaves, and the share of that which one fragment fits."""
        context = self._context
        loss = losses(Batch.of([form], context).programs, self._view, context.primitives, context.loss)[0]
        gains = [
            insertion.gain
            for insertion in self.insertions(rng, form, Freedom.COEFFICIENTS, tuning.DIAGNOSTIC_INSERTIONS)
        ]
        return loss / context.baseline, max(gains, default=0.0) - tuning.CHANCE_GAIN / self._view.rows

    def extensions(self, form: Sum) -> Iterator[Sum]:
        """The form with one more term, with two more, and so on."""
        view, library = self._view, self._library
        predictions, derivatives = jacobian(
            Batch.of([form], self._context).programs, 0, view.columns, self._context.primitives
        )
        columns, always = np.vstack([np.ones(view.rows), derivatives, library.values]), 1 + len(derivatives)
        root_weights = np.sqrt(view.weights)
        for picked, solution in sparse_fits(
            view.target - predictions, columns, always, library.nats, root_weights, tuning.MOST_NEW_TERMS
        ):
            terms = (
                Term(c, True, library.factors(i)) for i, c in zip(picked, solution[always:], strict=True)
            )
            yield (*form, Term(solution[0], True), *terms)

    def guesses(self, rng: np.random.Generator, form: Sum, insertion: Insertion) -> Iterator[Sum]:
        """Forms that agree to first order with the insertion, and part ways beyond it."""
        _, path, index, fragment, coefficient = insertion
        terms, factors = dict(sums_in(form))[path], self._library.factors(fragment)
        if index is None:
            yield with_sum(form, path, (*terms, Term(coefficient, True, factors)))
            return
        host, change = terms[index], coefficient * self._library.values[fragment]

        def bent(power: float, free: bool) -> Term:
            safe = min(1.0, tuning.SAFE_BEND / max(-(change / power).min(), 1e-9))  # keeps the base positive
            return times(
                host, Factor(group(ONE, Term(safe * coefficient / power, True, factors)), power, free)
            )

        options = [
            (host, scaled(times(host, *factors), coefficient)),
            (bent(-1.0, True),),
            (bent(1.0, True),),
        ]
        options.append((bent(tuning.BENDING_POWERS[rng.integers(len(tuning.BENDING_POWERS))], False),))
        if self._library.bent[fragment]:
            options.append((times(host, *factors),))
        if "exp" in self._context.primitives and not self._library.shaped[fragment]:
            tame = min(1.0, tuning.SAFE_EXPONENT / np.abs(change).max())
            options.append((times(host, Factor(block("exp", (Term(tame * coefficient, True, factors),)))),))
        for option in options:
            yield with_sum(form, path, (*terms[:index], *option, *terms[index + 1 :]))
