"""What the user knows of the parameters' values: bounds that must hold, and values to start from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evoframe import Dataset, Floats, FormulaError, Mask, RecipeError
from evoframe.formula import (
    FormulaModel,
    Range,
    Tree,
    Variable,
    call,
    exactly,
    fit_parameters,
    replace_leaves,
)

RELEASES = 4
"""How often a fit that ends beyond a bound starts again from that bound, where it may be drawn back in."""
SAME_LOSS, MOST_EQUALS = 1e-6, 4


class Bounds:
    """Rows of values begin with the named parameters. Any that follow are free."""

    def __init__(
        self, names: Sequence[str], bounds: Mapping[str, Range], starts: Mapping[str, float]
    ) -> None:
        for key, given in ("bounds", bounds), ("starts", starts):
            if stray := [name for name in given if name not in names]:
                known = f"its parameters are {', '.join(names)}" if names else "it has none"
                raise RecipeError(f"{key}: {stray[0]!r} is no parameter of the formula; {known}")
        ends = np.array([bounds.get(name, (None, None)) for name in names], np.float64).reshape(-1, 2)
        self.low, self.high = np.where(np.isnan(ends), [-np.inf, np.inf], ends).T
        self.names, self.starts = names, np.array([starts.get(name, np.nan) for name in names], np.float64)
        for name, low, high, start in zip(names, self.low, self.high, self.starts, strict=True):
            if not low < high:
                raise RecipeError(
                    f"bounds: {name} needs a lower bound below its upper one, not {low:g}:{high:g}"
                )
            if name in starts and not (low <= start <= high and np.isfinite(start)):
                raise RecipeError(f"starts: {name} = {start:g} is not within its bounds, {low:g}:{high:g}")
        self.any = bool(bounds)

    def hold(self, values: Floats) -> Mask:
        return np.asarray((self.low <= values) & (values <= self.high))

    def drawn_within(self, rng: np.random.Generator, values: Floats) -> Floats:
        """Random values that lie outside are drawn again, or mirrored where there is one bound."""
        if not self.any:
            return values
        with np.errstate(invalid="ignore"):
            between = self.low + (self.high - self.low) * rng.random(values.shape)
            mirrored = np.where(values < self.low, 2 * self.low - values, 2 * self.high - values)
        return np.where(self.hold(values), values, np.where(np.isfinite(between), between, mirrored))

    def started(self, values: Floats) -> Floats:
        """With the user's starting values in place."""
        return np.where(np.isnan(self.starts), values, self.starts)

    def equally_best(self, values: Floats, losses: Floats, noise_floor: float) -> Floats:
        """A few distinct rows: the nearest to the starts first, then those with fewer minus signs."""
        values = values[losses <= losses.min() + SAME_LOSS * losses.min() + noise_floor]
        minuses = (values < 0) @ (1 + 0.5 ** np.arange(1, 1 + values.shape[1]))
        distinct: list[Floats] = []
        for row in values[np.lexsort((minuses, _distances(values, self.starts)))]:
            if all(_distances(row, other) for other in distinct):
                distinct.append(row)
        return np.array(distinct[:MOST_EQUALS])

    def fitted(self, model: Tree, values: Floats, data: Dataset, *settings: Any) -> tuple[Floats, Floats]:
        """Like `fit_parameters`. Beyond a bound a parameter acts as that bound, so the others settle."""
        if not self.any:
            return fit_parameters(model, values, data, *settings)
        clamped, named = self._clamped(model, len(data.columns)), slice(len(self.names))
        for _ in range(RELEASES):
            values, losses = fit_parameters(clamped, values, data, *settings)
            if self.hold(values[:, named]).all():
                break
            values[:, named] = values[:, named].clip(self.low, self.high)
        return values, losses

    def checked(self, model: FormulaModel) -> FormulaModel:
        """A fit by group starts within the bounds, but is not held there."""
        for name, low, high in zip(self.names, self.low, self.high, strict=True):
            for constant in model.formula.constants:
                if constant.name.partition("[")[0] == name and not low <= constant.value <= high:
                    raise FormulaError(
                        f"fitted by group, {constant.name} = {constant.value:.4g} leaves its bounds; "
                        "widen them, or write the formula so that it cannot"
                    )
        return model

    def notes(self, values: Floats) -> list[str]:
        is_held = (values == self.low) | (values == self.high)
        return [
            f"{name} lies at its bound, {value:g}; the standard errors take no account of that."
            for name, value, held in zip(self.names, values, is_held, strict=True)
            if held
        ]

    def _clamped(self, model: Tree, features: int) -> Tree:
        def clamped(leaf: Tree) -> Tree:
            if isinstance(leaf, Variable) and 0 <= (place := leaf.column - features) < len(self.names):
                for function, bound in ("max", self.low[place]), ("min", self.high[place]):
                    leaf = call(function, leaf, exactly(bound)) if np.isfinite(bound) else leaf
            return leaf

        return replace_leaves(model, clamped)


def _distances(values: Floats, others: Floats) -> Floats:
    """In shares of the values' sizes, and 0 where they all but agree."""
    shares = np.abs(values - others) / (np.abs(values) + np.abs(others) + 1e-300)
    return np.asarray(np.nansum(shares, axis=-1).round(3))
