"""Symbolic regression as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from evoframe.arrays import Floats
from evoframe.containers import take_rows, unmasked_rows
from evoframe.dataset import Dataset
from evoframe.encodings import Encodings
from evoframe.errors import DataError, RecipeError
from evoframe.estimators.base import RecipeEstimator
from evoframe.estimators.frames import frame_labels
from evoframe.formula.evaluator.prediction import BLOCK
from evoframe.formula.knowledge.shape import Range
from evoframe.formula.recipe_choice import recipe_for
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.runs import fits_formulas, joined, run_each
from evoframe.formula.text.parsing import without_indices
from evoframe.recipe.layers import DEFAULT, RecipeSource
from evoframe.recipe.resolve import Recipe

_KNOWLEDGE = (
    *("formula", "hints", "loss", "units", "dimensionless_constants"),
    *("primitives", "costs", "max_size", "nesting", "required"),
    *("bounds", "starts", "increasing", "decreasing", "value_range"),
)


class NoFormulaWarning(UserWarning):
    """The chosen formula predicts no better than the target's mean."""


class NewGroupWarning(UserWarning):
    """A row has a label that the fit did not see."""


class FormulaEstimator(RecipeEstimator):
    """What the estimators of formulas share: their parameters, and the search."""

    formula_: Any
    front_: Any
    result_: Any

    def __init__(
        self,
        recipe: RecipeSource = DEFAULT,
        *,
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        overrides: Mapping[str, Any] | None = None,
        formula: str | None = None,
        bounds: Mapping[str, Range] | None = None,
        starts: Mapping[str, float] | None = None,
        hints: Sequence[str] | None = None,
        loss: Any = None,
        units: Mapping[str, str] | bool | None = None,
        dimensionless_constants: bool | None = None,
        primitives: Sequence[Any] | None = None,
        costs: Mapping[str, float] | None = None,
        max_size: int | None = None,
        nesting: Mapping[str, Mapping[str, int]] | None = None,
        required: Sequence[str] | None = None,
        increasing: Sequence[str] | None = None,
        decreasing: Sequence[str] | None = None,
        value_range: Range | None = None,
        warm_start: bool = False,
        group: str | int | None = None,
    ) -> None:
        super().__init__(
            recipe, max_time=max_time, n_jobs=n_jobs, random_state=random_state, overrides=overrides
        )
        self.formula, self.hints, self.loss, self.warm_start = formula, hints, loss, warm_start
        self.units, self.dimensionless_constants = units, dimensionless_constants
        self.primitives, self.costs, self.max_size = primitives, costs, max_size
        self.nesting, self.required, self.group = nesting, required, group
        self.bounds, self.starts, self.value_range = bounds, starts, value_range
        self.increasing, self.decreasing = increasing, decreasing

    @property
    def logbook_(self) -> Any:
        return [r.logbook for r in self.result_] if isinstance(self.result_, list) else self.result_.logbook

    def formula_recipe(self, X: Any) -> Recipe:
        known = {key: getattr(self, key) for key in _KNOWLEDGE} | {"group": self._group_name(X)}
        return for_formulas(recipe_for(self.recipe, known, self.recipe_overrides(), self.max_time))

    def search(self, recipe: Recipe, data: Dataset, checks: Dataset | None) -> None:
        earlier = getattr(self, "model_", None) if self.warm_start and not self.formula else None
        results = run_each(recipe, data, earlier=earlier, validation=checks, **self.run_options(recipe))

        self.model_ = model = joined(results)
        self._encodings = model.encodings
        models: Sequence[FormulaModel] = [model] if isinstance(model, FormulaModel) else model.models
        each: list[list[Any]] = [results, [m.formula for m in models], [m.front for m in models]]
        self.result_, self.formula_, self.front_ = each if len(models) > 1 else (one for (one,) in each)
        for doubt in filter(None, (model.doubt for model in models)):
            warnings.warn(doubt, NoFormulaWarning, stacklevel=3)
        for outliers in filter(None, (model.loss_note for model in models if model.set_aside)):
            warnings.warn(outliers, stacklevel=3)

    def encodings_of(self, frame: Any) -> Encodings:
        groups = [self._group_name(frame), *without_indices(self.formula or "")[1].values()]
        return {**super().encodings_of(frame), **frame_labels(frame, [name for name in groups if name])}

    def check_rows(self, X: Any) -> Floats:
        rows = super().check_rows(X)
        if self._encodings and (count := self.model_.in_new_groups(rows).sum()):
            message = f"{count:,} of the rows are in groups that were not fitted, and get the typical values"
            warnings.warn(message, NewGroupWarning, stacklevel=3)
        return rows

    def _group_name(self, X: Any) -> str | None:
        if self.group is None or isinstance(self.group, str):
            return self.group
        labels, place = list(getattr(X, "columns", ())), self.group
        return labels[place] if 0 <= place < len(labels) and isinstance(labels[place], str) else f"x{place}"

    @staticmethod
    def validation_parts(validation: tuple[Any, ...]) -> tuple[Any, Any, Any]:
        if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
            raise DataError("validation must be (X, y) or (X, y, weights)")
        return validation[0], validation[1], validation[2] if validation[2:] else None

    def validation_data(self, validation: tuple[Any, ...], data: Dataset) -> Dataset:
        X, y, weights = self.validation_parts(validation)
        if data.target_names and set(data.target_names) <= set(getattr(y, "columns", ())):
            y = y[list(data.target_names)]
        kept = unmasked_rows(X, y, weights)
        X, y, weights = (take_rows(values, kept) for values in (X, y, weights))
        return Dataset.of(self.matched_rows(X), y, weights, data.names)


class FormulaRegressor(RegressorMixin, FormulaEstimator):  # type: ignore[misc]
    """Finds the formula behind a table.

    Parameters
    ----------
    recipe : a recipe's name, a TOML file or a dict.
    max_time : seconds to search, in place of the recipe's limits on work.
    n_jobs : cores to use; -1 is all of them.
    random_state : with no `max_time`, a seed fixes the result.
    overrides : changes to the recipe, such as `{"population.size": 500}`.
    formula : fit only this formula, such as `"a*x/(b + x)"`.
    bounds, starts : for its parameters, such as `{"b": (0, None)}` and `{"b": 2}`.
    hints : fragments and whole guesses, such as `["v^2"]`.
    loss : "auto", "squared", "absolute", "huber", "relative", "poisson", or a function `loss(y, prediction)`.
        With "binomial", `y` is the share of successes in `sample_weight` trials; formulas give its log-odds.
    units : by column or target, such as `{"speed": "m/s"}`. False ignores those in the columns' names.
    dimensionless_constants : whether to forbid constants that carry a unit.
    primitives : the functions to use: names, `Primitive`s or Python functions.
    costs : what each primitive counts for, such as `{"sin": 5}`.
    max_size : the largest formula to allow.
    nesting : how deep one primitive may lie within another, such as `{"sin": {"sin": 0}}`.
    required : columns that the formula must use.
    group : a column of X, by name or position, that names each row's subject, sample or run.
    increasing, decreasing : columns with which the formula never falls, or never rises.
    value_range : the least and the greatest value that it may take; either may be None.
    warm_start : whether a further `fit` starts from the formulas of the last.

    Attributes
    ----------
    formula_ : the chosen `Formula`.
    front_ : the best formula of each size, simplest first.
    model_ : both of these, in the form that `save_model` takes.
    logbook_ : the history of the run, as a DEAP `Logbook`.
    result_ : the run's whole `Result`.

    With several targets, each of these but `model_` is a list with an entry for each.
    """

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, validation: tuple[Any, ...] | None = None
    ) -> Self:
        """`validation` is `(X, y)` or `(X, y, weights)`: rows on which each formula is scored afterwards."""
        recipe, names = self.formula_recipe(X), target_names(y)
        X, y = self.check_training_data(X, y, y_numeric=True, multi_output=True)
        data = self.dataset(X, y, sample_weight, names)
        self.search(recipe, data, None if validation is None else self.validation_data(validation, data))
        return self

    def predict(self, X: Any) -> Floats:
        if not self.is_ready(X) or self._encodings:
            rows = self.check_rows(X)
        elif len(X) > BLOCK and X.flags.c_contiguous:
            return self._predict_in_blocks(X)
        else:
            rows = self.finite_rows(X)
        return self.model_.predict(rows)

    def predict_interval(
        self, X: Any, level: float = 0.95, sample_weight: Any = None
    ) -> tuple[Floats, Floats]:
        """Lower and upper bounds that hold a new measurement at each row, with probability `level`."""
        rows = self.check_rows(X)
        return self.model_.interval(rows, level, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _predict_in_blocks(self, X: Floats) -> Floats:
        """Checking a block brings it into the processor's cache, so the table is read only once."""
        values = np.empty((len(X), *self.predict(X[:1]).shape[1:]))
        for start in range(0, len(X), BLOCK):
            values[start : start + BLOCK] = self.predict(X[start : start + BLOCK])
        return values


def for_formulas(recipe: Recipe) -> Recipe:
    if not fits_formulas(recipe):
        raise RecipeError(f"recipe {recipe.name!r} does not fit a formula to a table")
    return recipe


def target_names(y: Any) -> list[str]:
    names: list[Any] = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
    return names if names and all(name and isinstance(name, str) for name in names) else ["y"]
