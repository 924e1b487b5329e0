"""One deliberately broken operator for each check."""

import random

import numpy as np
import pytest

from evoframe import PluginError, Probability, operator
from evoframe.registry import registry
from evoframe.testing import ContractError, check


def report(part, *arguments, **options):
    with pytest.raises(ContractError) as caught:
        check(part, *arguments, **options)
    return str(caught.value)


@operator("mutate", suits="permutation")
def repeats_a_gene(rng, genomes):
    return np.zeros_like(genomes)


@operator("mutate", suits="permutation", batch=False)
def repeats_a_gene_in_deaps_style(individual):
    individual[0] = individual[-1]
    return (individual,)


@operator("immigrate", suits="permutation")
def invalid_immigrants(rng, count, *, representation):
    return np.ones((count, representation.size), int)


@operator("breed", suits="permutation")
def invalid_brood(rng, genomes):
    return genomes + 1


@operator("improve", suits="permutation")
def invalid_improvement(rng, genomes):
    return genomes - 1


@operator("mutate", suits="reals")
def makes_nan(rng, genomes):
    return genomes * np.nan


@operator("mutate", suits="bits")
def works_in_place(rng, genomes):
    genomes ^= 1
    return genomes


@operator("select", suits="bits")
def sorts_the_costs(rng, costs, count):
    costs.sort(axis=0)
    return np.zeros(count, int)


@operator("tune", suits="antibody")
def scales_the_data(rng, programs, *, problem):
    problem.data.target[:] *= 2
    return programs


@operator("mutate", suits="reals")
def has_its_own_generator(rng, genomes):
    return genomes + np.random.default_rng().random()


@operator("adapt", suits="bits")
def keeps_state_outside_memory(rng, genomes, *, representation, memory):
    representation.calls = getattr(representation, "calls", 0) + 1
    memory["calls"] = np.array(representation.calls)


@operator("mutate", suits="reals")
def uses_random(rng, genomes):
    return genomes + random.random()


@operator("mutate", suits="reals")
def uses_numpy_random(rng, genomes):
    return genomes + np.random.random()  # noqa: NPY002


@operator("mutate", suits="bits")
def drops_a_row(rng, genomes):
    return genomes[1:]


@operator("mutate", suits="bits")
def returns_floats(rng, genomes):
    return genomes / 1


@operator("mate", suits="bits")
def has_one_child(rng, mothers, fathers):
    return mothers.copy()


@operator("mutate", suits="bits", batch=False)
def forgets_the_tuple(individual):
    return individual


@operator("survive", suits="bits")
def counts_from_the_end(rng, costs, count):
    return np.full(count, -1)


@operator("select", suits="bits")
def picks_too_few(rng, costs, count):
    return costs[:, 0].argsort()[:count]


@operator("immigrate", suits="bits")
def lets_in_too_many(rng, count, *, representation, memory):
    return representation.sample(rng, count + 1, memory)


@operator("tune", suits="bits")
def forgets_to_return(rng, phenotypes):
    pass


@operator("adapt", suits="bits")
def returns_indices(rng, genomes):
    return np.arange(len(genomes))


@operator("adapt", suits="bits")
def remembers_objects(rng, genomes, *, memory):
    memory["seen"] = np.array([{}])


@operator("adapt", suits="antibody")
def changes_constants_quietly(rng, genomes, *, memory):
    memory["ifda.pool"] = memory["ifda.pool"] + 1


@operator("mate", suits="bits")
def needs_two_genes(rng, mothers, fathers):
    cut = rng.integers(1, mothers.shape[1])
    return np.hstack([mothers[:, :cut], fathers[:, cut:]]), np.hstack([fathers[:, :cut], mothers[:, cut:]])


@operator("select", suits="bits")
def needs_two_rows(rng, costs, count):
    return np.array([rng.choice(len(costs), 2, replace=False).min() for _ in range(count)])


@operator("breed", suits="bits")
def gives_up_with_none(rng, genomes, *, clock):
    return None if clock.expired else genomes


@operator("mutate", suits="bits")
def fails_at_rate_zero(rng, genomes, *, chance: Probability = 0.5):
    return genomes * int(chance / chance)


@pytest.mark.parametrize(
    ("broken", "complaint"),
    [
        (repeats_a_gene, "valid in, valid out"),
        (repeats_a_gene_in_deaps_style, "valid in, valid out"),
        (invalid_immigrants, "valid in, valid out"),
        (invalid_brood, "valid in, valid out"),
        (invalid_improvement, "valid in, valid out"),
        (makes_nan, "valid in, valid out: it returned a gene that is NaN"),
        (works_in_place, "inputs untouched: it changed its genomes"),
        (sorts_the_costs, "inputs untouched: it changed its costs"),
        (scales_the_data, "inputs untouched: it changed its data"),
        (has_its_own_generator, "same seed, same result"),
        (keeps_state_outside_memory, "same seed, same result"),
        (uses_random, "no global random state: it used `random`"),
        (uses_numpy_random, "no global random state: it used `numpy.random`"),
        (drops_a_row, "shapes and dtypes"),
        (returns_floats, "shapes and dtypes"),
        (has_one_child, "shapes and dtypes"),
        (forgets_the_tuple, "shapes and dtypes"),
        (counts_from_the_end, "shapes and dtypes"),
        (picks_too_few, "shapes and dtypes"),
        (lets_in_too_many, "shapes and dtypes"),
        (forgets_to_return, "shapes and dtypes"),
        (returns_indices, "shapes and dtypes"),
        (remembers_objects, "shapes and dtypes: memory/seen holds Python objects"),
        (changes_constants_quietly, "no stale scores"),
        (needs_two_genes, "no errors at any size: ValueError"),
        (needs_two_rows, "no errors at any size: ValueError"),
        (gives_up_with_none, "clock: expired"),
        (fails_at_rate_zero, "parameters: {'chance': 0.0}"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_broken_operator_is_caught(broken, complaint):
    assert complaint in report(broken)


def test_the_report_shows_the_smallest_genome():
    text = report(repeats_a_gene)
    assert "FAIL  operator repeats_a_gene on permutation" in text
    assert "it made [0 0], but each number below 2 must occur once" in text
    assert text.count("given:") == 1
    assert "chain" not in text


def test_a_broken_neighbour_is_not_held_against_an_operator(install):
    install(operators=[repeats_a_gene])
    check(registry().operators["swap_mutation"], "permutation", examples=30)


def test_a_mistaken_call_is_refused():
    with pytest.raises(PluginError, match="suits permutation, so it cannot be checked on bits"):
        check(repeats_a_gene, "bits")
    with pytest.raises(PluginError, match="label a function with @operator"):
        check(lambda individual: (individual,))


def test_a_fault_that_shows_only_after_another_operator_names_the_chain():
    @operator("mutate", suits="reals")
    def fails_on_a_bound(rng, genomes, *, representation):
        return genomes * (1 / float((representation.high - genomes).min()))

    text = report(fails_on_a_bound, "reals", settings={"size": 8, "low": 0, "high": 1}, examples=400)
    assert "ZeroDivisionError" in text
    assert ", then fails_on_a_bound; this is the turn of fails_on_a_bound" in text


def test_a_fault_that_shows_only_in_the_next_operator_names_the_chain(install):
    @operator("adapt", suits="permutation")
    def reads_a_number(rng, genomes, *, memory):
        float(memory.get("shared", 0))

    @operator("adapt", suits="permutation")
    def writes_a_table(rng, genomes, *, memory):
        memory["shared"] = np.zeros((2, 2))

    install(operators=[reads_a_number])
    text = report(writes_a_table, examples=200)
    assert "chain: writes_a_table, then reads_a_number; this is the turn of reads_a_number" in text


def test_an_operator_that_never_ran_does_not_pass():
    @operator("survive", suits="bits")
    def needs_a_file(rng, costs, count, *, path: str):
        return np.arange(count)

    assert "give a value for path" in report(needs_a_file, examples=1)
