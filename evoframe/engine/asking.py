"""Ask and tell: a run whose candidates are evaluated outside the program.

The loop runs as ever, until it needs values that it has not been told. Once it has them, it runs again from
the start of that generation, which the seed makes the same. So all that is to be kept is that start, and
what has been told since.
"""

import copy
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any, NamedTuple, Self

import numpy as np
from deap.base import Toolbox

from evoframe.arrays import Array, Floats, Memory
from evoframe.engine.adoption import adopted
from evoframe.engine.checkpoints.folder import RunFolder
from evoframe.engine.checkpoints.states import nested, within
from evoframe.engine.loop import evolve, finish
from evoframe.engine.population import Population
from evoframe.engine.result import Result
from evoframe.engine.run import restored
from evoframe.engine.scores import scores_of_batch, scores_of_each
from evoframe.engine.search import Search, State
from evoframe.engine.steps import Steps
from evoframe.engine.toolbox import build_toolbox
from evoframe.errors import DataError, EvoframeError, PluginError, RecipeError
from evoframe.parts.evaluation import Evaluation
from evoframe.parts.operator import fitness
from evoframe.recipe.layers import RecipeSource
from evoframe.recipe.resolve import Recipe, load_recipe

_EXCHANGE = "ask_tell"
"""In a checkpoint, the group of keys in memory that holds what has been asked and told."""


@fitness()
def told(phenotypes: Any) -> Floats:
    raise EvoframeError("this run is told its values from outside; go on with evoframe.AskTell.resume")


class _Batch(NamedTuple):
    genomes: Memory
    """Packed."""
    costs: Floats
    traits: Memory


@dataclass(frozen=True)
class _Position:
    start: State
    """As the generation began."""
    batches: tuple[_Batch, ...] = ()
    """Those told since."""
    asked: Memory | None = None
    """The packed genomes that the user has been given, and has yet to tell the values of."""


class _Untold(Exception):
    def __init__(self, phenotypes: Any, genomes: Array) -> None:
        self.phenotypes, self.genomes = phenotypes, genomes


class AskTell:
    """Runs a recipe without a fitness: `ask` for candidates, evaluate them, and `tell` their values.

    With `out`, each call is saved in that folder, and `AskTell.resume` goes on from there in another process.
    """

    _folder: RunFolder | None = None

    def __init__(
        self,
        recipe: RecipeSource | Recipe | Toolbox,
        *,
        overrides: Mapping[str, Any] | None = None,
        seed: int | None = None,
        out: str | os.PathLike[str] | RunFolder | None = None,
    ) -> None:
        toolbox = build_toolbox(_to_be_told(load_recipe(adopted(recipe), overrides)), seed=seed)
        self._begin(toolbox, _Position(toolbox.search.state))
        if out is not None:
            self._folder = out if isinstance(out, RunFolder) else RunFolder(out)
            with self._saving(self._position), self._folder.hosting(self._search):
                self._digest = self._folder.digest()

    @classmethod
    def resume(
        cls,
        folder: str | os.PathLike[str],
        *,
        overrides: Mapping[str, Any] | None = None,
        toolbox: Any = None,
    ) -> Self:
        """Go on where the last call left off. `overrides` and `toolbox` are as for `evoframe.resume`."""
        self, saved = cls.__new__(cls), RunFolder(folder)
        with saved.reopened() as checkpoint:
            ours = restored(saved, checkpoint, overrides or {}, toolbox)
            self._digest = saved.digest()
        if ours.search.fitness.part.function is not told.function:
            raise DataError(f"the run in {folder} has a fitness of its own; go on with evoframe.resume")
        self._begin(ours, _position_in(ours.search.state))
        self._folder = saved
        return self

    def ask(self) -> Any:
        """The candidates to evaluate next, each as a fitness would get it. The same, until they are told."""
        if self._untold is None:
            raise EvoframeError("the run is done; to go on, give it later stop settings")
        self._keep(replace(self._position, asked=self._packed(self._untold.genomes)))
        return copy.deepcopy(self._untold.phenotypes)

    def tell(self, values: Any) -> None:
        """A value or an `Evaluation` for each candidate, in their order. NaN is for one that has none."""
        before = self._position
        if before.asked is None:
            raise EvoframeError("nothing is waiting for its values; call ask before each tell")
        if self._untold is None or not _are_alike(before.asked, self._packed(self._untold.genomes)):
            raise DataError(
                "the candidates are no longer those asked for; resume with the same settings and versions"
            )
        scores = self._scores(values, self._untold.genomes)
        try:
            self._advance(
                _Position(before.start, (*before.batches, _Batch(before.asked, scores.costs, scores.traits)))
            )
            self._keep(self._position)
        except BaseException:  # so that the same values can be told again
            self._advance(before)
            raise

    @property
    def done(self) -> bool:
        """Whether one of the recipe's stops is reached."""
        return self._untold is None

    def result(self) -> Result:
        """The best so far, at any time after the first generation."""
        start = self._position.start
        if not len(start.population):
            raise EvoframeError("there is no result until the first generation has been told")
        self._search.state.generation = start.generation
        result = self._result or Result.of(self._steps, start.population, "waiting")
        result.warn_if_infeasible()
        return result

    def _begin(self, toolbox: Toolbox, position: _Position) -> None:
        self._search: Search = toolbox.search
        if self._search.recipe.stop.time or self._search.recipe.islands.count > 1:
            raise RecipeError("ask and tell has no islands, and no stop.time")
        self._steps = Steps(toolbox, self._recall)
        self._advance(position)

    def _advance(self, position: _Position) -> None:
        """Run the loop as far as what has been told will take it."""
        self._position, self._recalled = position, 0
        self._untold: _Untold | None = None
        self._result: Result | None = None
        self._search.state = _copied(position.start)
        try:
            reason = evolve(self._steps, self._mark)
            self._result = Result.of(self._steps, finish(self._steps), reason)
        except _Untold as untold:
            self._untold = untold

    def _mark(self, search: Search) -> None:
        left = self._position.batches[self._recalled :]
        self._position, self._recalled = replace(self._position, start=_copied(search.state), batches=left), 0

    def _recall(self, phenotypes: Any, genomes: Array) -> Population:
        """Stands in for the fitness."""
        batches, turn = self._position.batches, self._recalled
        if turn < len(batches) and not _are_alike(batches[turn].genomes, self._packed(genomes)):
            warnings.warn(
                "the last values told are set aside: the run now has other candidates", stacklevel=1
            )
            self._position = replace(self._position, batches=(batches := batches[:turn]))
        if turn == len(batches):
            raise _Untold(phenotypes, genomes)
        self._recalled += 1
        return Population(genomes, batches[turn].costs, batches[turn].traits).copy()

    def _packed(self, genomes: Array) -> Memory:
        return self._search.representation.pack(genomes)

    def _scores(self, values: Any, genomes: Array) -> Population:
        is_listed = isinstance(values, list | tuple) and any(isinstance(one, Evaluation) for one in values)
        if is_listed and len(values) != len(genomes):
            raise EvoframeError(
                f"tell takes {len(genomes)} evaluations, one for each candidate, not {len(values)}"
            )
        try:
            scores = (scores_of_each if is_listed else scores_of_batch)(values, genomes, self._search)
        except PluginError as error:
            raise EvoframeError(
                str(error).replace("fitness told must return", "tell takes").replace("returned", "got")
            ) from None
        if len(best := self._search.state.best) and best.costs.shape[1] != scores.costs.shape[1]:
            raise EvoframeError(
                f"tell takes {best.costs.shape[1]} objective(s) for each candidate, as before"
            )
        return scores

    def _keep(self, position: _Position) -> None:
        if self._folder:
            with self._saving(position):
                self._digest = self._folder.save(self._search, over=self._digest)
        self._position = position

    @contextmanager
    def _saving(self, position: _Position) -> Iterator[None]:
        live, self._search.state = self._search.state, _state_with(position)
        try:
            yield
        finally:
            self._search.state = live


def _to_be_told(recipe: Recipe) -> Recipe:
    """With `told` in the place of any fitness, whose direction and noise still hold."""
    given = vars(recipe.fitness.part) if recipe.fitness else recipe.table.get("fitness", {})
    kept = {key: given[key] for key in ("maximise", "noisy") if given.get(key)}
    return replace(recipe, table=recipe.table | {"fitness": {"use": told, **kept}})


def _copied(state: State) -> State:
    """The records of the history never change, so they need no copy."""
    return replace(copy.deepcopy(replace(state, history=[])), history=list(state.history))


def _are_alike(ours: Memory, theirs: Memory) -> bool:
    """Another processor may round differently."""
    return all(
        one.shape == other.shape
        and (np.allclose(one, other, 1e-9, 0, True) if one.dtype.kind == "f" else (one == other).all())
        for one, other in zip(ours.values(), theirs.values(), strict=True)
    )


def _state_with(position: _Position) -> State:
    arrays = nested("asked", position.asked or {})
    for number, batch in enumerate(position.batches):
        own = {"costs": batch.costs, **nested("genomes", batch.genomes), **nested("traits", batch.traits)}
        arrays |= nested(str(number), own)
    return replace(position.start, memory=position.start.memory | nested(_EXCHANGE, arrays))


def _position_in(state: State) -> _Position:
    arrays = within(_EXCHANGE, state.memory)
    saved = takewhile(bool, (within(str(number), arrays) for number in count()))
    batches = tuple(_Batch(within("genomes", own), own["costs"], within("traits", own)) for own in saved)
    memory = {name: array for name, array in state.memory.items() if name not in nested(_EXCHANGE, arrays)}
    return _Position(replace(state, memory=memory), batches, within("asked", arrays) or None)
