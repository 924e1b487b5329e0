"""Registers a recipe in a real DEAP toolbox."""

import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from deap.base import Toolbox

from evoframe.dataset import Dataset
from evoframe.engine.adoption import adopted
from evoframe.engine.bridge.batch import BatchFitness, in_deap_form
from evoframe.engine.bridge.individuals import to_individuals
from evoframe.engine.search import Search
from evoframe.errors import EvoframeError
from evoframe.parts.operator import FIXED_FACTS
from evoframe.parts.parameters import supplied
from evoframe.recipe.layers import RecipeSource
from evoframe.recipe.resolve import Recipe, Step, load_recipe


def build_toolbox(
    recipe: RecipeSource | Recipe | Toolbox,
    data: Dataset | None = None,
    *,
    fitness: Callable[..., Any] | str | None = None,
    overrides: Mapping[str, Any] | None = None,
    max_time: float | None = None,
    n_jobs: int | None = None,
    seed: int | None = None,
) -> Toolbox:
    """A toolbox with `individual`, `population`, `evaluate`, and a slot for each of the recipe's operators.

    Stock DEAP algorithms run on it. So does `run`, after any `register` or `decorate` of your own.
    """
    overrides = {**({} if fitness is None else {"fitness.use": fitness}), **(overrides or {})}
    if seed is not None and seed < 0:
        raise EvoframeError(f"the seed must not be negative, but is {seed}")
    seed = secrets.randbits(32) if seed is None else seed
    loaded = load_recipe(adopted(recipe), overrides, max_time)
    return with_map_of(recipe, toolbox_for(Search(loaded, data, seed, count_jobs(n_jobs))))


def with_map_of(source: Any, toolbox: Toolbox) -> Toolbox:
    if isinstance(source, Toolbox):
        toolbox.map = source.map
    return toolbox


def toolbox_for(search: Search) -> Toolbox:
    toolbox = Toolbox()
    toolbox.search = search
    toolbox.register("population", _population, search)
    toolbox.register("individual", lambda: _population(search, 1)[0])
    fitness = search.fitness.part
    evaluate = BatchFitness(search, fitness) if fitness.batch else fitness.function
    rng = {"rng": search.state.rng} if not fitness.batch and supplied(fitness) else {}
    toolbox.register("evaluate", evaluate, **search.fitness.parameters, **rng)
    toolbox.recipe_evaluate = toolbox.evaluate
    for step in search.recipe.steps:
        function = in_deap_form(search, step.part) if step.part.batch else step.part.function
        fixed = (
            {}
            if step.part.batch
            else {name: search.supply(name) for name in supplied(step.part) & FIXED_FACTS}
        )
        toolbox.register(step.name, function, **step.parameters, **fixed)
    # Stock algorithms call these three slots, whatever the recipe names its operators.
    for role in ("select", "mate", "mutate"):
        steps = [s for s in search.recipe.steps if s.part.role == role and s.settings.stage == "generation"]
        if not hasattr(toolbox, role):
            toolbox.register(role, StandIn(toolbox, role, steps))
    return toolbox


class StandIn:
    """Fills a standard slot that the recipe leaves free, with the recipe's operators of that role."""

    def __init__(self, toolbox: Toolbox, role: str, steps: Sequence[Step]) -> None:
        self.toolbox, self.steps, self.__name__ = toolbox, steps, role

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        rng = self.toolbox.search.state.rng
        if self.__name__ == "select":
            select = getattr(self.toolbox, self.steps[0].name) if self.steps else self._at_random
            return select(*arguments, **keywords)
        for step in self.steps:
            if rng.random() < step.settings.rate:
                arguments = getattr(self.toolbox, step.name)(*arguments)
        return arguments

    def _at_random(self, individuals: Sequence[Any], k: int) -> list[Any]:
        return [individuals[row] for row in self.toolbox.search.state.rng.integers(len(individuals), size=k)]


def count_jobs(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one, -1 is every core, -2 all but one."""
    if n_jobs == 0:
        raise EvoframeError("the number of jobs must be 1 or more, or -1 for every core")
    cores = os.process_cpu_count() or 1
    return 1 if n_jobs is None else n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def _population(search: Search, n: int | None = None) -> list[Any]:
    count = search.recipe.population.size if n is None else n
    genomes = search.representation.sample(search.state.rng, count, search.state.memory)
    return to_individuals(search, search.newcomers(genomes))
