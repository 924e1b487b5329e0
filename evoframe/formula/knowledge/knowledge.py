"""Everything that is known about the answer before the search: what it may be made of, and what it may be."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.formula.knowledge.constraints import Constraints
from evoframe.formula.knowledge.curves import Curve
from evoframe.formula.knowledge.groups import unit_fragments
from evoframe.formula.knowledge.units import Units
from evoframe.formula.primitives import STANDARD, PrimitiveSet
from evoframe.formula.programs import CONSTANT, VARIABLE, Programs
from evoframe.formula.tree import Tree, primitives_in
from evoframe.registry import registry

MOST_CURVE_COLUMNS = 100
"""On a wider table, no curve in a single column is likely."""


@dataclass(frozen=True)
class Knowledge:
    primitives: PrimitiveSet
    constraints: Constraints
    units: Units | None
    hints: Mapping[str, Tree]
    """The user's guesses, by their text."""
    earlier: Sequence[Tree]
    """The formulas of a warm start."""
    curves: Sequence[Curve]

    @cached_property
    def unit_fragments(self) -> list[Tree]:
        """Hints that follow from the units, for a search that wants them."""
        return unit_fragments(self.units) if self.units else []

    def known_shapes(self, features: int, curve_nats: float) -> tuple[Programs, Floats]:
        """The hints and each curve in each column, with their nats. Hints share half of all belief.

        A curve pays for its column twice: for the choice, and for the others' being there at all.
        """
        hints = Programs.from_trees(self.hints.values(), self.primitives)
        curves = _shapes(tuple(curve.model[0] for curve in self.curves))
        curves = curves[np.tile(np.arange(len(curves)), features)]
        columns = np.repeat(np.arange(features), len(self.curves))[:, None]
        curves.values[:] = np.where(curves.codes == VARIABLE, columns, curves.values)
        nats = [curve_nats + curve.rarity + 2 * math.log(features) for curve in self.curves] * features
        return Programs.concatenate([hints, curves]), np.r_[
            [math.log(2 * len(hints)) for _ in self.hints], nats
        ]


def usable_curves(data: Dataset, primitives: PrimitiveSet) -> list[Curve]:
    """The installed curves that the primitives can spell."""
    curves = registry().curves.values() if len(data.names) <= MOST_CURVE_COLUMNS else ()
    return [curve for curve in curves if primitives_in(curve.model[0]) <= set(primitives.names)]


@lru_cache(maxsize=8)
def _shapes(models: tuple[Tree, ...]) -> Programs:
    programs = Programs.from_trees(models, STANDARD)
    programs.codes[(programs.codes == VARIABLE) & (programs.values > 0)] = CONSTANT
    return programs
