"""The losses, and their names."""

from collections.abc import Callable
from typing import Any

from evoframe.arrays import Floats
from evoframe.errors import RecipeError, unknown
from evoframe.formula.loss.base import SQUARED, Loss, Relative
from evoframe.formula.loss.counts import BINOMIAL, Poisson
from evoframe.formula.loss.custom import PythonLoss
from evoframe.formula.loss.robust import Absolute, Huber
lazy from evoframe.recipe.resolve import imported

__all__ = ["BINOMIAL", "LOSSES", "SQUARED", "Huber", "Loss", "Relative", "as_loss"]

LOSSES = {loss.name: loss for loss in (SQUARED, Absolute(), Huber(), Relative(), Poisson())}
"""Those for a formula on the target's own scale."""


def as_loss(loss: str | Loss | Callable[[Floats, Floats], Any]) -> Loss:
    """A loss from its name, from `module:function` or from a Python function."""
    if isinstance(loss, str) and ":" in loss:
        loss = imported(loss, "problem.loss")
    if isinstance(loss, str):
        if loss not in (known := LOSSES | {BINOMIAL.name: BINOMIAL}):
            raise RecipeError(unknown("loss", loss, known))
        return known[loss]
    return loss if isinstance(loss, Loss) else PythonLoss(loss)
