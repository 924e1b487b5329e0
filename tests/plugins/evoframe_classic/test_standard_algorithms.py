"""CMA-ES, differential evolution, particle swarms, mixed genes and lexicase."""

import numpy as np
import pytest

from evoframe import Evaluation, RecipeError, fitness, operator, resume, run
from evoframe_classic.differential import replace_parents
from evoframe_classic.lexicase import epsilon_lexicase, lexicase
from long_runs import essence, noisy_table, sphere

RECIPES = ["cma-es", "de", "pso"]
TURN = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]


def optimise(recipe, function, size, evaluations, settings=None, **options):
    box = {"representation": {"size": size, "low": -5, "high": 5}, "stop.evaluations": evaluations}
    return run(recipe, fitness=fitness()(function), overrides=box | (settings or {}), seed=0, **options)


@pytest.mark.parametrize("recipe", RECIPES)
def test_an_optimum_is_found_within_and_on_the_bounds(recipe):
    bounds = {"representation.low": [-5, -5, 2, 0], "representation.high": [5, 5, 2, 1e-6]}
    result = optimise(recipe, lambda x: sphere(x[:, :3] - [1, 7, 0]) - 1e6 * x[:, 3], 4, 9000, bounds)
    assert result.best == pytest.approx([1, 5, 2, 1e-6], rel=1e-3) and result.slow_path == ()


def test_cma_es_learns_a_turned_and_stretched_valley():
    result = optimise(
        "cma-es", lambda x: sphere((x - 1) @ TURN * np.logspace(0, 3, 6)), 6, 6000, {"stop.target": 1e-10}
    )
    assert (result.reason, len(result.population)) == ("target", 9)


def test_cma_es_restarts_with_larger_populations_until_it_finds_the_deepest_pit():
    def rastrigin(x):
        return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)

    result = optimise("cma-es", rastrigin, 4, 60_000, {"stop.target": 1e-8})
    assert result.reason == "target" and len(result.population) in 8 * 2 ** np.arange(1, 7)
    assert optimise("cma-es", rastrigin, 4, 3000, {"operators.adapt.restarts": False}).value > 0.9


def test_cma_es_begins_at_the_starting_point_even_a_poor_one():
    settings = {"population.start": [4, -4.9], "operators.adapt.sigma": 1e-4, "stop.generations": 1}
    assert np.abs(optimise("cma-es", sphere.function, 2, 99, settings).solutions - [4, -4.9]).max() < 0.01


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_sliver_between_two_circles_is_found(recipe):
    def crescent(x):
        outside, inside = 4 - sphere(x - [0.1, 0]), sphere(x) - 1.95**2
        return Evaluation(x[:, 0], np.column_stack([outside, inside]))

    assert optimise(recipe, crescent, 2, 6000).value == pytest.approx(-1.95, abs=1e-3)


@pytest.mark.parametrize("recipe", RECIPES)
def test_their_state_survives_islands_and_checkpoints(recipe, tmp_path):
    settings = {"representation": {"size": 3, "low": -5, "high": 5}, "islands": {"count": 2, "every": 5}}
    run(recipe, fitness=sphere, overrides=settings | {"stop.generations": 10}, seed=0, out=tmp_path)
    unbroken = run(recipe, fitness=sphere, overrides=settings | {"stop.generations": 60}, seed=0)
    assert essence(resume(tmp_path, overrides={"stop.generations": 60})) == essence(unbroken)
    assert unbroken.value < 1e-3


@pytest.mark.parametrize("recipe", ["cma-es", "pso"])
def test_several_objectives_are_refused_where_only_the_first_would_count(recipe):
    with pytest.raises(RecipeError, match="is for one objective"):
        optimise(recipe, lambda x: x, 2, 500)


def test_a_child_competes_only_with_its_parent():
    children, parents, newcomer = [5, 1, 9], [2, 5, 3], [8]
    costs, slots = np.array([children + parents + newcomer], float).T, np.array([1, 0, 2, 0, 1, 2, -1])
    assert sorted(replace_parents(None, costs, 4, slots=slots, traits={})) == [0, 1, 5, 6]


GENES = {
    "rate": {"real": [1e-6, 1], "log": True},
    "depth": {"integer": [1, 8]},
    "kind": {"choice": ["tree", None, 2.5]},
}


def tuning(genes):
    return abs(np.log10(genes["rate"]) + 5) + (8 - genes["depth"]) + (genes["kind"] is not None)


@pytest.mark.parametrize("recipe", ["mixed", *RECIPES])
def test_mixed_genes(recipe, tmp_path):
    settings = {"representation": {"use": "mixed", "genes": GENES}, "stop.evaluations": 500}
    run(recipe, fitness=tuning, overrides=settings, seed=0, out=tmp_path)
    best = resume(tmp_path, fitness=tuning, overrides={"stop.evaluations": 2000}).best
    assert best == {"rate": pytest.approx(1e-5, rel=0.05), "depth": 8, "kind": None}
    assert type(best["depth"]) is int


def test_every_whole_number_and_choice_is_as_likely():
    settings = {"representation.genes": GENES, "population.size": 4000, "stop.generations": 0}
    drawn = run("mixed", fitness=lambda _: 0, overrides=settings, seed=0).solutions
    assert np.bincount([genes["depth"] for genes in drawn])[1:] == pytest.approx([500] * 8, rel=0.15)
    assert sum(genes["kind"] == 2.5 for genes in drawn) == pytest.approx(1333, rel=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"representation.genes.depth.real": [0, 1]}, "genes.depth: a gene has one of"),
        ({"representation.genes.rate.real": [0, 1]}, "genes.rate: .*above 0"),
        ({"representation.genes.depth.integer": [8, 1]}, "low bound must come first"),
        ({"population.start": {"depth": 1}}, "a value for each of rate, depth, kind"),
        ({"population.start": {"rate": 1, "depth": 1.5, "kind": "tree"}}, "depth cannot be 1.5"),
    ],
)
def test_bad_genes_are_refused(settings, message):
    with pytest.raises(RecipeError, match=message):
        run("mixed", fitness=tuning, overrides={"representation.genes": GENES} | settings)


@pytest.mark.parametrize(
    ("select", "parameters", "shares"),
    [
        (lexicase, {}, [1 / 2, 1 / 4, 1 / 4, 0, 0]),
        (epsilon_lexicase, {"epsilon": 0.5}, [0, 0, 0, 1, 0]),
        (epsilon_lexicase, {}, [0, 1 / 4, 1 / 4, 1 / 2, 0]),
    ],
)
def test_lexicase_shares(select, parameters, shares):
    errors = np.array([[0, 9], [9, 0], [9, 0], [0.1, 0.2], [np.inf, np.inf]])
    picks = select(np.random.default_rng(0), errors[:, :1], 4000, errors=errors, **parameters)
    assert np.bincount(picks, minlength=5) / 4000 == pytest.approx(shares, abs=0.03)


@pytest.mark.parametrize("select", ["epsilon_lexicase", "deap.selLexicase"])
def test_lexicase_sees_each_row_of_a_tuned_formula(select):
    picked = []

    @operator("mutate")
    def note(rng, genomes, *, costs, errors):
        np.testing.assert_allclose((errors**2).sum(axis=1), costs[:, 0], rtol=1e-6)
        picked.append(len(np.unique(costs)))
        return genomes

    operators = {
        "select.use": select,
        "note.use": note,
        "linear_scaling": {},
        "levenberg_marquardt.rate": 0.3,
    }
    recipe = {"representation.use": "tree", "fitness.use": "total_loss", "operators": operators}
    run(recipe, noisy_table(), overrides={"population.size": 60, "stop.generations": 1}, seed=0)
    assert picked[0] > 5
