"""Run formula finders in turn on each problem of a suite, and count the true formulas that they recover.

python tests/benchmarks/recover.py SUITE [METHOD ...] [--seconds 5] [--noise 0] [--percent 0] [--out FILE]

SUITE is a JSON file such as those in problems/, a folder of CSV tables, or the word "random".
recovery/problems.py describes them, recovery/judge.py has the rule, and recovery/processes.py says which
Python the peers run in.
"""

import os

os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")})

import argparse
import warnings
from itertools import product
from pathlib import Path

from recovery import results
from recovery.judge import judge
from recovery.methods import METHODS, Worker
from recovery.problems import ROWS, load

from evoframe.recipe.layers import parse_overrides


def harder(problem, settings):
    if settings.irrelevant:
        problem = problem.with_irrelevant_columns(settings.irrelevant)
    if settings.units:
        problem = problem.in_other_units()
    return problem.with_noise(settings.noise).with_proportional_noise(settings.percent)


def judged(answer, problem):
    verdict = judge("" if answer.failed else answer.text, problem)
    others = [] if problem.truth is None else answer.front
    return {
        "name": problem.name,
        **verdict._asdict(),
        "on_front": verdict.recovered or any(judge(text, problem).recovered for text in others),
        "seconds": round(answer.seconds, 4),
        "failed": answer.failed,
        "formula": answer.text,
    }


def finished_earlier(out, settings):
    earlier = results.read(out) if out and out.exists() else []
    if any(result["settings"] != vars(settings) for result in earlier):
        raise SystemExit(f"{out} holds results for other settings: {earlier[0]['settings']}")
    return {(result["name"], result["method"]): result for result in earlier}


def main(settings, methods, every, only, out):
    problems = load(settings.suite, settings.seed, settings.rows)[::every]
    problems = [harder(problem, settings) for problem in problems if not only or problem.name in only]
    if not problems:
        raise SystemExit(f"{settings.suite} has no such problems")
    earlier, finished = finished_earlier(out, settings), []
    ours = {"recipe": settings.recipe, "overrides": parse_overrides(settings.set)}
    workers = {name: Worker(name, **ours) if name == "evoframe" else Worker(name) for name in methods}
    for problem, (method, worker) in product(problems, workers.items()):
        if not (result := earlier.get((problem.name, method))):
            result = judged(worker(problem, settings.seconds or None), problem)
            result |= {"method": method, "settings": vars(settings)}
            if out:
                results.append(out, result)
        finished.append(result)
        print(results.line(result), flush=True)
    print(f"\n{results.table(finished)}")


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("suite")
    cli.add_argument("methods", nargs="*", default=["evoframe"], help=", ".join(METHODS))
    cli.add_argument("--seconds", type=float, default=5.0, help="for each problem; 0 leaves it to the recipe")
    cli.add_argument("--seed", type=int, default=0, help="for the rows, the search and random formulas")
    cli.add_argument("--rows", type=int, default=ROWS, help="to fit; a table gives three quarters of its own")
    cli.add_argument("--noise", type=float, default=0.0, help="as a share of the target's root mean square")
    cli.add_argument("--percent", type=float, default=0.0, help="noise in proportion to each value")
    cli.add_argument(
        "--irrelevant", type=int, nargs="?", const=5, default=0, help="add columns: 5 unless told"
    )
    cli.add_argument("--units", action="store_true", help="change the unit of every column and the target")
    cli.add_argument("--recipe", default="default", help="evoframe's: a name or a file")
    cli.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change the recipe")
    cli.add_argument("--every", type=int, default=1, help="take every so many problems")
    cli.add_argument("--only", type=lambda names: names.split(","), metavar="NAME,NAME")
    cli.add_argument("--out", type=Path, help="a results file, which a stopped run continues from")
    arguments = cli.parse_args()
    choice = {key: vars(arguments).pop(key) for key in ("methods", "every", "only", "out")}
    warnings.simplefilter("ignore")
    main(arguments, **choice)
