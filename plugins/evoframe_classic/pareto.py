"""Orders a population with any number of objectives, as NSGA-II does."""

import numpy as np

from evoframe import Floats, Indices, RecipeError, inner, kernel, ranking


def standings(costs: Floats) -> Indices:
    """Rows from best to worst. With several objectives: by Pareto front, and within one the least crowded."""
    if costs.shape[1] == 1:
        return ranking(costs)
    finite = np.fmin(costs, 1e300).clip(min=-1e300)  # so that differences are numbers
    fronts = pareto_fronts(finite)
    return np.lexsort((-_elbow_room(finite, fronts), fronts))


def single_objective(costs: Floats, operator: str) -> Floats:
    if costs.shape[1] > 1:
        raise RecipeError(
            f"{operator} is for one objective, not {costs.shape[1]}; for several, use nsga2 or de"
        )
    return costs[:, 0]


def pareto_fronts(costs: Floats) -> Indices:
    """Each row's front, from 0. A repeat of another row's costs goes behind it, as it adds no choice."""
    order = ranking(costs)
    fronts, before, last = np.empty((3, len(costs)), np.intp)
    _assign_fronts(costs.take(order, axis=0), order, fronts, before, last)
    return fronts


@kernel
def _assign_fronts(ordered: Floats, rows: Indices, fronts: Indices, before: Indices, last: Indices) -> None:
    """In lexical order, a row is beaten only by earlier ones. Each front is a list linked backwards."""
    count = 0
    for row in range(len(ordered)):
        low, high = 0, count
        while low < high:
            middle = (low + high) // 2
            if _beaten(ordered, row, last[middle], before):
                low = middle + 1
            else:
                high = middle
        before[row] = last[low] if low < count else -1
        last[low], fronts[rows[row]] = row, low
        count += low == count


@inner
def _beaten(ordered: Floats, row: int, rival: int, before: Indices) -> bool:
    objectives = ordered.shape[1]
    while rival >= 0:
        for objective in range(1, objectives):
            if ordered[rival, objective] > ordered[row, objective]:
                break
        else:
            return True
        rival = before[rival] if objectives > 2 else -1  # with two, the last is the strongest rival
    return False


def _elbow_room(costs: Floats, fronts: Indices) -> Floats:
    """The crowding distance: the gaps between a row's neighbours in its front, as shares of that front."""
    sizes = np.bincount(fronts)
    ends = sizes.cumsum() - 1
    starts = ends - sizes + 1
    room = np.zeros(len(costs))
    for column in costs.T:
        order = np.lexsort((column, fronts))
        values, gaps = column[order], np.empty(len(costs))
        gaps[1:-1] = values[2:] - values[:-2]
        gaps[starts] = gaps[ends] = np.inf
        room[order] += gaps / np.maximum(values[ends] - values[starts], 1e-300).repeat(sizes)
    return room
