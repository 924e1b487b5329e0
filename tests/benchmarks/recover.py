"""Run a formula finder on a suite of problems, on one thread, and count the true formulas it recovers.

python tests/benchmarks/recover.py SUITE [METHOD] [--seconds 5] [--noise 0] [--out FILE]

SUITE is a JSON file such as those in problems/, a folder of CSV tables, or the word "random".
recovery/problems.py describes them, and recovery/judge.py has the rule.
"""

import os

os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")})

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from recovery import results
from recovery.expressions import nodes, parse, values
from recovery.judge import judge
from recovery.methods import METHODS
from recovery.problems import ROWS, Problem, load

from evoframe.recipe.layers import parse_overrides


def warm_up(method):
    """Imports and compiling are no part of any problem's time."""
    X, truth = np.random.default_rng(0).uniform(1, 2, (50, 2)), parse("sin(3*x0)/x1", [])
    method(Problem("warm-up", 0, X, values(truth, X), len(X), truth), 1)


def harder(problem, settings):
    if settings.irrelevant:
        problem = problem.with_irrelevant_columns(settings.irrelevant)
    if settings.units:
        problem = problem.in_other_units()
    return problem.with_noise(settings.noise)


def attempt(method, problem, seconds):
    wall, cpu, failed = time.perf_counter(), time.process_time(), False
    try:
        text, front = method(problem, seconds)
    except Exception as error:
        text, front, failed = repr(error), [], True
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    verdict, has_truth = judge("" if failed else text, problem), problem.truth is not None
    return {
        "name": problem.name,
        **verdict._asdict(),
        "on_front": verdict.recovered or (has_truth and any(judge(f, problem).recovered for f in front)),
        "size_ratio": round(verdict.size / nodes(problem.truth), 3) if has_truth else None,
        "seconds": round(wall, 4),
        "cpu": round(cpu, 4),
        "failed": failed,
        "formula": text,
    }


def finished_earlier(out, settings):
    earlier = results.read(out) if out and out.exists() else []
    if any(result["settings"] != vars(settings) for result in earlier):
        raise SystemExit(f"{out} holds results for other settings: {earlier[0]['settings']}")
    return {result["name"]: result for result in earlier}


def main(settings, every, only, out):
    method = METHODS[settings.method]
    if settings.recipe != "default" or settings.set:
        if settings.method != "evoframe":
            raise SystemExit("--recipe and --set are for evoframe alone")
        method = partial(method, recipe=settings.recipe, overrides=parse_overrides(settings.set))
    problems = load(settings.suite, settings.seed, settings.rows)[::every]
    problems = [problem for problem in problems if not only or problem.name in only]
    if not problems:
        raise SystemExit(f"{settings.suite} has no such problems")
    finished = finished_earlier(out, settings)
    warm_up(method)
    for problem in problems:
        if problem.name not in finished:
            result = attempt(method, harder(problem, settings), settings.seconds or None)
            finished[problem.name] = result | {"settings": vars(settings)}
            if out:
                results.append(out, finished[problem.name])
        print(results.line(finished[problem.name]), flush=True)
    print(f"{settings.suite}, {settings.method}:", results.summary([finished[p.name] for p in problems]))


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("suite")
    cli.add_argument("method", nargs="?", choices=METHODS, default="evoframe")
    cli.add_argument("--seconds", type=float, default=5.0, help="for each problem; 0 leaves it to the recipe")
    cli.add_argument("--seed", type=int, default=0, help="for the rows, the search and random formulas")
    cli.add_argument("--rows", type=int, default=ROWS, help="to fit; a table gives three quarters of its own")
    cli.add_argument("--noise", type=float, default=0.0, help="as a share of the target's root mean square")
    cli.add_argument(
        "--irrelevant", type=int, nargs="?", const=5, default=0, help="add columns: 5 unless told"
    )
    cli.add_argument("--units", action="store_true", help="change the unit of every column and the target")
    cli.add_argument("--recipe", default="default", help="a recipe's name or file")
    cli.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the recipe")
    cli.add_argument("--every", type=int, default=1, help="take every so many problems")
    cli.add_argument("--only", type=lambda names: names.split(","), metavar="NAME,NAME")
    cli.add_argument("--out", type=Path, help="a results file, which a stopped run continues from")
    arguments = cli.parse_args()
    choice = {key: vars(arguments).pop(key) for key in ("every", "only", "out")}
    warnings.simplefilter("ignore")
    main(arguments, **choice)
