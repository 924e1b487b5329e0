"""Simulated tables whose law is known, in the mix that the prior is calibrated to.

A table that gets a wrong answer belongs here, as a further kind of case.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from recovery.ranges import draw

from evoframe import Dataset, Formula
from evoframe.formula import STANDARD, Constant, Variable, call, replace_leaves, tidy

CURVES = {
    "2.3 + 3.1*x": (0, 10),
    "41.3 - 2.7*x": (1, 12),
    "1.37*x": (1, 20),
    "0.43*x^2": (1, 9),
    "2.01*sqrt(x)": (0.2, 4),
    "7.3/x": (0.5, 6),
    "3.4*x^0.71": (0.1, 400, "log"),
    "9.1*x^-1.37": (1, 30, "log"),
    "4.2 + 1.7*x^1.8": (0.3, 6),
    "1.3 + 2.9*log(x)": (1, 200, "log"),
    "81.3 - 0.083*(x - 37.2)^2": (10, 55),
    "2.7*x^2 + 18.1*x": (1, 60, "log"),
    "21.3*exp(-0.31*x)": (0, 12),
    "0.71*exp(0.23*x)": (0, 15),
    "21.7 + 64.1*exp(-0.083*x)": (0, 40),
    "63.1 + 121.3*exp(-0.0047*x)": (0, 250),
    "19.3*(1 - exp(-0.53*x))": (0.5, 8),
    "2.1*exp(-1.9*x) + 0.23*exp(-0.17*x)": (0.2, 10, "log"),
    "11.3*(exp(-0.07*x) - exp(-1.6*x))": (0.2, 24, "log"),
    "5.7*x*exp(-0.34*x)": (0.3, 14),
    "12.3*x/(3.7 + x)": (0.5, 64, "log"),
    "4.1*x/(0.83 + x)": (0.1, 5),
    "13.7/(x + 2.3)": (0, 20),
    "97.3/(1 + (26.1/x)^2.7)": (4, 110, "log"),
    "0.6 + 7.4/(1 + (x/3.1)^1.7)": (0.2, 40, "log"),
    "97.1/(1 + 43.3*exp(-0.47*x))": (0, 20),
    "72.3/(1 + 14.1*exp(-0.067*x))": (8, 80),
    "1/(1 + 931.7*exp(-1.6*x))": (0, 9),
    "315.1*exp(-4.6*exp(-0.087*x))": (0, 60),
    "1.1e7*exp(-4210.3/x)": (280, 400),
    "1.3e7*exp(-3885.7/(x + 230.2))": (0, 200),
    "0.053 + 0.91*exp(-0.00083*(x - 532.3)^2)": (430, 640),
    "3.7*exp(-0.031*(x - 45.1)^2)": (33, 58),
    "0.21 + 3.3/(1 + 0.07*(x - 47.3)^2)": (30, 65),
    "2.3 + 1.4*sin(1.3*x + 0.6)": (0, 11),
    "3.1*exp(-0.23*x)*cos(1.7*x + 0.9)": (0, 9),
    "1.2 + 0.7*min(x, 5.3)": (0, 10),
}
SEVERAL_INPUTS = [
    "8.3*x/z",
    "0.61*x^2*z",
    "1.3*x^0.7*z^-1.4",
    "2.1*x^1.3*z^-2.2*w^-0.7",
    "3.1*x + 1.7*z + 4.3",
    "1.9*x - 2.3*z + 0.8*w + 7.1",
    "(7.3 + 1.1*z)*x/(2.3 + x)",
    "4.7*z*exp(-0.37*x)",
    "2.9*x + 0.31*z^2",
    "2.7*x + 5.3",
]
"""Over three columns, so that most have an irrelevant one."""
LAWS = Path(__file__).with_name("problems") / "more_laws.json"


class Case(NamedTuple):
    truth: Formula
    data: Dataset
    ranges: list
    noise: float
    is_proportional: bool

    def measured(self, rng, X):
        clean = self.truth.predict(X)
        errors = self.noise * rng.normal(size=len(X))
        return clean * np.exp(errors) if self.is_proportional else clean + errors


def cases(count, seed=0, laws=()):
    """`laws` are further JSON suites to draw from."""
    entries = [entry for path in (LAWS, *laws) for entry in json.loads(Path(path).read_text())]
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        kind, three = rng.random(), dict.fromkeys("xzw", (1, 9))
        if kind < 0.5:
            text, bounds = list(CURVES.items())[rng.integers(len(CURVES))]
            yield case(rng, text, {"x": bounds}, rng.choice([7, 10, 15, 25, 50]), own_units=True)
        elif kind < 0.65:
            yield case(rng, rng.choice(SEVERAL_INPUTS), three, rng.choice([15, 25, 50]), own_units=True)
        elif kind < 0.75:
            yield case(rng, "10.3", three if kind < 0.7 else {"x": (1, 9)}, rng.choice([6, 12, 40]))
        else:
            entry = entries[rng.integers(len(entries))]
            yield case(rng, entry["formula"], entry["ranges"], rng.choice([30, 100, 300]))


def case(rng, text, ranges, rows, own_units=False):
    """With `own_units`, each column and the target are scaled, so that no constant is round by design."""
    names, ranges = [f"x{column}" for column in range(len(ranges))], dict(ranges)
    tree = replace_leaves(Formula.parse(text.replace("arc", "a"), list(ranges)).tree, _freed)
    ranges = [list(bounds) for bounds in ranges.values()]
    if own_units:
        gain, *factors = (10 ** rng.uniform(-1.5, 1.5, 1 + len(names))).tolist()
        scaled = [
            call("mul", Constant(1 / factor), Variable(column)) for column, factor in enumerate(factors)
        ]
        tree = replace_leaves(tree, lambda x: scaled[x.column] if isinstance(x, Variable) else x)
        tree = call("mul", Constant(gain), tree)
        ranges = [
            [low * factor, high * factor, *rest]
            for (low, high, *rest), factor in zip(ranges, factors, strict=True)
        ]
    X = _designed(ranges[0], rows) if len(ranges) == 1 else draw(ranges, rng, rows)
    truth = Formula(tidy(tree, STANDARD, X.T), names)
    clean, share = truth.predict(X), rng.choice([0.01, 0.02, 0.04, 0.08])
    is_proportional = rng.random() < (0.8 if np.ptp(np.log(np.abs(clean) + 1e-300)) > 4 else 0.25)
    noise = share * (1.5 if is_proportional else clean.std() or clean.mean())
    empty = Case(truth, None, ranges, noise, is_proportional)
    return empty._replace(data=Dataset.of(X, empty.measured(rng, X), names=names))


def _designed(bounds, rows):
    return (np.geomspace if "log" in bounds else np.linspace)(*bounds[:2], rows)[:, None]


def _freed(leaf):
    """A number is a fitted one, unless it is a small multiple of a half or is pi."""
    is_round = (
        isinstance(leaf, Variable) or (abs(leaf.value) <= 6 and leaf.value % 0.5 == 0) or leaf.value == np.pi
    )
    return leaf if is_round else Constant(leaf.value)
