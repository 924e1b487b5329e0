import tomllib

import pytest

from evoframe import RecipeError, load_recipe
from evoframe.recipe.layers import parse_overrides, read
from evoframe.registry import registry


def steps(recipe):
    return {step.name: step for step in recipe.steps}


def test_a_file_extends_another_relative_to_itself_and_overrides_come_last(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "base.toml").write_text('extends = "ifda-2"\n[population]\nsize = 50\nelites = 3')
    (tmp_path / "deep" / "mine.toml").write_text('extends = "../base.toml"\npopulation.size = 60')
    recipe = load_recipe(str(tmp_path / "deep" / "mine.toml"), {"population.elites": 4})
    assert (recipe.name, recipe.population.size, recipe.population.elites) == ("mine", 60, 4)
    assert recipe.representation.parameters["fragments"] == ("/ ? ?", "^ ? ?")


def test_a_variant_changes_neither_its_dict_nor_its_parent():
    variant = {"extends": "gep", "operators": {"gep_mutation": {"probability": 0.5}}}
    assert steps(load_recipe(variant))["gep_mutation"].parameters == {"probability": 0.5}
    assert variant == {"extends": "gep", "operators": {"gep_mutation": {"probability": 0.5}}}
    assert steps(load_recipe("gep"))["gep_mutation"].parameters == {"probability": 0.044}


def test_another_operator_keeps_the_slot_s_place_and_schedule_but_not_its_parameters():
    base = load_recipe("ifda-1", {"operators.mutate.points": 5})
    changed = load_recipe(base, {"operators.mutate.use": "antibody_shift"})
    assert list(steps(changed)) == list(steps(base))
    assert (steps(changed)["mutate"].settings.rate, steps(changed)["mutate"].parameters) == (0.3, {})


def test_that_holds_for_a_slot_named_after_its_operator():
    changed = load_recipe("gep", {"operators.gep_mutation.use": "gep_inversion"})
    assert steps(changed)["gep_mutation"].parameters == {}


def test_the_order_of_overrides_does_not_matter():
    recipe = load_recipe("gep", {"operators.select.size": 7, "operators.select.use": "tournament"})
    assert steps(recipe)["select"].parameters == {"size": 7}


@pytest.mark.parametrize("off", [{"rate": 0}, {"count": 0}, False, None])
def test_ways_to_switch_an_operator_off(off):
    assert steps(load_recipe("ifda-1")).keys() - steps(
        load_recipe("ifda-1", {"operators.shift": off})
    ).keys() == {"shift"}


def test_max_time_replaces_the_work_limits_except_those_given_with_it():
    stop = load_recipe("ifda-1", {"stop.evaluations": 99}, max_time=5).stop
    assert (stop.time, stop.generations, stop.stagnation, stop.evaluations) == (5, None, None, 99)


@pytest.mark.parametrize("name", registry().recipes)
def test_every_recipe_is_described_and_prints_as_toml_that_loads_the_same(name):
    recipe = load_recipe(name)
    again = load_recipe(tomllib.loads(recipe.to_toml()))
    assert recipe.description
    assert again.table == recipe.table and list(steps(again)) == list(steps(recipe))


def test_a_value_is_toml_or_a_bare_word():
    texts = ["a.b=3", "c = 1e-3", "d=true", 'e=["x", "y"]', "f=deap.selBest", "g=a=b", 'h="3"']
    expected = {"a.b": 3, "c": 1e-3, "d": True, "e": ["x", "y"], "f": "deap.selBest", "g": "a=b", "h": "3"}
    assert parse_overrides(texts) == expected
    with pytest.raises(RecipeError, match="is not KEY=VALUE"):
        parse_overrides(["population.size"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'extends = "mine.toml"', "extends itself"),
        (b'extends = "absent.toml"', "cannot read recipe .*absent.toml"),
        (b'extends = "ifda2"', "did you mean 'ifda-2'"),
        (b"extends = 2", "a name, a TOML file or a dict"),
        (b"[population", "not valid TOML"),
        (b"\xff\xfe", "not valid TOML"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, content, message):
    (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(RecipeError, match=message):
        read(tmp_path / "mine.toml")
