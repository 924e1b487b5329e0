"""Functions of the target, such as `1/y` or `log(y)`, whose formula may be plainer than its own."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from evoframe import Floats, Mask
from evoframe.formula import Factor, PrimitiveSet, Sum, block, group


class Transform(NamedTuple):
    apply: Callable[[Floats], Floats]
    derivative: Callable[[Floats], Floats]
    undo: Callable[[Sum], Factor]
    needs: str
    bounds: tuple[float, float]

    def covers(self, target: Floats) -> Mask:
        return (self.bounds[0] < target) & (target < self.bounds[1])


def _power(power: float, needs: str) -> Transform:
    def undo(terms: Sum) -> Factor:
        return Factor(group(*terms), 1 / power)

    bounds = (-np.inf if abs(power) == 1 else 0, np.inf)
    return Transform(lambda y: y**power, lambda y: power * y ** (power - 1), undo, needs, bounds)


def _undone_by(
    name: str, apply: np.ufunc, derivative: Callable[[Floats], Floats], low: float, high: float
) -> Transform:
    return Transform(apply, derivative, lambda terms: Factor(block(name, terms)), name, (low, high))


TRANSFORMS = {
    "y": _power(1, "add"),
    "1/y": _power(-1, "div"),
    "y^2": _power(2, "sqrt"),
    "1/y^2": _power(-2, "sqrt"),
    "sqrt": _power(1 / 2, "mul"),
    "cbrt": _power(1 / 3, "mul"),
    "log": _undone_by("exp", np.log, np.reciprocal, 0, np.inf),
    "exp": _undone_by("log", np.exp, np.exp, -30, 30),
    "sin": _undone_by("asin", np.sin, np.cos, -np.pi / 2, np.pi / 2),
    "cos": _undone_by("acos", np.cos, lambda y: -np.sin(y), 0, np.pi),
    "tan": _undone_by("atan", np.tan, lambda y: 1 + np.tan(y) ** 2, -np.pi / 2, np.pi / 2),
    "atanh": _undone_by("tanh", np.arctanh, lambda y: 1 / (1 - y**2), -1, 1),
}


def covering(
    target: Floats, primitives: PrimitiveSet, weights: Mapping[str, float], share: float = 1.0
) -> dict[Transform, float]:
    """Those that can be undone, and have a value on this share of the rows, with their weights."""
    named = {TRANSFORMS[name]: weight for name, weight in weights.items()}
    return {t: w for t, w in named.items() if t.needs in primitives and t.covers(target).mean() >= share}
