"""Binds a recipe's table to plugins' parts, and refuses what cannot work before any work is done."""

import os
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from evoframe.errors import RecipeError, unknown
from evoframe.parts.operator import ARGUMENTS, Fitness, Labelled, Operator, Role
from evoframe.parts.parameters import Part, check_settings, parameters
from evoframe.parts.problem import Problem
from evoframe.parts.representation import Representation
from evoframe.recipe.layers import RecipeSource, Table, overlay, read
from evoframe.recipe.schema import (
    FitnessSettings,
    IslandSettings,
    PopulationSettings,
    Sections,
    Settings,
    Stage,
    StepSettings,
    StopSettings,
)
from evoframe.registry import Catalogue, registry

_SELECTIONS = {"select", "survive"}
_ROLES_AT: dict[Stage, set[Role]] = {
    "start": {"immigrate", "mate", "mutate", "breed", "improve", "adapt"},
    "generation": {*ARGUMENTS},
    "finish": {"breed", "improve"},
}
_TOOLBOX_SLOTS = {"evaluate", "individual", "population", "map", "clone", "register", "decorate", "search"}


@dataclass(frozen=True)
class Configured[P: Part]:
    """A part with its checked parameters."""

    part: P
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Step(Configured[Operator]):
    name: str
    settings: StepSettings


@dataclass(frozen=True)
class Recipe:
    name: str
    table: Table
    """The whole recipe, with `extends` and overrides applied. Loading it again gives the same recipe."""
    description: str
    problem: Configured[type[Problem]]
    representation: Configured[type[Representation]]
    fitness: Configured[Fitness] | None
    """None in a recipe that waits for the user's own function."""
    population: PopulationSettings
    stop: StopSettings
    islands: IslandSettings
    steps: tuple[Step, ...]

    def to_toml(self) -> str:
        return to_toml(self.table)


def to_toml(table: Table) -> str:
    return tomli_w.dumps(plain(table))


def plain(value: Any) -> Any:
    """A recipe's value in the types that TOML and JSON have. Functions become `module:function`."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    value = value.function if isinstance(value, Labelled) else value
    if hasattr(value, "__qualname__"):
        return f"{value.__module__}:{value.__qualname__}"
    return str(getattr(value, "name", value))


def load_recipe(
    source: RecipeSource | Recipe, overrides: Mapping[str, Any] | None = None, max_time: float | None = None
) -> Recipe:
    """Read and check a recipe. `max_time` replaces its work limits, except those in `overrides`."""
    if isinstance(source, Recipe):
        name, table = source.name, source.table
    else:
        table = read(source)
        name = Path(source).name.removesuffix(".toml") if isinstance(source, str | os.PathLike) else "custom"
    if max_time is not None:
        table = overlay(table, {"stop": {**dict.fromkeys(StopSettings.WORK), "time": max_time}})
    return _resolve(name, overlay(table, overrides or {}))


def _resolve(name: str, table: Table) -> Recipe:
    sections = Sections.read(table, "recipe")
    own = dict(sections.representation)
    chosen = _find(registry().representations, own.pop("use", None), "representation")
    if not (isinstance(chosen, type) and issubclass(chosen, Representation)):
        raise RecipeError(f"representation.use: {chosen!r} is not a subclass of Representation")
    population = PopulationSettings.read(sections.population, "population")
    if population.elites >= population.size:
        raise RecipeError(
            f"population: size {population.size} leaves no room beside {population.elites} elites"
        )
    islands = IslandSettings.read(sections.islands, "islands")
    if islands.count > 1 and islands.migrants >= population.size:
        raise RecipeError(f"islands: {islands.migrants} migrants would replace a whole population")
    steps = [_step(key, own, chosen, sections.operators) for key, own in sections.operators.items()]
    steps = [step for step in steps if step.settings.rate > 0 and step.settings.count != 0]
    for role in _SELECTIONS:
        if len(rivals := [step.name for step in steps if step.part.role == role]) > 1:
            raise RecipeError(f"operators: {' and '.join(rivals)} both have the role {role!r}; keep one")
    fitness = _fitness(sections.fitness, chosen) if "use" in sections.fitness else None
    stop = StopSettings.read(sections.stop, "stop")
    if fitness and fitness.part.noisy and stop.target is not None:
        raise RecipeError(
            "stop.target: a noisy fitness would reach it by luck; limit the evaluations instead"
        )
    return Recipe(
        name,
        table,
        sections.description,
        Configured(chosen.problem_type, check_settings(chosen.problem_type, sections.problem, "problem")),
        Configured(chosen, check_settings(chosen, own, "representation")),
        fitness,
        population,
        stop,
        islands,
        tuple(steps),
    )


def _step(name: str, table: Table, representation: type[Representation], slots: Table) -> Step:
    where = f"operators.{name}"
    if name in _TOOLBOX_SLOTS:
        raise RecipeError(f"{where}: the toolbox needs that name for itself; choose another")
    neighbours = [] if "use" in table else [slot for slot in slots if slot != name]  # it may be one, misspelt
    found = _find(registry().operators, table.get("use", name), where, neighbours)
    settings = StepSettings.read(_only(table, StepSettings), where)
    role: Any = settings.role or (name if name in ARGUMENTS else None)
    if not isinstance(found, Operator):
        if role is None:
            raise RecipeError(f"{where}: label the function with @operator, or give its role")
        found = Operator(found, batch=False, role=role)
    elif role not in (None, found.role):
        if found.arguments != (ARGUMENTS[role] if found.batch else replace(found, role=role).arguments) or (
            (role in _SELECTIONS) != (found.role in _SELECTIONS)
        ):
            raise RecipeError(f"{where}: {found.name} has the role {found.role!r}, not {role!r}")
        found = replace(found, role=role)
    if found.role not in _ROLES_AT[settings.stage]:
        raise RecipeError(f"{where}.stage: the role {found.role!r} cannot run at the {settings.stage}")
    if settings.alongside and found.role != "breed":
        raise RecipeError(f"{where}.alongside: that is for the role 'breed', not {found.role!r}")
    return Step(found, _parameters(found, table, StepSettings, representation, where), name, settings)


def _fitness(table: Table, representation: type[Representation]) -> Configured[Fitness]:
    found = _find(registry().fitnesses, table["use"], "fitness")
    settings = FitnessSettings.read(_only(table, FitnessSettings), "fitness")
    found = found if isinstance(found, Fitness) else Fitness(found, batch=False)
    found = replace(found, **settings.model_dump(exclude_none=True))
    return Configured(found, _parameters(found, table, FitnessSettings, representation, "fitness"))


def _parameters(
    part: Operator | Fitness,
    table: Table,
    settings: type[Settings],
    representation: type[Representation],
    where: str,
) -> Table:
    if not part.works_on(representation):
        raise RecipeError(
            f"{where}: {part.name} does not suit the representation {representation.name!r}; "
            f"it works on {', '.join(sorted(part.suits))}"
        )
    own = {key: value for key, value in table.items() if key != "use" and key not in settings.model_fields}
    if stray := [key for key in own if key not in parameters(part)]:
        keys = ["use", *settings.model_fields, *parameters(part)]
        raise RecipeError(f"{where}: {unknown('key', stray[0], keys)}")
    return check_settings(part, own, where)


def _only(table: Table, settings: type[Settings]) -> Table:
    return {key: value for key, value in table.items() if key in settings.model_fields}


def imported(name: str, where: str) -> Any:
    """What `module:name` stands for."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise RecipeError(f"{where}: cannot load {name!r}: {error}") from None


def _find(catalogue: Catalogue[Any], use: Any, where: str, slots: Sequence[str] = ()) -> Any:
    """What `use` stands for: a registered name, `module:function`, or the thing itself."""
    if isinstance(use, str) and ":" in use:
        use = imported(use, where)
    elif isinstance(use, str):
        try:
            return catalogue.find(use, slots)
        except RecipeError as error:
            present = f" (the recipe has {', '.join(slots)})" if slots else ""
            raise RecipeError(f"{where}: {error}{present}") from None
    if not callable(use):
        raise RecipeError(f"{where}.use must name a {catalogue.kind}, not {use!r}")
    return use
