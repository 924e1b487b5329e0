"""Which operators are due, which rows they get, and whether what they return fits."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from deap.base import Toolbox

from evoframe.arrays import Array, Floats, Indices, Memory
from evoframe.engine.bridge.lifting import BatchForm, batch_form
from evoframe.engine.population import ranking
from evoframe.engine.search import Search
from evoframe.engine.toolbox import StandIn
from evoframe.errors import PluginError
from evoframe.parts.operator import ROW_FACTS, Role
from evoframe.parts.traits import RESERVED
from evoframe.recipe.schema import Stage, StepSettings


@dataclass(frozen=True)
class ScheduledOperator:
    """An operator from the toolbox, in batch form, with its schedule."""

    name: str
    role: Role
    settings: StepSettings
    form: BatchForm

    @cached_property
    def asks_about_rows(self) -> bool:
        return not self.form.wants.isdisjoint(ROW_FACTS)

    @property
    def alongside(self) -> bool:
        """A slot that the user has decorated draws on the run's generator, and so waits its turn."""
        return self.settings.alongside and not self.form.is_decorated

    def __call__(self, *arguments: Any, **offered: Any) -> Any:
        if self.form.wants.isdisjoint(offered):
            return self.form.apply(*arguments)
        return self.form.apply(*arguments, **{k: v for k, v in offered.items() if k in self.form.wants})

    def share_of(self, size: int) -> int:
        count = self.settings.count
        return min(size, math.ceil(self.settings.rate * size - 1e-9) if count is None else count)

    def best_rows(self, costs: Floats) -> Indices:
        return ranking(costs)[: self.share_of(len(costs))]

    def random_rows(self, rng: np.random.Generator, size: int) -> Indices:
        if self.settings.count is not None:
            return rng.permutation(size)[: self.settings.count]
        rate = self.settings.rate
        return np.arange(size) if rate == 1 else (rng.random(size) < rate).nonzero()[0]

    def checked(self, output: Any, like: Array, any_count: bool = False) -> Array:
        """The operator's output, if it has the shape and kind of `like`."""
        if (fitted := _fitted(output, like, any_count)) is None:
            expected, got = _outline(like), _outline(output)
            raise PluginError(f"operator {self.name} must return an array of {expected}, but returned {got}")
        return fitted

    def checked_traits(self, traits: Memory | None, like: Memory) -> Memory:
        """The declared traits as the operator has left them, or none if it did not ask for them."""
        checked = {}
        for name, values in (traits or {}).items():
            if name not in like:
                raise PluginError(f"operator {self.name} must declare its trait: traits={{{name!r}: ...}}")
            if name not in RESERVED:
                if (fitted := _fitted(values, like[name])) is None:
                    raise PluginError(
                        f"operator {self.name} must keep the trait {name!r} as it is declared, "
                        f"an array of {_outline(like[name])}, but made it {_outline(values)}"
                    )
                checked[name] = fitted
        return checked


def _fitted(output: Any, like: Array, free_axes: int = 0) -> Array | None:
    if (
        not isinstance(output, np.ndarray)
        or not output.ndim
        or output.shape[free_axes:] != like.shape[free_axes:]
    ):
        return None
    if output.dtype == like.dtype:
        return output
    are_integers = {output.dtype.kind, like.dtype.kind} <= {"i", "u"}
    return (
        output.astype(like.dtype)
        if are_integers or np.can_cast(output.dtype, like.dtype, "same_kind")
        else None
    )


def _outline(value: Any) -> str:
    return f"{value.dtype} of shape {value.shape}" if isinstance(value, np.ndarray) else f"{value!r:.60}"


class Schedule:
    def __init__(self, toolbox: Toolbox) -> None:
        self._search: Search = toolbox.search
        slots = {step.name: (step.part.role, step.settings) for step in self._search.recipe.steps}
        roles: tuple[Role, ...] = ("select", "mate", "mutate")
        for role in roles:
            registered = getattr(getattr(toolbox, role, None), "func", None)
            if role not in slots and not isinstance(registered, StandIn):
                # The user has filled a standard slot: it replaces the stand-in and what that stood for.
                kept = {n: (r, s) for n, (r, s) in slots.items() if r != role or s.stage != "generation"}
                slots = {role: (role, StepSettings()), **kept}
        self.operators = [
            ScheduledOperator(
                name, role, settings, batch_form(self._search, getattr(toolbox, name), name, role)
            )
            for name, (role, settings) in slots.items()
            if hasattr(toolbox, name)
        ]
        self._groups: dict[tuple[Stage, str], list[ScheduledOperator]] = defaultdict(list)
        for operator in self.operators:
            group = "vary" if operator.role in ("mate", "mutate") else operator.role
            self._groups[operator.settings.stage, group].append(operator)
        self.reader_of_errors = next(
            (operator.name for operator in self.operators if "errors" in operator.form.wants), None
        )
        """An operator that asks for the errors in each case. Without one, they are not kept."""
        self._has_triggers = any(op.settings.every > 1 or op.settings.after_stagnant for op in self.operators)

    def due(self, group: str, stage: Stage = "generation") -> Sequence[ScheduledOperator]:
        """The operators of a role, or for "vary" the crossovers and mutations, in the recipe's order."""
        operators = self._groups[stage, group]
        if operators and self._has_triggers and stage == "generation":
            return [operator for operator in operators if self._triggered(operator.settings)]
        return operators

    def _triggered(self, settings: StepSettings) -> bool:
        state, patience = self._search.state, settings.after_stagnant
        if state.generation % settings.every:
            return False
        return patience is None or (state.stagnation > 0 and state.stagnation % patience == 0)
