import signal
import time

import pytest
from deap.tools import Logbook

from engine_examples import run_sphere, sphere
from evoframe import RecipeError
from evoframe.engine import search, stopping

ENDLESS = {"stop.generations": False}


class Recorder:
    """A fitness that keeps its values, and calls `act` on one of its calls."""

    def __init__(self, at_call=None, act=None):
        self.values, self.at_call, self.act = [], at_call, act

    def __call__(self, genome):
        if len(self.values) == self.at_call:
            self.at_call = None
            self.act()
        self.values.append(float(sphere(genome[None])[0]))
        return self.values[-1]


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("generations", [0, 1, 7])
def test_generations(generations):
    result = run_sphere({"stop.generations": generations})
    assert (result.reason, result.generations) == ("generations", generations)
    assert result.evaluations == 20 + 19 * generations  # the elite is not scored again


def test_evaluations_end_the_generation_that_reaches_them():
    recorder = Recorder()
    result = run_sphere({**ENDLESS, "stop.evaluations": 50}, fitness=recorder)
    assert (result.reason, result.evaluations, len(recorder.values)) == ("evaluations", 58, 58)


def test_stagnation():
    result = run_sphere({**ENDLESS, "stop.stagnation": 4})
    best = result.logbook.select("best")
    assert result.reason == "stagnation"
    assert best[-6] > best[-5] == best[-1]


def test_a_gain_within_the_tolerance_counts_as_stagnation():
    assert run_sphere({**ENDLESS, "stop": {"stagnation": 4, "tolerance": 1e3}}).generations == 4


@pytest.mark.parametrize(("maximise", "target"), [(False, 0.5), (True, 90)])
def test_target(maximise, target):
    result = run_sphere({**ENDLESS, "stop.target": target, "fitness.maximise": maximise})
    *_, before, last = result.logbook.select("best")
    assert result.reason == "target"
    assert before < target <= last if maximise else before > target >= last


def test_a_time_limit_replaces_the_work_limits():
    assert run_sphere({"stop.tolerance": 0}, max_time=0.02).reason == "time"


def test_time_cuts_a_slow_generation_short_and_keeps_the_best():
    recorder = Recorder(at_call=0, act=lambda: time.sleep(0.03))
    result = run_sphere(fitness=recorder, max_time=0.02)
    assert (result.reason, result.generations) == ("time", 0)
    assert result.evaluations == len(recorder.values) < 20
    assert result.value == min(recorder.values)


def test_a_callback_sees_every_generation_and_can_stop_the_run():
    seen = []
    result = run_sphere(ENDLESS, callback=lambda progress: seen.append(progress.best) or len(seen) == 4)
    assert (result.reason, result.generations, result.value) == ("callback", 3, seen[-1])


@pytest.mark.parametrize("at_call", [0, 10, 70])
def test_ctrl_c_keeps_the_best_so_far(at_call):
    recorder = Recorder(at_call, press_ctrl_c)
    result = run_sphere({"stop.generations": 1000}, fitness=recorder)
    assert (result.reason, result.value) == ("interrupted", min(recorder.values))
    assert len(recorder.values) <= at_call + 20


def test_a_second_ctrl_c_breaks_into_the_fitness_and_keeps_the_best_of_whole_batches():
    recorder = Recorder(70, lambda: (press_ctrl_c(), press_ctrl_c()))
    result = run_sphere(fitness=recorder)
    assert (result.reason, len(recorder.values), result.value) == (
        "interrupted",
        70,
        min(recorder.values[:58]),
    )


def test_a_run_that_nothing_would_end_is_refused():
    with pytest.raises(RecipeError, match="set generations, evaluations"):
        run_sphere(ENDLESS)


@pytest.mark.parametrize("limit", [{"stop.evaluations": 500}, {"stop.target": -1}])
@pytest.mark.parametrize("islands", [1, 2])
def test_a_run_that_makes_nothing_new_ends(monkeypatch, limit, islands):
    monkeypatch.setattr(stopping, "MAX_IDLE", 40)
    result = run_sphere(
        {**ENDLESS, **limit, "operators.mutate": False, "islands": {"count": islands, "migrants": 0}}
    )
    assert (result.reason, result.generations, result.evaluations > 0) == ("stagnation", 40, True)


def test_history_is_a_deap_logbook():
    logbook = run_sphere().logbook
    assert isinstance(logbook, Logbook)
    assert logbook.select("gen") == list(range(11))
    assert logbook.select("best") == sorted(logbook.select("best"), reverse=True)


def test_a_long_history_is_thinned_evenly_and_keeps_both_ends(monkeypatch):
    monkeypatch.setattr(search, "MAX_RECORDS", 10)
    assert run_sphere({"stop.generations": 101}).logbook.select("gen") == [*range(0, 101, 16), 101]
