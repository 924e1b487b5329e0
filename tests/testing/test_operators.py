"""What the checks give to an operator that is sound."""

import itertools
import random
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import Field

from evoframe import Count, RecipeError, fitness, operator
from evoframe.testing import ContractError, check


def test_deaps_style_may_edit_in_place_and_use_the_global_generator():
    calls = []

    @operator("mutate", suits="permutation", batch=False)
    def shuffle(individual):
        calls.append(len(individual))
        random.shuffle(individual)
        return (individual,)

    check(shuffle, examples=10)
    assert 1 in calls
    assert max(calls) > 1


type Share = Annotated[float, Field(gt=0, lt=1)]


def test_parameters_are_drawn_only_where_their_type_gives_limits():
    seen = []

    @operator("survive", suits="bits")
    def spy(
        rng,
        costs,
        count,
        *,
        size: Count,
        share: Share | None = None,
        mode: Literal["a", "b"] = "a",
        bare: float = 2.5,
        given: Count = 1,
    ):
        if size == 2:
            raise RecipeError("not two")
        seen.append((size, share, mode, bare, given))
        return np.arange(count)

    check(spy, parameters={"given": 77})
    sizes, shares, modes, bare, given = map(set, zip(*seen, strict=True))
    assert len(sizes) > 2
    assert min(sizes) == 1
    assert len(shares) > 2
    assert all(0 < share < 1 for share in shares - {None})
    assert (modes, bare, given) == ({"a", "b"}, {2.5}, {77})


def test_an_operator_is_checked_on_every_representation_that_it_suits():
    seen = set()

    @operator("mutate", suits="vector")
    def spy(rng, genomes, *, representation):
        seen.add(representation.name)
        return genomes

    check(spy, examples=1)
    assert seen >= {"reals", "integers", "bits"}
    assert "permutation" not in seen


@operator("adapt", suits="reals")
def note_the_centre(rng, genomes, *, memory, generation):
    if generation == 0:
        memory["centre"] = genomes.mean(axis=0)


@operator("mutate", suits="reals")
def scatter_round_the_centre(rng, genomes, *, memory):
    return memory["centre"] + rng.normal(size=genomes.shape)


def test_one_operator_may_read_what_another_leaves_in_memory():
    check(scatter_round_the_centre, "reals", examples=5)
    with pytest.raises(ContractError, match=r"(?s)KeyError: 'center'.*declare it"):
        check(operator("adapt")(lambda rng, genomes, *, memory: memory["center"]), "reals", examples=1)


def test_declared_traits_and_memory_are_there_and_are_checked():
    hidden = itertools.count()

    def drift(step):
        @operator("mutate", traits={"velocity": np.zeros_like}, memory={"gain": 2.0})
        def move(rng, genomes, *, traits, memory, slots, errors):
            assert len(slots) == len(errors) == len(genomes)
            traits["velocity"] += memory["gain"] * step()
            return genomes

        return move

    check(drift(lambda: 1), "reals", examples=5)
    with pytest.raises(ContractError, match="same seed, same result"):
        check(drift(lambda: next(hidden)), "reals", examples=1)


def test_a_fitness_may_draw_from_its_rng():
    check(fitness()(lambda genomes, rng: rng.random(len(genomes))), "bits", examples=3)
