"""The pluggy hooks. Each is called once, and only hands over named things.

A hook returns a list of things that have a `name`, or a mapping from names to things. A mapping's values
are read only when they are used, so a plugin can put off a slow import.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pluggy

lazy from evoframe.parts.operator import Fitness, Operator
lazy from evoframe.parts.problem import Model
lazy from evoframe.parts.representation import Representation

hookspec = pluggy.HookspecMarker("evoframe")
hookimpl = pluggy.HookimplMarker("evoframe")

type Named[T] = Iterable[T] | Mapping[str, T]


@hookspec
def evoframe_representations() -> Named[type[Representation]]:
    """Subclasses of `Representation`."""
    return ()


@hookspec
def evoframe_operators() -> Named[Operator]:
    """Functions labelled with `@operator`."""
    return ()


@hookspec
def evoframe_fitnesses() -> Named[Fitness]:
    """Functions labelled with `@fitness`."""
    return ()


@hookspec
def evoframe_primitives() -> Named[Any]:
    """Instances of `evoframe.formula.Primitive`."""
    return ()


@hookspec
def evoframe_curves() -> Named[Any]:
    """Instances of `evoframe.formula.Curve`; `curves_in` reads a file of them."""
    return ()


@hookspec
def evoframe_recipes() -> Mapping[str, Path | Mapping[str, Any]]:
    """TOML files or dicts by name; `recipes_in` collects a folder."""
    return {}


@hookspec
def evoframe_models() -> Named[type[Model]]:
    """Subclasses of `Model`, so that their saved files can be opened."""
    return ()


def recipes_in(folder: Path) -> dict[str, Path]:
    """Every TOML file in a folder, named by its stem."""
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}
