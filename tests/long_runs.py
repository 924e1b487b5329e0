"""What the tests of checkpoints, islands and experiments share. Workers import it too."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import psutil

import evoframe


@evoframe.fitness()
def sphere(genomes):
    return np.square(genomes).sum(axis=1)


@evoframe.fitness()
def sphere_that_kills_a_worker(genomes, *, parent: int, marker: Path):
    """The first worker to get near the optimum dies."""
    if os.getpid() != parent and sphere(genomes).min() < 5 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    return sphere(genomes)


SPHERE = {
    "extends": "reals",
    "representation": {"size": 8, "low": -5, "high": 5},
    "fitness": {"use": sphere},
    "population": {"size": 20},
    "stop": {"generations": 20},
}
ISLANDS = SPHERE | {"islands": {"count": 3, "every": 4}}


def killing(folder):
    """Overrides under which one worker is killed, and the file that shows it was."""
    marker = folder / "killed"
    settings = {"use": sphere_that_kills_a_worker, "parent": os.getpid(), "marker": marker}
    return {"fitness": settings}, marker


def all_end(pids):
    """Workers are killed in the background if one is still starting, so they may need a moment."""
    for _ in range(6000):
        if not any(map(psutil.pid_exists, pids)):
            return True
        time.sleep(0.01)
    return False


def noisy_table(rows=30):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (rows, 2))
    return evoframe.Dataset.of(X, X[:, 0] ** 2 / (1 + X[:, 1]) + rng.normal(0, 0.05, rows))


def essence(result):
    """All of a result that a seed fixes."""
    model = result.model and result.model.to_json()
    history = [record._replace(seconds=0) for record in result.history]
    genomes = result.population.genomes
    population = len(genomes) if genomes.dtype.hasobject else genomes.tobytes()
    counts = result.reason, result.generations, result.evaluations
    return model, history, population, result.population.costs.tolist(), result.value, counts
