"""Long runs: the gain from a second core, the cost of checkpoints and migration, stopping, and memory.

python tests/benchmarks/scaling.py cores | checkpoints | stopping | migration | memory [RECIPE ...]
"""

import argparse
import os
import pickle
import signal
import tempfile
import threading
import time

import numpy as np
import psutil

import evoframe
from evoframe.engine.parallel.pool import WorkerPool

RECIPES = ["default", "ifda-1", "gep", "genetic-bp"]


def table(rows):
    """Noisy, so that no run ends by being exact."""
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (rows, 5))
    y = X[:, 0] * np.sin(X[:, 1] * X[:, 2]) + np.exp(-X[:, 3] * X[:, 4])
    return evoframe.Dataset.of(X, y + rng.normal(0, 0.1, rows))


def timed(function, *arguments, **keywords):
    started = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - started


def exactly(generations):
    return {"stop.generations": generations, "stop.stagnation": None}


def warm_up(recipe):
    """Compile or load the kernels, those for large tables too."""
    for rows in (1000, 100_000):
        evoframe.run(recipe, table(rows), max_time=1, seed=0)


def generations_a_second(recipe, data):
    warm_up(recipe)
    result = evoframe.run(recipe, data, max_time=1, seed=0)
    return result.generations / result.seconds


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def cores(recipes, seconds=30):
    """Wall time for the same work, the workers' start included."""
    heading("Work", "One job, s", "Two jobs, s", "Gain", "Same result")
    data = table(1000)
    for recipe in recipes:
        work = generations_a_second(recipe, data) * seconds
        islands = {"islands.count": 4, **exactly(round(work / 4))}

        def on_islands(n_jobs, recipe=recipe, islands=islands):
            return evoframe.run(recipe, data, overrides=islands, seed=0, n_jobs=n_jobs).value

        def compared(n_jobs, recipe=recipe, work=work):
            runs = evoframe.compare(
                [recipe], [data], seeds=40, overrides=exactly(round(work / 40)), n_jobs=n_jobs
            )
            return [run["value"] for run in runs.rows]

        for name, job in (("4 islands", on_islands), ("`compare`, 40 runs", compared)):
            (first, one), (second, two) = timed(job, 1), timed(job, 2)
            row(f"`{recipe}`, {name}", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x", first == second)


def checkpoints(recipes, seconds=8):
    """The time spent in the run's folder, from its first write to its last, as a share of the run."""

    class Timed(evoframe.RunFolder):
        seconds = 0.0

        def begin(self, search):
            self.seconds += timed(super().begin, search)[1]

        def offer(self, search, last=False):
            self.seconds += timed(super().offer, search, last)[1]

    heading("Recipe", "Rows", "Checkpoint, kB", "Share of the time")
    for recipe in recipes:
        warm_up(recipe)
        for rows in (1000, 1_000_000):
            with tempfile.TemporaryDirectory(dir=".") as path:
                folder = Timed(path)
                _, whole = timed(evoframe.run, recipe, table(rows), max_time=seconds, seed=0, out=folder)
                size = (folder.path / "checkpoint.npz").stat().st_size
            row(f"`{recipe}`", f"{rows:,}", f"{size / 1e3:.0f}", f"{folder.seconds / whole:.2%}")


def stopping(recipes, seconds=2):
    heading("Recipe", "Rows", "Islands and jobs", f"Past a limit of {seconds} s, s", "After Ctrl-C, s")
    for recipe in recipes:
        warm_up(recipe)
        for rows, jobs in ((1000, 1), (1000, 2), (1_000_000, 1), (1_000_000, 2)):
            settings = {"data": table(rows), "overrides": {"islands.count": jobs}, "n_jobs": jobs, "seed": 0}
            _, limited = timed(evoframe.run, recipe, max_time=seconds, **settings)
            threading.Timer(seconds, os.kill, [os.getpid(), signal.SIGINT]).start()
            _, interrupted = timed(evoframe.run, recipe, max_time=600, **settings)
            row(f"`{recipe}`", f"{rows:,}", jobs, f"{limited - seconds:+.2f}", f"{interrupted - seconds:.2f}")


def migration(recipes, count=4, epochs=15):
    """What sending an island to a Dask worker and back costs, beside the worker's computing."""
    from distributed import Client, LocalCluster, get_task_stream

    heading(
        "Recipe",
        "Each way, kB",
        "Round trip, ms",
        "Of that in client and scheduler, ms",
        "The worker's task, ms",
    )
    sizes, submit, times = [], WorkerPool._submit, []
    WorkerPool._submit = lambda pool, task: sizes.append(len(pickle.dumps(task))) or submit(pool, task)

    def watch(progress):
        times.append((time.perf_counter(), time.process_time()))

    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    data, overrides = table(1000), {"islands.count": count, "islands.every": 1, **exactly(epochs)}
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        for recipe in recipes:
            with get_task_stream(client) as stream:
                evoframe.run(recipe, data, overrides=overrides, seed=0, executor=client, callback=watch)
            # The last ten epochs, by when every kernel is loaded.
            spans = [span for task in stream.data[-10 * count :] for span in task["startstops"]]
            computing = (
                1000 * sum(s["stop"] - s["start"] for s in spans if s["action"] == "compute") / (10 * count)
            )
            whole, here = 1000 * np.subtract(times[-1], times[-11]) / (10 * count)
            row(
                f"`{recipe}`",
                f"{sizes[-1] / 1e3:.0f}",
                *(f"{ms:.1f}" for ms in (whole - computing, here, computing)),
            )


def memory(recipes, seconds=600):
    heading("Recipe", "Minute", "Generation", "Resident memory, MB")
    for recipe in recipes:
        minutes = set()

        def watch(progress, recipe=recipe, minutes=minutes):
            if (minute := int((progress.seconds + 1) // 60)) not in minutes:
                minutes.add(minute)
                resident = psutil.Process().memory_info().rss
                row(f"`{recipe}`", minute, f"{progress.generation:,}", f"{resident / 1e6:.1f}")
            return progress.seconds >= seconds

        with tempfile.TemporaryDirectory() as folder:
            evoframe.run(recipe, table(1000), overrides=exactly(None), seed=0, out=folder, callback=watch)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cores, checkpoints, stopping, migration, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("recipes", nargs="*", default=RECIPES)
    given = parser.parse_args()
    parts[given.part](given.recipes)
