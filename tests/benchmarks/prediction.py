"""Time `Formula.predict` against the same formula typed in NumPy.

python tests/benchmarks/prediction.py
"""

import timeit
from functools import partial

import numpy as np

from evoframe import Formula

IN_NUMPY = {
    "2.5*a^1.5": lambda X: 2.5 * X[:, 0] ** 1.5,
    "0.5*a*b^2": lambda X: 0.5 * X[:, 0] * X[:, 1] ** 2,
    "a*b/(4*pi*c^2) + 1.3*d": lambda X: X[:, 0] * X[:, 1] / (4 * np.pi * X[:, 2] ** 2) + 1.3 * X[:, 3],
    "1.7*exp(-0.3*a)*sin(2.1*b + 0.4) + sqrt(c/d)": lambda X: (
        1.7 * np.exp(-0.3 * X[:, 0]) * np.sin(2.1 * X[:, 1] + 0.4) + np.sqrt(X[:, 2] / X[:, 3])
    ),
}


def microseconds(functions, X):
    """The best of several turns, taken in alternation so that both meet the same machine."""
    calls = max(1, 2000 // len(X))
    turns = [[timeit.timeit(partial(function, X), number=calls) for function in functions] for _ in range(25)]
    return 1e6 * np.min(turns, axis=0) / calls


if __name__ == "__main__":
    print(f"NumPy {np.__version__}\n\n| Formula | Rows | predict, µs | NumPy, µs |\n|---|---|---|---|")
    for text, in_numpy in IN_NUMPY.items():
        predict = Formula.parse(text, "abcd").predict
        for rows in (1, 1000, 1_000_000):
            X = np.random.default_rng(0).uniform(1, 2, (rows, 4))
            np.testing.assert_allclose(predict(X), in_numpy(X), rtol=1e-12)
            ours, theirs = microseconds([predict, in_numpy], X)
            print(f"| `{text}` | {rows:,} | {ours:,.1f} | {theirs:,.1f} |")
