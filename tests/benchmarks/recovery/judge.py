"""One rule for every method. It reads only the formula's text, never `predict`.

A formula is recovered if, with its constants refitted on clean rows, it matches the truth on fresh rows
to 1e-7 of the target's scale, and has at most 1.5 times the truth's nodes plus 6.
"""

import signal
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import sympy as sp
from recovery.expressions import nodes, parse, symbols, values
from scipy.optimize import least_squares

PATIENCE = 20
"""Seconds that one formula may take to judge."""


class Verdict(NamedTuple):
    r2: float
    size: int
    recovered: bool


def judge(text, problem):
    """`text` calls the columns x0, x1 and so on."""
    X, y, truth = problem.fresh_X, problem.fresh_y, problem.truth
    try:
        with time_limit(PATIENCE), np.errstate(all="ignore"):
            expression = parse(text, [])
            score, size = r2(y, values(expression, X)), nodes(expression)
            is_close = truth is not None and score > 0.5 and is_short(expression, truth)
            return Verdict(score, size, bool(is_close and refitted_error(expression, X, y) < 1e-7))
    except Exception:  # a formula that cannot be read or evaluated is a wrong answer
        return Verdict(-1.0, 0, False)


def is_short(expression, truth):
    return nodes(expression) <= 1.5 * nodes(truth) + 6


def r2(y, prediction):
    score = 1 - np.mean(np.abs(y - prediction) ** 2) / np.var(y)
    return float(score) if np.isfinite(score) else -1.0


def refitted_error(expression, X, y):
    """The error on the second half of the rows, after refitting every float on the first half."""
    shape, floats = with_floats_freed(expression)
    function = sp.lambdify([*symbols(X.shape[1]), *floats], shape, "numpy")
    start, half = np.array(list(floats.values())), len(y) // 2
    # Over many decades, the deviation alone would let the few largest values hide all other errors.
    scales = (abs(y) + np.median(abs(y))).clip(max=y.std())

    def residuals(factors, rows):
        errors = np.real(function(*X[rows].T, *(factors * start)) - y[rows]) / scales[rows]
        return np.nan_to_num(errors, nan=1e3, posinf=1e3, neginf=-1e3)

    factors = np.ones(len(start))
    if floats:
        limits = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "max_nfev": 3000}
        factors = least_squares(residuals, factors, args=(slice(half),), method="lm", **limits).x
    return float(np.sqrt(np.mean(residuals(factors, slice(half, None)) ** 2)))


def with_floats_freed(expression):
    """The expression with a new symbol in place of each float, and those symbols' values."""
    floats = {}

    def freed(part):
        if part.is_Float:
            floats[symbol := sp.Dummy()] = float(part)
            return symbol
        return part.func(*map(freed, part.args)) if part.args else part

    return freed(expression), floats


@contextmanager
def time_limit(seconds):
    def give_up(*_):
        raise TimeoutError

    earlier = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)
