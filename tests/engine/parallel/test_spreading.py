import os
import pickle
import threading
from itertools import chain, repeat

import numpy as np
import pytest

import evoframe
from evoframe.engine.parallel import spreading
from evoframe.engine.parallel.pickling import pickled
from long_runs import all_end

OVERRIDES = {"representation": {"size": 3, "low": -1, "high": 1}, "population.size": 6, "stop.generations": 3}


@pytest.fixture
def always_worth_it(monkeypatch):
    for name, value in {
        "WORTH_SENDING": 0,
        "WORTH_STARTING": 0,
        "WORTH_WAITING": 0,
        "PATIENCE": 1000,
    }.items():
        monkeypatch.setattr(spreading, name, value)


def run(function, n_jobs, **overrides):
    return evoframe.run("reals", fitness=function, overrides=OVERRIDES | overrides, n_jobs=n_jobs, seed=0)


@pytest.mark.parametrize("batch", [False, True])
def test_a_local_function_gives_the_same_result_on_processes_that_then_end(always_worth_it, tmp_path, batch):
    def sphere(x):
        (tmp_path / str(os.getpid())).touch()
        return (x * x).sum(axis=-1)

    alone, spread = (run(sphere, n_jobs, fitness={"batch": batch}) for n_jobs in (1, 2))
    assert np.array_equal(spread.population.genomes, alone.population.genomes)
    others = {int(path.name) for path in tmp_path.iterdir()} - {os.getpid()}
    assert others
    assert all_end(others)


def test_a_function_travels_with_the_lazy_imports_that_it_has_not_used_yet():
    script = {"__name__": "__main__"}
    exec("lazy import math\nlazy from math import pi\ndef area(r): return pi * math.pow(r, 2)", script)
    assert pickle.loads(pickled(script["area"]))(2) == 4 * np.pi


def test_a_quick_function_starts_no_process_even_after_a_stall(monkeypatch):
    seconds = chain([0.1], repeat(0.001))
    monkeypatch.setattr(spreading, "Processes", None)
    monkeypatch.setattr(spreading, "_timed", lambda function, rows: (function(rows), next(seconds)))
    assert run(sum, 2).value == run(sum, 1).value


def test_a_function_that_cannot_travel_runs_here_with_a_warning(always_worth_it):
    lock = threading.Lock()

    def guarded(x):
        with lock:
            return sum(x)

    with pytest.warns(UserWarning, match="cannot be sent to other processes"):
        assert run(guarded, 2).value == run(sum, 1).value


def test_a_map_of_ones_own_is_kept(always_worth_it):
    toolbox, calls = evoframe.build_toolbox("reals", fitness=sum, overrides=OVERRIDES, n_jobs=2), []
    toolbox.register("map", lambda function, rows: calls.extend(rows) or map(function, rows))
    assert evoframe.run(toolbox).evaluations == len(calls)
