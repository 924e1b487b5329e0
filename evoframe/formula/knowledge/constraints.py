"""Hard limits on formulas. A search checks whole populations, and each result is checked again once tidy."""

from collections.abc import Mapping, Sequence

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.errors import RecipeError, unknown
from evoframe.formula.algebra.sizes import size
from evoframe.formula.algebra.tidy import tidy
from evoframe.formula.knowledge.groups import simplest_product
from evoframe.formula.knowledge.measures import nesting, sizes
from evoframe.formula.knowledge.shape import ShapeConstraints
from evoframe.formula.knowledge.unit_rule import UnitRule
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import VARIABLE, Programs
from evoframe.formula.text.storage import is_within_limits
from evoframe.formula.tree import Constant, Tree, Variable, call, chain, columns_in, exactly, primitives_in


class Constraints:
    def __init__(
        self,
        primitives: PrimitiveSet,
        max_size: int | None,
        nesting: Mapping[str, Mapping[str, int]],
        required: Sequence[int],
        units: UnitRule | None,
        shape: ShapeConstraints | None = None,
    ) -> None:
        self.primitives, self.max_size, self.required, self.units = primitives, max_size, required, units
        self.shape = shape
        self.nesting = [(outer, inner, most) for outer in nesting for inner, most in nesting[outer].items()]
        known = [primitive.name for primitive in primitives.by_code]
        if stray := [name for rule in self.nesting for name in rule[:2] if name not in known]:
            raise RecipeError(f"problem.nesting: {unknown('primitive', stray[0], known)}")
        self._forbidden = np.array([name not in primitives for name in known] + [False] * 3)
        self._by_units = (
            [simplest_product(units.units)] if units and units.units.dimensionless_constants else []
        )
        # Linear scaling adds a sum and a product, whatever a representation keeps to.
        can_scale = "add" in primitives and "mul" in primitives
        self.any = bool(max_size or self.nesting or required or units or shape or not can_scale)

    def permit(self, programs: Programs) -> Mask:
        used = programs.used
        permitted: Mask = ~(self._forbidden[programs.codes * used] & used).any(axis=1)
        if self.max_size:
            permitted &= sizes(programs, self.primitives) <= self.max_size
        for outer, inner, most in self.nesting:
            permitted &= nesting(programs, self.primitives, outer, inner) <= most
        for column in self.required:
            permitted &= (used & (programs.codes == VARIABLE) & (programs.values == column)).any(axis=1)
        if self.shape:
            permitted[permitted] = self.shape.permits(programs[permitted])
        return permitted & self.units.permits(programs) if self.units else permitted

    def simplest(self) -> list[Tree]:
        """Formulas that may keep the constraints where a constant does not. Their constants need fitting."""
        terms = [call("mul", Constant(1.0), Variable(column)) for column in self.required]
        ends = [exactly(end) for end in self.shape.ends if np.isfinite(end)] if self.shape else []
        return self._by_units + list[Tree](ends) + ([chain("add", [Constant(1.0), *terms])] if terms else [])

    def finished(self, tree: Tree, columns: Floats) -> Tree | None:
        """The tree as a result: tidy, unless that breaks a limit. None if it breaks one either way."""
        if not is_within_limits(tree) or not is_within_limits(neat := tidy(tree, self.primitives, columns)):
            return None
        if not set(self.required) <= set(columns_in(neat)):  # as in `x - x`
            return None
        if not self.any:
            return neat if primitives_in(neat) <= set(self.primitives.names) else None
        forms = [self.units.mended(neat) if self.units else neat, tree]
        permitted = self.permit(Programs.from_trees(forms, self.primitives))
        fitting = (
            f for f, ok in zip(forms, permitted, strict=True) if ok and size(f) <= (self.max_size or np.inf)
        )
        return next(fitting, None)
