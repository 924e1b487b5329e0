"""Classification by formulas for the log-odds, as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from evoframe.arrays import Array, Floats
from evoframe.classes import as_classes
from evoframe.dataset import Label
from evoframe.errors import DataError
from evoframe.estimators.formula import FormulaEstimator, target_names
from evoframe.formula.results.classes import ClassModel


class FormulaClassifier(ClassifierMixin, FormulaEstimator):  # type: ignore[misc]
    """Finds a formula for the log-odds of the second of two classes.

    More classes are told apart one at a time, each against those that are left. The parameters are those of
    `FormulaRegressor`, but for `loss`, which is the log loss. A weight of 2 counts as two rows.

    Attributes
    ----------
    classes_ : the labels, in the order of `predict_proba`'s columns.
    formula_, front_, logbook_, result_ : as for `FormulaRegressor`; with more than two classes, lists.
    model_ : the `ClassModel`, in the form that `save_model` takes. It prints what each formula is for.
    """

    model_: ClassModel

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, validation: tuple[Any, ...] | None = None
    ) -> Self:
        """`validation` is `(X, y)` or `(X, y, weights)`: rows on which each formula is scored afterwards."""
        if self.loss not in (None, "auto", "binomial"):
            raise DataError(f"classes are fitted under the log loss, not {self.loss!r}")
        recipe, names = self.formula_recipe(X), target_names(y)
        X, y = self.check_training_data(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._places = {_saved_as(label): place for place, label in enumerate(self.classes_.tolist())}
        data = as_classes(self.dataset(X, codes, sample_weight, names), list(self._places))
        checks = None
        if validation is not None:
            labels, codes = np.unique(np.asarray(self.validation_parts(validation)[1]), return_inverse=True)
            checks = self.validation_data((validation[0], codes, *validation[2:]), data)
            checks = replace(checks, classes=tuple(map(_saved_as, labels.tolist())))
        self.search(recipe, data, checks)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """A class that had no weight has no probability."""
        rows = self.check_rows(X)
        probabilities = np.zeros((len(rows), len(self.classes_)))
        probabilities[:, [self._places[c] for c in self.model_.classes]] = self.model_.probabilities(rows)
        return probabilities

    def predict(self, X: Any) -> Array:
        probabilities = self.predict_proba(X)
        if len(undefined := np.flatnonzero(np.isnan(probabilities).any(axis=1))):
            raise DataError(f"the formula has no value for row {undefined[0]} of X, so it has no class")
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])


def _saved_as(label: Any) -> Label:
    return label if isinstance(label, int | float) else str(label)
