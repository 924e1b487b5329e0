"""What every recipe-driven estimator shares: checking the input, running the recipe, keeping the result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from evoframe.arrays import Array, Floats
from evoframe.dataset import Dataset
from evoframe.engine.run import run
from evoframe.errors import DataError, RecipeError
from evoframe.recipe.layers import RecipeSource

_MAX_MERGED_ROWS = 10_000
_NOT_NUMBERS = ("str", "date", "time", "duration", "period", "categor", "enum")
"""How the names of such types start, in pandas and in Polars."""


class RecipeEstimator(BaseEstimator):  # type: ignore[misc]
    """Fits by running a recipe, and keeps `result_` and `model_`.

    A subclass's `fit` calls `check_training_data` and then `run_recipe`; its `predict` calls `check_rows`.
    One with parameters of its own repeats these in `__init__`, and turns its own into `recipe_overrides`.
    """

    def __init__(
        self,
        recipe: RecipeSource = "default",
        *,
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        self.recipe = recipe
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.overrides = overrides

    @property
    def logbook_(self) -> Any:
        """The history of the run, as a DEAP `Logbook`."""
        return self.result_.logbook

    def recipe_overrides(self) -> dict[str, Any]:
        """Dotted keys of the recipe, with the values that this estimator's parameters give them."""
        return dict(self.overrides or {})

    def check_training_data(self, X: Any, y: Any, **checks: Any) -> tuple[Floats, Array]:
        """Validate as scikit-learn does, noting the columns. `checks` go to its `check_X_y`."""
        X, y = validate_data(self, _numeric(_as_table(X)), y, dtype=np.float64, **checks)
        return X, y

    def dataset(self, X: Floats, y: Array, sample_weight: Any, target_name: str | Sequence[str]) -> Dataset:
        names = getattr(self, "feature_names_in_", None)
        return _copies_as_weights(Dataset.of(X, y, sample_weight, names, target_name))

    def run_options(self) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "seed": _seed(self.random_state)}

    def run_recipe(self, X: Floats, y: Array, sample_weight: Any = None, target_name: str = "y") -> None:
        data, overrides = self.dataset(X, y, sample_weight, target_name), self.recipe_overrides()
        result = run(self.recipe, data, overrides=overrides, max_time=self.max_time, **self.run_options())
        if result.model is None:
            raise RecipeError(f"recipe {result.recipe.name!r} does not fit a model to a table")
        self.result_, self.model_ = result, result.model

    def check_rows(self, X: Any) -> Floats:
        """Rows to predict for, as an array. A frame's columns are matched by name."""
        fitted = self.__dict__
        # scikit-learn's validation takes many times longer than a prediction for one row.
        if (
            type(X) is np.ndarray
            and X.dtype == np.float64
            and X.shape[1:] == (fitted.get("n_features_in_"),)
            and "model_" in fitted
            and "feature_names_in_" not in fitted
            and len(X)
            and math.isfinite(np.vdot(cells := X.ravel("K"), cells))
        ):
            return X
        check_is_fitted(self, "model_")
        return self.matched_rows(X)

    def matched_rows(self, X: Any) -> Floats:
        X, names = _as_table(X), list(getattr(self, "feature_names_in_", ()))
        if names and set(names) <= set(getattr(X, "columns", ())):
            X = X[names]
        rows: Floats = validate_data(self, _numeric(X), dtype=np.float64, reset=False)
        return rows


def _as_table(X: Any) -> Any:
    """A series or a flat list is one column. A flat array stays an error, as scikit-learn requires."""
    if hasattr(X, "to_frame"):
        frame = _numeric(X.to_frame())
        return frame if X.name else frame.to_numpy()
    return np.reshape(X, (-1, 1)) if isinstance(X, list | tuple) and X and np.isscalar(X[0]) else X


def _numeric(X: Any) -> Any:
    """Refuse a frame's text and date columns by name, since a date would be converted without a word."""
    if hasattr(X, "columns") and hasattr(X, "dtypes"):
        kinds = zip(X.columns, map(str, X.dtypes), strict=True)
        if names := [repr(name) for name, kind in kinds if kind.lower().startswith(_NOT_NUMBERS)]:
            raise DataError(f"X has text or dates in {', '.join(names)}; drop or convert them")
    return X


def _seed(random_state: Any) -> int | None:
    if random_state is None or isinstance(random_state, Integral):
        return None if random_state is None else int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    return int(check_random_state(random_state).randint(2**31))


def _copies_as_weights(data: Dataset) -> Dataset:
    """In scikit-learn, a weight of 2 means what a repeated row means. This gives a search the same table.

    Where the same inputs come with different targets, the repeats are measurements and stay as they are.
    """
    if data.rows > _MAX_MERGED_ROWS:
        return data
    _, first, group = np.unique(data.columns, axis=1, return_index=True, return_inverse=True)
    group = group.ravel()
    is_plain = len(first) == data.rows and np.ptp(data.weights) == 0
    if is_plain or (data.target != data.target[first[group]]).any():
        return data
    order = np.random.default_rng(0).permutation(len(first))
    totals = np.bincount(group, data.weights).astype(np.float64)
    return replace(data.take(first[order]), weights=totals[order])
