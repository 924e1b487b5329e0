import errno
import json
import math
import multiprocessing
import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import evoframe
from evoframe import DataError, EvoframeError, PluginError, RecipeError, RunFolder, resume, run
from evoframe.engine.checkpoints import folder
from evoframe.engine.checkpoints.folder import LATEST, PREVIOUS, CheckpointWarning
from evoframe.engine.islands import tasks as island_tasks
from long_runs import ISLANDS, SPHERE, essence, noisy_table, sphere


@pytest.fixture
def saving_every_generation(monkeypatch):
    monkeypatch.setattr(folder, "INTERVAL", 0)
    monkeypatch.setattr(folder, "SHARE", math.inf)


def until(generation):
    return {"stop.generations": generation}


def stop_at(generation):
    return lambda progress: progress.generation >= generation


def saved_generation(folder):
    with RunFolder(folder).reopened() as checkpoint:
        return checkpoint.states[0].values["generation"]


@pytest.mark.parametrize("islands", [1, 2])
@pytest.mark.parametrize("recipe", ["default", "ifda-2", "gep", "tree-gp", "genetic-bp-fast"])
def test_a_resumed_fit_equals_an_unbroken_one(recipe, islands, tmp_path):
    overrides = {"population.size": 20, "islands.count": islands, "islands.every": 2, **until(4)}
    settings = {"data": noisy_table(), "overrides": overrides, "seed": 1}
    assert run(recipe, **settings, out=tmp_path, callback=stop_at(2)).generations == 2
    assert essence(resume(tmp_path)) == essence(run(recipe, **settings))


@pytest.mark.parametrize("recipe", [SPHERE, ISLANDS], ids=["alone", "islands"])
@pytest.mark.parametrize(
    ("limit", "short", "long"), [("generations", 10, 21), ("evaluations", 500, 1500), ("stagnation", 1, 3)]
)
def test_an_extended_run_equals_a_longer_one(recipe, limit, short, long, tmp_path):
    recipe = recipe | {"stop": {"generations": None, "tolerance": 0.5, limit: short}}
    run(recipe, seed=1, out=tmp_path)
    longer = essence(run(recipe, seed=1, overrides={f"stop.{limit}": long}))
    assert essence(resume(tmp_path, overrides={f"stop.{limit}": long})) == longer
    assert essence(resume(tmp_path)) == longer, "the new limit is kept"


def test_finishing_and_spawned_generators_leave_no_trace(tmp_path):
    @evoframe.operator("improve")
    def shrink(rng, genomes):
        return genomes * rng.spawn(1)[0].uniform(0.9, 1)

    steps = {"each": {"use": shrink}, "last": {"use": shrink, "stage": "finish"}}
    run(SPHERE | {"operators": steps}, seed=1, overrides=until(10), out=tmp_path)
    again = {"operators.each.use": shrink, "operators.last.use": shrink, **until(20)}
    assert essence(resume(tmp_path, overrides=again)) == essence(run(SPHERE | {"operators": steps}, seed=1))


@pytest.mark.usefixtures("saving_every_generation")
@pytest.mark.parametrize("recipe", [SPHERE, ISLANDS], ids=["alone", "islands"])
def test_a_generation_cut_short_by_ctrl_c_is_not_saved(recipe, tmp_path):
    calls = iter(range(10_000))

    def interrupted(genome):
        if next(calls) == 330:
            signal.raise_signal(signal.SIGINT)
        return sum(genome**2)

    assert run(recipe, fitness=interrupted, seed=1, out=tmp_path).reason == "interrupted"
    assert essence(resume(tmp_path, fitness=interrupted)) == essence(run(recipe, fitness=interrupted, seed=1))


@pytest.mark.usefixtures("saving_every_generation")
def test_islands_resume_from_any_point_of_an_epoch(tmp_path, monkeypatch):
    monkeypatch.setattr(island_tasks, "REPORT_SECONDS", 0)
    copies, write = [], folder.write_atomically
    monkeypatch.setattr(folder, "write_atomically", lambda path, b: copies.append(b) or write(path, b))
    unbroken = essence(run(ISLANDS, seed=1, overrides=until(6), out=tmp_path))
    monkeypatch.undo()
    assert len(copies) > 3 * 6
    for copy in copies[::2]:
        (tmp_path / LATEST).write_bytes(copy)
        assert essence(resume(tmp_path)) == unbroken


def test_max_time_gives_further_seconds(tmp_path):
    def an_hour_passes(progress):
        progress._search.clock._origin -= 3600
        return True

    run(SPHERE, seed=1, out=tmp_path, callback=an_hour_passes)
    result = resume(tmp_path, max_time=60, callback=stop_at(30))
    assert (result.generations, result.reason) == (30, "callback")
    assert result.recipe.stop.time > 3660


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forking makes 50 processes cheap")
@pytest.mark.filterwarnings("error::evoframe.engine.checkpoints.folder.CheckpointWarning", "ignore:.*fork")
@pytest.mark.usefixtures("saving_every_generation")
def test_fifty_kills_at_random_moments(tmp_path):
    def carry_on(pipe):
        resume(tmp_path, callback=lambda progress: pipe.send(progress.generation))

    run(SPHERE, seed=1, overrides=until(10**9), out=tmp_path, callback=stop_at(0))
    forking, reached = multiprocessing.get_context("fork"), [0]
    for delay in np.random.default_rng(0).uniform(0, 0.02, 50):
        listening, speaking = forking.Pipe(duplex=False)
        process = forking.Process(target=carry_on, args=[speaking])
        process.start()
        assert listening.poll(60)
        time.sleep(delay)
        process.kill()
        process.join()
        reached.append(saved_generation(tmp_path))
    assert reached == sorted(reached)
    assert reached[-1] > 0
    end = until(reached[-1] + 3)
    assert essence(resume(tmp_path, overrides=end)) == essence(run(SPHERE, seed=1, overrides=end))
    assert {path.name for path in tmp_path.iterdir()} <= {LATEST, PREVIOUS, ".lock"}


@pytest.mark.usefixtures("saving_every_generation")
def test_a_full_disk_costs_neither_the_run_nor_its_last_checkpoint(tmp_path, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill(progress):
        if progress.generation == 5:
            disk.setattr(os, "fsync", no_space)

    with monkeypatch.context() as disk, pytest.warns(CheckpointWarning, match="No space left"):
        result = run(SPHERE, seed=1, out=tmp_path, callback=fill)
    assert saved_generation(tmp_path) == 5
    assert essence(resume(tmp_path)) == essence(result) == essence(run(SPHERE, seed=1))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-1], lambda b: b[:400] + b"?!" + b[402:]],
    ids=["empty", "half", "last byte", "altered"],
)
def test_a_damaged_checkpoint_gives_way_to_the_one_before(damage, tmp_path):
    unbroken = essence(run(SPHERE, seed=1, out=tmp_path))
    (tmp_path / LATEST).write_bytes(damage((tmp_path / LATEST).read_bytes()))
    with pytest.warns(CheckpointWarning, match="damaged"):
        assert essence(resume(tmp_path)) == unbroken
    for name in (LATEST, PREVIOUS):
        (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(DataError, match="damaged"):
        resume(tmp_path)


def test_a_checkpoint_of_version_1_still_resumes(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "stored" / "checkpoint-1.npz", tmp_path / LATEST)
    result = resume(tmp_path)
    assert (result.generations, result.seed, len(result.population)) == (8, 1, 60)
    assert result.value == pytest.approx(sphere(result.best[None])[0])
    assert result.value == result.history[-1].best
    assert resume(tmp_path, overrides=until(20)).value < result.value


def test_a_later_version_is_refused_and_left_alone(tmp_path):
    run(SPHERE, seed=1, out=tmp_path)
    np.savez(tmp_path / LATEST, header=np.frombuffer(json.dumps({"version": 3}).encode(), np.uint8))
    with pytest.raises(DataError, match="format version 3"):
        resume(tmp_path)
    assert (tmp_path / LATEST).exists()


def test_changed_data_is_refused(tmp_path):
    data = noisy_table()
    run("gep", data, overrides=until(1), out=tmp_path)
    assert resume(tmp_path, noisy_table()).generations == 1
    data.target[3] += 1e-9
    with pytest.raises(DataError, match="data has changed"):
        resume(tmp_path, data)
    (tmp_path / "data.npz").unlink()
    with pytest.raises(DataError, match="has gone"):
        resume(tmp_path)


def test_a_folder_serves_one_run_at_a_time(tmp_path):
    def intrude(progress):
        for second in (
            lambda: resume(tmp_path),
            lambda: run(SPHERE, out=RunFolder(tmp_path, overwrite=True)),
        ):
            with pytest.raises(DataError, match="in use"):
                second()
        return True

    assert run(SPHERE, out=tmp_path, callback=intrude).reason == "callback"


def test_a_run_is_replaced_only_when_asked(tmp_path):
    run(SPHERE, seed=1, out=tmp_path)
    with pytest.raises(DataError, match="already holds a run"):
        run(SPHERE, seed=2, out=tmp_path)
    assert resume(tmp_path).seed == 1
    run(SPHERE, seed=2, out=RunFolder(tmp_path, overwrite=True))
    assert resume(tmp_path).seed == 2


def test_a_run_that_never_started_leaves_its_folder_free(tmp_path):
    with pytest.raises(PluginError):
        run(SPHERE, fitness=lambda genome: None, out=tmp_path)
    with pytest.raises(DataError, match="no checkpoint"):
        resume(tmp_path)
    assert run(SPHERE, out=tmp_path).generations == 20


def test_only_the_stops_can_change(tmp_path):
    run(SPHERE, seed=1, out=tmp_path)
    with pytest.raises(RecipeError, match=r"population\.size: a resumed run keeps its recipe"):
        resume(tmp_path, overrides={"population.size": 30})
    assert resume(tmp_path, overrides={"population.size": 20}).generations == 20


def test_objects_that_no_name_leads_back_to_are_asked_for(tmp_path):
    # Its name leads to NumPy's unlabelled function, which would be minimised.
    labelled = evoframe.fitness(batch=False, maximise=True)(np.sum)
    result = run(SPHERE, fitness=labelled, seed=1, out=tmp_path)
    with pytest.raises(RecipeError, match=r"give them again.*'fitness\.use'"):
        resume(tmp_path)
    assert essence(resume(tmp_path, fitness=labelled)) == essence(result)


def test_what_a_checkpoint_cannot_hold_is_refused_at_once(tmp_path):
    class Words(evoframe.Representation):
        name = "words"

        def sample(self, rng, count, memory):
            return np.full(count, "word", dtype=object)

    recipe = {"representation": {"use": Words}, "fitness": {"use": len}, "stop": {"generations": 1}}
    with pytest.raises(PluginError, match="pack and unpack"):
        run(recipe, out=tmp_path)
    with pytest.raises(EvoframeError, match="cannot carry a built toolbox"):
        run(evoframe.build_toolbox(SPHERE), out=tmp_path)
