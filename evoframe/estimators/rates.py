"""Differential equations from time courses, as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from evoframe.arrays import Array
from evoframe.containers import input_rows, place_in
from evoframe.dataset import Dataset, tells_runs_apart
from evoframe.dates import holds_times, read_times
from evoframe.encodings import Elapsed, Encoding, Labels
from evoframe.engine.clock import Clock
from evoframe.engine.result import model_of
from evoframe.engine.run import run
from evoframe.errors import DataError, unknown
from evoframe.estimators.base import RecipeEstimator
from evoframe.formula.recipe_choice import recipe_for
from evoframe.recipe.layers import DEFAULT, RecipeSource

_KNOWLEDGE = (
    *("order", "formula", "hints", "units", "dimensionless_constants"),
    *("primitives", "costs", "max_size", "nesting", "required"),
)
_TIME, _GROUP = "t", "run"


class ODERegressor(RegressorMixin, RecipeEstimator):  # type: ignore[misc]
    """Finds the differential equations behind time courses, and predicts by integrating them.

    Parameters
    ----------
    time : the column of times or dates; by default the first.
    group : a column that tells several runs apart.
    inputs : the driving inputs, where `fit` is given one table and no `y`.
    order : 1 or 2. By default 1, or 2 for a lone state that turns back.
    formula : fit only these equations, such as `"x' = -k*x; y' = k*x"`.

    The others are those of `FormulaRegressor`.

    Attributes
    ----------
    equations_ : the `Formula` of each rate, by its left-hand side.
    model_ : these with the fitted starts and the rivals, in the form that `save_model` takes.
    """

    def __init__(
        self,
        recipe: RecipeSource = DEFAULT,
        *,
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        overrides: Mapping[str, Any] | None = None,
        time: str | None = None,
        group: str | None = None,
        inputs: Sequence[str] | None = None,
        order: int | None = None,
        formula: str | None = None,
        hints: Sequence[str] | None = None,
        units: Mapping[str, str] | bool | None = None,
        dimensionless_constants: bool | None = None,
        primitives: Sequence[Any] | None = None,
        costs: Mapping[str, float] | None = None,
        max_size: int | None = None,
        nesting: Mapping[str, Mapping[str, int]] | None = None,
        required: Sequence[str] | None = None,
    ) -> None:
        super().__init__(
            recipe, max_time=max_time, n_jobs=n_jobs, random_state=random_state, overrides=overrides
        )
        self.time, self.group, self.inputs, self.order = time, group, inputs, order
        self.formula, self.hints, self.required = formula, hints, required
        self.units, self.dimensionless_constants = units, dimensionless_constants
        self.primitives, self.costs, self.max_size, self.nesting = primitives, costs, max_size, nesting

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """X holds the times and any inputs, and y the states, with NaN for gaps. Without y, X holds them too.

        `groups` gives each row's run, in place of a column.
        """
        self._clock = Clock()
        columns = _columns(X, _TIME, "x" if y is None else "u")
        if not (times := self.time or next(iter(columns), "")):
            raise DataError("X needs a column of times")
        self._given_names, group = list(columns), self.group or (None if groups is None else _GROUP)
        columns |= {} if groups is None else {group: groups}
        keys = [times, *filter(None, [group])]
        if stray := [name for name in (*keys, *(self.inputs or ())) if name not in columns]:
            raise DataError(unknown("column", stray[0], columns))
        others = [name for name in columns if name not in keys]
        inputs = list(self.inputs or ()) if y is None or self.inputs is not None else others
        states = (
            {name: columns[name] for name in others if name not in inputs}
            if y is None
            else _columns(y, None, "x")
        )
        data = _courses({name: columns[name] for name in (*keys, *inputs)}, group, states, sample_weight)

        known = {key: getattr(self, key) for key in _KNOWLEDGE} | {"time": times, "group": group}
        recipe = recipe_for(self.recipe, known, self.recipe_overrides(), self.max_time)
        self.result_ = run(recipe, data, **self.run_options(recipe))
        self.model_, self._group = model_of(self.result_), group
        self.equations_ = self.model_.equations()
        if self.model_.doubt:
            warnings.warn(self.model_.doubt, stacklevel=2)
        return self

    def predict(self, X: Any, start: Any = None, groups: Any = None) -> Array:
        """The states at the times in X, which also holds any inputs.

        `start` gives the states at the earliest time, by name or in the order of `equations_`.
        Without it, a run starts from any states in its earliest row, or else as it was fitted.
        """
        check_is_fitted(self, "model_")
        model: Any = self.model_
        columns = _columns(X, model.names[0], "u")
        is_nameless = not (hasattr(X, "columns") or isinstance(X, Mapping))
        if is_nameless and len(columns) in (1, len(self._given_names)):
            names = self._given_names if len(columns) > 1 else model.names
            columns = dict(zip(names, columns.values(), strict=False))
        if start is not None and not hasattr(start, "keys"):
            names, values = model.names[-len(self.equations_) :], np.ravel(start)
            if len(values) != len(names):
                raise DataError(f"the start needs a value for each of {', '.join(names)}")
            start = dict(zip(names, values, strict=True))
        columns |= {self._group: groups} if self._group and groups is not None else {}
        return np.asarray((model if start is None else model.starting_from(dict(start))).predict(columns))


def _columns(table: Any, first: str | None, prefix: str) -> dict[Any, Any]:
    """By their names. Without names of their own, they are `first` and then numbered."""
    if hasattr(table, "to_frame"):
        return {table.name if table.name and isinstance(table.name, str) else first or f"{prefix}0": table}
    labels = list(table.keys() if isinstance(table, Mapping) else getattr(table, "columns", ()))
    if labels and all(isinstance(label, str) for label in labels):
        return {label: table[label] for label in labels}
    cells = np.asanyarray(table)
    if cells.ndim not in (1, 2) or not len(cells):
        raise DataError(f"a course needs a row for each time, not the shape {cells.shape}")
    each = list(cells.reshape(len(cells), -1).T)
    names = [*filter(None, [first]), *(f"{prefix}{place}" for place in range(len(each)))]
    return dict(zip(names, each, strict=False))


def _courses(columns: dict[str, Any], group: str | None, states: dict[str, Any], weights: Any) -> Dataset:
    """The first of the `columns` is the time."""
    if not states:
        raise DataError("there is no state to find a rate for; give y, or more columns")
    time, encodings = next(iter(columns)), dict[str, Encoding]()
    if holds_times(np.asarray(columns[time])):
        encodings[time] = Elapsed.of(read_times(columns[time], place_in(time)))
    if group and np.asarray(columns[group]).dtype.kind not in "fiub":
        encodings[group] = Labels.of(columns[group])
    X, y = input_rows(columns, list(columns), None, encodings), input_rows(states, list(states))
    for name, values in zip([*columns, *states][1:], [*X.T[1:], *y.T], strict=True) if not group else ():
        if len(values) == len(X) and tells_runs_apart(X[:, 0], values):
            raise DataError(
                f"the times repeat, and {name!r} tells the rows apart; if they are runs, give a group"
            )
    return replace(Dataset.of(X, y, weights, list(columns), list(states), gaps=True), encodings=encodings)
