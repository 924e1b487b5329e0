"""Reads a recipe and lays it over the one it extends, and overrides over both."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from evoframe.errors import EvoframeError, RecipeError, unknown
from evoframe.recipe.schema import Sections, StepSettings
from evoframe.registry import registry

type Table = dict[str, Any]
type RecipeSource = str | os.PathLike[str] | Mapping[str, Any]
"""A registered name, a TOML file or a dict."""

DEFAULT = "default"
"""The name of the recipe that fits a table unless the user names another."""
MAX_EXTENDS = 32


def read(source: RecipeSource, folder: Path = Path(), depth: int = 0) -> Table:
    """The recipe as one table, with `extends` followed. Files are relative to the file that names them."""
    if depth > MAX_EXTENDS:
        raise RecipeError(f"recipe {source} extends itself, or more than {MAX_EXTENDS} others")
    own, folder = _own_table(source, folder)
    parent = own.pop("extends", None)
    own.pop("serves", None)
    if stray := [key for key in own if str(key).partition(".")[0] not in Sections.model_fields]:
        raise RecipeError(
            f"recipe: {unknown('key', str(stray[0]).partition('.')[0], ['extends', *Sections.model_fields])}"
        )
    return overlay({} if parent is None else read(parent, folder, depth + 1), own)


def serves(name: str) -> set[str]:
    """The needs for which a registered recipe offers to take the default's place. They are not inherited."""
    with suppress(EvoframeError):  # a broken recipe leaves the others working
        if name in registry().recipes:
            return set(_own_table(name, Path())[0].get("serves", ()))
    return set()


def _own_table(source: RecipeSource, folder: Path) -> tuple[Table, Path]:
    """As it is written, and the folder that its file names are relative to."""
    if isinstance(source, str) and not _looks_like_a_file(source):
        source = registry().recipes.find(source)
    if isinstance(source, str | os.PathLike):
        path = folder / source
        return _parse(path), path.parent
    if not isinstance(source, Mapping):
        raise RecipeError(f"a recipe is a name, a TOML file or a dict, not {source!r}")
    return dict(source), folder


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any], path: tuple[str, ...] = ()) -> Table:
    """Merge table by table. Dotted keys reach inside; None removes a key, and false a table."""
    merged = dict(base)
    used = base.get("use", path[1] if len(path) == 2 and path[0] == "operators" else None)
    if used is not None and changes.get("use", used) != used:
        # Another part has other parameters; when and how often it runs still hold.
        merged = {key: value for key, value in base.items() if key in StepSettings.SCHEDULE}
    for key, value in sorted(changes.items(), key=lambda change: not str(change[0]).endswith(".use")):
        key, dot, rest = str(key).partition(".")
        value = {rest: value} if dot else value
        current = merged.get(key)
        if value is None or (value is False and isinstance(current, Mapping)):
            merged.pop(key, None)
        elif value is False and path == ("operators",):
            raise RecipeError(f"operators.{key}: {unknown('operator', key, base)}")
        elif isinstance(value, Mapping):
            merged[key] = overlay(current if isinstance(current, Mapping) else {}, value, (*path, key))
        else:
            merged[key] = value
    return merged


def parse_overrides(assignments: Iterable[str]) -> Table:
    """Read `KEY=VALUE` texts. A value is TOML, and a bare word needs no quotes."""
    overrides = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise RecipeError(f"{assignment!r} is not KEY=VALUE, such as population.size=100")
        try:
            overrides[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError, RecursionError:
            overrides[key] = text
    return overrides


def _looks_like_a_file(name: str) -> bool:
    return name not in registry().recipes and (name.lower().endswith(".toml") or Path(name).is_file())


def _parse(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise RecipeError(f"cannot read recipe {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise RecipeError(f"recipe {path} is not valid TOML: {error}") from None
