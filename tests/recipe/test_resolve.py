import math

import pytest
from deap import tools

from evoframe import Dataset, RecipeError, build_toolbox, load_recipe, operator
from evoframe.formula import read_primitives


@pytest.mark.parametrize(
    ("key", "value", "nearest"),
    [
        ("populaton.size", 9, "population"),
        ("extend", "gep", "extends"),
        ("population.sise", 9, "size"),
        ("stop.generation", 9, "generations"),
        ("problem.primitive", ["add"], "primitives"),
        ("problem.primitives", ["add", "sqr"], "sqrt"),
        ("representation.use", "antibodies", "antibody"),
        ("representation.fragment", ["+"], "fragments"),
        ("fitness.use", "total-loss", "total_loss"),
        ("fitness.maximize", True, "maximise"),
        ("operators.select.use", "tournment", "tournament"),
        ("operators.select.use", "deap.seltournament", "deap.selTournament"),
        ("operators.mutate.rat", 0.5, "rate"),
        ("operators.mutate.point", 2, "points"),
        ("operators.mhc_inset.rate", 0, "mhc_insert"),
        ("operators.shfit.rate", 0, "shift"),
        ("operators.shfit", False, "shift"),
    ],
)
def test_a_misspelling_gets_the_nearest_match(key, value, nearest):
    with pytest.raises(RecipeError, match=f"did you mean '{nearest}'"):
        build_toolbox({"extends": "ifda-1", key: value}, Dataset.of([1, 2], [3, 4]))


def test_a_slot_that_the_recipe_lacks_gets_a_list_of_its_own():
    with pytest.raises(RecipeError, match=r"the recipe has .*gep_mutation"):
        build_toolbox({"extends": "gep", "operators.mutate.rate": 0.5}, Dataset.of([1, 2], [3, 4]))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("population.size", 0),
        ("population.size", 2.5),
        ("population.size", "many"),
        ("population.size", 10**12),
        ("stop.generations", True),
        ("stop.target", math.nan),
        ("stop.time", 0),
        ("stop.time", math.nan),
        ("stop", 100),
        ("operators.mutate.rate", 1.5),
        ("operators.mutate.rate", math.nan),
        ("operators.mutate.stage", "end"),
        ("operators.mutate.points", 0),
        ("operators.mutate.points", True),
        ("operators.mutate.use", 3),
        ("operators.mutate", "antibody_shift"),
        ("representation.fragments", "* x x"),
        ("representation.use", None),
        ("problem.primitives", "add"),
    ],
)
def test_a_bad_value_is_refused_by_its_key(key, value):
    with pytest.raises(RecipeError, match=f"^{key}"):
        load_recipe("ifda-1", {key: value})


@pytest.mark.parametrize(
    ("recipe", "overrides", "message"),
    [
        ("ifda-1", {"operators.mate.use": "deap.cxTwoPoint"}, "does not suit the representation 'antibody'"),
        ("gep", {"operators.antibody_shift": {}}, "it works on antibody"),
        ("reals", {"operators.linear_scaling": {}}, "it works on formula"),
        ("reals", {"fitness.use": "total_loss"}, "it works on formula"),
        ("ifda-1", {"operators.select.use": "antibody_shift"}, "has the role 'mutate', not 'select'"),
        ("ifda-1", {"operators.mutate.use": "tournament"}, "has the role 'select', not 'mutate'"),
        ("ifda-1", {"operators.tournament": {}}, "select and tournament both have the role"),
        ("ifda-1", {"operators.evaluate.use": "antibody_shift"}, "the toolbox needs that name"),
        ("ifda-1", {"operators.mine.use": tools.mutInversion}, "give its role"),
        ("ifda-1", {"operators.select.use": tools.selTournament}, "give a value for tournsize"),
        ("ifda-1", {"operators.select.use": "deap.tools:selNothing"}, "cannot load"),
        ("ifda-1", {"population.size": 1}, "no room beside 1 elites"),
    ],
)
def test_what_cannot_work_is_refused(recipe, overrides, message):
    with pytest.raises(RecipeError, match=message):
        load_recipe(recipe, overrides)


def test_an_annotation_may_name_what_only_a_type_checker_imports():
    @operator("mutate")
    def mine(rng: Unimported, genomes, *, scale=1.0): ...  # noqa: F821

    def softsign(x: Unimported):  # noqa: F821
        return x / (1 + abs(x))

    recipe = load_recipe("gep", {"operators.mine": {"use": mine, "scale": 2}})
    assert recipe.steps[-1].parameters == {"scale": 2}
    assert read_primitives([softsign], {})["softsign"].arity == 1


def test_a_signature_is_the_schema():
    @operator("mutate")
    def mine(rng, genomes, *, memory, scale: float, sizes: tuple[int, ...] = (), free=None): ...

    step = load_recipe("gep", {"operators.mine": {"use": mine, "scale": 2, "sizes": [1], "free": "x"}}).steps[
        -1
    ]
    assert step.parameters == {"scale": 2.0, "sizes": (1,), "free": "x"}
    with pytest.raises(RecipeError, match="unknown key 'memory'"):
        load_recipe("gep", {"operators.mine": {"use": mine, "scale": 2, "memory": {}}})


def test_a_function_is_found_by_module_and_name_and_takes_its_role_from_the_slot():
    step = load_recipe("gep", {"operators.select.use": "deap.tools:selBest"}).steps[0]
    assert (step.part.function, step.part.role, step.part.batch) == (tools.selBest, "select", False)


def test_a_selection_can_serve_for_survival():
    assert load_recipe("gep", {"operators.survive.use": "tournament"}).steps[-1].part.role == "survive"
