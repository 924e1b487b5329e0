"""Drawing columns from their ranges."""

import numpy as np

SPREADS = {
    "even": lambda rng, low, high, rows: rng.uniform(low, high, rows),
    "log": lambda rng, low, high, rows: np.exp(rng.uniform(np.log(low), np.log(high), rows)),
    "integer": lambda rng, low, high, rows: rng.integers(low, high, rows, endpoint=True).astype(float),
    "whole": lambda rng, low, high, rows: rng.integers(low, high, rows).astype(float),
}


def draw(ranges, rng, rows):
    def column(low, high, spread="even", sign="+"):
        sizes = SPREADS[spread](rng, low, high, rows)
        return sizes * (rng.choice([-1, 1], rows) if sign == "both" else {"+": 1, "-": -1}[sign])

    return np.column_stack([column(*bounds) for bounds in ranges])
