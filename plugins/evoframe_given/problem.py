"""The problem of fitting one formula."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evoframe import Count, Dataset, Floats, FormulaError, Memory, RecipeError
from evoframe.formula import (
    LOSSES,
    STANDARD,
    Archive,
    Family,
    FormulaModel,
    FormulaProblem,
    Loss,
    Noise,
    PrimitiveSource,
    Programs,
    Range,
    read_guess,
    without_indices,
)
from evoframe_given.bounds import Bounds
from evoframe_given.noise import has_even_errors, preferred, with_misfit_noted

STARTS_COMPARED, STARTS_DRAWN = 16, 256
LINEAR_ONLY, ROUGHLY, ON_MORE_ROWS = (0, 0.0), (40, 1e-4), (10, 1e-8)
CLOSELY, WITH_ITS_NOISE, TO_EVERY_DIGIT = (200, 1e-9), (100, 1e-12), (1000, 0.0)
"""The iterations and the tolerance of each kind of fit."""
NOISE_ROUNDS, NEARLY_BEST, EQUAL_NATS = 3, 1.01, 0.5


class GivenFormula(FormulaProblem):
    """Fit `formula`. Each name in it that is not a column is a parameter, and may appear more than once.

    Without a `loss` that is by least squares, unless the errors show that this would mislead.
    """

    always_allowed, is_search = STANDARD.names, False

    def __init__(
        self,
        data: Dataset | None,
        n_jobs: int,
        *,
        formula: str = "",
        bounds: Mapping[str, Range] = {},
        starts: Mapping[str, float] = {},
        increasing: Sequence[str] = (),
        decreasing: Sequence[str] = (),
        value_range: Range | None = None,
        primitives: Sequence[PrimitiveSource] = (),
        loss: str | Loss | Callable[[Floats, Floats], Any] | None = None,
        units: Mapping[str, Any] | bool = True,
        validation: Path | None = None,
        search_rows: Count | None = None,
        group: str | Sequence[str] = (),
    ) -> None:
        if not formula:
            raise RecipeError("problem.formula: give the formula to fit, such as a*x/(b + x)")
        given = {key: value for key, value in locals().items() if key not in ("self", "loss", "__class__")}
        self._with_fitted_noise = None if loss else partial(GivenFormula, **given, loss="auto")
        formula, self.indexed = without_indices(formula)
        super().__init__(
            data,
            n_jobs,
            primitives=primitives,
            loss=loss or "squared",
            increasing=increasing,
            decreasing=decreasing,
            value_range=value_range,
            units=units,
            validation=validation,
            search_rows=search_rows,
            group=[*([group] if isinstance(group, str) else group), *self.indexed.values()],
        )
        self.text, names = formula, self.data.names
        self.tree, self.parameters = read_guess(formula, names, self.primitives, self.data.other_names)
        if stray := [name for name in self.indexed if name not in self.parameters]:
            raise FormulaError(f"only a parameter can vary by group, and {stray[0]} is a column")
        if len(self.parameters) > self.table.data.rows:
            raise FormulaError(f"{len(self.parameters)} parameters need at least as many rows")
        self.family = Family(self.tree, len(self.parameters), self.data, self.primitives)
        self.bounds = Bounds(self.parameters, bounds, starts)

        constraints = self.knowledge.constraints
        ones = self.family.programs(np.ones((1, len(self.parameters))))
        if constraints.units and not constraints.units.permits(ones)[0]:
            if isinstance(units, Mapping):
                raise FormulaError(f"no units of its parameters make {formula!r} agree with the given ones")
            constraints.units = None  # the user's own formula counts for more than the headers
        constraints.any = bool(constraints.shape)

    def drawn(self, rng: np.random.Generator, count: int) -> Floats:
        """Random starts within the bounds, of which every other one has the user's own values."""
        values = self.bounds.drawn_within(rng, self.family.starts(rng, count))
        values[::2] = self.bounds.started(values[::2])
        return values

    def fitted(
        self, starts: Floats, data: Dataset, iterations: int, tolerance: float, loss: Loss | None = None
    ) -> tuple[Floats, Floats]:
        """The parameters that each start leads to, and their losses."""
        settings = loss or self.objective.loss, iterations, tolerance, self.n_jobs
        return self.bounds.fitted(self.tree, starts, data, self.primitives, *settings)

    def scores(self, programs: Programs) -> Floats:
        """Every candidate is the same formula, so only its errors count."""
        nats: Floats = 0.5 * self.data.rows * np.log(self.losses(programs) + np.finfo(float).tiny)
        return nats

    def solved(self, memory: Memory) -> bool:
        return Archive(memory).is_solved

    def model(self, memory: Memory) -> FormulaModel:
        found, data = Archive(memory).front, self.panel.data
        if not len(found) and (shape := self.knowledge.constraints.shape):
            raise _breaks(self.text, str(shape))
        if not len(found):
            raise FormulaError(f"no values were found that give {self.text!r} a finite loss on every row")
        model = self._model_from(fits := self._parameters(found))
        if self.objective.loss.has_link:
            return model
        # Among few rows, least squares can bend so far towards an outlier that it does not show.
        if self._with_fitted_noise and (self.data.rows == data.rows or not has_even_errors(model, data)):
            with suppress(FormulaError):  # that fit may break a bound or a shape
                model = preferred(model, self._with_fitted_noise()._model_from(fits), data)
        return with_misfit_noted(model, data)

    def _model_from(self, fits: Floats) -> FormulaModel:
        """From the search's parameters, which suit a named loss or else least squares."""
        family, noise = self.family, Noise.throughout(self.data, self.objective.loss)
        if not self.objective.named_loss:
            fits, noise = self._likeliest(fits)
        equals = self._equally_best(fits, self.data.take(noise.ordinary), noise.loss)
        best, rows = equals[:1], self.table.final_rows(noise.loss)
        if rows.rows > self.data.rows and self.objective.named_loss:
            best, _ = self.fitted(best, rows, *ON_MORE_ROWS)
        elif rows.rows > self.data.rows:
            best, _ = self._with_its_noise(best, rows)
        if (shape := self.knowledge.constraints.shape) and not shape.permits(family.programs(best))[0]:
            raise _breaks(self.text, str(shape))
        trees = [family.programs(row[None]).tree(0, self.primitives) for row in (*best, *equals[1:])]
        if self.grouping:
            return self.bounds.checked(
                self.grouping.model_of(trees, self.parameters, family.ties.tolist(), self.indexed)
            )
        model = self.model_of(trees[0], (self.parameters, family.ties.tolist()), rows)
        return replace(model, notes=[*model.notes, *self.bounds.notes(best[0])])

    def _likeliest(self, plain: Floats) -> tuple[Floats, Noise]:
        """Least squares may have ended far from the right values, so other noise models start afresh too."""
        drawn, starts = self.drawn(np.random.default_rng(0), STARTS_DRAWN), [plain[-1:]]
        for loss in LOSSES["huber"], *self.objective.likelihood.extremes[1:]:
            promising = self.fitted(drawn, self.data, *LINEAR_ONLY, loss)[1].argsort()[:STARTS_COMPARED]
            values, _ = self.fitted(np.vstack([plain, drawn[promising]]), self.data, *ROUGHLY, loss)
            starts.append(values[[self._best_row(values)]])
        fits = [self._with_its_noise(start, self.data) for start in starts]
        return fits[self._best_row(np.vstack([values for values, _ in fits]))]

    def _best_row(self, values: Floats) -> int:
        """By the whole score, lest a pole win by passing through an outlier; the first of equals."""
        scores = self.objective.scores(self.family.programs(values))
        return int(np.argmax(scores <= scores.min() + EQUAL_NATS))

    def _with_its_noise(self, values: Floats, rows: Dataset) -> tuple[Floats, Noise]:
        """The parameters and the noise, fitted in turn."""
        objective = self.objective.on(rows)
        noise = objective.noise(self.family.programs(values))
        for _ in range(NOISE_ROUNDS):
            values, _ = self.fitted(values, rows.take(noise.ordinary), *WITH_ITS_NOISE, noise.loss)
            before, noise = noise, objective.noise(self.family.programs(values))
            if noise.loss == before.loss and np.array_equal(noise.ordinary, before.ordinary):
                break
        return values, noise

    def _equally_best(self, fits: Floats, rows: Dataset, loss: Loss) -> Floats:
        """To every digit, the most natural first. Many a curve has a mirror image, with a sign turned."""
        starts = fits[-1] * (1 - 2 * np.eye(self.family.count))
        if self.indexed or np.isfinite(self.bounds.starts).any():
            drawn = self.drawn(np.random.default_rng(0), STARTS_COMPARED)
            starts = np.vstack([starts, self.bounds.started(np.vstack([fits, drawn]))])
        y, exact = rows.target, self.objective.on(rows).likelihood.tolerances
        floor = 0 if loss.has_link else loss.mean(y, y + exact, rows.weights)
        values, losses = self.fitted(np.vstack([fits, starts]), rows, *CLOSELY, loss)
        values = self._parameters(self.family.programs(values[losses <= NEARLY_BEST * losses.min() + floor]))
        return self.bounds.equally_best(*self.fitted(values, rows, *TO_EVERY_DIGIT, loss), floor)

    def _parameters(self, programs: Programs) -> Floats:
        """With each phase between -pi and pi, unless its bounds lie elsewhere."""
        turned = self.family.parameters(programs)
        as_fitted = programs.values[programs.tunable].reshape(len(programs), -1)
        firsts = np.unique(self.family.ties, return_index=True)[1]
        return np.where(self.bounds.hold(turned), turned, as_fitted[:, firsts])


def _breaks(formula: str, shape: str) -> FormulaError:
    return FormulaError(
        f"at its best fit, it cannot be proved that {formula!r} {shape}; bound its parameters so that it must"
    )
