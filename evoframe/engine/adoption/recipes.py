"""The recipe that runs a user's own toolbox, by the algorithm of DEAP's that suits its slots."""

import copy
from functools import partial
from operator import attrgetter
from typing import Any

from deap import base, creator, gp, tools

from evoframe.engine.adoption.individuals import Individuals, examples, generate, strategy_of, update
from evoframe.engine.adoption.reach import digest
from evoframe.engine.bridge.lifting import function_name
from evoframe.errors import RecipeError
from evoframe.recipe.layers import Table

GENERATIONS = 100
CXPB, MUTPB = 0.5, 0.2
"""As in DEAP's tutorials."""
FIRST_HEIGHTS, BRANCH_HEIGHTS, MAX_HEIGHT, TOURNAMENT = (1, 3), (0, 2), 17, 3
_SLOTS = ("select", "mate", "mutate")
_KEEP_THE_BEST = ("selBest", "selNSGA2", "selNSGA3", "selNSGA3WithMemory", "selSPEA2")
"""These choose without replacement, so they only have an effect on parents and offspring together."""


def recipe_of(source: Any) -> Table:
    """For a `Toolbox`, or a `PrimitiveSet`."""
    toolbox = copy.copy(source if isinstance(source, base.Toolbox) else _tree_toolbox(source))
    toolbox.register("map", map)  # a pool of processes cannot go to a worker
    # Functions name these as `creator.Particle`, so a worker has them only if they are sent along.
    toolbox.created = [value for value in vars(creator).values() if isinstance(value, creator.MetaCreator)]
    scheme = _vary_and_select(toolbox) if strategy_of(toolbox) is None else _generate_and_update(toolbox)
    toolbox.name = "toolbox"
    return scheme | {
        # By this, an experiment knows whether it has done a run before.
        "description": f"A DEAP toolbox, with the digest {digest([toolbox])}",
        "representation": {"use": Individuals, "toolbox": toolbox},
        "fitness": {"use": _slot(toolbox, "evaluate") if hasattr(toolbox, "evaluate") else None},
        "stop": {"generations": GENERATIONS},
    }


def _slot(toolbox: base.Toolbox, name: str) -> Any:
    """With the names that messages and checkpoints know it by."""
    slot: Any = partial(getattr(toolbox, name))
    slot.__name__, slot.name = name, f"toolbox.{name}"
    return slot


def _generate_and_update(toolbox: base.Toolbox) -> Table:
    return {
        "population": {"size": len(examples(toolbox)), "elites": 0},
        "operators": {"update": {"use": update}, "generate": {"use": generate}},
    }


def _vary_and_select(toolbox: base.Toolbox) -> Table:
    """As `eaSimple`, or as `eaMuPlusLambda` with every parent varied."""
    slots = {name: {"use": _slot(toolbox, name)} for name in _SLOTS if hasattr(toolbox, name)}
    if not slots.keys() - {"select"}:
        raise RecipeError("the toolbox needs a `mate` or a `mutate`, or `generate` and `update`")
    size = getattr(getattr(toolbox, "population", None), "keywords", {}).get("n")
    population = {"size": size, "elites": 0}
    if "select" in slots and function_name(toolbox.select) in _KEEP_THE_BEST:
        slots["survive"], population["parents_compete"] = slots.pop("select"), True
    elif len(slots) == len(_SLOTS):
        slots["mate"]["rate"], slots["mutate"]["rate"] = CXPB, MUTPB
    return {"population": population, "operators": slots}


def _tree_toolbox(pset: gp.PrimitiveSetTyped) -> base.Toolbox:
    toolbox = base.Toolbox()
    toolbox.register("individual", _tree, pset)
    toolbox.register("branch", gp.genFull, min_=BRANCH_HEIGHTS[0], max_=BRANCH_HEIGHTS[1])
    toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.branch, pset=pset)
    for name in "mate", "mutate":
        toolbox.decorate(name, gp.staticLimit(attrgetter("height"), MAX_HEIGHT))
    return toolbox


def _tree(pset: gp.PrimitiveSetTyped) -> gp.PrimitiveTree:
    return gp.PrimitiveTree(gp.genHalfAndHalf(pset, *FIRST_HEIGHTS))
