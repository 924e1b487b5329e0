"""A classifier made of formulas, each for the log-odds of one class against those that are left."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from evoframe.arrays import Array, Floats, Mask
from evoframe.classes import in_order
from evoframe.dataset import Label
from evoframe.errors import DataError, unknown
from evoframe.formula.knowledge.vocabulary import PrimitiveSource
from evoframe.formula.loss import BINOMIAL
from evoframe.formula.results.formula import Formula, made_of
from evoframe.formula.results.log_odds import LogOddsModel, probability
from evoframe.formula.tree import chain
from evoframe.parts.problem import Model


@dataclass
class ClassModel(Model):
    """With one formula fewer than there are classes, the probabilities add up to 1 as they stand."""

    name = "classes"

    models: list[LogOddsModel]

    def __post_init__(self) -> None:
        first, last = self.models[0], self.models[-1]
        self.names, self.target_name = first.names, first.target_name
        self.encodings = {name: own for model in self.models for name, own in model.encodings.items()}
        self._in_turn = [*(model.classes[1] for model in self.models), last.classes[0]]
        self.classes: list[Label] = sorted(self._in_turn, key=in_order)

    @property
    def needed_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if any(name in model.needed_names for model in self.models))

    def __str__(self) -> str:
        return "\n".join(map(str, self.models))

    def probabilities(self, X: ArrayLike) -> Floats:
        """A column for each of `classes`."""
        log_odds = np.array([model.formula.predict(X) for model in self.models])
        certain = np.ones((1, log_odds.shape[1]))
        left = np.vstack([certain, BINOMIAL.response(-log_odds).cumprod(axis=0)])
        in_turn = left * np.vstack([BINOMIAL.response(log_odds), certain])
        in_turn[left == 0] = 0  # a later formula need have no value where its classes are ruled out
        return np.asarray(in_turn[[*map(self._in_turn.index, self.classes)]].T)

    def predict(self, X: ArrayLike) -> Array:
        """The likeliest class, or NaN where a formula has no value."""
        chances, labels = self.probabilities(X), np.array([*self.classes, np.nan])
        return labels[np.where(np.isnan(chances).any(axis=1), -1, chances.argmax(axis=1))]

    def details(self, X: ArrayLike) -> dict[str, Floats]:
        return dict(zip((f"P({label})" for label in self.classes), self.probabilities(X).T, strict=True))

    def formula_for(self, label: Label) -> Formula:
        """The probability of one class, as an ordinary formula."""
        spelt = [*map(str, self._in_turn)]
        if str(label) not in spelt:
            raise DataError(unknown("class", str(label), spelt))
        turn = spelt.index(str(label))
        formulas = [model.formula for model in self.models[: turn + 1]]
        factors = (probability(formula.tree, place == turn) for place, formula in enumerate(formulas))
        return made_of(formulas, chain("mul", factors))

    def in_new_groups(self, X: ArrayLike) -> Mask:
        return np.asarray(np.any([model.in_new_groups(X) for model in self.models], axis=0))

    def outside(self, X: ArrayLike) -> Mask:
        """By the first formula's ranges, which are those of all rows."""
        first, used = self.models[0], [*map(self.names.index, self.needed_names)]
        least, most = np.array(first.ranges)[used].T
        rows = self.input_rows(X)[:, used]
        return np.asarray(((rows < least) | (rows > most)).any(axis=1))

    def summary(self) -> dict[str, Any]:
        return {"classes": self.classes, "targets": [model.summary() for model in self.models]}

    def to_json(self) -> dict[str, Any]:
        return {"models": [model.to_json() for model in self.models]}

    @classmethod
    def from_json(cls, saved: dict[str, Any], primitives: Sequence[PrimitiveSource] = ()) -> Self:
        models = [LogOddsModel.from_json(model, primitives) for model in saved["models"]]
        if len({model.names for model in models}) != 1:
            raise DataError("the saved model is damaged: its formulas do not share their columns")
        return cls(models)
