"""Readable features for a scikit-learn pipeline."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from evoframe.arrays import Array, Floats
from evoframe.classes import as_classes
from evoframe.errors import DataError, RecipeError
from evoframe.estimators.base import RecipeEstimator
from evoframe.estimators.formula import for_formulas, target_names
from evoframe.formula.recipe_choice import recipe_for
from evoframe.formula.results.features import best_features
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.runs import joined, run_each
from evoframe.recipe.layers import DEFAULT, RecipeSource

FEW_INTEGERS = 10


class FormulaTransformer(TransformerMixin, RecipeEstimator):  # type: ignore[misc]
    """Searches for the target's formula, and keeps its most useful parts as features.

    Parameters
    ----------
    n_features : the most features to make. There are fewer if no other bears on the target.
    max_size : the largest feature to allow.
    max_correlation : no two features are correlated as closely.
    target : "numbers" or "classes". By default words, two values, or up to ten integers are classes.
    recipe, max_time, n_jobs, random_state, overrides, hints, primitives : as for `FormulaRegressor`.

    Attributes
    ----------
    formulas_ : each feature as a `Formula`, the most useful first.
    model_ : the search's own model.
    """

    def __init__(
        self,
        n_features: int = 5,
        *,
        max_size: int = 15,
        max_correlation: float = 0.9,
        target: Literal["auto", "numbers", "classes"] = "auto",
        recipe: RecipeSource = DEFAULT,
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        overrides: Mapping[str, Any] | None = None,
        hints: Sequence[str] | None = None,
        primitives: Sequence[Any] | None = None,
    ) -> None:
        super().__init__(
            recipe, max_time=max_time, n_jobs=n_jobs, random_state=random_state, overrides=overrides
        )
        self.n_features, self.max_size, self.max_correlation = n_features, max_size, max_correlation
        self.target, self.hints, self.primitives = target, hints, primitives

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if min(self.n_features, self.max_size) < 1 or not 0 < self.max_correlation <= 1:
            raise RecipeError("n_features and max_size must be 1 or more, and max_correlation in (0, 1]")
        if self.target not in ("auto", "numbers", "classes"):
            raise RecipeError(f'target must be "auto", "numbers" or "classes", not {self.target!r}')
        known, names = {"hints": self.hints, "primitives": self.primitives}, target_names(y)
        recipe = for_formulas(recipe_for(self.recipe, known, self.recipe_overrides(), self.max_time))
        X, y = self.check_training_data(X, y)
        has_classes = self.target == "classes" or (self.target == "auto" and _are_labels(y))
        data = self.dataset(
            X, np.unique(y, return_inverse=True)[1] if has_classes else y, sample_weight, names
        )
        data = as_classes(data) if has_classes else data

        results = run_each(recipe, data, **self.run_options(recipe))
        self.result_, self.model_ = results[0], joined(results)
        models = [result.model for result in results if isinstance(result.model, FormulaModel)]
        self.formulas_ = best_features(models, data, self.n_features, self.max_size, self.max_correlation)
        self._medians = [float(np.median(formula.predict(data.columns.T))) for formula in self.formulas_]
        return self

    def transform(self, X: Any) -> Floats:
        """Where a feature has no value, as for the logarithm of a negative number, it gets its median."""
        rows = self.check_rows(X)
        features = np.column_stack([formula.predict(rows) for formula in self.formulas_])
        undefined = ~np.isfinite(features)
        for formula, count in zip(self.formulas_, undefined.sum(axis=0), strict=True):
            if count:
                warnings.warn(
                    f"{formula} has no value on {count:,} of the rows, which get its median", stacklevel=2
                )
        return np.where(undefined, self._medians, features)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The formulas, as text."""
        check_is_fitted(self, "formulas_")
        names = self.model_.names if input_features is None else tuple(input_features)
        if len(names) != self.n_features_in_:
            raise DataError(f"input_features should have length equal to {self.n_features_in_}")
        if hasattr(self, "feature_names_in_") and names != self.model_.names:
            raise DataError("input_features is not equal to feature_names_in_")
        return np.array([str(replace(formula, names=names)) for formula in self.formulas_], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _are_labels(y: Array) -> bool:
    if y.dtype.kind == "O" and all(isinstance(value, int | float) for value in y):
        return _are_labels(np.array(y.tolist()))
    count = len(np.unique(y))
    return y.dtype.kind not in "iuf" or count == 2 or (y.dtype.kind != "f" and 1 < count <= FEW_INTEGERS)
