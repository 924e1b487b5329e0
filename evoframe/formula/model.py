"""What a formula search leaves behind: a front, and the formula chosen from it."""

from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike

from evoframe.arrays import Floats
from evoframe.errors import DataError
from evoframe.formula.display import FormulaList
from evoframe.formula.formula import Formula
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.tree import columns_in
from evoframe.parts.problem import Model
from evoframe.registry import registry


@dataclass
class FormulaModel(Model):
    name = "formula"

    front: list[Formula]
    """Simplest first; each fits better than the one before."""
    chosen: int
    target_name: str

    def __post_init__(self) -> None:
        self.front, self.names = FormulaList(self.front), self.formula.names

    @property
    def formula(self) -> Formula:
        return self.front[self.chosen]

    @property
    def needed_names(self) -> tuple[str, ...]:
        return tuple(self.names[column] for column in sorted(columns_in(self.formula.tree)))

    def __str__(self) -> str:
        return f"{self.target_name} = {self.formula}"

    def predict(self, X: ArrayLike) -> Floats:
        return self.formula.predict(X)

    def summary(self) -> dict[str, Any]:
        members = [{"formula": f.text, "size": f.size, "loss": f.loss, "r2": f.r2} for f in self.front]
        return {"target": self.target_name, **members[self.chosen], "front": members}

    def overview(self) -> list[dict[str, str]]:
        return [
            {
                "": "*" if index == self.chosen else "",
                "size": str(formula.size),
                "loss": "" if formula.loss is None else f"{formula.loss:.4g}",
                "R2": "" if formula.r2 is None else f"{formula.r2:z.6f}",
                "formula": str(formula),
            }
            for index, formula in enumerate(self.front)
        ]

    def to_json(self) -> dict[str, Any]:
        return {"target": self.target_name, "chosen": self.chosen, "front": [f.to_json() for f in self.front]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        match saved:
            case {"target": str(target), "chosen": int(chosen), "front": list(front)} if (
                0 <= chosen < len(front)
            ):
                installed = PrimitiveSet(registry().primitives.values())
                return cls([Formula.from_json(member, installed) for member in front], chosen, target)
        raise DataError("the saved model is damaged: it needs a target, a front and the chosen member")
