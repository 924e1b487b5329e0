"""Groups that share a law: is the law found, with the constants that vary? And what do many groups cost?

python tests/benchmarks/groups.py LAWS.json [--seed 0] [--only NAME,NAME]
python tests/benchmarks/groups.py --timing

Each law gets 8 groups of 12 rows with 3% noise. One or two of its coefficients vary, each enough to move the
values by 20%, or by 25% of itself if that is less. An answer is right if as many constants vary, it is at
most 4 nodes longer than the law, and it is exact once its constants are refitted to the clean values.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from recovery.ranges import draw
from scipy.optimize import least_squares

from evoframe import Dataset, Formula, run
from evoframe.formula import Call, Constant, Variable, call, size, without_indices

GROUPS, ROWS, NOISE = 8, 12, 0.03
EFFECT, MOST_SPREAD = 0.2, 0.25


def with_coefficients(law, names):
    """The law with a further column for each number that is no exponent and no 1; and those numbers."""
    values = []

    def opened(node):
        if isinstance(node, Constant) and abs(node.value) != 1:
            values.append(node.value)
            return Variable(len(names) + len(values) - 1)
        if isinstance(node, Call) and node.primitive == "pow":
            return call("pow", opened(node.arguments[0]), node.arguments[1])
        return call(node.primitive, *map(opened, node.arguments)) if isinstance(node, Call) else node

    tree = opened(Formula.parse(law, names).tree)
    tree, values = (tree, values) if values else (call("mul", Variable(len(names)), tree), [1.0])
    return Formula(tree, (*names, *(f"k{i}" for i in range(len(values))))), np.array(values)


def simulated(case, rng, wanted):
    names, group = list(case["ranges"]), np.repeat(np.arange(GROUPS), ROWS)
    law, typical = with_coefficients(case["formula"], names)
    X, constants = draw(case["ranges"].values(), rng, len(group)), np.tile(typical, (len(group), 1))
    usual, varying = law.predict(np.c_[X, constants]), rng.permutation(len(typical))[:wanted]
    for place in varying:
        nudged = constants * (1 + 1e-6 * (np.arange(len(typical)) == place))
        change = law.predict(np.c_[X, nudged]) / law.predict(np.c_[X, constants]) - 1
        spread = min(EFFECT / np.quantile(np.abs(change / 1e-6), 0.75), MOST_SPREAD)
        constants[:, place] *= np.exp(spread * rng.normal(size=GROUPS))[group]
    clean = law.predict(np.c_[X, constants])
    assert np.isfinite(usual + clean).all()
    data = Dataset.of(np.c_[X, group], clean * (1 + NOISE * rng.normal(size=len(group))), names=[*names, "g"])
    return data, clean, [f"{typical[place]:g}" for place in varying], Formula.parse(case["formula"], names)


def is_exact_once_refitted(formula, data, clean):
    text, indexed = without_indices(formula.template)
    parameters = [without_indices(each.name)[0] for each in formula.parameters]
    model, group = Formula.parse(text, [*data.names, *parameters]), data.columns[-1].astype(int)
    start = np.array([each.value for each in formula.constants])
    firsts = np.cumsum([0, *(GROUPS if name in indexed else 1 for name in parameters)])
    places = [first + group * (name in indexed) for first, name in zip(firsts, parameters, strict=False)]

    def errors(factors):
        table = np.vstack([data.columns, *((start * factors)[own] for own in places)]).T
        return np.nan_to_num(model.predict(table) / clean - 1, nan=1e3).clip(-1e3, 1e3)

    fitted = least_squares(errors, np.ones(len(start)), method="lm", xtol=1e-14, ftol=1e-14)
    return np.abs(fitted.fun).max() < 1e-6


def recovery(laws, seed, only):
    verdicts = []
    for number, case in enumerate(json.loads(laws.read_text())):
        if only and case["name"] not in only.split(","):
            continue
        rng = np.random.default_rng([seed, number])
        data, clean, varying, law = simulated(case, rng, 1 + (number + seed) % 2)
        start = time.process_time()
        found = run("default", data, overrides={"problem.group": "g"}, seed=seed, n_jobs=1).model.formula
        seconds = time.process_time() - start
        is_alike = len(found.varying) == len(varying) and size(found.tree) <= law.size + 4
        verdicts.append(is_alike and is_exact_once_refitted(found, data, clean))
        verdict = "right" if verdicts[-1] else "wrong"
        print(
            f"{case['name']:24}{verdict} {seconds:4.1f} s  {found}   [{law}: {', '.join(varying)}]",
            flush=True,
        )
    print(f"right: {sum(verdicts)} of {len(verdicts)}")


def timing(groups=1000, rows=20):
    rng = np.random.default_rng(0)
    group, x = np.repeat(np.arange(groups), rows), rng.uniform(0.05, 12, groups * rows)
    top, half = (typical * rng.lognormal(0, 0.2, groups)[group] for typical in (4.7, 0.83))
    y = top * x / (half + x) * (1 + NOISE * rng.normal(size=len(x)))
    run("default", Dataset.of(np.c_[x, group][:200], y[:200]), overrides={"problem.group": "x1"}, seed=0)
    for name, X, overrides in (("pooled", x, {}), ("by group", np.c_[x, group], {"problem.group": "x1"})):
        for seed in range(3):
            start = time.process_time()
            model = run("default", Dataset.of(X, y), overrides=overrides, seed=seed, n_jobs=1).model
            print(f"{name:10}{time.process_time() - start:5.2f} s  {model}")


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("laws", type=Path, nargs="?")
    cli.add_argument("--seed", type=int, default=0)
    cli.add_argument("--only")
    cli.add_argument("--timing", action="store_true")
    options = cli.parse_args()
    timing() if options.timing else recovery(options.laws, options.seed, options.only)
