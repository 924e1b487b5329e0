"""Operators: plain typed functions, labelled with the role they play in the loop."""

import pkgutil
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

from evoframe.errors import PluginError, unknown
from evoframe.parts.representation import Representation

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

SUPPLIED = frozenset(
    {"representation", "problem", "memory", "population", "costs", "generation", "progress", "clock"}
)
"""Keyword parameters that the loop fills in, for a function that names them. A recipe sets the rest."""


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
        return not self.suits or bool(self.suits & {representation.name, *representation.kinds})

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __reduce_ex__(self, protocol: Any) -> str | tuple[Any, ...]:
        # The label has taken the function's name in its module, so pickle cannot find the function.
        module = getattr(self.function, "__module__", "__main__")
        label = getattr(sys.modules.get(module), self.name, None)
        if module != "__main__" and isinstance(label, Labelled) and label.function is self.function:
            function = _Named(f"{module}:{self.name}.function")
            return object.__new__, (type(self),), vars(self) | {"function": function}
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

    def __post_init__(self) -> None:
        if self.role not in ARGUMENTS:
            raise PluginError(f"operator {self.name}: {unknown('role', self.role, get_args(Role))}")
        if not self.batch and self.role not in DEAP_ARGUMENTS:
            raise PluginError(f"operator {self.name}: DEAP's style has no role {self.role!r}")

    @property
    def arguments(self) -> tuple[str, ...]:
        """What the loop passes by position."""
        return (ARGUMENTS if self.batch else DEAP_ARGUMENTS)[self.role]


@dataclass(frozen=True, kw_only=True)
class Fitness(Labelled):
    maximise: bool | tuple[bool, ...] = False
    """For all objectives, or for each."""

    @property
    def arguments(self) -> tuple[str, ...]:
        return ("phenotypes",) if self.batch else ("individual",)


def operator(
    role: Role, *, suits: str | Collection[str] = (), batch: bool = True
) -> Callable[[Callable[..., Any]], Operator]:
    """Label a function as an operator. Its keyword parameters and docstring are its schema and help."""
    return lambda function: Operator(function, _kinds(suits), batch, role=role)


def fitness(
    *, suits: str | Collection[str] = (), batch: bool = True, maximise: bool | tuple[bool, ...] = False
) -> Callable[[Callable[..., Any]], Fitness]:
    """Label a function from phenotypes to one value for each, or to a row of objectives for each."""
    return lambda function: Fitness(function, _kinds(suits), batch, maximise=maximise)


def _kinds(suits: str | Collection[str]) -> frozenset[str]:
    return frozenset([suits] if isinstance(suits, str) else suits)
