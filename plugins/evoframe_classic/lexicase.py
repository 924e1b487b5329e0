"""Lexicase selection: a parent is chosen for excelling in some cases, rather than on average."""

from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import INFEASIBLE, Floats, Indices, inner, kernel, operator


@operator("select")
def lexicase(rng: Generator, costs: Floats, count: int, *, errors: Floats) -> Indices:
    """Each pick goes through the cases in a random order, and in each keeps those with the least error."""
    return _picks(rng, errors, np.zeros(errors.shape[1]), count)


@operator("select")
def epsilon_lexicase(
    rng: Generator,
    costs: Floats,
    count: int,
    *,
    errors: Floats,
    epsilon: Annotated[float, Field(ge=0)] | None = None,
) -> Indices:
    """Lexicase for errors that seldom tie: those within `epsilon` of the least stay too.

    By default, a case's epsilon is the median absolute deviation of its errors.
    """
    margins = _deviations(errors) if epsilon is None else np.full(errors.shape[1], epsilon)
    return _picks(rng, errors, margins, count)


def _deviations(errors: Floats) -> Floats:
    usable = errors[(np.abs(errors) < INFEASIBLE).all(axis=1)]
    if not len(usable):
        return np.zeros(errors.shape[1])
    deviations: Floats = np.median(np.abs(usable - np.median(usable, axis=0)), axis=0)
    return deviations


def _picks(rng: Generator, errors: Floats, margins: Floats, count: int) -> Indices:
    by_case = np.ascontiguousarray(errors.T, float)
    picks, pool, cases = np.empty(count, np.intp), np.arange(len(errors)), np.arange(len(by_case))
    _pick_each(by_case, margins, rng.random((count, len(cases) + 1)), cases, pool, picks)
    return picks


@kernel
def _pick_each(
    by_case: Floats, margins: Floats, draws: Floats, cases: Indices, pool: Indices, picks: Indices
) -> None:
    for pick in range(len(picks)):
        left = len(pool)
        for turn in range(len(cases)):
            other = turn + int(draws[pick, turn] * (len(cases) - turn))  # shuffles only as far as is needed
            cases[turn], cases[other] = cases[other], cases[turn]
            left = _narrow(pool, left, by_case[cases[turn]], margins[cases[turn]])
            if left == 1:
                break
        picks[pick] = pool[int(draws[pick, -1] * left)]


@inner
def _narrow(pool: Indices, left: int, errors: Floats, margin: float) -> int:
    """Of the pool's first `left`, move those near the least error to the front, and count them."""
    least = np.inf
    for place in range(left):
        least = min(least, errors[pool[place]])
    kept = 0
    for place in range(left):
        if errors[pool[place]] <= least + margin:
            pool[kept], pool[place] = pool[place], pool[kept]
            kept += 1
    return kept or left
