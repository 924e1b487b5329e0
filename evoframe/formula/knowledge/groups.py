"""Dimensional analysis: the products of columns that have the target's unit, and those that have none."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from evoframe.arrays import Floats
from evoframe.errors import RecipeError
from evoframe.formula.knowledge.units import Units
from evoframe.formula.tree import Constant, Tree, Variable, call, chain, exactly

MOST_PRODUCTS = 6
MOST_SUBSETS = 200

type Powers = dict[int, float]


def unit_fragments(units: Units) -> list[Tree]:
    """The simplest dimensionless groups, the simplest products with the target's unit, and their sum."""
    columns = units.columns
    groups = [
        {**{other: -power for other, power in powers.items()}, column: 1.0}
        for column in range(min(len(columns), MOST_PRODUCTS * 2))
        for powers in _products(columns[:column], columns[column])
    ]
    terms = [
        call("mul", Constant(1.0), product) for product in _simplest(list(_products(columns, units.target)))
    ]
    return _simplest(groups) + terms + ([chain("add", terms)] if len(terms) > 1 else [])


def simplest_product(units: Units) -> Tree:
    """A constant times powers of the columns that give the target's unit."""
    chosen: list[int] = []
    for column in range(len(units.columns)):
        if np.linalg.matrix_rank(units.columns[[*chosen, column]]) > len(chosen):
            chosen.append(column)
    if (powers := _solved(units.columns, chosen, units.target)) is None:
        raise RecipeError(
            "no product of the columns has the target's unit, so a constant must carry one; "
            "allow that, or add the missing quantity as a column"
        )
    return chain("mul", [Constant(1.0), *_factors(powers)])


def _products(columns: Floats, unit: Floats) -> Iterator[Powers]:
    """Those with the unit in which no column is idle, from the fewest columns up."""
    usable = [column for column, own in enumerate(columns) if own.any() and not np.isnan(own + unit).any()]
    subsets = (chosen for count in range(1, 6) for chosen in combinations(usable, count))
    for chosen in map(list, islice(subsets, MOST_SUBSETS)):
        powers = _solved(columns, chosen, unit)
        if powers and len(powers) == len(chosen) == np.linalg.matrix_rank(columns[chosen]):
            yield powers


def _solved(columns: Floats, chosen: list[int], unit: Floats) -> Powers | None:
    powers = np.linalg.lstsq(columns[chosen].T, unit)[0]
    if np.abs(powers @ columns[chosen] - unit).max(initial=0) > 1e-9:
        return None
    return {column: float(power) for column, power in zip(chosen, powers.round(12), strict=True) if power}


def _simplest(products: list[Powers]) -> list[Tree]:
    products.sort(key=lambda powers: sum(1 + abs(power) + 2 * (power % 1 > 0) for power in powers.values()))
    return [chain("mul", _factors(powers)) for powers in products[:MOST_PRODUCTS]]


def _factors(powers: Powers) -> list[Tree]:
    return [Variable(c) if p == 1 else call("pow", Variable(c), exactly(p)) for c, p in powers.items()]
