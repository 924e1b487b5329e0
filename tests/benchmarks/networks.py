"""The genetic-BP recipes against scikit-learn's MLPRegressor, restarted for the same CPU time.

python tests/benchmarks/networks.py surface
python tests/benchmarks/networks.py ablation
python tests/benchmarks/networks.py tables FOLDER [--only NAME ...]
python tests/benchmarks/networks.py picture docs/images/network.png
"""

import argparse
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evoframe import read_table
from evoframe_gabp import GeneticBPRegressor

FIRST_SEED = 100
"""The recipes were developed with lower seeds."""


def surface(X):
    a, b = X.T
    bowls = 0.1 * np.exp((2 * a - 0.5) ** 2) + 0.1 * np.exp((2 * b - 0.5) ** 2)
    return bowls + np.sin(2 * np.pi * a) - np.cos(2 * np.pi * b) - (a - 0.75) ** 2 - (b - 0.25) ** 2


def grid(points):
    return np.array(list(product(np.linspace(0, 1, points), repeat=2)))


GRID, FRESH = grid(21), np.random.default_rng(0).random((5000, 2))


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def timed_fit(model, X, y):
    started = time.process_time()
    return model.fit(X, y), time.process_time() - started


def restarted(make, X, y, seconds, seed):
    """Of the models fitted in this much CPU time, the one with the least training error."""
    rng, models, deadline = np.random.default_rng(seed), [], time.process_time() + seconds
    while time.process_time() < deadline:
        models.append(make(int(rng.integers(2**31))).fit(X, y))
    return min(models, key=lambda model: rmse(model, X, y))


def mlp(hidden, solver):
    def make(seed):
        settings = {"activation": "tanh", "solver": solver, "max_iter": 1000, "random_state": seed}
        network = make_pipeline(StandardScaler(), MLPRegressor(hidden_layer_sizes=hidden, **settings))
        return TransformedTargetRegressor(network, transformer=StandardScaler())

    return make


def ours(recipe, seed, **options):
    return GeneticBPRegressor((5,), recipe=recipe, random_state=seed, **options)


def on_the_surface(label, fit, seeds):
    """Prints a row of test errors, and gives the median CPU time."""
    errors, seconds = [], []
    for seed in seeds:
        started = time.process_time()
        model = fit(seed)
        seconds.append(time.process_time() - started)
        errors.append(rmse(model, FRESH, surface(FRESH)))
    cells = [f"{statistic(errors):.4f}" for statistic in (np.median, min, max)]
    print(f"| {label} | {' | '.join(cells)} | {np.median(seconds):.2f} ({max(seconds):.2f}) |", flush=True)
    return np.median(seconds)


def recipe_row(label, recipe, seeds, **options):
    return on_the_surface(label, lambda seed: ours(recipe, seed, **options).fit(GRID, surface(GRID)), seeds)


def restarts_row(label, make, seconds, seeds):
    on_the_surface(label, lambda seed: restarted(make, GRID, surface(GRID), seconds, seed), seeds)


def compare_on_the_surface(seeds, _):
    recipe_row("`genetic-bp`", "genetic-bp", seeds)
    recipe_row("`genetic-bp-fast`", "genetic-bp-fast", seeds)
    seconds = recipe_row("`genetic-bp-fast`, `max_time=2`", "genetic-bp-fast", seeds, max_time=2)
    restarts_row("`MLPRegressor`, L-BFGS, restarted", mlp((5,), "lbfgs"), seconds, seeds)


def ablate(seeds, _):
    seconds = recipe_row("`genetic-bp`", "genetic-bp", seeds)
    for label, step in {
        "no seeding": "seeding",
        "no immigrants": "immigrants",
        "no final BP+": "final",
    }.items():
        recipe_row(label, "genetic-bp", seeds, overrides={f"operators.{step}.rate": 0})
    recipe_row("no generations", "genetic-bp", seeds, overrides={"stop.generations": 0})
    alone = {
        "representation.start_small": True,
        "population": {"size": 15, "elites": 0},
        "stop.generations": 0,
        "operators": {"seeding.rate": 0, "final.count": 15},
    }
    restarts_row("BP+ restarts alone", lambda seed: ours("genetic-bp", seed, overrides=alone), seconds, seeds)


def compare_on_tables(seeds, arguments):
    """Errors on a quarter of the rows, as shares of the deviation of the target, with 10 hidden units."""
    for path in sorted(arguments.path.glob("*.csv")):
        if arguments.only and path.stem not in arguments.only:
            continue
        data, errors = read_table(path).dataset(), []
        for seed in seeds:
            X, test_X, y, test_y = train_test_split(data.columns.T, data.target, random_state=seed)
            model, seconds = timed_fit(GeneticBPRegressor((10,), max_time=1, random_state=seed), X, y)
            peers = [restarted(mlp((10,), solver), X, y, seconds, seed) for solver in ("lbfgs", "adam")]
            errors.append([rmse(one, test_X, test_y) / data.target.std() for one in (model, *peers)])
        cells = " | ".join(f"{error:.3f}" for error in np.median(errors, axis=0))
        print(f"| {path.stem} | {data.rows:,} x {len(data.names)} | {cells} |", flush=True)


def draw(seeds, arguments):
    from matplotlib.figure import Figure

    points, figure = grid(101), Figure((11, 3.3), layout="constrained")
    published, fast = (
        ours(r, seeds[0]).fit(GRID, surface(GRID)).predict(points) for r in ("genetic-bp", "genetic-bp-fast")
    )
    a, b = points.T.reshape(2, 101, 101)
    axes = figure.add_subplot(
        131, projection="3d", title="Fitted by genetic-bp-fast", xlabel="x1", ylabel="x2"
    )
    axes.plot_surface(a, b, fast.reshape(a.shape), cmap="viridis")
    for place, name, values in (132, "genetic-bp-fast", fast), (133, "genetic-bp", published):
        error = (values - surface(points)).reshape(a.shape)
        axes = figure.add_subplot(place, title=f"Error of {name}", xlabel="x1", ylabel="x2", aspect="equal")
        limit = np.abs(error).max()
        figure.colorbar(axes.pcolormesh(a, b, error, cmap="RdBu_r", vmin=-limit, vmax=limit))
    figure.savefig(arguments.path, dpi=90)


def main():
    parts = {
        "surface": compare_on_the_surface,
        "ablation": ablate,
        "tables": compare_on_tables,
        "picture": draw,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("path", nargs="?", type=Path)
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    ours("genetic-bp", 0, max_time=0.1).fit(GRID, surface(GRID))  # loads the compiled kernel
    parts[arguments.part](range(FIRST_SEED, FIRST_SEED + arguments.seeds), arguments)


if __name__ == "__main__":
    main()
