"""State that travels with an individual, and state that an operator declares."""

import numpy as np
import pytest

from engine_examples import RECIPE, run_sphere, sphere_toolbox
from evoframe import PluginError, operator, resume, run
from long_runs import essence

TWIN = {"twin": np.copy}
"""A trait that each operator here keeps equal to the genome."""


@operator("mutate", traits=TWIN)
def shrink(rng, genomes, *, traits):
    np.testing.assert_array_equal(traits["twin"], genomes)
    traits["twin"] = genomes * rng.random(genomes.shape)
    return traits["twin"].copy()


@operator("mate", traits=TWIN)
def average(rng, mothers, fathers, *, traits):
    traits[0]["twin"] = (mothers + fathers) / 2
    return traits[0]["twin"].copy(), fathers


@operator("mutate", traits=TWIN, batch=False)
def halve(individual):
    individual.traits["twin"] = individual.traits["twin"] / 2
    individual[:] = [gene / 2 for gene in individual]
    return (individual,)


@operator(
    "adapt", traits={"age": 0}, memory={"birthdays": 0, "box": lambda representation: representation.high}
)
def grow_older(rng, genomes, *, traits, memory):
    traits["age"] += 1
    memory["birthdays"] = memory["birthdays"] + 1
    assert traits["age"].max() <= memory["birthdays"] and memory["box"].tolist() == [5] * 4


EVERY_STEP = {
    "population.parents_compete": True,
    "operators": {
        "mutate": {"use": shrink, "rate": 0.5},
        "mate": {"use": average, "rate": 0.5},
        "halve": {"use": halve, "rate": 0.2},
        "improve": {"use": shrink, "rate": 0.3},
        "breed": {"use": operator("breed")(lambda rng, genomes: -genomes), "count": 2},
        "random_immigrants": {"count": 2},
        "adapt": {"use": grow_older},
    },
}


def test_traits_travel_through_every_step_islands_and_checkpoints(tmp_path):
    settings = EVERY_STEP | {"islands": {"count": 2, "every": 2}}
    unbroken = run_sphere(settings)
    np.testing.assert_array_equal(unbroken.population.traits["twin"], unbroken.population.genomes)
    assert len(set(unbroken.population.traits["age"])) > 2
    run_sphere(settings | {"stop.generations": 4}, out=tmp_path)
    breed = {"operators.breed.use": EVERY_STEP["operators"]["breed"]["use"]}
    resumed = resume(tmp_path, overrides={"stop.generations": 10, **breed})
    assert essence(resumed) == essence(unbroken)
    np.testing.assert_equal(resumed.population.traits, unbroken.population.traits)


def test_a_decorated_operator_keeps_its_traits():
    toolbox = sphere_toolbox(EVERY_STEP)
    for slot in "mutate", "mate", "adapt":
        toolbox.decorate(slot, lambda function: lambda *given, **named: function(*given, **named))
    population = run(toolbox).population
    np.testing.assert_array_equal(population.traits["twin"], population.genomes)
    assert len(set(population.traits["age"])) > 2


def test_a_slot_is_the_parents_row_in_the_last_generation():
    @operator("mutate")
    def check(rng, genomes, *, slots, population):
        np.testing.assert_array_equal(population.genomes[slots], genomes)
        return genomes + rng.normal(size=genomes.shape)

    assert run_sphere({"operators.mutate.use": check}).generations == 10


def test_an_operator_resizes_the_population():
    @operator("adapt")
    def resize(rng, genomes, *, memory, generation):
        memory["population.size"] = np.array([30, 5, 1][generation - 1])

    sizes = []
    with pytest.raises(PluginError, match="to 1, but it must be from 2"):
        run_sphere({"operators.resize.use": resize}, callback=lambda now: sizes.append(len(now.population)))
    assert sizes == [20, 30, 5]


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("speed", np.zeros(19), "must declare its trait"),
        ("age", np.zeros(3, int), r"shape \(19,\)"),
        ("age", np.zeros(19), "int64"),
    ],
)
def test_a_trait_that_is_not_as_declared_is_refused(name, values, message):
    @operator("mutate", traits={"age": 0})
    def faulty(rng, genomes, *, traits):
        traits[name] = values
        return genomes

    with pytest.raises(PluginError, match=message):
        run_sphere({"operators.mutate.use": faulty})


@pytest.mark.parametrize("rate", [0, 0.5, 1])
@pytest.mark.parametrize("elites", [0, 1, 5])
@pytest.mark.parametrize("scheme", [{"parents_compete": True, "offspring": 40}, {"offspring": 2}])
def test_no_individual_stands_for_survival_twice(scheme, elites, rate):
    settings = {"population": {"elites": elites, **scheme}, "operators.mutate": {"rate": rate, "step": 2}}
    result = run(
        RECIPE,
        overrides=settings | {"stop.generations": 30, "representation": {"low": -99, "high": 99}},
        seed=0,
    )
    assert len(np.unique(result.population.genomes, axis=0)) == 20


def test_a_caller_can_read_the_memory_but_not_change_it():
    seen = []

    def meddle(progress):
        seen.append(int(progress.memory["birthdays"]))
        progress.memory["box"][:] = 0

    result = run_sphere({"stop.generations": 3, "operators.adapt.use": grow_older}, callback=meddle)
    assert seen == [0, 1, 2, 3] and result.memory["birthdays"] == 3
    assert repr(result) == f"<Result of {result.recipe.name} after 3 generations: value {result.value:.6g}>"
