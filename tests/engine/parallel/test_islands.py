import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import evoframe
from evoframe import PluginError, RecipeError, run
from evoframe.engine.islands import tasks as island_tasks
from evoframe.engine.parallel.processes import Processes
from long_runs import ISLANDS, SPHERE, all_end, essence, killing, noisy_table, sphere


@pytest.fixture(scope="module")
def processes():
    with Processes(2) as pool:
        yield pool


def by_island(result):
    return np.split(result.population.genomes, result.recipe.islands.count)


def test_one_seed_gives_one_result_wherever_it_runs(processes):
    here = essence(run(ISLANDS, seed=1))
    assert here != essence(run(ISLANDS, seed=2))
    with ThreadPoolExecutor(3) as threads:
        for where in ({"n_jobs": 2}, {"n_jobs": 4}, {"executor": threads}, {"executor": processes}):
            assert essence(run(ISLANDS, seed=1, **where)) == here


@pytest.mark.parametrize("recipe", ["default", "ifda-2"])
def test_so_does_a_fit(recipe, processes):
    overrides = {"islands.count": 3, "islands.every": 2, "population.size": 20, "stop.generations": 5}
    settings = {"data": noisy_table(), "overrides": overrides, "seed": 1}
    assert essence(run(recipe, **settings, executor=processes)) == essence(run(recipe, **settings))


def test_local_workers_take_over_and_are_gone_afterwards(tmp_path):
    parent = os.getpid()

    @evoframe.fitness()
    def signed(genomes):
        if os.getpid() != parent:
            (tmp_path / str(os.getpid())).touch()
        return sphere(genomes)

    endless = {"stop.generations": None, "stop.time": 120}
    result = run(
        ISLANDS,
        fitness=signed,
        overrides=endless,
        seed=1,
        n_jobs=2,
        callback=lambda _: any(tmp_path.iterdir()),
    )
    assert result.reason == "callback"
    assert all_end([int(path.name) for path in tmp_path.iterdir()])
    alone = run(ISLANDS, overrides=endless, seed=1, callback=lambda p: p.generation == result.generations)
    assert essence(alone) == essence(result)


def test_a_killed_worker_does_not_change_the_result(processes, tmp_path):
    overrides, marker = killing(tmp_path)
    assert essence(run(ISLANDS, overrides=overrides, seed=1, executor=processes)) == essence(
        run(ISLANDS, seed=1)
    )
    assert marker.exists()


def test_how_often_an_island_reports_does_not_change_the_result(monkeypatch):
    whole = essence(run(ISLANDS, seed=1))
    monkeypatch.setattr(island_tasks, "REPORT_SECONDS", 0)
    assert essence(run(ISLANDS, seed=1)) == whole


@pytest.mark.parametrize(("migrants", "shared"), [(0, 0), (3, 3)])
def test_the_best_are_copied_to_a_neighbour(migrants, shared):
    still = {"operators.mate": False, "operators.mutate": False, "operators.select": False}
    overrides = {**still, "population.parents_compete": False, "stop.generations": 2}
    islands = {"count": 2, "every": 1, "migrants": migrants}
    first, second = by_island(run(SPHERE | {"islands": islands}, overrides=overrides, seed=1))
    common = {*map(bytes, first)} & {*map(bytes, second)}
    assert len(common) == 2 * shared


def test_the_result_covers_every_island():
    result = run(ISLANDS, seed=1)
    assert len(result.population) == 60
    assert result.population.costs[:, 0] == pytest.approx(sphere(result.population.genomes))
    assert result.value == result.population.costs.min() == result.history[-1].best
    assert [record.generation for record in result.history] == [0, 4, 8, 12, 16, 20]


def test_archives_are_merged():
    class Tally(evoframe.Problem):
        def observe(self, phenotypes, costs, memory):
            memory["seen"] = memory.get("seen", np.array(0)) + len(costs)

        def absorb(self, memory, other):
            memory["seen"] = memory["seen"] + other["seen"]

        def describe(self, memory):
            return str(memory["seen"])

    class Tallied(evoframe.load_recipe(SPHERE).representation.part):
        problem_type = Tally

    seen = []
    recipe = ISLANDS | {"representation": {**SPHERE["representation"], "use": Tallied}}
    run(
        recipe,
        seed=1,
        callback=lambda progress: seen.append((int(progress.describe()), progress.evaluations)),
    )
    assert len(seen) == 6
    assert all(tally == evaluations for tally, evaluations in seen)


def test_limits_apply_to_the_islands_together():
    def stopped(**stop):
        return run(ISLANDS | {"stop": {"generations": None, **stop}}, seed=1)

    assert stopped(generations=6).generations == 6
    assert 900 <= stopped(evaluations=900).evaluations < 900 + 3 * 22
    assert stopped(target=0.5).value <= 0.5
    assert stopped(stagnation=8, tolerance=1e9).generations == 8


def test_a_time_limit_does_not_wait_for_a_stuck_worker(processes, tmp_path):
    parent, release = os.getpid(), tmp_path / "release"

    def stuck_abroad(genome):
        while os.getpid() != parent and not release.exists():
            time.sleep(0.01)
        return sum(genome**2)

    result = run(ISLANDS, fitness=stuck_abroad, max_time=0.2, seed=1, executor=processes)
    release.touch()
    assert result.reason == "time"
    assert result.value == sum(result.best**2)


def test_ctrl_c_gives_the_best_so_far(processes):
    def interrupt(progress):
        if progress.generation == 8:
            signal.raise_signal(signal.SIGINT)

    result = run(ISLANDS, seed=1, executor=processes, callback=interrupt)
    assert result.reason == "interrupted"
    assert result.value == run(ISLANDS, seed=1, overrides={"stop.generations": 8}).value


def test_a_workers_error_reaches_the_caller(processes):
    parent = os.getpid()
    with pytest.raises(PluginError, match="must return a number"):
        run(ISLANDS, fitness=lambda genome: 1.0 if os.getpid() == parent else None, executor=processes)


def test_any_executor_is_sent_the_data_only_until_it_has_it():
    class Counting(ThreadPoolExecutor):
        setups = 0

        def submit(self, function, job, task, setup):
            self.setups += setup is not None
            return super().submit(function, job, task, setup)

    with Counting(1) as executor:
        run(ISLANDS, seed=1, executor=executor)
    assert executor.setups <= 3


def test_mistakes_are_refused():
    with pytest.raises(RecipeError, match="did you mean 'migrants'"):
        run(ISLANDS, overrides={"islands.migrant": 1})
    with pytest.raises(RecipeError, match="whole population"):
        run(ISLANDS, overrides={"islands.migrants": 20})
    with pytest.raises(RecipeError, match=r"islands\.count"):
        run(SPHERE, executor=ThreadPoolExecutor())
