import subprocess
import sys

import numpy as np
import pytest
from deap import algorithms

import evoframe
from evoframe import Dataset, RecipeError
from evoframe_classic.stock import StockOperators

BOX = {"size": 5, "low": -5, "high": 5}


def optimise(recipe, function, representation, generations=60, **overrides):
    overrides = {"representation": representation, "stop.generations": generations, **overrides}
    return evoframe.run(recipe, fitness=function, overrides=overrides, seed=0)


def two_objectives(x):
    return x[0] + x[1:] @ x[1:], 1 - x[0] + x[1:] @ x[1:]


def test_reals_have_bounds_for_each_gene():
    result = optimise("reals", lambda x: ((x - 2) ** 2).sum(), {"low": [0, 3, 1], "high": [5, 4, 1]})
    assert result.best == pytest.approx([2, 3, 1], abs=0.01)
    assert result.slow_path == ("evaluate",)


def test_integers_reach_both_bounds():
    goal = np.array([-5, 5, 0, 3, -2])
    result = optimise("integers", lambda x: np.abs(x - goal).sum(axis=1), BOX, fitness={"batch": True})
    assert result.best.tolist() == goal.tolist()
    assert result.slow_path == ()


def test_a_plain_sum_of_many_bits_is_maximised():
    result = optimise("bits", sum, {"size": 300}, 120, fitness={"maximise": True}, population={"size": 40})
    assert result.value == result.best.sum() > 290


def test_a_tour_goes_round_the_circle():
    cities = np.exp(2j * np.pi * np.arange(12) / 12)
    result = optimise(
        "permutation", lambda t: np.abs(cities[t] - cities[np.roll(t, 1)]).sum(), {"size": 12}, 30
    )
    assert result.value == pytest.approx(24 * np.sin(np.pi / 12))


def test_nsga2_spreads_over_the_front():
    _, values = optimise("nsga2", two_objectives, {"low": [0, -1], "high": 1}).front
    assert values.sum(axis=1) == pytest.approx(1, abs=0.03)
    assert np.diff([0, *values[:, 0], 1]).max() < 0.05


@pytest.mark.parametrize(
    ("representation", "message"),
    [
        ({"size": 3}, "representation.low and representation.high"),
        ({"low": 0, "high": 1}, "representation.size"),
        ({"size": 3, "low": [0, 0], "high": 1}, "one entry for each gene"),
        ({"low": [], "high": 1}, "one entry for each gene"),
        ({"low": [0, 2], "high": 1}, "low is above high for gene 1"),
        ({"size": 3, "low": 0, "high": np.inf}, "representation.high"),
        ({"size": 3, "low": np.nan, "high": 1}, "representation.low"),
    ],
)
def test_bad_bounds_are_refused(representation, message):
    with pytest.raises(RecipeError, match=message):
        optimise("reals", sum, representation)


@pytest.mark.parametrize("name", [name for name in StockOperators() if name.startswith("deap.sel")])
@pytest.mark.parametrize("function", [lambda x: evoframe.Evaluation(sum(x), errors=x), two_objectives])
def test_every_stock_selection_gives_any_number_of_parents(name, function):
    population = {"size": 7, "offspring": 18}
    result = optimise("reals", function, BOX, 2, population=population, operators={"select": {"use": name}})
    assert (result.evaluations, result.slow_path) == (7 + 2 * 18, ("select", "evaluate"))


def test_genes_stay_in_bounds_through_stock_operators_in_a_row():
    operators = {
        "mate": {"use": "deap.cxBlend"},
        "mutate": {"use": "deap.mutGaussian", "sigma": 50, "indpb": 1},
        "again": {"use": "deap.cxSimulatedBinaryBounded", "eta": 2.5},
    }
    assert np.abs(optimise("reals", sum, BOX, 3, operators=operators).population.genomes).max() == 5


def test_a_stock_operator_has_checked_parameters():
    with pytest.raises(RecipeError, match=r"operators\.select\.tournsize"):
        optimise("reals", sum, BOX, operators={"select": {"use": "deap.selTournament", "tournsize": 0}})


@pytest.mark.parametrize(
    "select", ["deap.selTournament", "deap.selRoulette", "deap.selStochasticUniversalSampling"]
)
def test_a_stock_algorithm_minimises_with_stock_operators_by_name(select):
    overrides = {
        "representation.size": 12,
        "operators.select.use": select,
        "operators.mate.use": "deap.cxTwoPoint",
    }
    toolbox = evoframe.build_toolbox("bits", fitness=lambda x: (sum(x),), overrides=overrides, seed=0)
    with evoframe.seeded_globals(np.random.default_rng(0)):
        population, _ = algorithms.eaSimple(toolbox.population(40), toolbox, 0.5, 0.1, 20, verbose=False)
    assert np.mean([sum(individual) for individual in population]) < 3


def test_tree_gp_finds_a_formula():
    X = np.random.default_rng(0).uniform(1, 3, (40, 2))
    result = evoframe.run("tree-gp", Dataset.of(X, 3 * X[:, 0] / X[:, 1]), seed=0)
    assert result.reason == "solved"
    assert result.model.predict([[8, 2]]) == pytest.approx([12])


def test_plugins_load_without_slow_imports():
    code = "import sys, evoframe.registry as r; list(r.registry().operators); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"evoframe_classic", "deap.tools", "sklearn"} & set(loaded) == {"evoframe_classic"}
