"""Long runs: the cost of checkpoints and of migration on a cluster, and what a second core gains.

python tests/benchmarks/scaling.py checkpoints | migration | cores [RECIPE ...]
"""

import argparse
import pickle
import tempfile
import time

import numpy as np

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


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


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


def cores(recipes):
    """The same generations on one job and on two: for a noisy table, and an exact law that stays hidden."""
    X = np.random.default_rng(0).uniform(1, 3, (500, 4))
    hidden = np.log(X[:, 0] + np.sin(X[:, 1] + np.exp(X[:, 2] / (X[:, 0] + np.tanh(X[:, 3] * X[:, 1])))) + 1)
    for recipe in recipes:
        warm_up(recipe)
        for name, data in {"noisy": table(1000), "exact": evoframe.Dataset.of(X, hidden)}.items():
            settings = {"seed": 0, "overrides": exactly(30)}
            (one, alone), (two, shared) = (
                timed(evoframe.run, recipe, data, n_jobs=n, **settings) for n in (1, 2)
            )
            same = "the same result" if str(one.model) == str(two.model) else "ANOTHER RESULT"
            row(f"`{recipe}`", name, f"{alone:.1f} s", f"{shared:.1f} s", f"{alone / shared:.2f}x", same)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (checkpoints, migration, cores)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("recipes", nargs="*", default=RECIPES)
    given = parser.parse_args()
    parts[given.part](given.recipes)
