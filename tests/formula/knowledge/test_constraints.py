"""Constraints hold for every formula returned, under every recipe."""

import pickle

import numpy as np
import pytest

from evoframe import EvoframeError, RecipeError
from evoframe.formula import STANDARD, Call, Programs, parse, size, tidy, walk
from evoframe.formula.knowledge.measures import nesting, sizes
from evoframe.formula.tree import columns_in, primitives_in
from random_formulas import random_trees
from small_fits import agrees, fit, problem_for, table

RECIPES = ["default", "ifda-tuned", "gep"]


def programs(*texts):
    return Programs.from_trees([parse(text, "xzw") for text in texts], STANDARD)


def test_the_compiled_size_is_the_formulas_size():
    texts = (
        "x",
        "2",
        "2*x*z",
        "x/z",
        "x - z - w",
        "1/(x + 2)",
        "sqrt(x/z)",
        "3*x^1.5/z^2",
        "exp(-x)*sin(z + 1)",
    )
    texts += "x - (z + w)", "x^z", "(x + z)^2", "x^(1/3)", "sqrt(2*x*z*w)"
    assert sizes(programs(*texts), STANDARD).tolist() == [size(parse(text, "xzw")) for text in texts]


def test_the_compiled_size_seldom_differs_on_tidy_formulas():
    trees = [tidy(tree) for tree in random_trees(300)]
    differences = sizes(Programs.from_trees(trees, STANDARD), STANDARD) - [size(tree) for tree in trees]
    assert np.mean(differences == 0) > 0.95


def test_nesting_counts_the_deepest_chain():
    found = programs("sin(x)*cos(z)", "sin(cos(x) + cos(z))", "sin(cos(1 + cos(x)))", "cos(sin(x))")
    assert nesting(found, STANDARD, "sin", "cos").tolist() == [0, 1, 2, 0]
    assert nesting(programs("sin(x)", "sin(2*sin(x))"), STANDARD, "sin", "sin").tolist() == [0, 1]


def test_a_program_that_breaks_a_constraint_scores_infinity():
    problem = problem_for(table("x*z"), max_size=6, required=["z"], nesting={"exp": {"exp": 0}})
    losses = problem.losses(programs("x*z", "x", "exp(exp(z))", "x*z + sin(x)/z", "cbrt(z)"))
    assert losses.tolist() == [0, np.inf, np.inf, np.inf, np.inf]


def test_without_constraints_nothing_is_checked():
    assert not problem_for(table("x")).knowledge.constraints.any


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_member_keeps_every_constraint(recipe):
    data = table("exp(sin(x))/z + exp(exp(x/5))", names=("x", "z", "w"), noise=0.01)
    allowed, rules = ["add", "mul", "div", "exp", "sin"], {"exp": {"exp": 0, "sin": 0}}
    model = fit(data, recipe, primitives=allowed, max_size=11, nesting=rules, required=["w"])
    for formula in model.front:
        assert formula.size <= 11
        assert 2 in columns_in(tidy(formula.tree))
        assert primitives_in(formula.tree) <= set(allowed)
        exponents = [
            n.arguments[0] for n in walk(formula.tree) if isinstance(n, Call) and n.primitive == "exp"
        ]
        assert not any(primitives_in(exponent) & {"exp", "sin"} for exponent in exponents)


@pytest.mark.parametrize("recipe", ["default", "ifda-tuned"])
@pytest.mark.parametrize("allowed", [["add", "mul"], ["mul", "div"], ["sub", "exp"]])
def test_only_allowed_primitives_are_returned(recipe, allowed):
    model = fit(table("3*x^1.7 + 2/z"), recipe, generations=1, primitives=allowed)
    assert all(primitives_in(formula.tree) <= set(allowed) for formula in model.front)


def test_a_column_that_cancels_does_not_count_as_used():
    problem = problem_for(table("x"), required=["z"])
    assert problem.knowledge.constraints.finished(parse("x + z - z", "xz"), problem.data.columns) is None


def test_a_cost_steers_the_choice():
    data = table("sin(x)", low=0.1, high=1.5, noise=0.01)
    assert "sin" in primitives_in(fit(data, hints=["sin(x)"]).formula.tree)
    dear = fit(data, hints=["sin(x)"], costs={"sin": 100})
    assert "sin" not in primitives_in(dear.formula.tree)
    assert pickle.loads(pickle.dumps(dear)) == dear


def test_the_law_is_found_at_its_own_size():
    assert agrees(fit(table("2.3*x/z"), max_size=6).formula, "2.3*x/z")


def test_constraints_that_nothing_keeps_are_an_error():
    with pytest.raises(EvoframeError, match="keeps the constraints"):
        fit(table("x*z"), generations=1, max_size=2, required=["x", "z"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": ["zz"]}, "did you mean 'z'"),
        ({"nesting": {"sine": {"sin": 0}}}, "did you mean 'sin'"),
        ({"costs": {"sqr": 2}}, "did you mean 'sqrt'"),
        ({"costs": {"sin": -1}}, "greater than or equal to 0"),
        ({"max_size": 0}, "problem.max_size"),
        ({"loss": "hubber"}, "did you mean 'huber'"),
    ],
)
def test_mistakes_are_refused_before_the_search(settings, message):
    with pytest.raises(RecipeError, match=message):
        problem_for(table("x"), **settings)
