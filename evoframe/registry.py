"""Loads plugins and looks up their parts by name."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from evoframe import hooks
from evoframe.errors import PluginError, RecipeError, unknown
from evoframe.parts.operator import Fitness, Operator
from evoframe.parts.problem import Model
from evoframe.parts.representation import Representation


class PluginWarning(UserWarning):
    """A plugin, or one of its parts, was left out."""


class Catalogue[T](Mapping[str, T]):
    """The parts of one kind, by name."""

    def __init__(self, kind: str, expected: type | tuple[type, ...], faults: list[str]) -> None:
        self.kind = kind
        self.plugin_of: dict[str, str] = {}
        self._sources: dict[str, Mapping[str, T]] = {}
        self._expected = expected
        self._faults = faults

    def __getitem__(self, name: str) -> T:
        part = self._sources[name][name]
        if not isinstance(part, self._expected):
            raise PluginError(f"plugin {self.plugin_of[name]!r}: {name!r} is not a valid {self.kind}")
        return part

    def __contains__(self, name: object) -> bool:
        return name in self._sources

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)

    def find(self, name: str, also_known: Iterable[str] = ()) -> T:
        """The part, or an error that gives the nearest name and any plugin that failed to load."""
        if name not in self:
            raise RecipeError(" Note: ".join([unknown(self.kind, name, [*self, *also_known]), *self._faults]))
        return self[name]

    def add(self, plugin: str, parts: Mapping[str, T]) -> None:
        for name in parts:
            if name in self:
                self._faults.append(
                    f"plugin {plugin!r}: its {self.kind} {name!r} was left out, "
                    f"because plugin {self.plugin_of[name]!r} has one of that name."
                )
            else:
                self._sources[name], self.plugin_of[name] = parts, plugin


class Registry:
    """Everything that plugins supply. A faulty plugin is noted in `faults` and leaves the others working."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.plugins: list[str] = []
        self.unloaded: list[str] = []
        self.representations: Catalogue[type[Representation]] = Catalogue("representation", type, self.faults)
        self.operators: Catalogue[Operator] = Catalogue("operator", Operator, self.faults)
        self.fitnesses: Catalogue[Fitness] = Catalogue("fitness", Fitness, self.faults)
        self.primitives: Catalogue[Any] = Catalogue("primitive", object, self.faults)
        self.curves: Catalogue[Any] = Catalogue("curve", object, self.faults)
        self.recipes: Catalogue[Path | Mapping[str, Any]] = Catalogue("recipe", (Path, Mapping), self.faults)
        self.models: Catalogue[type[Model]] = Catalogue("model", type, self.faults)

    @property
    def catalogues(self) -> dict[str, Catalogue[Any]]:
        return {name: catalogue for name, catalogue in vars(self).items() if isinstance(catalogue, Catalogue)}

    def register(self, name: str, plugin: object) -> None:
        """Add a module or object that has hook implementations: all of it, or on an error none."""
        manager = pluggy.PluginManager("evoframe")
        manager.add_hookspecs(hooks)
        manager.register(plugin, name)
        manager.check_pending()
        for hook, caller in vars(manager.hook).items():
            if hasattr(plugin, hook) and not caller.get_hookimpls():
                raise PluginError(f"{hook} needs @hookimpl")
        offers = [
            (catalogue, _by_name(parts))
            for kind, catalogue in self.catalogues.items()
            for parts in getattr(manager.hook, f"evoframe_{kind}")()
        ]
        for catalogue, parts in offers:
            catalogue.add(name, parts)
        self.plugins.append(name)

    def load_entry_points(self) -> None:
        # Ours come first, so that installing a plugin never changes what an existing name means.
        points = entry_points(group="evoframe")
        for point in sorted(points, key=lambda p: (getattr(p.dist, "name", "") != "evoframe", p.name)):
            try:
                self.register(point.name, point.load())
            except (Exception, SystemExit) as error:
                self.unloaded.append(point.name)
                self.faults.append(f"plugin {point.name!r} failed to load: {type(error).__name__}: {error}.")


def _by_name(parts: hooks.Named[Any]) -> Mapping[str, Any]:
    if isinstance(parts, Mapping):
        return parts
    named: dict[str, Any] = {}
    for part in parts:
        if not hasattr(part, "name"):
            raise PluginError(f"{part!r} has no name; label it with @operator or @fitness, or give it one")
        if named.setdefault(part.name, part) is not part:
            raise PluginError(f"two parts are named {part.name!r}")
    return named


@cache
def registry() -> Registry:
    """The installed plugins, loaded on first use."""
    installed = Registry()
    installed.load_entry_points()
    for fault in installed.faults:
        warnings.warn(fault, PluginWarning, stacklevel=2)
    return installed
