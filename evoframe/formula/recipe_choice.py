"""From what the user knows about a table to the recipe that fits it."""

import math
import re
from collections.abc import Mapping
from typing import Any

from evoframe.errors import RecipeError
from evoframe.parts.parameters import parameters
from evoframe.recipe.layers import DEFAULT, RecipeSource, serves
from evoframe.recipe.resolve import Recipe, load_recipe
from evoframe.registry import registry


def recipe_for(
    source: RecipeSource, known: Mapping[str, Any], overrides: Mapping[str, Any], max_time: float | None
) -> Recipe:
    """The recipe with what the user knows, by key of `[problem]`. None stands for nothing known."""
    problem = {key: value for key, value in known.items() if value is not None}
    if isinstance(bounds := problem.get("bounds"), Mapping):
        problem["bounds"] = {name: _both_ends(ends) for name, ends in bounds.items()}
    if "value_range" in problem:
        problem["value_range"] = _both_ends(problem["value_range"])
    if (problem.get("bounds") or problem.get("starts")) and "formula" not in problem and source == DEFAULT:
        raise RecipeError("bounds and starts are for the parameters of a given formula; give one")
    if specialist := _specialist(source, _needs(problem)):
        source = specialist
        if "formula" in problem:
            problem = _for_a_given_formula(problem, load_recipe(source))
    return load_recipe(source, {"problem": problem} | dict(overrides), max_time)


def _needs(problem: Mapping[str, Any]) -> set[str]:
    """In the words of a recipe's `serves`."""
    needs = {"time", "formula"} & problem.keys()
    outside_names = re.sub("`[^`]*`", "", str(problem.get("formula")))
    return needs | {"holes"} if "?" in outside_names else needs


def _specialist(source: RecipeSource, needs: set[str]) -> str | None:
    """The recipe that takes over from the default, or from one that serves only some of the needs."""
    if not (needs and isinstance(source, str)):
        return None
    served = serves(source)
    if needs <= served or not (served or source == DEFAULT):
        return None
    for name in registry().recipes:
        if serves(name) == needs | served:
            return name
    raise RecipeError(f"no installed recipe serves {' with '.join(sorted(needs | served))}")


def _for_a_given_formula(problem: Mapping[str, Any], recipe: Recipe) -> dict[str, Any]:
    keys = parameters(recipe.problem.part)
    if stray := [key for key, value in problem.items() if value and key not in keys]:
        raise RecipeError(f"{stray[0]}: that is for a search, and a given formula is fitted as it stands")
    return {key: value for key, value in problem.items() if key in keys}


def _both_ends(ends: Any) -> Any:
    """An open end as a word, since TOML has no None and JSON no infinity."""
    match ends:
        case (low, high):
            return ["-inf" if low in (None, -math.inf) else low, "inf" if high in (None, math.inf) else high]
    return ends
