"""One call of a fitness, here or on a worker, with any randomness in it fixed by the run's seed.

Seeding the global generators takes longer than a quick function does. So they are only watched, until a
function is seen to draw from them. The values are those that seeding every call would give.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evoframe.engine.seeding import GlobalStates, borrowed_globals, seed_globals


@dataclass(slots=True)
class Chunk:
    phenotypes: Any
    seed: int
    """That of the first phenotype. The others have the next numbers, however the rows are shared out."""
    seeds_globals: bool

    def __len__(self) -> int:
        return len(self.phenotypes)

    def __getitem__(self, rows: slice) -> Chunk:
        return Chunk(self.phenotypes[rows], self.seed + rows.start, self.seeds_globals)


class Answer(NamedTuple):
    returned: Any
    rows: int
    drew: bool
    """Whether the function drew from the global generators."""


@dataclass(frozen=True)
class FitnessCall:
    function: Callable[..., Any]
    batch: bool
    takes_rng: bool
    watched: bool
    map: Callable[..., Iterable[Any]] | None = None
    """The toolbox's, if it is the user's own."""

    def __call__(self, chunk: Chunk) -> Answer:
        if self.map and (chunk.seeds_globals or self.takes_rng):
            singles = [chunk[row : row + 1] for row in range(len(chunk))]
            answers = list(self.map(replace(self, map=None), singles))
            return Answer([one.returned[0] for one in answers], len(chunk), any(one.drew for one in answers))
        if chunk.seeds_globals:
            return self._seeded(chunk)
        return self._watched(chunk) if self.watched else Answer(self._apply(chunk), len(chunk), False)

    def _seeded(self, chunk: Chunk) -> Answer:
        with borrowed_globals():
            returned = self._apply(chunk)
            after = GlobalStates()
            seed_globals(chunk.seed if self.batch else chunk.seed + len(chunk) - 1)
            return Answer(returned, len(chunk), after.have_moved())

    def _watched(self, chunk: Chunk) -> Answer:
        before = GlobalStates()
        returned = self._apply(chunk)
        return Answer(returned, len(chunk), before.have_moved())

    def _apply(self, chunk: Chunk) -> Any:
        if self.batch:
            return self._once(chunk.phenotypes, chunk.seed, chunk.seeds_globals)
        if not (chunk.seeds_globals or self.takes_rng):
            return list((self.map or map)(self.function, chunk.phenotypes))
        return [
            self._once(one, seed, chunk.seeds_globals)
            for seed, one in enumerate(chunk.phenotypes, chunk.seed)
        ]

    def _once(self, argument: Any, seed: int, seeds_globals: bool) -> Any:
        if seeds_globals:
            seed_globals(seed)
        return self.function(argument, **{"rng": np.random.default_rng(seed)} if self.takes_rng else {})
