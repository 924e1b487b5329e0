"""One model that holds a formula for each of several targets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evoframe.arrays import Floats, Mask
from evoframe.formula.results.composite import CompositeModel
from evoframe.formula.results.model import FormulaModel


class FormulaModels(CompositeModel[FormulaModel]):
    """A front of formulas for each of several targets."""

    name, member_type = "formulas", FormulaModel

    def __post_init__(self) -> None:
        super().__post_init__()
        self.target_names = tuple(model.target_name for model in self.models)
        self.target_name = ", ".join(self.target_names)

    def predict(self, X: ArrayLike) -> Floats:
        return np.column_stack([model.predict(X) for model in self.models])

    def interval(self, X: ArrayLike, level: float = 0.95, weights: Any = None) -> tuple[Floats, Floats]:
        lower, upper = np.stack([model.interval(X, level, weights) for model in self.models], axis=-1)
        return lower, upper

    def outside(self, X: ArrayLike) -> Mask:
        return np.asarray(np.any([model.outside(X) for model in self.models], axis=0))
