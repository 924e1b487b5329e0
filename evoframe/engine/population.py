"""A population is a few arrays, each with one row for each individual."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evoframe.arrays import Array, Floats, Indices, Mask, Memory
from evoframe.parts.traits import ERRORS, MEASURED, SLOT, VIOLATION


@dataclass(slots=True)  # not frozen, which would double the time to make one
class Population:
    genomes: Array
    costs: Floats
    """Shape `(n, objectives)`; lower is better. NaN marks the unscored, and infinity the invalid."""
    traits: Memory = field(default_factory=dict)
    """Whatever else travels with an individual, by name."""

    @classmethod
    def unscored(cls, genomes: Array, traits: Memory | None = None) -> Population:
        return cls(genomes, np.full((len(genomes), 1), np.nan), traits or {})

    @classmethod
    def join(cls, *groups: Population) -> Population:
        """All the groups' rows. If only one has any, it is that group and no copy."""
        filled = [group for group in groups if len(group.genomes)] or groups[:1]
        if len(filled) == 1:
            return filled[0]
        genomes = np.concatenate([group.genomes for group in filled])
        return cls(genomes, _joined_costs(filled), _joined_traits(filled))

    def __len__(self) -> int:
        return len(self.genomes)

    def __getitem__(self, rows: Indices) -> Population:
        """A copy of the given rows."""
        traits = (
            {name: values.take(rows, axis=0) for name, values in self.traits.items()} if self.traits else {}
        )
        return Population(self.genomes.take(rows, axis=0), self.costs.take(rows, axis=0), traits)

    def copy(self) -> Population:
        return Population(self.genomes.copy(), self.costs.copy(), self._copied_traits())

    def nobody(self) -> Population:
        return Population(self.genomes[:0], self.costs[:0])

    def without(self, rows: Indices) -> Population:
        return self[np.delete(np.arange(len(self)), rows)] if len(rows) else self

    def put(self, rows: Indices | slice, other: Population) -> None:
        """Overwrite rows in place. Of the declared traits, those that `other` lacks stay as they are."""
        self.genomes[rows], self.costs[rows] = other.genomes, other.costs
        for name in MEASURED.intersection(self.traits):
            self.traits[name][rows] = 0
        for name, values in other.traits.items():
            self.traits[name] = self._trait(name, like=values)
            self.traits[name][rows] = values

    def best(self, count: int) -> Population:
        return self[ranking(self.costs)[:count]] if count else self.nobody()

    def split(self, count: int) -> tuple[Population, Population]:
        """The best, and the others in their order."""
        if not count:
            return self.nobody(), self
        order = ranking(self.costs)
        return self[order[:count]], self[np.sort(order[count:])]

    def champions(self) -> Population:
        """The best in each objective."""
        return self[self.costs.argmin(axis=0)]

    def non_dominated(self) -> Population:
        """Those that no other beats in every objective, each set of costs once, in order of the first."""
        ordered = self[ranking(self.costs)]
        kept: list[int] = []
        for row, costs in enumerate(ordered.costs):
            if not (ordered.costs[kept] <= costs).all(axis=1).any():
                kept.append(row)
        return ordered[np.array(kept, dtype=np.intp)]

    @property
    def violations(self) -> Floats:
        """How far each is from keeping its constraints: 0 if it does, and infinity if it has no value."""
        return np.where((self.costs < np.inf).any(axis=1), self.traits.get(VIOLATION, 0.0), np.inf)

    @property
    def feasible(self) -> Mask:
        feasible: Mask = self.violations == 0
        return feasible

    @property
    def errors(self) -> Floats:
        """A column for each case. The infeasible have their cost in each, and so lose to all others."""
        return np.where(self.feasible[:, None], self.traits.get(ERRORS, self.costs), self.costs[:, :1])

    def facts(self, names: Collection[str]) -> dict[str, Any]:
        """Copies of what an operator asks to know about these rows."""
        facts: dict[str, Any] = {}
        if "costs" in names:
            facts["costs"] = self.costs.copy()
        if "traits" in names:
            facts["traits"] = self._copied_traits()
        if "errors" in names:
            facts["errors"] = self.errors
        if "slots" in names:
            facts["slots"] = self.traits[SLOT].copy()
        return facts

    def _copied_traits(self) -> Memory:
        return {name: values.copy() for name, values in self.traits.items()}

    def _trait(self, name: str, like: Array) -> Array:
        """A fitness may report a violation or errors for some genomes only. The others have zeros."""
        return (
            self.traits[name] if name in self.traits else np.zeros((len(self), *like.shape[1:]), like.dtype)
        )


def paired(hers: dict[str, Any], his: dict[str, Any]) -> dict[str, Any]:
    """For a crossover, each fact is a pair."""
    return {name: (hers[name], his[name]) for name in hers}


def ranking(costs: Floats) -> Indices:
    """Rows from best to worst, by the first objective and then the next. Ties keep their order."""
    return costs[:, 0].argsort(kind="stable") if costs.shape[1] == 1 else np.lexsort(costs.T[::-1])


def _joined_costs(groups: Sequence[Population]) -> Floats:
    try:
        return np.concatenate([group.costs for group in groups])
    except ValueError:  # those that have never been scored have one column, whatever the objectives
        objectives = max(group.costs.shape[1] for group in groups)
        return np.concatenate([np.broadcast_to(group.costs, (len(group), objectives)) for group in groups])


def _joined_traits(groups: Sequence[Population]) -> Memory:
    examples = {name: values for group in groups for name, values in group.traits.items()}
    return examples and {
        name: np.concatenate([group._trait(name, like) for group in groups])
        for name, like in examples.items()
    }
