"""One real scheduler and two worker processes on loopback serve all these tests."""

import json
import threading

import pytest
from click.testing import CliRunner

import evoframe
from evoframe import EvoframeError, PluginError, compare, run
from evoframe.cli import main
from evoframe.engine.parallel import worker
from evoframe.registry import registry
from long_runs import ISLANDS, SPHERE, essence, killing, sphere

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_result_is_the_local_one_and_no_task_carries_the_data(client, monkeypatch):
    from distributed.cfexecutor import ClientExecutor

    carried, submit = [], ClientExecutor.submit
    monkeypatch.setattr(ClientExecutor, "submit", lambda *given: carried.append(given[-1]) or submit(*given))
    assert essence(run(ISLANDS, seed=1, executor=client)) == essence(run(ISLANDS, seed=1))
    assert len(carried) >= 18  # more if the machine is so busy that an epoch is long
    assert not any(carried)
    assert set(client.run(lambda: len(worker._jobs)).values()) == {0}


def test_fit_takes_an_address(client, tmp_path):
    (table := tmp_path / "table.csv").write_text("x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.7\n5,10.4\n")
    command = ["fit", str(table), "--recipe", "ifda-1", "--seed", "1", "--json"]
    command += ["--set", "islands.count=2", "--set", "stop.generations=30"]
    here, there = (
        json.loads(CliRunner().invoke(main, command + where).stdout)
        for where in ([], ["--scheduler", client.scheduler.address])
    )
    assert here | {"seconds": 0} == there | {"seconds": 0}


def test_compare_gives_the_local_values(client):
    here, there = (compare([SPHERE], [sphere], seeds=4, executor=where).rows for where in (None, client))
    assert [row["value"] for row in here] == [row["value"] for row in there]


def test_a_worker_that_lacks_a_plugin_is_named(client):
    class Plugin:
        @evoframe.hookimpl
        def evoframe_fitnesses(self):
            return {"bowl": sphere}

    registry().register("pottery", Plugin())
    try:
        lacking = r"worker \S+ \(process \d+\) lacks the plugin .*'pottery'"
        with pytest.raises(PluginError, match=lacking):
            run(ISLANDS, fitness="bowl", executor=client)
        with pytest.raises(PluginError, match=lacking):
            compare([SPHERE], [evoframe.Case(fitness="bowl")], executor=client)
    finally:
        registry.cache_clear()


def test_a_killed_worker_does_not_change_the_result(client, tmp_path):
    overrides, marker = killing(tmp_path)
    assert essence(run(ISLANDS, overrides=overrides, seed=1, executor=client)) == essence(
        run(ISLANDS, seed=1)
    )
    assert marker.exists()


@pytest.mark.parametrize("waiting", [False, True], ids=["between tasks", "during a task"])
def test_closing_the_client_ends_the_run_with_its_cause(client, tmp_path, waiting):
    own = distributed.Client(client.scheduler.address, set_as_default=False)

    def close(progress):
        if progress.generation == 4:
            threading.Timer(0.02, own.close).start() if waiting else own.close()

    with pytest.raises(EvoframeError, match="the Dask client was closed"):
        run(
            ISLANDS, overrides={"stop.generations": 10**6}, seed=1, executor=own, callback=close, out=tmp_path
        )
    resumed = evoframe.resume(tmp_path, overrides={"stop.generations": 100})
    assert essence(resumed) == essence(run(ISLANDS, overrides={"stop.generations": 100}, seed=1))
    with pytest.raises(EvoframeError, match="the Dask client was closed"):
        run(ISLANDS, executor=own)


def test_what_is_no_cluster_is_refused():
    with pytest.raises(EvoframeError, match="cannot reach a Dask scheduler"):
        run(ISLANDS, executor="nonsense://127.0.0.1")
    with pytest.raises(EvoframeError, match="must be an Executor"):
        run(ISLANDS, executor=4)
