import math
import random

import numpy as np
import pytest
from deap import algorithms, tools

from evoframe import Dataset, EvoframeError, build_toolbox, load_recipe, run
from evoframe_ifda.antibodies import POOL

V = np.linspace(0.5, 4, 20)
CUBIC = Dataset.of(V, V**3 + V, names=["V"])
NOISE = Dataset.of(V, np.random.default_rng(0).normal(size=20), names=["V"])
WITHOUT_MHC = {"representation.mhc_size": 0}


def fragments(toolbox):
    details = toolbox.search.representation.details(toolbox.search.state.memory)
    return [row["fragment"] for row in details["Strongest fragments"]]


def squared_error(formula, data):
    return ((formula.predict(data.columns.T) - data.target) ** 2).sum()


@pytest.mark.parametrize(("name", "patience"), [("ifda-1", 20), ("ifda-2", 30)])
def test_the_published_settings(name, patience):
    search = build_toolbox(name, CUBIC).search
    steps = {step.name: step.settings for step in search.recipe.steps}
    varying = ["mutate", "mhc_replace", "mhc_insert", "shift", "exchange"]
    assert list(steps)[2:10] == ["renew_mhc", "renew_pool", "select", *varying]
    assert [steps[name].rate for name in ["mhc_start", *varying]] == [0.3, 0.3, 0.15, 0.15, 0.2, 0.2]
    assert (steps["renew_mhc"].after_stagnant, steps["renew_pool"].after_stagnant) == (patience, 20)
    assert (search.representation.layout.operators, search.recipe.population.size) == (10, 300)
    assert len(search.state.memory[POOL]) == len(fragments(build_toolbox(name, CUBIC))) == 10


def test_the_first_pools_and_fragments():
    pool = build_toolbox("ifda-1", CUBIC, seed=0).search.state.memory[POOL]
    assert pool[:2].tolist() == [math.e, math.pi] and 5 < abs(pool).max() <= 10
    toolbox = build_toolbox("ifda-2", CUBIC, seed=0)
    pool = toolbox.search.state.memory[POOL]
    assert pool[:2].tolist() == [1, 10] and set(pool) <= set(range(-10, 11))
    assert fragments(toolbox)[:2] == ["/ ? ?", "^ ? ?"]


@pytest.mark.parametrize(
    ("name", "overrides"), [("ifda-1", {}), ("ifda-2", {}), ("ifda-1", WITHOUT_MHC), ("ifda-tuned", {})]
)
def test_it_finds_a_cubic(name, overrides):
    result = run(name, CUBIC, overrides=overrides, seed=1)
    assert result.model.predict([[10.0]]) == pytest.approx([1010])
    assert bool(result.details) == (not overrides)


def test_tuning_finds_constants_that_the_pool_lacks():
    data, beyond = Dataset.of(V, 123.4 * np.exp(-0.77 * V)), 123.4 * math.exp(-0.77 * 6)
    predictions = (run("ifda-tuned", data, seed=seed).model.predict([[6.0]])[0] for seed in range(4))
    assert pytest.approx(beyond, rel=1e-6) in predictions


def test_ifda_2_takes_floats_only_once_integers_have_stalled():
    toolbox = build_toolbox("ifda-2", NOISE, overrides={"population.size": 20}, seed=0)
    state, seen = toolbox.search.state, []
    run(toolbox, callback=lambda _: seen.append((state.stagnation, (state.memory[POOL] % 1).any())))
    stagnations, floats = zip(*seen, strict=True)
    assert floats.index(True) == stagnations.index(40) + 1


def test_pool_renewal_rescores_and_the_best_formula_keeps_its_own_constants():
    overrides = {"operators.renew_pool.after_stagnant": 1, "population.size": 10, "stop.generations": 60}
    toolbox = build_toolbox("ifda-1", NOISE, overrides=overrides, seed=0)

    def check(progress):
        costs = [toolbox.evaluate(genome.tolist())[0] for genome in progress.population.genomes]
        np.testing.assert_allclose(progress.population.costs[:, 0], costs)

    result = run(toolbox, callback=check)
    assert result.population.costs.min() > result.value  # the best antibody has lost its constants
    assert min(squared_error(formula, NOISE) for formula in result.model.front) == pytest.approx(result.value)


def test_given_fragments_open_the_mhc_set_and_enter_the_first_population():
    overrides = {"representation.fragments": ["* V V * V V"], "stop.generations": 0}
    toolbox = build_toolbox("ifda-1", CUBIC, overrides={**overrides, "representation.mhc_size": 1}, seed=0)
    assert fragments(toolbox) == ["* V V * V V"]
    described = [toolbox.search.representation.describe(g, {}) for g in run(toolbox).population.genomes]
    assert np.mean(["* V V * V V" in text for text in described]) == pytest.approx(0.3, abs=0.07)


def test_hints_join_the_mhc_set_and_the_first_population():
    data = Dataset.of(V, 7.25 * np.exp(V / 3.5) + V**2, names=["V"])
    overrides = {"problem.hints": ["V^2", "7.25*exp(V/3.5) + V^2", "V"], "stop.generations": 0}
    toolbox = build_toolbox("ifda-1", data, overrides=overrides, seed=0)
    assert fragments(toolbox)[:3] == ["* V V", "+ * ? E / V ? * V V", "V"]
    assert run(toolbox).value == pytest.approx(0, abs=1e-20)


def test_a_hint_too_large_for_an_antibody_gives_its_parts():
    overrides = {"problem.hints": ["sqrt(a*V) + exp(V/b)"], "representation.operators": 2}
    assert fragments(build_toolbox("ifda-1", CUBIC, overrides=overrides))[:2] == ["Q * ? V", "E / V ?"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fragments": ["+ + +"], "operators": 2}, "cannot fit an antibody with 2 operators"),
        ({"fragments": ["V + +"], "operators": 2}, "cannot fit"),
        ({"fragments": ["+ V V V V"], "operators": 2}, "cannot fit"),
        ({"fragments": [" "]}, "at least one symbol"),
        ({"fragments": ["* v V"]}, "did you mean 'V'"),
        ({"fragment_length": 22}, "only 21 symbols"),
        ({"constants": [math.inf]}, "finite"),
    ],
)
def test_what_cannot_work_is_refused_before_the_search(settings, message):
    with pytest.raises(EvoframeError, match=message):
        build_toolbox("ifda-1", CUBIC, overrides={"representation": settings})


def test_stock_easimple_runs_on_the_toolbox():
    toolbox = build_toolbox("ifda-1", CUBIC, seed=0)
    statistics = tools.Statistics(lambda individual: individual.fitness.values[0])
    statistics.register("median", np.median)
    random.seed(0)
    population, log = algorithms.eaSimple(
        toolbox.population(n=60), toolbox, 0.5, 0.5, 8, statistics, verbose=False
    )
    assert log[-1]["median"] < log[0]["median"] / 2
    assert not [
        fault for one in population for fault in toolbox.search.representation.violations(np.array(one), {})
    ]


def test_stock_tournament_runs_in_our_loop():
    overrides = {"operators.select": {"use": tools.selTournament, "tournsize": 4}, "stop.generations": 8}
    result = run(load_recipe("ifda-1", overrides), NOISE, seed=0)
    assert result.slow_path == ("select",)
    assert result.history[-1].median < result.history[0].median / 2
