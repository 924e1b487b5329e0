"""A classifier made of formulas, each for the log-odds of one class against those that are left."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evoframe.arrays import Array, Floats, Mask
from evoframe.classes import in_order
from evoframe.dataset import Label
from evoframe.errors import DataError, unknown
from evoframe.formula.loss import BINOMIAL
from evoframe.formula.results.composing import made_of
from evoframe.formula.results.composite import CompositeModel
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.log_odds import LogOddsModel, probability
from evoframe.formula.tree import chain


class ClassModel(CompositeModel[LogOddsModel]):
    """With one formula fewer than there are classes, the probabilities add up to 1 as they stand."""

    name, member_type = "classes", LogOddsModel

    def __post_init__(self) -> None:
        super().__post_init__()
        self.target_name = self.models[0].target_name
        self._in_turn = [*(model.classes[1] for model in self.models), self.models[-1].classes[0]]
        self.classes: list[Label] = sorted(self._in_turn, key=in_order)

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

    def outside(self, X: ArrayLike) -> Mask:
        """By the first formula's ranges, which are those of all rows."""
        first, used = self.models[0], [*map(self.names.index, self.needed_names)]
        least, most = np.array(first.ranges)[used].T
        rows = self.input_rows(X)[:, used]
        return np.asarray(((rows < least) | (rows > most)).any(axis=1))

    def summary(self) -> dict[str, Any]:
        return {"classes": self.classes} | super().summary()
