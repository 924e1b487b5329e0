"""What every recipe-driven estimator shares: checking the input, running the recipe, keeping the result."""

import math
from collections.abc import Mapping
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
from evoframe.errors import RecipeError
from evoframe.recipe.layers import RecipeSource

_MAX_MERGED_ROWS = 10_000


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
        X, y = validate_data(self, _as_table(X), y, dtype=np.float64, **checks)
        return X, y

    def run_recipe(self, X: Floats, y: Array, sample_weight: Any = None, target_name: str = "y") -> None:
        data = Dataset.of(X, y, sample_weight, getattr(self, "feature_names_in_", None), target_name)
        result = run(
            self.recipe,
            _copies_as_weights(data),
            overrides=self.recipe_overrides(),
            max_time=self.max_time,
            n_jobs=self.n_jobs,
            seed=_seed(self.random_state),
        )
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
        X, names = _as_table(X), list(fitted.get("feature_names_in_", ()))
        if names and set(names) <= set(getattr(X, "columns", ())):
            X = X[names]
        rows: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        return rows


def _as_table(X: Any) -> Any:
    """A series or a flat list is one column. A flat array stays an error, as scikit-learn requires."""
    if hasattr(X, "to_frame"):
        frame = X.to_frame()
        return frame if X.name else frame.to_numpy()
    return np.reshape(X, (-1, 1)) if isinstance(X, list | tuple) and X and np.isscalar(X[0]) else X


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
