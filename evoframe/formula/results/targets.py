"""One model that holds a formula for each of several targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from evoframe.arrays import Floats, Mask
from evoframe.errors import DataError
from evoframe.formula.knowledge.vocabulary import PrimitiveSource
from evoframe.formula.results.model import FormulaModel
from evoframe.parts.problem import Model


@dataclass
class FormulaModels(Model):
    """A front of formulas for each of several targets."""

    name = "formulas"

    models: list[FormulaModel]

    def __post_init__(self) -> None:
        self.names = self.models[0].names
        self.encodings = {name: own for model in self.models for name, own in model.encodings.items()}
        self.target_names = tuple(model.target_name for model in self.models)
        self.target_name = ", ".join(self.target_names)

    @property
    def needed_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if any(name in model.needed_names for model in self.models))

    def __str__(self) -> str:
        return "\n".join(map(str, self.models))

    def predict(self, X: ArrayLike) -> Floats:
        return np.column_stack([model.predict(X) for model in self.models])

    def interval(self, X: ArrayLike, level: float = 0.95, weights: Any = None) -> tuple[Floats, Floats]:
        lower, upper = np.stack([model.interval(X, level, weights) for model in self.models], axis=-1)
        return lower, upper

    def outside(self, X: ArrayLike) -> Mask:
        return np.asarray(np.any([model.outside(X) for model in self.models], axis=0))

    def in_new_groups(self, X: ArrayLike) -> Mask:
        return np.asarray(np.any([model.in_new_groups(X) for model in self.models], axis=0))

    def summary(self) -> dict[str, Any]:
        return {"targets": [model.summary() for model in self.models]}

    def to_json(self) -> dict[str, Any]:
        return {"models": [model.to_json() for model in self.models]}

    @classmethod
    def from_json(cls, saved: dict[str, Any], primitives: Sequence[PrimitiveSource] = ()) -> Self:
        models = [FormulaModel.from_json(model, primitives) for model in saved["models"]]
        if len({model.names for model in models}) != 1:
            raise DataError("the saved model is damaged: its formulas do not share their columns")
        return cls(models)
