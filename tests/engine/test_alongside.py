"""A breeding operator that works on a thread, beside those that come before it."""

import threading

import numpy as np
import pytest

from evoframe import RecipeError, operator, run

GENES = {"size": 3, "low": -1, "high": 1}


def sphere(genes):
    return float(np.sum(np.square(genes)))


@operator("breed", memory={"turns": 0})
def count_turns(rng, genomes, *, memory):
    memory["turns"] += 1
    return genomes[:1] * rng.random()


def run_with(second, n_jobs, first=count_turns):
    operators = {"first": {"use": first}, "second": {"use": second, "alongside": True}}
    overrides = {"operators": operators, "stop.generations": 3, "representation": GENES}
    return run("reals", fitness=sphere, overrides=overrides, seed=0, n_jobs=n_jobs)


def test_it_sees_the_memory_as_breeding_began_and_gives_one_result_on_any_number_of_cores():
    seen = []

    @operator("breed")
    def shrink(rng, genomes, *, memory):
        seen.append(int(memory["turns"]))
        memory["turns"] += 100
        return genomes[:2] * rng.random() / 100

    one, two = run_with(shrink, 1), run_with(shrink, 2)
    assert seen == [0, 1, 2] * 2
    np.testing.assert_array_equal(one.population.genomes, two.population.genomes)
    assert one.population.costs.min() < 1e-3


def test_it_works_while_an_earlier_operator_does():
    meeting = threading.Barrier(2, timeout=30)

    @operator("breed")
    def meet(rng, genomes):
        meeting.wait()
        return genomes[:0]

    assert run_with(meet, 2, first=meet).generations == 3


def test_it_is_called_off_when_an_earlier_operator_fails():
    @operator("breed")
    def fail(rng, genomes):
        raise ValueError("no children")

    @operator("breed")
    def wait_for_the_clock(rng, genomes, *, clock):
        while not clock.expired:
            pass
        return genomes[:0]

    with pytest.raises(ValueError, match="no children"):
        run_with(wait_for_the_clock, 2, first=fail)


def test_only_breeding_can_run_alongside():
    with pytest.raises(RecipeError, match="alongside: that is for the role 'breed'"):
        run("reals", fitness=sphere, overrides={"operators.select.alongside": True, "representation": GENES})
