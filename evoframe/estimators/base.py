"""What every recipe-driven estimator shares: checking the input, running the recipe, keeping the result."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from evoframe.arrays import Array, Floats
from evoframe.containers import (
    as_numbers,
    input_rows,
    is_labelled,
    take_rows,
    unmasked_rows,
)
from evoframe.dataset import Dataset
from evoframe.encodings import Encodings
from evoframe.engine.clock import Clock
from evoframe.engine.result import model_of
from evoframe.engine.run import run
from evoframe.estimators.frames import as_table, frame_encodings, framed
from evoframe.recipe.layers import DEFAULT, RecipeSource
from evoframe.recipe.resolve import Recipe, load_recipe

_MAX_MERGED_ROWS = 10_000
_NEGLIGIBLE_SECONDS = 0.05
_FLOAT = np.dtype(np.float64)


class RecipeEstimator(BaseEstimator):  # type: ignore[misc]
    """Fits by running a recipe, and keeps `result_` and `model_`.

    A subclass's `fit` calls `check_training_data` and then `run_recipe`; its `predict` calls `check_rows`.
    One with parameters of its own repeats these in `__init__`, and turns its own into `recipe_overrides`.
    """

    _encodings: Encodings = frozendict()

    def __init__(
        self,
        recipe: RecipeSource = DEFAULT,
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
        self._clock = Clock()
        self._unmasked = unmasked_rows(X, y)
        X, y = take_rows(X, self._unmasked), take_rows(y, self._unmasked)
        self._encodings = self.encodings_of(framed(X))
        X, y = validate_data(self, as_table(X, self._encodings), y, dtype=np.float64, **checks)
        return X, y

    def encodings_of(self, frame: Any) -> Encodings:
        """How the columns that hold no numbers become numbers. By default, only dates and times do."""
        return frame_encodings(frame)

    def dataset(self, X: Floats, y: Array, sample_weight: Any, target_name: str | Sequence[str]) -> Dataset:
        names = getattr(self, "feature_names_in_", None)
        weights = take_rows(sample_weight, self._unmasked)
        data = replace(Dataset.of(X, y, weights, names, target_name), encodings=self._encodings)
        if data.caution:
            warnings.warn(data.caution, stacklevel=3)
        return _copies_as_weights(data)

    def run_options(self, recipe: Recipe) -> dict[str, Any]:
        """The time that checking and copying a large table took counts against the time limit."""
        options: dict[str, Any] = {"n_jobs": self.n_jobs, "seed": _seed(self.random_state)}
        if (limit := recipe.stop.time) and (spent := self._clock.elapsed) > _NEGLIGIBLE_SECONDS:
            options["overrides"] = {"stop.time": max(limit - spent, limit / 10)}
        return options

    def run_recipe(self, X: Floats, y: Array, sample_weight: Any = None, target_name: str = "y") -> None:
        recipe = load_recipe(self.recipe, self.recipe_overrides(), self.max_time)
        result = run(recipe, self.dataset(X, y, sample_weight, target_name), **self.run_options(recipe))
        self.result_, self.model_ = result, model_of(result)

    def check_rows(self, X: Any) -> Floats:
        """Rows to predict for, as an array. A frame's columns are matched by name."""
        if self.is_ready(X):
            return self.finite_rows(X)
        check_is_fitted(self, "model_")
        return self.matched_rows(X)

    def is_ready(self, X: Any) -> bool:
        """Whether X can do without scikit-learn's validation, which takes far longer than one prediction."""
        fitted = self.__dict__
        return (
            type(X) is np.ndarray
            and X.dtype == _FLOAT
            and X.shape[1:] == (fitted.get("n_features_in_"),)
            and "model_" in fitted
            and "feature_names_in_" not in fitted
        )

    def finite_rows(self, X: Floats) -> Floats:
        return X if _are_finite(X) else self.matched_rows(X)

    def matched_rows(self, X: Any) -> Floats:
        names = list(getattr(self, "feature_names_in_", ()))
        if names and is_labelled(X) and not hasattr(X, "columns"):
            return check_array(input_rows(X, names, encodings=self._encodings))  # type: ignore[no-any-return]
        has_names = bool(names) and set(names) <= set(getattr(X, "columns", ()))
        X = X[names] if has_names and list(X.columns) != names else X
        X = as_table(as_numbers(X, "X") if unmasked_rows(X) is not None else X, self._encodings)
        if has_names:
            is_plain = {str(kind).lower() for kind in set(getattr(X, "dtypes", ()))} == {"float64"}
            if is_plain and (cells := np.asarray(X.to_numpy())).dtype == _FLOAT and _are_finite(cells):
                return cells
        rows: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        return rows


def _are_finite(X: Array) -> bool:
    """A quick test, which may also fail for huge values."""
    if len(X) == 1:
        return math.isfinite(sum(X.tolist()[0]))
    return len(X) > 0 and math.isfinite(np.vdot(cells := X.ravel("K"), cells))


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
