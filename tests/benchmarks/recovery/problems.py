"""Suites of problems, and ways to make a problem harder.

A suite is a folder of CSV tables with the target last, the word "random", or a JSON list of:

- laws, `{name, formula, ranges}`. A range is its two ends; then "even", "log", "integer", or "whole"
  to leave out the upper end; then its sign, "+", "-" or "both".
- dynamical systems, `{name, rates, starts, duration, targets}`. `rates` gives each variable's derivative,
  and `starts` its range at time 0. Each of `targets` is a problem: to find that variable's rate.
"""

import json
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import sympy as sp
from recovery.expressions import parse, symbols, values
from recovery.random_formulas import random_laws
from recovery.ranges import draw
from scipy.integrate import solve_ivp

ROWS, FRESH_ROWS, TRAJECTORIES, MOST_DRAWS = 500, 1000, 4, 200


@dataclass(frozen=True)
class Problem:
    """A method sees the first `rows` rows, and is judged on the rest."""

    name: str
    seed: int
    columns: np.ndarray
    target: np.ndarray
    rows: int
    truth: sp.Expr | None = None

    X = property(lambda self: self.columns[: self.rows])
    y = property(lambda self: self.target[: self.rows])
    fresh_X = property(lambda self: self.columns[self.rows :])
    fresh_y = property(lambda self: self.target[self.rows :])

    def with_noise(self, level):
        """Normal errors of `level` times the target's root mean square. The fresh rows stay clean."""
        errors = level * np.sqrt(np.mean(self.y**2)) * self._generator("noise").normal(size=self.rows)
        return replace(self, target=np.r_[self.y + errors, self.fresh_y])

    def with_proportional_noise(self, percent):
        factors = self._generator("percent").normal(1, percent / 100, self.rows)
        return replace(self, target=np.r_[self.y * factors, self.fresh_y])

    def with_irrelevant_columns(self, count):
        """Shuffled copies of real columns, so that no range gives them away, placed among the others."""
        rng = self._generator("irrelevant")
        decoys = rng.permuted(rng.choice(self.columns, count, axis=1), axis=0)
        order = rng.permutation(self.columns.shape[1] + count)
        x = symbols(len(order))
        truth = self._rewritten({x[old]: x[new] for new, old in enumerate(order)})
        return replace(self, columns=np.c_[self.columns, decoys][:, order], truth=truth)

    def in_other_units(self):
        """Each column, and the target, times a factor from 1e-3 to 1e3. The truth gains those constants."""
        gain, *factors = 10 ** self._generator("units").uniform(-3, 3, 1 + self.columns.shape[1])
        originals = {x: x / factor for x, factor in zip(symbols(len(factors)), factors, strict=True)}
        truth = self._rewritten(originals, gain)
        return replace(self, columns=self.columns * factors, target=self.target * gain, truth=truth)

    def _generator(self, purpose):
        return generator(self.seed, self.name + purpose)

    def _rewritten(self, replacements, gain=1):
        return None if self.truth is None else gain * self.truth.xreplace(replacements)


def generator(seed, name):
    """A problem's rows depend on its name and the seed, and not on what else is run."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def load(suite, seed=0, rows=ROWS):
    path = Path(suite)
    if path.is_dir():
        return [from_table(table, seed) for table in sorted(path.glob("*.csv"))]
    entries = random_laws(seed) if suite == "random" else json.loads(path.read_text())
    return [problem for entry in entries for problem in from_entry(entry, seed, rows)]


def from_table(path, seed):
    table = generator(seed, path.stem).permutation(np.loadtxt(path, delimiter=",", skiprows=1))
    return Problem(path.stem, seed, table[:, :-1], table[:, -1], len(table) * 3 // 4)


def from_entry(entry, seed, rows):
    name, rng = entry["name"], generator(seed, entry["name"])
    if "rates" in entry:
        rates = {variable: parse(rate, entry["rates"]) for variable, rate in entry["rates"].items()}
        starts = draw([entry["starts"][variable] for variable in rates], rng, TRAJECTORIES)
        X = along_trajectories(list(rates.values()), starts, entry["duration"], rng, rows + FRESH_ROWS)
        truths = {f"{name}.{variable}": rates[variable] for variable in entry["targets"]}
    else:
        truths = {name: parse(entry["formula"], entry["ranges"])}
        X = where_defined(truths[name], entry["ranges"].values(), rng, rows + FRESH_ROWS)
    return [Problem(name, seed, X, values(truth, X), rows, truth) for name, truth in truths.items()]


def where_defined(truth, ranges, rng, rows):
    """Rows on which the truth has a value that float32 can hold, as Operon needs."""
    limits, kept = np.finfo(np.float32), np.empty((0, len(ranges)))
    for _ in range(MOST_DRAWS):
        with np.errstate(all="ignore"):
            y = values(truth, X := draw(ranges, rng, rows))
        kept = np.r_[kept, X[np.isreal(y) & (limits.tiny < abs(y)) & (abs(y) < limits.max)]]
        if len(kept) >= rows:
            return kept[:rows]
    raise ValueError(f"{truth} has a value on too few rows")


def along_trajectories(rates, starts, duration, rng, rows):
    """States at random times, each on the trajectory from one of `starts`."""
    derivative = sp.lambdify([sp.Dummy("time"), symbols(len(rates))], rates, "numpy")
    paths = [solve_ivp(derivative, (0, duration), start, rtol=1e-6, dense_output=True) for start in starts]
    if not all(path.success for path in paths):
        raise ValueError(f"a trajectory of {rates} ends before time {duration}")
    states = np.vstack([path.sol(rng.uniform(0, duration, rows)).T for path in paths])
    return rng.permutation(states)[:rows]
