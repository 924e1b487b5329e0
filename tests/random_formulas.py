"""Seeded random trees, and the awkward column names that every text form must survive."""

import math

import numpy as np

from evoframe.formula import STANDARD
from evoframe.formula.tree import Call, Constant, Variable

AWKWARD_NAMES = (
    *(
        "E",
        "I",
        "N",
        "lambda",
        "flow rate",
        "flow_rate",
        "ΔT (°C)",
        "2nd",
        "pi",
        "e",
        "exp",
        "np",
        "X",
        "x0",
        "x_0",
    ),
    *("double", "a`b", "µ", "μ", 'it\'s "so"', "=1+1", "*/ \\", "two\nlines", "<b>&$x^2$ {0} 5%", "", "x²"),
)
_EXACT = (
    0,
    1,
    -1,
    2,
    -2,
    3,
    0.5,
    -0.5,
    1.5,
    1 / 3,
    math.pi,
    1 / (4 * math.pi),
    math.sqrt(2),
    -math.sqrt(2 / math.pi),
)
_ARITHMETIC = ("add", "sub", "mul", "div", "pow", "square", "sqrt")


def random_trees(count, depth=4, columns=3, primitives=(*STANDARD.names, *_ARITHMETIC * 4), seed=0):
    rng = np.random.default_rng(seed)

    def grow(levels):
        if levels and rng.random() < 0.85:
            primitive = STANDARD[primitives[rng.integers(len(primitives))]]
            return Call(primitive.name, tuple(grow(levels - 1) for _ in range(primitive.arity)))
        if rng.random() < 0.6:
            return Variable(int(rng.integers(columns)))
        return (
            Constant(float(rng.choice(_EXACT)), fixed=True)
            if rng.random() < 0.6
            else Constant(3 * rng.normal())
        )

    return [grow(depth) for _ in range(count)]


def rows_of_either_sign(columns=3, rows=12):
    table = np.random.default_rng(1).uniform(-2, 2, (rows, columns))
    table[:4] = abs(table[:4])
    table[-1, 0] = 0
    return table
