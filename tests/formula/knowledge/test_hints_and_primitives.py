"""Hints, and the user's own primitives from the search to the saved file."""

import math

import numpy as np
import pytest

from evoframe import DataError, FormulaError, PluginError, load_model, save_model
from evoframe.formula import Constant, Primitive, Variable, call
from evoframe.registry import registry
from small_fits import agrees, fit, problem_for, table


def softplus(a):
    return math.log1p(math.exp(a))


SOFTPLUS = Primitive("softplus", 1, softplus, forms={"python": "np.log1p(np.exp({0}))"})


def test_a_hint_may_leave_out_the_unit():
    problem = problem_for(table("x", names=("t [s]", "speed [m/s]")), hints=["a*speed"])
    assert problem.hints == (call("mul", Constant(1.0), Variable(1)),)


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        ("sped^2", "uses no column"),
        ("sped", "did you mean 'speed'"),
        ("Speed*speed", "did you mean 'speed'"),
        ("y = a*speed", "only what follows the ="),
    ],
)
def test_a_misspelt_column_is_not_taken_for_a_constant(hint, message):
    with pytest.raises(FormulaError, match=message):
        problem_for(table("x", names=("t", "speed")), hints=[hint])


def test_a_hint_gives_a_law_that_is_out_of_reach():
    law = "2.5*sin(x*cos(z + log(x)))"
    assert not agrees(fit(table(law), generations=0).formula, law)
    assert agrees(fit(table(law), generations=0, hints=["a*sin(x*cos(z + log(x)))"]).formula, law)


@pytest.fixture(scope="module")
def model():
    return fit(table("2.3*log(1 + exp(x))", names=["x"], low=-3), primitives=["add", "mul", SOFTPLUS])


def test_a_primitive_takes_part_in_the_search_and_the_exports(model):
    assert str(model.formula) == "2.3*softplus(x)"
    exec(model.formula.to_python(), module := {})
    assert module["predict"](np.array([[0.0]])) == pytest.approx(2.3 * math.log(2))


def test_a_primitive_that_was_passed_directly_is_given_again_to_load(model, tmp_path):
    save_model(model, tmp_path)
    with pytest.raises(DataError, match=r"'softplus'.*primitives="):
        load_model(tmp_path)
    assert load_model(tmp_path, primitives=[softplus]).predict([[1.0]]) == model.predict([[1.0]])


def test_a_plugins_primitive_loads_with_it_and_is_named_without_it(model, tmp_path, install):
    install(primitives=[SOFTPLUS])
    save_model(model, tmp_path)
    assert load_model(tmp_path).formula == model.formula
    registry.cache_clear()
    with pytest.raises(DataError, match="install the plugin 'mine'"):
        load_model(tmp_path)


def test_plain_functions_are_primitives():
    primitives = problem_for(table("x"), primitives=["add", np.hypot, softplus, "math:erf"]).primitives
    assert [(p.name, p.arity) for p in primitives.custom] == [("hypot", 2), ("softplus", 1), ("erf", 1)]


def silent(a):
    pass


@pytest.mark.parametrize(("primitive", "message"), [(lambda a: a, "needs a name"), (silent, "returned None")])
def test_a_faulty_primitive_is_refused_before_the_search(primitive, message):
    with pytest.raises(PluginError, match=message):
        problem_for(table("x"), primitives=["add", primitive])
