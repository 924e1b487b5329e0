"""Networks as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from evoframe import Array, Floats, RecipeError, RecipeEstimator
from evoframe_gabp.model import Network


class NetworkEstimator(RecipeEstimator):
    task: str

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int | None = None,
        activation: str | None = None,
        *,
        recipe: Any = "genetic-bp-fast",
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(
            recipe, max_time=max_time, n_jobs=n_jobs, random_state=random_state, overrides=overrides
        )
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation

    def recipe_overrides(self) -> dict[str, Any]:
        hidden = None if self.hidden_layer_sizes is None else np.ravel(self.hidden_layer_sizes).tolist()
        own = {"problem.hidden": hidden, "problem.activation": self.activation, "problem.task": self.task}
        return super().recipe_overrides() | {key: value for key, value in own.items() if value is not None}

    @property
    def network_(self) -> Network:
        if not isinstance(self.model_, Network):
            raise RecipeError(f"recipe {self.result_.recipe.name!r} does not train a network")
        return self.model_


class GeneticBPRegressor(MultiOutputMixin, RegressorMixin, NetworkEstimator):  # type: ignore[misc]
    """Trains a feed-forward network by evolution and gradients together. It scales the data itself.

    Parameters
    ----------
    hidden_layer_sizes : the units in each hidden layer; by default the recipe's.
    activation : "tanh", "logistic" or "relu"; by default the recipe's.
    recipe : "genetic-bp-fast", "genetic-bp" for the published settings, a TOML file or a dict.
    max_time : seconds to train, in place of the recipe's limits on work.
    n_jobs : cores to use; -1 is all of them.
    random_state : with no `max_time`, a seed fixes the result.
    overrides : changes to the recipe, such as `{"problem.held_out": 0}`.

    Attributes
    ----------
    model_ : the `Network`, in the form that `save_model` takes.
    logbook_ : the history of the run, as a DEAP `Logbook`.
    result_ : the run's whole `Result`.
    """

    task = "regression"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, targets = self.check_training_data(X, y, y_numeric=True, multi_output=True)
        self.run_recipe(X, targets, sample_weight, _target_name(y))
        return self

    def predict(self, X: Any) -> Floats:
        rows = self.check_rows(X)
        return self.network_.predict(rows)


class GeneticBPClassifier(ClassifierMixin, NetworkEstimator):  # type: ignore[misc]
    """A network with a softmax output for each of `classes_`. See `GeneticBPRegressor` for the parameters."""

    task = "classification"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, labels = self.check_training_data(X, y)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self.run_recipe(X, codes, sample_weight, _target_name(y))
        self._fitted_classes = np.array(self.network_.classes, int)  # a class of weight 0 has no output
        fitted = self.classes_[self._fitted_classes]
        saved_as = float if fitted.dtype.kind in "biuf" else str
        self.model_ = replace(self.network_, classes=tuple(map(saved_as, fitted)))
        return self

    def predict_proba(self, X: Any) -> Floats:
        rows = self.check_rows(X)
        probabilities = np.zeros((len(rows), len(self.classes_)))
        probabilities[:, self._fitted_classes] = self.network_.probabilities(rows)
        return probabilities

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


def _target_name(y: Any) -> str:
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    return ", ".join(names) if all(name and isinstance(name, str) for name in names) else "y"
