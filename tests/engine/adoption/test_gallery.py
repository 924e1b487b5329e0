"""A DEAP user's own toolbox runs as it is, and gains checkpoints, islands and comparisons."""

import random
from collections import defaultdict
from enum import Enum
from itertools import combinations

import numpy as np
import pytest
from deap import base, creator, gp, tools

import deap_gallery as gallery
from evoframe import AskTell, DataError, PluginError, RecipeError, compare, resume, run
from evoframe.engine.adoption.codec import Codec
from evoframe.engine.adoption.freezing import freeze, thaw
from evoframe.engine.adoption.reach import digest

KINDS = ["knapsack", "parity", "typed", "regression", "differential", "swarm", "strategy", "many_objectives"]


def evolve(kind, generations, size=20, overrides=None, **options):
    settings = {"population.size": size, "stop.generations": generations, **(overrides or {})}
    loop = gallery.DE_LOOP if kind == "differential" else {}
    return run(getattr(gallery, kind)(), overrides=settings | loop, seed=0, **options)


def essence(result):
    return result.logbook, [str(one) for one in result.solutions], str(result.best)


def test_knapsack_gives_the_whole_front_as_sets():
    bags, values = evolve("knapsack", 25, 40).front
    loads = [np.sum(goods, axis=0) for n in range(1, 9) for goods in combinations(gallery.GOODS, n)]
    most = [max(worth for weight, worth in loads if weight <= limit) for limit in values[1:, 0]]
    assert values[1:, 1].tolist() == most and values[-1, 1] == 23
    assert type(bags[-1]) is creator.Bag and bags[-1].fitness.values == tuple(values[-1])


@pytest.mark.parametrize(("kind", "goal"), [("parity", 8), ("typed", 25), ("regression", 0)])
def test_trees_reach_their_goal(kind, goal):
    result = evolve(kind, 40, 150, {"stop.target": goal})
    assert result.value == goal
    assert getattr(gallery, kind)().evaluate(result.best) == result.best.fitness.values == (goal,)


@pytest.mark.parametrize("kind", ["differential", "swarm", "strategy"])
def test_searches_with_state_reach_the_bottom(kind):
    assert list(evolve(kind, 40, 15).best) == pytest.approx([1, 1, 1], abs=0.02)


def test_nsga3_spreads_over_the_plane():
    _, values = evolve("many_objectives", 25, 16).front
    assert np.median(values.sum(axis=1)) < 1.01 and (values.max(axis=0) > 0.8).all()


def test_a_primitive_set_is_enough():
    pset = gallery.gates()
    settings = {"fitness.maximise": True, "stop.target": 8}
    result = run(
        pset, fitness=lambda tree: gallery.even_rows_right(gp.compile(tree, pset)), overrides=settings, seed=0
    )
    assert result.value == 8 and isinstance(result.best, gp.PrimitiveTree)


@pytest.mark.parametrize("kind", KINDS)
def test_islands_resume_to_the_unbroken_result(kind, tmp_path):
    islands = {"islands": {"count": 2, "every": 2}}
    evolve(kind, 2, 8, islands, out=tmp_path)
    resumed = resume(tmp_path, toolbox=getattr(gallery, kind)(), overrides={"stop.generations": 6})
    assert essence(resumed) == essence(evolve(kind, 6, 8, islands))


def test_toolboxes_are_compared_on_other_processes():
    toolboxes = {kind: getattr(gallery, kind)() for kind in ("typed", "swarm", "strategy")}
    settings = {"stop.generations": 4, "population.size": 12, "islands": {"count": 2, "every": 2}}
    here, there = (compare(toolboxes, seeds=1, overrides=settings, n_jobs=n).rows for n in (1, 2))
    assert [row["value"] for row in here] == [row["value"] for row in there]


def test_an_experiment_tells_toolboxes_apart_and_knows_them_again(tmp_path):
    def runs_done(*sigmas):
        done, toolboxes = [], {f"sigma {sigma}": gallery.strategy(sigma) for sigma in sigmas}
        compare(
            toolboxes,
            seeds=1,
            overrides={"stop.generations": 1},
            out=tmp_path,
            callback=lambda *run: done.append(run),
        )
        return len(done)

    assert (runs_done(1.0), runs_done(1.0, 2.0)) == (1, 1)


def test_a_function_is_known_again_once_it_has_used_its_lazy_imports():
    script = {"__name__": "__main__"}
    exec("lazy from math import pi\ndef area(r): return pi * r * r", script)
    unused = digest([script["area"]])
    script["area"](1)
    assert digest([script["area"]]) == unused


def test_the_users_things_are_left_as_they_were():
    toolbox, before = gallery.strategy(), random.getstate()
    first, second = (run(toolbox, overrides={"stop.generations": 3}, seed=0) for _ in range(2))
    assert essence(first) == essence(second) and len(first.solutions) == 12
    assert toolbox.update.func.__self__.centroid.tolist() == [3, 3, 3] and random.getstate() == before


def test_weights_hold_for_another_fitness_and_its_map_is_used():
    toolbox, seen = gallery.parity(), []
    toolbox.register("map", lambda function, trees: seen.extend(trees) or map(function, trees))
    result = run(toolbox, fitness=len, overrides={"stop.generations": 2}, seed=0)
    assert result.value == max(map(len, result.solutions)) and len(seen) == result.evaluations


def test_starting_points_and_ask_and_tell():
    first = AskTell(gallery.knapsack(), overrides={"population.start": [{0, 7}, {3}]}).ask()
    assert first[:2].tolist() == [{0, 7}, {3}] and type(first[0]) is creator.Bag
    assert evolve("many_objectives", 0, 4, {"population.start": [0, 0.5, 0]}).solutions[0] == [0, 0.5, 0]


def test_what_cannot_run_is_told_why(tmp_path):
    with pytest.raises(RecipeError, match="needs a `mate` or a `mutate`"):
        run(base.Toolbox())
    with pytest.raises(RecipeError, match="weights say that"):
        evolve("parity", 1, overrides={"fitness.maximise": False})
    evolve("parity", 1, out=tmp_path, overrides={"operators.mutate.use": lambda tree: (tree,)})
    with pytest.raises(RecipeError, match=r"resume\(folder, toolbox=...\)"):
        resume(tmp_path)
    with pytest.raises(RecipeError, match=r"overrides=\{'operators.mutate.use'"):
        resume(tmp_path, toolbox=gallery.parity())
    with pytest.raises(DataError, match="which the toolbox lacks"):
        resume(tmp_path, toolbox=gallery.regression(), overrides={"operators.mutate.use": tools.mutInversion})


class Colour(Enum):
    RED, BLUE = 1, 2


class Route:
    def __init__(self, stops):
        self.stops = stops


def test_any_plain_object_survives_freezing_and_json():
    stops = {
        "a": (1, 2.5, None),
        3: frozenset("xy"),
        "m": np.eye(2, dtype=np.float32),
        "f": [np.sin, Colour.BLUE],
    }
    codec = Codec(Route([Colour.RED, np.sin]))
    back = thaw(codec.load(codec.dump(freeze(Route(stops)))))
    assert type(back) is Route and back.stops.pop("m").dtype == stops.pop("m").dtype and back.stops == stops


def test_any_other_object_is_copied_but_not_saved():
    counts = [defaultdict(list)]
    frozen = freeze(counts)
    counts[0]["a"].append(1)
    thaw(frozen)[0]["b"].append(2)
    assert thaw(frozen) == [{}]
    with pytest.raises(PluginError, match="cannot carry defaultdict"):
        Codec().dump(frozen)
