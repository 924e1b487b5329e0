"""Pairs each part with the representations that it suits, and gives a verdict on each pair."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from textwrap import indent
from typing import Any, NamedTuple

from hypothesis.strategies import tuples

from evoframe.errors import EvoframeError, PluginError, unknown
from evoframe.formula.primitives import Primitive
from evoframe.parts.operator import Fitness, Labelled, Operator
from evoframe.parts.parameters import check_settings, supplied
from evoframe.parts.representation import Representation
from evoframe.recipe.resolve import load_recipe
from evoframe.registry import Catalogue, registry
from evoframe.testing.cases import cases
from evoframe.testing.contracts import Breach
from evoframe.testing.falsify import falsify
from evoframe.testing.fitnesses import try_fitness
from evoframe.testing.operators import falsify_operator
from evoframe.testing.parameters import drawn_parameters
from evoframe.testing.primitives import falsify_primitive
from evoframe.testing.representations import try_representation

EXAMPLES = 50

type Checkable = Operator | Fitness | type[Representation] | Primitive


class ContractError(PluginError):
    """A part failed a check. The message gives the smallest example that was found."""


class Verdict(NamedTuple):
    subject: str
    breach: Breach | None

    def __str__(self) -> str:
        if self.breach is None:
            return f"ok    {self.subject}"
        report = "\n".join([str(self.breach), *getattr(self.breach, "__notes__", ())])
        return f"FAIL  {self.subject}\n{indent(report, ' ' * 6)}"


def check(
    part: Checkable,
    representation: str | type[Representation] | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    examples: int = EXAMPLES,
) -> None:
    """Check an operator, fitness, representation or primitive, and raise `ContractError` if it fails.

    An operator or fitness is checked on `representation`, or on every installed one that it suits.
    `settings` fix the representation's table and `parameters` the part's own, which are otherwise drawn.
    """
    __tracebackhide__ = True
    if isinstance(representation, str):
        representation = registry().representations.find(representation)
    checker = Checker(examples, representation, settings or {}, parameters or {})
    _raise_failures(checker.part(getattr(part, "name", ""), part))


def check_plugin(name: str, *, examples: int = EXAMPLES) -> None:
    """Check every part of an installed plugin, and raise `ContractError` if one fails."""
    __tracebackhide__ = True
    _raise_failures(Checker(examples).plugin(name))


def _raise_failures(verdicts: Iterator[Verdict]) -> None:
    __tracebackhide__ = True
    if failures := [verdict for verdict in verdicts if verdict.breach]:
        cause = failures[0].breach and failures[0].breach.__cause__
        raise ContractError("\n".join(["a contract is broken", *map(str, failures)])) from cause


@dataclass(frozen=True)
class Checker:
    examples: int = EXAMPLES
    representation: type[Representation] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    _operators: dict[type[Representation], dict[str, Operator]] = field(default_factory=dict)
    """The installed ones that suit each representation, which take a while to find."""

    def __post_init__(self) -> None:
        if self.examples < 1:
            raise EvoframeError(f"examples must be 1 or more, not {self.examples}")

    def plugin(self, plugin: str) -> Iterator[Verdict]:
        installed = registry()
        if plugin not in (known := [*installed.plugins, *installed.unloaded]):
            raise PluginError(f"{unknown('plugin', plugin, known)} (install a plugin before checking it)")
        for fault in installed.faults:
            if fault.startswith(f"plugin {plugin!r}"):
                yield Verdict(f"plugin {plugin}", Breach("loading", fault))
        for catalogue in (
            installed.representations,
            installed.operators,
            installed.fitnesses,
            installed.primitives,
        ):
            for name in _supplied_by(plugin, catalogue):
                try:
                    yield from self.part(name, catalogue[name])
                except Exception as error:  # a stranger's part must not end the checks
                    yield Verdict(f"{catalogue.kind} {name}", Breach("loading", str(error)))
        for name in _supplied_by(plugin, installed.recipes):
            yield _verdict(f"recipe {name}", partial(_load, name))

    def part(self, name: str, part: Checkable) -> Iterator[Verdict]:
        if isinstance(part, Primitive):
            yield _verdict(f"primitive {name}", partial(falsify_primitive, part, self.examples))
        elif isinstance(part, type) and issubclass(part, Representation):
            yield _verdict(f"representation {name}", partial(self._representation, part))
        elif isinstance(part, Operator | Fitness):
            for host in self._hosts(part):
                subject = f"{'operator' if isinstance(part, Operator) else 'fitness'} {name} on {host.name}"
                yield _verdict(subject, partial(self._pair, name, part, host))
        else:
            raise PluginError(f"cannot check {part!r}; label a function with @operator or @fitness first")

    def _hosts(self, part: Labelled) -> list[type[Representation]]:
        installed = [self.representation] if self.representation else registry().representations.values()
        if not (hosts := [host for host in installed if part.works_on(host)]):
            kinds, names = (", ".join(sorted(words)) for words in (part.suits, (h.name for h in installed)))
            raise PluginError(f"{part.name} suits {kinds}, so it cannot be checked on {names}")
        return hosts

    def _representation(self, host: type[Representation]) -> Breach | None:
        return falsify(try_representation, cases(host, self.settings), self.examples, host.name)

    def _pair(self, name: str, part: Operator | Fitness, host: type[Representation]) -> Breach | None:
        drawn, label = cases(host, self.settings), f"{name} {host.name}"
        if isinstance(part, Fitness):
            examples = tuples(drawn, drawn_parameters(part, self.parameters))
            return falsify(lambda example: try_fitness(part, *example), examples, self.examples, label)
        fitnesses = [fitness for fitness in _ready(registry().fitnesses, host).values() if fitness.suits]
        if host not in self._operators:
            self._operators[host] = _ready(registry().operators, host)
        operators = self._operators[host]
        neighbours = {k: other for k, other in operators.items() if other.role in ("mate", "mutate", "adapt")}
        return falsify_operator(
            name,
            part,
            drawn,
            fixed=self.parameters,
            fitness=next(iter(fitnesses), None),
            neighbours=neighbours,
            partners=_partners(part, operators, host),
            examples=self.examples,
            label=label,
        )


def _partners(
    part: Operator, installed: Mapping[str, Operator], host: type[Representation]
) -> dict[str, Operator]:
    """The operators of the part's own package that use `memory`."""
    module = getattr(part.function, "__module__", "")
    beside = {k: v for k, v in getattr(part.function, "__globals__", {}).items() if isinstance(v, Operator)}
    package = module.partition(".")[0]
    return {
        name: other
        for name, other in {**installed, **_ready(beside, host)}.items()
        if other.function.__module__.partition(".")[0] == package and "memory" in supplied(other)
    }


def _verdict(subject: str, find_breach: Callable[[], Breach | None]) -> Verdict:
    try:
        return Verdict(subject, find_breach())
    except EvoframeError as error:
        return Verdict(subject, Breach("loading", str(error)))
    except Exception as error:
        return Verdict(subject, Breach.of(error))


def _load(recipe: str) -> None:
    load_recipe(recipe)


def _supplied_by(plugin: str, catalogue: Catalogue[Any]) -> list[str]:
    return [name for name in catalogue if catalogue.plugin_of(name) == plugin]


def _ready[L: Labelled](catalogue: Mapping[str, L], host: type[Representation]) -> dict[str, L]:
    """The installed parts that suit a representation, and run with no parameters given."""
    ready = {}
    for name in catalogue:
        with suppress(EvoframeError):  # its own check reports it
            if catalogue[name].works_on(host):
                check_settings(catalogue[name], {}, name)  # type: ignore[arg-type]
                ready[name] = catalogue[name]
    return ready
