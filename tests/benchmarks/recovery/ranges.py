"""Drawing columns from their ranges."""

import numpy as np

SPREADS = {
    "even": lambda rng, low, high, rows: rng.uniform(low, high, rows),
    "log": lambda rng, low, high, rows: np.exp(rng.uniform(np.log(low), np.log(high), rows)),
    "integer": lambda rng, low, high, rows: rng.integers(low, high, rows, endpoint=True).astype(float),
}


def draw(ranges, rng, rows):
    def column(low, high, spread="even"):
        return SPREADS[spread](rng, low, high, rows)

    return np.column_stack([column(*bounds) for bounds in ranges])
