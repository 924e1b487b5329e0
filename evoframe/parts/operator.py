"""Operators: plain typed functions, labelled with the role they play in the loop."""

import pkgutil
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from evoframe.errors import PluginError, unknown
from evoframe.parts.representation import Representation
from evoframe.parts.traits import RESERVED

Role = Literal["select", "survive", "mate", "mutate", "breed", "immigrate", "improve", "tune", "adapt"]

ARGUMENTS: dict[Role, tuple[str, ...]] = {
    "select": ("rng", "costs", "count"),  # -> `count` indices of parents
    "survive": ("rng", "costs", "count"),  # -> `count` indices of survivors
    "mate": ("rng", "mothers", "fathers"),  # -> two arrays of children
    "mutate": ("rng", "genomes"),  # -> as many genomes
    "breed": ("rng", "genomes"),  # -> any number of further children
    "immigrate": ("rng", "count"),  # -> up to `count` new genomes, which are sure of a place
    "improve": ("rng", "genomes"),  # -> as many genomes; each is kept if it is no worse
    "tune": ("rng", "phenotypes"),  # -> as many phenotypes; the genomes get the credit
    "adapt": ("rng", "genomes"),  # changes `memory` -> a mask of the genomes to score again, or None
}

DEAP_ARGUMENTS: dict[Role, tuple[str, ...]] = {
    "select": ("individuals", "k"),
    "survive": ("individuals", "k"),
    "mate": ("mother", "father"),
    "mutate": ("individual",),
    "improve": ("individual",),
}

# Keyword parameters that the loop fills in, for a function that names them. A recipe sets the rest.
FIXED_FACTS = frozenset({"representation", "problem"})
RUN_FACTS = FIXED_FACTS | {"memory", "population", "starting_points", "generation", "progress", "clock"}
ROW_FACTS = frozenset({"costs", "errors", "traits", "slots"})
"""These have a row for each individual that is passed."""


@dataclass(frozen=True)
class Labelled:
    """A function with what the loop must know about it. Calling it calls the function."""

    function: Callable[..., Any]
    suits: frozenset[str] = frozenset()
    """The kinds of representation it works on; empty for all."""
    batch: bool = True
    """False for DEAP's convention of one individual at a time."""

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def works_on(self, representation: type[Representation]) -> bool:
        return not self.suits or not self.suits.isdisjoint(self._kinds_of(representation))

    def _kinds_of(self, representation: type[Representation]) -> set[str]:
        return {representation.name, *representation.kinds}

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __reduce_ex__(self, protocol: Any) -> str | tuple[Any, ...]:
        # The label has taken the function's name in its module, so pickle cannot find the function.
        module = getattr(self.function, "__module__", "__main__")
        label = getattr(sys.modules.get(module), self.name, None)
        if module != "__main__" and isinstance(label, Labelled) and label.function is self.function:
            holding_code = vars(self).keys() & {"function", "traits", "memory"}
            named = {key: _Named(f"{module}:{self.name}.{key}") for key in holding_code}
            return object.__new__, (type(self),), vars(self) | named
        return super().__reduce_ex__(protocol)


@dataclass(frozen=True)
class _Named:
    """Comes back from pickle as the object that it names."""

    name: str

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self.name,)


@dataclass(frozen=True, kw_only=True)
class Operator(Labelled):
    role: Role
    traits: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """What each individual carries, with the first value: one for all, or a function of the genomes."""
    memory: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """What the run remembers for it, with the first value: an array, or a function of the representation."""

    def __post_init__(self) -> None:
        if taken := RESERVED.intersection(self.traits):
            raise PluginError(
                f"operator {self.name}: the loop keeps the trait {min(taken)!r}; choose another name"
            )
        if self.role not in ARGUMENTS:
            raise PluginError(f"operator {self.name}: {unknown('role', self.role, get_args(Role))}")
        if not self.batch and self.role not in DEAP_ARGUMENTS:
            raise PluginError(f"operator {self.name}: DEAP's style has no role {self.role!r}")

    @property
    def arguments(self) -> tuple[str, ...]:
        """What the loop passes by position."""
        return (ARGUMENTS if self.batch else DEAP_ARGUMENTS)[self.role]

    def _kinds_of(self, representation: type[Representation]) -> set[str]:
        return (
            super()
            ._kinds_of(representation)
            .union(() if self.role == "tune" else representation.genome_kinds)
        )


@dataclass(frozen=True, kw_only=True)
class Fitness(Labelled):
    maximise: bool | tuple[bool, ...] = False
    """For all objectives, or for each."""
    noisy: bool | int = False
    """Whether a genome's value varies. A number is how many draws the reported value is the mean of."""

    @property
    def arguments(self) -> tuple[str, ...]:
        return ("phenotypes",) if self.batch else ("individual",)


def operator(
    role: Role,
    *,
    suits: str | Collection[str] = (),
    batch: bool = True,
    traits: Mapping[str, Any] = {},
    memory: Mapping[str, Any] = {},
) -> Callable[[Callable[..., Any]], Operator]:
    """Label a function as an operator. Its keyword parameters and docstring are its schema and help."""
    return lambda function: Operator(function, _kinds(suits), batch, role=role, traits=traits, memory=memory)


def fitness(
    *,
    suits: str | Collection[str] = (),
    batch: bool = True,
    maximise: bool | tuple[bool, ...] = False,
    noisy: bool | int = False,
) -> Callable[[Callable[..., Any]], Fitness]:
    """Label a function from phenotypes to one value for each, or to a row of objectives for each."""
    return lambda function: Fitness(function, _kinds(suits), batch, maximise=maximise, noisy=noisy)


def _kinds(suits: str | Collection[str]) -> frozenset[str]:
    return frozenset([suits] if isinstance(suits, str) else suits)
