"""Runs a DEAP user's own toolbox or primitive set as it is."""

from typing import Any

from deap.base import Toolbox

lazy from evoframe.engine.adoption.recipes import recipe_of


def is_users_own(source: Any) -> bool:
    """Whether it is a primitive set, or a toolbox that `build_toolbox` did not make."""
    return hasattr(source, "addPrimitive") or (isinstance(source, Toolbox) and not hasattr(source, "search"))


def adopted(source: Any) -> Any:
    """A recipe for what is DEAP's, and anything else as it is."""
    if not is_users_own(source):
        return source
    return recipe_of(source)
