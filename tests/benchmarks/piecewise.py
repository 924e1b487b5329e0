"""Two-regime laws, and laws of one piece, under the recipe `piecewise`.

python tests/benchmarks/piecewise.py [--seconds 3] [--noise 0]

Noise is a share of each value, and is then fitted with the relative loss.
"""

import argparse

import numpy as np
from recovery.ranges import draw

from evoframe import Dataset, Formula, run
from evoframe.formula import Call, walk

ROWS = 300
# The formula, the columns' ranges, and the break in the first column.
LAWS = {
    "pipe friction": ("where(x - 2300, 0.316/x^0.25, 64/x)", [(200, 1e5, "log")], 2300),
    "elastic, then hardening": ("where(x - 0.002, 420*(x/0.002)^0.2, 210000*x)", [(1e-4, 0.01)], 0.002),
    "elastic, then linear": ("where(x - 0.003, 210 + 4000*(x - 0.003), 70000*x)", [(1e-4, 0.012)], 0.003),
    "field of a charged ball": ("where(x - 1.7, 8.9/x^2, 8.9*x/1.7^3)", [(0.1, 6)], 1.7),
    "charge, then discharge": ("where(x - 4, 4.656*exp((4 - x)/2.6), 5 - 5*exp(-0.67*x))", [(0.2, 10)], 4),
    "drag": ("where(x - 3.2, 0.61*z*x^2, 1.952*z*x)", [(0.2, 9), (1, 3)], 3.2),
    "power law": ("3.1*x^1.37", [(0.5, 20)], None),
    "saturation": ("4.7*x/(0.83 + x)", [(0.05, 12)], None),
    "decay": ("2.4*exp(-0.31*x) + 0.6", [(0, 9)], None),
    "product": ("0.7*z*x^2", [(1, 5), (1, 5)], None),
}


def breaks(formula):
    """Each is written `where(x - c, ...)`."""
    conditions = [
        node.arguments[0] for node in walk(formula.tree) if isinstance(node, Call) and node[0] == "where"
    ]
    return [
        -Formula(tree, formula.names).predict(np.zeros((1, len(formula.names))))[0] for tree in conditions
    ]


def main(seconds, noise):
    right = 0
    for seed, (name, (text, ranges, place)) in enumerate(LAWS.items()):
        rng, truth = np.random.default_rng(seed), Formula.parse(text, "xz"[: len(ranges)])
        X = draw(ranges, rng, ROWS)
        data = Dataset.of(X, truth.predict(X) * rng.normal(1, noise, ROWS), names=truth.names)
        loss = {"problem.loss": "relative" if noise else "squared"}
        result = run("piecewise", data, overrides=loss, max_time=seconds, seed=0)
        misses = [abs(found / (place or np.inf) - 1) for found in breaks(result.model.formula)]
        right += (is_right := len(misses) == 1 and misses[0] <= 0.02 if place else not misses)
        off = ", ".join(f"{miss:.2%}" for miss in misses) or "one piece"
        print(
            f"{'ok  ' if is_right else 'MISS'} {name}: {off}, {result.seconds:.1f} s, {result.model.formula}"
        )
    print(f"{right}/{len(LAWS)}")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--seconds", type=float, default=3)
    options.add_argument("--noise", type=float, default=0)
    main(**vars(options.parse_args()))
