"""How well the default search chooses, and how honest it is about the choice.

python tests/benchmarks/choice.py noise|rivals|intervals [--count 30] [--seed 0] [--set KEY=VALUE]
python tests/benchmarks/choice.py ridge --folder TABLES [--count 10] [--seconds S]
python tests/benchmarks/choice.py nist --folder NIST

noise: how often pure noise, in one to three columns, is taken for a law.
rivals: whether each law of laws.json is chosen or among the rivals, from 30 rows with 3% noise.
intervals: the new measurements that 95% intervals hold, on the corpus, in its range and up to half beyond.
ridge: the mean test R2 over random splits, beside cross-validated ridge regression's.
nist: searched for with no formula given, an error within 15% of the certified model's at twice its size.
"""

import argparse
import json
import time
from pathlib import Path

import nist
import numpy as np
from calibrate import are_right
from corpus import case, cases
from recovery.problems import load
from recovery.ranges import draw
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evoframe import Dataset, run
from evoframe.formula import STANDARD, Programs, size
from evoframe.recipe.layers import parse_overrides

LAWS = Path(__file__).with_name("problems") / "laws.json"
NEW_ROWS = 400


def fitted(data, settings):
    options = {"overrides": parse_overrides(settings.set), "max_time": settings.seconds, "n_jobs": 1}
    return run("default", data, seed=settings.seed, **options).model


def noise(settings):
    for rows in 6, 12, 40:
        laws = 0
        for index in range(settings.count):
            rng = np.random.default_rng([settings.seed, rows, index])
            data = Dataset.of(rng.uniform(1, 9, (rows, 1 + index % 3)), rng.normal(10, 2, rows))
            if (model := fitted(data, settings)).needed_names:
                laws += 1
                print(f"  {model.formula}, at {model.formula.probability or 0:.0%}", flush=True)
        print(f"{rows} rows: a law in {laws} of {settings.count}", flush=True)


def rivals(settings):
    chosen = listed = 0
    for index, law in enumerate(laws := json.loads(LAWS.read_text())):
        rng = np.random.default_rng([settings.seed, index])
        known = case(rng, law["formula"], law["ranges"], 30)._replace(noise=0.03, is_proportional=True)
        X = known.data.columns.T
        model = fitted(Dataset.of(X, known.measured(rng, X)), settings)
        found = Programs.from_trees([formula.tree for formula in (model.formula, *model.rivals)], STANDARD)
        is_right = are_right(found, known, spare=1)
        chosen, listed = chosen + is_right[0], listed + is_right.any()
        if not is_right.any():
            print(f"  {law['name']}, {law['formula']}: {model.formula}", flush=True)
    print(f"of {len(laws)} laws, {chosen} are chosen and {listed} chosen or rivals")


def intervals(settings):
    shares = []
    for known in cases(settings.count, 100 + settings.seed):  # not the tables that the prior was fitted to
        rng, model = np.random.default_rng(0), fitted(known.data, settings)
        inside = draw(known.ranges, rng, NEW_ROWS)
        beyond, (low, high, *_) = inside.copy(), known.ranges[0]
        beyond[:, 0] = rng.uniform(high, high + (high - low) / 2, NEW_ROWS)
        shares.append([_held(model, X, known.measured(rng, X)) for X in (inside, beyond)])
    means, errors = np.nanmean(shares, axis=0), np.nanstd(shares, axis=0) / np.sqrt(len(shares))
    print(f"inside {means[0]:.1%} +/- {errors[0]:.1%}, beyond {means[1]:.1%} +/- {errors[1]:.1%}")


def _held(model, X, y):
    lower, upper = model.interval(X)
    return np.mean(((lower <= y) & (y <= upper))[np.isfinite(y)]) if np.isfinite(y).any() else np.nan


def ridge(settings):
    scores = {}
    for split in range(settings.count):
        for table in load(settings.folder, 10 * settings.seed + split):
            linear = make_pipeline(StandardScaler(), RidgeCV(np.geomspace(1e-3, 1e3, 25))).fit(
                table.X, table.y
            )
            start, model = time.process_time(), fitted(Dataset.of(table.X, table.y), settings)
            ours, theirs = (
                r2_score(table.fresh_y, np.nan_to_num(m.predict(table.fresh_X))) for m in (model, linear)
            )
            scores.setdefault(table.name, []).append(
                (ours, theirs, model.formula.size, time.process_time() - start)
            )
            print(f"  {table.name} {ours:.2f} {theirs:.2f} {model.law or model.formula}"[:200], flush=True)
    for name, (ours, theirs, nodes, seconds) in (
        means := {n: np.mean(s, 0) for n, s in scores.items()}
    ).items():
        print(f"{name:20} R2 {ours:.3f}, ridge {theirs:.3f}, {nodes:.0f} nodes, {seconds:.1f} s")
    print(f"median R2 {np.median([mean[0] for mean in means.values()]):.3f}")


def searched_nist(settings):
    good = []
    for name, certified, data, parameters in nist.problems(Path(settings.folder)):
        values = np.c_[data.columns.T, np.tile(parameters["certified"], (data.rows, 1))]
        truth = nist.Formula(certified, [*data.names, *parameters["parameter"]])
        formula = fitted(data, settings).formula
        own, best = (
            np.linalg.norm(predicted - data.target) / np.sqrt(data.rows - constants)
            for predicted, constants in (
                (formula.predict(data.columns.T), len(formula.constants)),
                (truth.predict(values), len(parameters)),
            )
        )
        good.append(own <= 1.15 * best + 1e-12 and formula.size <= 2 * size(certified))
        print(f"  {name:9} {'ok' if good[-1] else '--'} {own / best:.2f} {formula}"[:200], flush=True)
    print(f"{sum(good)} of {len(good)}")


if __name__ == "__main__":
    benchmarks = {
        "noise": noise,
        "rivals": rivals,
        "intervals": intervals,
        "ridge": ridge,
        "nist": searched_nist,
    }
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("benchmark", choices=benchmarks)
    cli.add_argument("--count", type=int, default=30)
    cli.add_argument("--seed", type=int, default=0)
    cli.add_argument("--folder")
    cli.add_argument("--seconds", type=float, help="for each fit, in place of the recipe's own stop")
    cli.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the recipe")
    arguments = cli.parse_args()
    with np.errstate(all="ignore"):
        benchmarks[arguments.benchmark](arguments)
