"""The problem of fitting one formula."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evoframe import Count, Dataset, Floats, FormulaError, Memory, RecipeError
from evoframe.formula import (
    STANDARD,
    Archive,
    Family,
    FormulaModel,
    FormulaProblem,
    Loss,
    PrimitiveSource,
    Programs,
    Range,
    read_guess,
    without_indices,
)
from evoframe_given.bounds import Bounds

STARTS_COMPARED = 16


class GivenFormula(FormulaProblem):
    """Fit `formula`. Each name in it that is not a column is a parameter, and may appear more than once."""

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
        loss: str | Loss | Callable[[Floats, Floats], Any] = "squared",
        units: Mapping[str, Any] | bool = True,
        validation: Path | None = None,
        search_rows: Count | None = None,
        group: str | Sequence[str] = (),
    ) -> None:
        if not formula:
            raise RecipeError("problem.formula: give the formula to fit, such as a*x/(b + x)")
        if loss == "auto":
            raise RecipeError("problem.loss: name a loss for a given formula; only a search can choose one")
        formula, self.indexed = without_indices(formula)
        super().__init__(
            data,
            n_jobs,
            primitives=primitives,
            loss=loss,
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

        constraints, ones = (
            self.knowledge.constraints,
            self.family.programs(np.ones((1, len(self.parameters)))),
        )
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
        self, starts: Floats, data: Dataset, iterations: int, tolerance: float
    ) -> tuple[Floats, Floats]:
        """The parameters that each start leads to, and their losses."""
        settings = self.objective.loss, iterations, tolerance, self.n_jobs
        return self.bounds.fitted(self.tree, starts, data, self.primitives, *settings)

    def scores(self, programs: Programs) -> Floats:
        """Every candidate is the same formula, so only its errors count."""
        nats: Floats = 0.5 * self.data.rows * np.log(self.losses(programs) + np.finfo(float).tiny)
        return nats

    def solved(self, memory: Memory) -> bool:
        return Archive(memory).is_solved

    def model(self, memory: Memory) -> FormulaModel:
        found, family = Archive(memory).front, self.family
        if not len(found) and (shape := self.knowledge.constraints.shape):
            raise _breaks(self.text, str(shape))
        if not len(found):
            raise FormulaError(f"no values were found that give {self.text!r} a finite loss on every row")
        best = self._settled(found)
        if (rows := self.table.final_rows(self.objective.loss)).rows > self.data.rows:
            best, _ = self.fitted(best, rows, iterations=10, tolerance=1e-8)
        if (shape := self.knowledge.constraints.shape) and not shape.permits(family.programs(best))[0]:
            raise _breaks(self.text, str(shape))
        tree = family.programs(best).tree(0, self.primitives)
        if self.grouping:
            return self.bounds.checked(
                self.grouping.model_of(tree, self.parameters, family.ties.tolist(), self.indexed)
            )
        model = self.model_of(tree, (self.parameters, family.ties.tolist()), rows)
        return replace(model, notes=[*model.notes, *self.bounds.notes(best[0])])

    def _settled(self, found: Programs) -> Floats:
        """The best fit to every digit; of equally good ones, that nearest to the user's starts."""
        bounds, values = self.bounds, self.family.parameters(found)
        as_fitted = found.values[found.tunable][np.unique(self.family.ties, return_index=True)[1]]
        values = np.where(bounds.hold(values), values, as_fitted)  # a phase may have been turned
        if np.isfinite(bounds.starts).any():
            others = bounds.started(
                np.vstack([values, self.drawn(np.random.default_rng(0), STARTS_COMPARED)])
            )
            values = np.vstack([values, self.fitted(others, self.data, iterations=200, tolerance=1e-9)[0]])
        values, losses = self.fitted(values, self.data, iterations=1000, tolerance=0)
        y, exact = self.data.target, self.objective.likelihood.tolerances
        floor = (
            0 if self.objective.loss.has_link else self.objective.loss.mean(y, y + exact, self.data.weights)
        )
        return bounds.nearest_of_the_best(values, losses, floor)


def _breaks(formula: str, shape: str) -> FormulaError:
    return FormulaError(
        f"at its best fit, it cannot be proved that {formula!r} {shape}; bound its parameters so that it must"
    )
