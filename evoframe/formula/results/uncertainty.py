"""How well a formula's constants are known, and how far a new measurement may fall from it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
lazy from pydantic import TypeAdapter, ValidationError
lazy from scipy.special import stdtrit

from evoframe.arrays import Floats
from evoframe.errors import EvoframeError
from evoframe.formula.evidence.noise import COUNTING, Growing
from evoframe.formula.loss import Relative
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import Programs
from evoframe.formula.results.rounding import value_and_error
from evoframe.formula.text import storage
from evoframe.formula.tree import (
    Tree,
    fitted_values,
)
lazy from evoframe.formula.evaluator.evaluation import jacobian


class Estimate(NamedTuple):
    """A fitted constant. It has no standard error where the data do not fix it, or leave no row to spare."""

    name: str
    value: float
    standard_error: float | None
    unit: str | None

    def __str__(self) -> str:
        value, error = value_and_error(self.value, self.standard_error)
        unit = f" {self.unit}" if self.unit else ""
        return f"{self.name} = {value}" + (f" +/- {error}{unit}" if error else f"{unit} (no standard error)")


@dataclass(frozen=True)
class Uncertainty:
    """A formula's fit, linearised at its constants. Each list but `ties` has an entry for each parameter."""

    names: list[str]
    ties: list[int]
    """The parameter that each fitted constant of the tree stands for, in prefix order."""
    units: list[str | None]
    standard_errors: list[float | None]
    spread: list[list[float]]
    """The parameters' covariance is `spread @ spread.T`."""
    freedom: int
    """The rows that the parameters leave to spare."""
    noise: float = 0.0
    """The variance of a row of weight 1, over its prediction to the `noise_power`."""
    noise_power: int = 0
    usual_weight: float = 1.0
    noise_floor: float = 0.0
    """Above 0, the noise is that of `Growing`, and intervals lean away from zero."""

    def estimates(self, tree: Tree) -> list[Estimate]:
        values = dict(zip(self.ties, fitted_values(tree), strict=True))
        entries = enumerate(zip(self.names, self.standard_errors, self.units, strict=True))
        return [Estimate(name, values[place], error, unit) for place, (name, error, unit) in entries]

    def widened(self, factor: float) -> Self:
        """With the parameters so many times less sure."""
        errors = [error and factor * error for error in self.standard_errors]
        return replace(
            self, standard_errors=errors, spread=[[factor * x for x in row] for row in self.spread]
        )

    def bounds(
        self, values: Floats, errors: Floats, level: float, weights: Floats | None
    ) -> tuple[Floats, Floats]:
        """Each row's prediction interval, from its value and the error that the constants give that."""
        if not 0 < level < 1:
            raise EvoframeError(f"the level of an interval lies between 0 and 1, as 0.95 does; not {level}")
        if self.freedom < 1:
            raise EvoframeError("the formula has as many constants as rows, so its noise is unknown")
        reach = stdtrit(self.freedom, (1 + level) / 2)
        residuals = reach * np.sqrt(self.noise / (self.usual_weight if weights is None else weights))
        noise = (Growing if self.noise_floor else Relative)(self.noise_power, self.noise_floor)
        below, above = (
            np.hypot(noise.measurements(values, way * residuals) - values, reach * errors) for way in (-1, 1)
        )
        are_counts = self.noise_power == COUNTING and not self.noise_floor
        return values - (np.minimum(below, np.abs(values)) if are_counts else below), values + above

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Any, tree: Tree) -> Self:
        try:
            read = TypeAdapter(cls).validate_python(saved)
        except ValidationError:
            raise storage.damaged("an entry of its uncertainty is missing or of the wrong kind") from None
        lists = read.names, read.units, read.standard_errors, read.spread
        if (
            {len(entries) for entries in lists} != {len(read.names)}
            or set(read.ties) != set(range(len(read.names)))
            or len(read.ties) != len(fitted_values(tree))
            or len({len(row) for row in read.spread}) > 1
        ):
            raise storage.damaged("its uncertainty does not match its constants")
        return read


def parameter_jacobian(
    tree: Tree, primitives: PrimitiveSet, columns: Floats, ties: Sequence[int]
) -> tuple[Floats, Floats]:
    """The formula's values, and their derivatives: `(parameters, rows)`."""
    values, derivatives = jacobian(Programs.from_trees([tree], primitives), 0, columns, primitives)
    derivatives[~np.isfinite(derivatives)] = 0  # as in the piece that `where` does not choose
    return values, np.equal.outer(np.arange(len(set(ties))), ties) @ derivatives
