"""The paths that a checkpoint keeps: few, and relative to the folder, since it may be sent to others."""

import os
import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from evoframe.recipe.layers import Table
from evoframe.recipe.resolve import Recipe, plain


def relative(path: Path, folder: Path) -> str:
    """The way from the folder. To another drive there is none, and the name alone is kept."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:
        return path.name


def is_near(path: Path, folder: Path) -> bool:
    """Otherwise the way to it would spell out its absolute path."""
    return path.resolve().parts[:2] == folder.resolve().parts[:2]


def path_keys(recipe: Recipe) -> list[str]:
    """The keys of `[problem]` that name a file."""
    return [key for key, value in recipe.problem.parameters.items() if isinstance(value, Path)]


def portable_table(recipe: Recipe, folder: Path) -> Table:
    """The recipe as it is saved in a folder."""
    table: Table = plain(recipe.table)
    for key in path_keys(recipe):
        table.setdefault("problem", {})[key] = relative(recipe.problem.parameters[key], folder)
    return table


def module_folders(table: Table, candidates: Iterable[Path]) -> list[Path]:
    """The folders that the recipe's own functions, and whatever they import, have come from."""
    folders = list(dict.fromkeys(str(path.resolve()) for path in candidates))
    if not any(PathFinder.find_spec(name, folders) for name in _named_modules(table)):
        return []
    loaded = [name for name in list(sys.modules) if "." not in name]
    return [Path(folder) for folder in folders if any(PathFinder.find_spec(n, [folder]) for n in loaded)]


def _named_modules(value: Any) -> set[str]:
    if isinstance(value, dict | list):
        return set().union(*map(_named_modules, value.values() if isinstance(value, dict) else value))
    module, colon, _ = str(value).partition(":")
    return {module.partition(".")[0]} if colon else set()
