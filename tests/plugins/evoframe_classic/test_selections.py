from itertools import permutations

import numpy as np
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from evoframe.engine.bridge.individuals import Individual, Score
from evoframe_classic import selections
from evoframe_classic.pareto import pareto_fronts, standings

FAVOURING = [
    getattr(selections, name)
    for name in ("tournament", "roulette", "universal", "rank_roulette", "geometric")
]


def shares(select, costs, count=40_000, **parameters):
    picks = select(np.random.default_rng(0), np.array(costs, float)[:, None], count, **parameters)
    assert picks.shape == (count,)
    return np.bincount(picks, minlength=len(costs)) / count


@pytest.mark.parametrize(
    ("select", "parameters", "weights"),
    [
        (selections.rank_roulette, {}, [2, 3, 1]),
        (selections.roulette, {}, [1 / 11, 1 / 2, 1 / 101]),
        (selections.universal, {}, [1 / 11, 1 / 2, 1 / 101]),
        (selections.geometric, {"q": 0.5}, [2, 4, 1]),
        (selections.tournament, {"size": 2}, [3, 5, 1]),
        (selections.at_random, {}, [1, 1, 1]),
    ],
)
def test_shares_of_the_wheel(select, parameters, weights):
    expected = np.array(weights) / sum(weights)
    assert shares(select, [10, 1, 100], **parameters) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("select", FAVOURING)
def test_the_better_are_likelier_whatever_the_costs(select):
    for costs in permutations([np.nan, 3, 0.5, np.inf]):
        assert costs[shares(select, costs, 10_000).argmax()] == 0.5
    assert shares(select, [-1, -100, -10]).argmax() == 1
    assert shares(select, [0, 0, 0]).all()
    assert shares(select, [np.inf, np.inf]).all()


@given(arrays(float, st.tuples(st.integers(1, 25), st.integers(2, 4)), elements=st.integers(0, 4)))
def test_a_row_is_one_front_behind_the_last_that_beats_it(costs):
    fronts = pareto_fronts(costs)
    for row, own in enumerate(costs):
        beats = (costs <= own).all(axis=1) & ((costs < own).any(axis=1) | (np.arange(len(costs)) < row))
        assert fronts[row] == 1 + fronts[beats].max(initial=-1)


@pytest.mark.parametrize("objectives", [2, 3])
def test_nsga2_keeps_whom_deap_keeps(objectives):
    costs = np.random.default_rng(1).random((80, objectives))
    individuals = [Individual([row]) for row in range(len(costs))]
    for individual, values in zip(individuals, costs, strict=True):
        individual.fitness = Score([-1.0] * objectives, tuple(values))
    expected = {individual[0] for individual in tools.selNSGA2(individuals, 40)}
    assert set(selections.nsga2(None, costs, 40)) == expected


def test_invalid_rows_stand_last_among_several_objectives():
    costs = np.array([[np.nan, np.nan], [1, 2], [np.inf, np.inf], [2, 1]])
    assert set(standings(costs)[:2]) == {1, 3}
