"""A population is two arrays with one row for each individual."""

from dataclasses import dataclass

import numpy as np

from evoframe.arrays import Array, Floats, Indices


@dataclass(slots=True)  # not frozen, which would double the time to make one
class Population:
    genomes: Array
    costs: Floats
    """Shape `(n, objectives)`; lower is better. NaN marks the unscored, and infinity the invalid."""

    @classmethod
    def unscored(cls, genomes: Array) -> "Population":
        return cls(genomes, np.full((len(genomes), 1), np.nan))

    @classmethod
    def join(cls, *groups: "Population") -> "Population":
        """All the groups' rows. If only one has any, it is that group and no copy."""
        filled = [group for group in groups if len(group.genomes)] or groups[:1]
        if len(filled) == 1:
            return filled[0]
        genomes = np.concatenate([group.genomes for group in filled])
        return cls(genomes, np.concatenate([group.costs for group in filled]))

    def __len__(self) -> int:
        return len(self.genomes)

    def __getitem__(self, rows: Indices) -> "Population":
        """A copy of the given rows."""
        return Population(self.genomes.take(rows, axis=0), self.costs.take(rows, axis=0))

    def copy(self) -> "Population":
        return Population(self.genomes.copy(), self.costs.copy())

    def nobody(self) -> "Population":
        return Population(self.genomes[:0], self.costs[:0])

    def best(self, count: int) -> "Population":
        return self[ranking(self.costs)[:count]] if count else self.nobody()

    def champions(self) -> "Population":
        """The best in each objective."""
        return self[self.costs.argmin(axis=0)]

    def non_dominated(self) -> "Population":
        """Those that no other beats in every objective, each set of costs once, in order of the first."""
        ordered = self[ranking(self.costs)]
        kept: list[int] = []
        for row, costs in enumerate(ordered.costs):
            if not (ordered.costs[kept] <= costs).all(axis=1).any():
                kept.append(row)
        return ordered[np.array(kept, dtype=np.intp)]


def ranking(costs: Floats) -> Indices:
    """Rows from best to worst, by the first objective and then the next. Ties keep their order."""
    return costs[:, 0].argsort(kind="stable") if costs.shape[1] == 1 else np.lexsort(costs.T[::-1])
