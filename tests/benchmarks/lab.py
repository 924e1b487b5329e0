"""Real tables whose field has an accepted model: how many answers could be published?

python tests/benchmarks/lab.py FOLDER [METHOD ...] [--seed 0] [--groups] [--only NAME,NAME]

FOLDER/index.json lists {name, accepted, scale, error}, and the `group` column of a table that has one.
`error` is the accepted model's residual standard error on the field's `scale`, "linear" or "log".
evoframe is the command `evoframe fit` with default settings. The peers get five seconds, and no groups.
"""

import os

os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")})

import argparse
import json
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy as sp
from recovery.expressions import parse, symbols, values
from recovery.judge import is_short
from recovery.methods import METHODS, Worker
from recovery.problems import Problem

from evoframe import load_model

WORST_ERROR = 1.15
"""Times the accepted model's."""
PEERS_SECONDS = 5
WAVES = sp.sin, sp.cos, sp.tan


class Found(NamedTuple):
    shape: sp.Expr
    """Its nodes are counted."""
    expression: sp.Expr | None
    """In x0, x1 and so on, with numbers for its constants. Groups have none."""
    constants: int
    predict: Callable
    seconds: float


def with_symbols(text):
    """Every name that is no function becomes a symbol, and `c1[Subject]` one constant."""
    text = re.sub(r"\[\w+\]", "", text)
    return parse(text, sorted(set(re.findall(r"\b[^\W\d]\w*\b(?!\()", text)) - {"pi"}))


def by_evoframe(path, table, group, seed):
    with tempfile.TemporaryDirectory() as folder:
        options = ["--seed", str(seed), "--jobs", "1", "--json", "--out", folder]
        options += ["--group", group] if group else []
        command = [sys.executable, "-m", "evoframe", "fit", path, *options]
        fit, model = (
            json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL)),
            load_model(folder),
        )
    expression = None if group else parse(fit["formula"], table.columns[:-1])
    return Found(
        with_symbols(fit["template"]), expression, len(fit["constants"]), model.predict, fit["seconds"]
    )


def by_peer(worker, path, table, group, seed):
    cells = table.to_numpy(float)
    # With any truth, Operon keeps to the short formulas that it is given for laws.
    problem = Problem(path.stem, seed, cells[:, :-1].copy(), cells[:, -1].copy(), len(cells), *symbols(1))
    answer = worker(problem, PEERS_SECONDS)
    expression = sp.nan if answer.failed else parse(answer.text, [])

    def predict(rows):
        return np.real(values(expression, rows.to_numpy(float)))

    return Found(expression, expression, len(expression.atoms(sp.Float)), predict, answer.seconds)


def between_rows(inputs, group):
    """Rows on the lines that join neighbours, all in the first group."""
    numbers = inputs.drop(columns=group or [])
    ordered = numbers.sort_values(list(numbers)[::-1]).to_numpy(float)
    rows = np.linspace(ordered[:-1], ordered[1:], 2 + 5000 // len(ordered)).reshape(-1, ordered.shape[1])
    between = pd.DataFrame(rows, columns=numbers.columns)
    return between.assign(**{group: inputs[group][0]}) if group else between


def has_pole(expression, rows):
    divisors = [power.base for power in expression.atoms(sp.Pow) if power.exp.is_negative]
    divisors += [sp.cos(*tangent.args) for tangent in expression.atoms(sp.tan)]
    along = (np.real(values(divisor, rows.to_numpy(float))) for divisor in divisors)
    return any(each.min() < 0 < each.max() for each in along)


def faults(found, table, case):
    inputs, y, accepted = (
        table.iloc[:, :-1],
        table.iloc[:, -1].to_numpy(float),
        with_symbols(case["accepted"]),
    )
    scale = np.log if case["scale"] == "log" else np.asarray
    squares = np.square(scale(found.predict(inputs)) - scale(y)).sum()
    error = np.sqrt(squares / max(1, len(y) - found.constants))
    inside, margin = found.predict(between := between_rows(inputs, case.get("group"))), np.ptp(y) / 2
    tests = {
        "fits worse": not error <= WORST_ERROR * case["error"],
        "too long": not is_short(found.shape, accepted),
        "false wave": found.shape.has(*WAVES) and not accepted.has(*WAVES),
        "pole": found.expression is not None and has_pole(found.expression, between),
        "out of range": not y.min() - margin <= inside.min() <= inside.max() <= y.max() + margin,
    }
    return [fault for fault, is_there in tests.items() if is_there]


def main(folder, methods, seed, groups, only):
    if groups and methods != ["evoframe"]:
        raise SystemExit("--groups is for evoframe alone")
    peers = {method: Worker(method) for method in methods if method != "evoframe"}
    cases = [case for case in json.loads((folder / "index.json").read_text()) if ("group" in case) == groups]
    outcomes = {method: [] for method in methods}
    for case in [case for case in cases if not only or case["name"] in only]:
        table = pd.read_csv(path := folder / f"{case['name']}.csv")
        for method in methods:
            finder = partial(by_peer, peers[method]) if method in peers else by_evoframe
            wrong = faults(found := finder(path, table, case.get("group"), seed), table, case)
            outcomes[method].append((not wrong, found.seconds))
            shown = found.shape if found.expression is None else found.expression.evalf(4)
            print(
                f"{case['name']:17}{method:9}{found.seconds:4.1f} s  {', '.join(wrong) or 'ok':22} {shown}",
                flush=True,
            )
    print("\n| Method | Publishable | Seconds a search: median, most |\n|---|---|---|")
    for method, rows in outcomes.items():
        passed, seconds = zip(*rows, strict=True)
        print(f"| {method} | {sum(passed)}/{len(rows)} | {median(seconds):.1f}, {max(seconds):.1f} |")


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("folder", type=Path)
    cli.add_argument("methods", nargs="*", default=["evoframe"], help=", ".join(METHODS))
    cli.add_argument("--seed", type=int, default=0)
    cli.add_argument("--groups", action="store_true", help="take the tables that have groups")
    cli.add_argument("--only", type=lambda names: names.split(","), metavar="NAME,NAME")
    warnings.simplefilter("ignore")
    main(**vars(cli.parse_args()))
