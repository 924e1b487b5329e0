"""Loads plugins and looks up their parts by name."""

import warnings
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from importlib.metadata import EntryPoint, distribution, entry_points
from operator import attrgetter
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
    """The parts of one kind, by name. The plugins are asked in turn, until one has the name."""

    def __init__(self, kind: str, expected: type | tuple[type, ...], faults: list[str]) -> None:
        self.kind = kind
        self._offers: list[tuple[str, Callable[[], Mapping[str, T]]]] = []
        self._expected = expected
        self._faults = faults

    def __getitem__(self, name: str) -> T:
        for plugin, offer in self._offers:
            if name in offer():
                if not isinstance(part := offer()[name], self._expected):
                    raise PluginError(f"plugin {plugin!r}: {name!r} is not a valid {self.kind}")
                return part
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        return self.plugin_of(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(*offer() for _, offer in self._offers))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def plugin_of(self, name: object) -> str | None:
        return next((plugin for plugin, offer in self._offers if name in offer()), None)

    def find(self, name: str, also_known: Iterable[str] = ()) -> T:
        """The part, or an error that gives the nearest name and any plugin that failed to load."""
        if name not in self:
            raise RecipeError(" Note: ".join([unknown(self.kind, name, [*self, *also_known]), *self._faults]))
        return self[name]

    def add(self, plugin: str, parts: Mapping[str, T]) -> None:
        self._faults += [
            f"plugin {plugin!r}: its {self.kind} {name!r} was left out, "
            f"because plugin {earlier!r} has one of that name."
            for name in parts
            if (earlier := self.plugin_of(name))
        ]
        self.add_on_demand(plugin, lambda: parts)

    def add_on_demand(self, plugin: str, offer: Callable[[], Mapping[str, T]]) -> None:
        self._offers.append((plugin, cache(offer)))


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
        relay = _hooks_of(name, plugin)
        offers = {kind: _offered(relay, kind) for kind in self.catalogues}
        for kind, catalogue in self.catalogues.items():
            catalogue.add(name, offers[kind])
        self.plugins.append(name)

    def load_entry_points(self) -> None:
        """Ours come first, so that installing a plugin never changes what an existing name means.

        They load only when they are asked for a part. Others load now, so that their faults show at once.
        """
        ours = distribution("evoframe").entry_points.select(group="evoframe")
        for point in sorted(ours, key=attrgetter("module")):
            self._register_on_demand(point)
        for point in sorted(set(entry_points(group="evoframe")) - set(ours), key=attrgetter("name")):
            try:
                self.register(point.name, point.load())
            except (Exception, SystemExit) as error:
                self.unloaded.append(point.name)
                self.faults.append(f"plugin {point.name!r} failed to load: {type(error).__name__}: {error}.")

    def _register_on_demand(self, point: EntryPoint) -> None:
        relay = cache(lambda: _hooks_of(point.name, point.load()))
        for kind, catalogue in self.catalogues.items():
            catalogue.add_on_demand(point.name, partial(lambda kind: _offered(relay(), kind), kind))
        self.plugins.append(point.name)


def _hooks_of(name: str, plugin: object) -> pluggy.HookRelay:
    manager = pluggy.PluginManager("evoframe")
    manager.add_hookspecs(hooks)
    manager.register(plugin, name)
    manager.check_pending()
    for hook, caller in vars(manager.hook).items():
        if hasattr(plugin, hook) and not caller.get_hookimpls():
            raise PluginError(f"{hook} needs @hookimpl")
    return manager.hook


def _offered(relay: pluggy.HookRelay, kind: str) -> Mapping[str, Any]:
    return ChainMap(*map(_by_name, getattr(relay, f"evoframe_{kind}")()))  # type: ignore[arg-type]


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
