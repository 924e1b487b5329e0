"""A model whose formulas give the log-odds of a class, or of a success."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
lazy from pydantic import TypeAdapter

from evoframe.arrays import Floats
from evoframe.dataset import Dataset, Label
from evoframe.formula.knowledge.vocabulary import PrimitiveSource
from evoframe.formula.loss import BINOMIAL
from evoframe.formula.results.composing import made_of
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.tree import Tree, call, exactly
from evoframe.parts.chart import Axis, Chart, Series

_CHARTED_ROWS, _CURVE_POINTS, _BINS = 800, 200, 10


@dataclass
class LogOddsModel(FormulaModel):
    """`predict` gives the probability, and `interval` the bounds of that probability."""

    name = "log-odds"

    classes: tuple[Label, ...] = ()
    """What failure and success stand for, if the target named classes."""

    @classmethod
    def of(cls, model: FormulaModel, data: Dataset) -> Self:
        """From a fit to `data`. R² becomes the share of the constant's deviance that a formula removes."""
        y, weights = data.target, data.weights
        perfect = float(np.average(BINOMIAL.entropy(y), weights=weights))
        spread = float(BINOMIAL.entropy(np.asarray(np.average(y, weights=weights)))) - perfect

        def restated(formula: Formula) -> Formula:
            share = 1 - ((formula.loss or 0.0) - perfect) / spread if spread > 0 else 1.0
            known = formula.uncertainty and replace(formula.uncertainty, noise=0.0)  # nobody measures odds
            return replace(formula, r2=share, uncertainty=known)

        model, notes = model.with_each(restated), [*model.notes, *_separation(model.formula, data)]
        entries: dict[str, Any] = {part.name: getattr(model, part.name) for part in fields(model)}
        return replace(cls(**entries), notes=notes, classes=data.classes)

    @property
    def event(self) -> str:
        """What the probability is of."""
        return f"{self.target_name} = {self.classes[1]}" if self.classes else self.target_name

    @property
    def left_side(self) -> str:
        return f"log-odds({self.event})"

    @property
    def output_name(self) -> str:
        return f"P({self.event})"

    def predict(self, X: ArrayLike) -> Floats:
        return BINOMIAL.response(super().predict(X))

    def interval(self, X: ArrayLike, level: float = 0.95, weights: Any = None) -> tuple[Floats, Floats]:
        lower, upper = map(BINOMIAL.response, super().interval(X, level))
        return lower, upper

    def predictor(self, formula: Formula) -> Formula:
        return made_of([formula], probability(formula.tree))

    def legend(self) -> list[str]:
        against = f", against {self.classes[0]}," if self.classes else ""
        return [f"The probability of {self.event}{against} is 1/(1 + exp(-log-odds)).", *super().legend()]

    def yardsticks(self, data: Dataset) -> dict[str, float]:
        y, log_odds = data.target, self.formula.predict(data.columns.T)
        own = self.formula
        losses = {"Held-out log loss": own.held_out, "Validation log loss": own.validation}
        figures = {"Log loss": float(BINOMIAL.mean(y, log_odds, data.weights))}
        figures |= {name: loss for name, loss in losses.items() if loss is not None}
        if self.classes:
            figures["Accuracy"] = float(np.average((log_odds > 0) == y, weights=data.weights))
        return figures | ({} if own.r2 is None else {"Deviance R²": own.r2})

    def charts(self, data: Dataset) -> list[Chart]:
        return [self._fit_chart(data.spanning_sample(_CHARTED_ROWS)), self._calibration_chart(data)]

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"log_odds_of": self.event, "classes": self.classes}

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"classes": self.classes}

    @classmethod
    def from_json(cls, saved: dict[str, Any], primitives: Sequence[PrimitiveSource] = ()) -> Self:
        classes = TypeAdapter(tuple[Label, Label] | tuple[()]).validate_python(saved["classes"])
        return replace(super().from_json(saved, primitives), classes=classes)

    def _fit_chart(self, data: Dataset) -> Chart:
        """Against the input if there is only one, and otherwise against the log-odds."""
        up = Axis(self.output_name)
        if (
            self.formula.varying
            or len(self.needed_names) > 1
            or (not self.needed_names and len(self.names) > 1)
        ):
            x = self.formula.predict(data.columns.T)
            grid = np.linspace(x.min() - 1, x.max() + 1, _CURVE_POINTS)
            curve = Series("line", grid, BINOMIAL.response(grid), "prediction")
            groups = self.formula.groups(data.columns.T) or {"": np.ones(data.rows, np.bool_)}
            points = [
                Series("points", x[rows], data.target[rows], group=name) for name, rows in groups.items()
            ]
            return Chart("Fit", Axis("log-odds"), up, [*points, curve])
        name = (self.needed_names or self.names)[0]
        x = data.columns[column := self.names.index(name)]
        across = Axis.suiting(name, x)
        table = np.tile(np.median(data.columns, axis=1), (_CURVE_POINTS, 1))
        table[:, column] = grid = (np.geomspace if across.log else np.linspace)(x.min(), x.max(), len(table))
        series = [Series("points", x, data.target), Series("line", grid, self.predict(table), "prediction")]
        if self.formula.uncertainty and self.formula.uncertainty.freedom > 0:
            series.insert(0, Series.band(grid, *self.interval(table), "95% interval"))
        return Chart("Fit", across, up, series)

    def _calibration_chart(self, data: Dataset) -> Chart:
        chances = self.predict(data.columns.T)
        edges = np.quantile(chances, np.linspace(0, 1, min(_BINS, 1 + data.rows // 8) + 1)[1:-1])
        bins = np.unique(np.searchsorted(edges, chances), return_inverse=True)[1]
        predicted, observed = (
            np.bincount(bins, data.weights * shares) / np.bincount(bins, data.weights)
            for shares in (chances, data.target)
        )
        ends = np.array([0.0, 1.0])
        series = Series("guide", ends, ends, "perfect calibration"), Series("points", predicted, observed)
        caption = "Each point is a group of rows with like predictions."
        return Chart("Calibration", Axis("predicted probability"), Axis("observed share"), series, caption)


def probability(log_odds: Tree, of_success: bool = True) -> Tree:
    against = call("mul", exactly(-1), log_odds) if of_success else log_odds
    return call("div", exactly(1), call("add", exactly(1), call("exp", against)))


def _separation(formula: Formula, data: Dataset) -> list[str]:
    if not formula.needed_names or ((formula.predict(data.columns.T) > 0) != data.target).any():
        return []
    return ["The formula puts every row on the right side, so the data do not say how steep it is."]
