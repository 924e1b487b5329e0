"""What the models that hold several fronts share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from evoframe.arrays import Mask
from evoframe.errors import DataError
from evoframe.formula.knowledge.vocabulary import PrimitiveSource
from evoframe.formula.results.model import FormulaModel
from evoframe.parts.problem import Model


@dataclass
class CompositeModel[M: FormulaModel](Model):
    member_type: ClassVar[type[Any]]

    models: list[M]
    """On the same columns."""

    def __post_init__(self) -> None:
        self.names = self.models[0].names
        self.encodings = {name: own for model in self.models for name, own in model.encodings.items()}

    @property
    def needed_names(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if any(name in model.needed_names for model in self.models))

    def __str__(self) -> str:
        return "\n".join(map(str, self.models))

    def in_new_groups(self, X: ArrayLike) -> Mask:
        return np.asarray(np.any([model.in_new_groups(X) for model in self.models], axis=0))

    def summary(self) -> dict[str, Any]:
        return {"targets": [model.summary() for model in self.models]}

    def to_json(self) -> dict[str, Any]:
        return {"models": [model.to_json() for model in self.models]}

    @classmethod
    def from_json(cls, saved: dict[str, Any], primitives: Sequence[PrimitiveSource] = ()) -> Self:
        models = [cls.member_type.from_json(model, primitives) for model in saved["models"]]
        if len({model.names for model in models}) != 1:
            raise DataError("the saved model is damaged: its formulas do not share their columns")
        return cls(models)
