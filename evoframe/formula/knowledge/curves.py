"""Textbook curves: the one-input formulas that a field knows, by name and in their usual parameters."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Mask
from evoframe.dataset import Dataset
from evoframe.errors import PluginError
from evoframe.formula.knowledge.families import Family, best_fits
from evoframe.formula.loss import SQUARED, Loss
from evoframe.formula.primitives import STANDARD
from evoframe.formula.text.parsing import parse_with_parameters
from evoframe.formula.tree import (
    Constant,
    Tree,
    Variable,
    walk,
    with_variables,
)


@dataclass(frozen=True)
class Curve:
    """A formula in `x`. Every other name in its formula is a parameter, and appears once."""

    name: str
    formula: str
    positive: Sequence[str] = ()
    """Parameters that must be above zero for the curve to deserve its name."""
    inside: Sequence[str] = ()
    """Those that must have two rows on either side, as a peak's centre must."""
    rarity: float = 0.0
    """The nats that it costs more than the commonest curves."""
    component: bool = False
    """Whether to look for it in every good formula's residuals, as for a wave or a peak."""
    baseline: bool = False
    """Whether to look for those on top of it."""

    @cached_property
    def model(self) -> tuple[Tree, tuple[str, ...]]:
        """As `parse_with_parameters` gives it."""
        tree, parameters = parse_with_parameters(self.formula, ["x"], STANDARD)
        uses = sum(isinstance(node, Variable) and node.column > 0 for node in walk(tree))
        if uses != len(parameters) or not {*self.positive, *self.inside} <= set(parameters):
            raise PluginError(f"curve {self.name!r} must use each of its parameters exactly once")
        return tree, parameters

    def tree(self, x: Tree, parameters: Floats) -> Tree:
        """With `x` as its input."""
        return with_variables(self.model[0], [x, *map(Constant, parameters.tolist())])

    def allows(self, x: Floats, parameters: Floats) -> Mask:
        positive, inside = (
            parameters[:, [*map(self.model[1].index, names)]] for names in (self.positive, self.inside)
        )
        low, high = np.unique(x).take([1, -2], mode="wrap")
        allowed: Mask = (positive > 0).all(axis=1) & ((low < inside) & (inside < high)).all(axis=1)
        return allowed


class CurveFit(NamedTuple):
    curve: Curve
    parameters: Floats
    loss: float


def curves_in(path: Path) -> list[Curve]:
    """The curves of a TOML file, which has a table for each name."""
    return [Curve(name, **entries) for name, entries in tomllib.loads(path.read_text("utf-8")).items()]


def fit_curves(
    rng: np.random.Generator, curves: Sequence[Curve], data: Dataset, loss: Loss = SQUARED
) -> list[CurveFit]:
    """Those that can be fitted to a table of one column, with no starting values."""
    curves = [curve for curve in curves if len(curve.model[1]) < data.rows - 1]
    families = [Family(curve.model[0], len(curve.model[1]), data, STANDARD) for curve in curves]
    fits = best_fits(rng, families, loss, [partial(curve.allows, data.columns[0]) for curve in curves])
    return [CurveFit(curve, *fit) for curve, fit in zip(curves, fits, strict=True) if fit[1] < np.inf]
