import pytest

from evoframe import RecipeError
from evoframe.formula.recipe_choice import recipe_for


@pytest.mark.parametrize(
    ("source", "known", "chosen"),
    [
        ("default", {"formula": None}, "default"),
        ("default", {"formula": "a*`why?`"}, "given-formula"),
        ("default", {"formula": "a*?f(x)"}, "template"),
        ("default", {"time": "t"}, "rates"),
        ("default", {"time": "t", "formula": "x' = -k*x"}, "given-rates"),
        ("rates", {"formula": "x' = -k*x"}, "given-rates"),
        ("template", {"formula": "a*x"}, "template"),
    ],
)
def test_the_recipe_that_serves_the_need_takes_over(source, known, chosen):
    assert recipe_for(source, known, {}, None).name == chosen


def test_a_plugin_can_serve_a_need_that_no_other_does(install):
    known = {"time": "t", "formula": "x' = ?f(x)"}
    with pytest.raises(RecipeError, match="no installed recipe serves formula with holes with time"):
        recipe_for("default", known, {}, None)

    offered = {"broken": None, "mine": {"extends": "given-rates", "serves": ["time", "formula", "holes"]}}
    install(recipes=offered)
    assert recipe_for("default", known, {}, None).name == "mine"
