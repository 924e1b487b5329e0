"""Symbolic regression as a scikit-learn estimator."""

from typing import Any, Self

from sklearn.base import RegressorMixin

from evoframe.arrays import Floats
from evoframe.errors import RecipeError
from evoframe.estimators.base import RecipeEstimator
from evoframe.formula import FormulaList
from evoframe.formula.model import FormulaModel


class FormulaRegressor(RegressorMixin, RecipeEstimator):  # type: ignore[misc]
    """Finds the formula behind a table.

    Parameters
    ----------
    recipe : a recipe's name, a TOML file or a dict.
    max_time : seconds to search, in place of the recipe's limits on work.
    n_jobs : cores to use; -1 is all of them.
    random_state : with no `max_time`, a seed fixes the result.
    overrides : changes to the recipe, such as `{"population.size": 500}`.

    Attributes
    ----------
    formula_ : the chosen `Formula`.
    front_ : the best formula of each size, simplest first.
    model_ : both of these, in the form that `save_model` takes.
    logbook_ : the history of the run, as a DEAP `Logbook`.
    result_ : the run's whole `Result`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        name = getattr(y, "name", None)
        X, y = self.check_training_data(X, y, y_numeric=True)
        self.run_recipe(X, y, sample_weight, name if name and isinstance(name, str) else "y")
        if not isinstance(self.model_, FormulaModel):
            raise RecipeError(f"recipe {self.result_.recipe.name!r} fits a {self.model_.name}, not a formula")
        self.formula_, self.front_ = self.model_.formula, FormulaList(self.model_.front)
        return self

    def predict(self, X: Any) -> Floats:
        rows = self.check_rows(X)
        return self.formula_.predict(rows)
