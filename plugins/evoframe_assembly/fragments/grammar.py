"""Draws fragments as rows of numbers: `bend(c * a^p * b^q ...)` over a few atoms."""

import numpy as np

from evoframe import Array, Floats, Indices, Mask
from evoframe.formula import (
    Constant,
    Factor,
    Programs,
    Term,
    Variable,
    call,
    chain,
    replace_leaves,
    to_tree,
)
from evoframe_assembly import tuning
from evoframe_assembly.context import Context
from evoframe_assembly.fragments.bends import Bend, bends_for

WIDTH = 4
"""The most atoms in one fragment."""
POWERS = np.array([1, -1, 2, -2, 0.5, -0.5, 3, -3, 4, -4])
POWER_CHANCES = np.array(tuning.POWER_PERCENTAGES) / 100
_RATIOS = np.array([(0, 1, -1, -1), (0, 1, -1, -1), (2, 3, -1, -1), (0, 0, 3, -1), (0, 0, 1, 1)])
"""Indices into the powers; -1 is a blank."""


class Grammar:
    """The bends as programs with blanks for the coefficient and the atoms."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.bends: list[Bend] = bends_for(context.primitives)
        product = call("mul", Constant(1.0), chain("mul", [Variable(0)] * WIDTH))
        trees = [
            to_tree((Term(factors=(s.build(Term(factors=(Factor(0),))),)),), context.allowed)
            for s in self.bends
        ]
        trees = [
            replace_leaves(tree, lambda leaf: product if isinstance(leaf, Variable) else leaf)
            for tree in trees
        ]
        self.templates = Programs.from_trees(trees, context.primitives)
        self.weights, self.nats, self.negative = np.array(
            [(s.weight, s.nats, s.negative) for s in self.bends]
        ).T
        self.log_sizes = np.log([bend.sizes for bend in self.bends])


def draw(
    rng: np.random.Generator,
    grammar: Grammar,
    entry_nats: Floats,
    log_scales: Floats,
    size: int,
    plain: float,
) -> tuple[Indices, Indices, Floats, Array]:
    """Distinct fragments: rows of the power table, bends, coefficients, and which of those are fitted."""
    units = grammar.context.problem.knowledge.units
    strict = units is not None and units.dimensionless_constants
    blank, count = len(entry_nats) - 1, (4 if strict else 2) * size
    # Each draw has its own taste for high powers and for bends, so that no kind always crowds out another.
    chances = np.exp(-entry_nats[:-1]).reshape(-1, len(POWERS))
    chances = (
        chances * (POWER_CHANCES / POWER_CHANCES[0]) ** rng.choice(tuning.TASTES_FOR_POWERS)
    ).ravel() + 1e-300
    entries = _choices(rng, chances, count * WIDTH).reshape(count, WIDTH)
    entries[np.arange(WIDTH) > _choices(rng, np.array(tuning.WIDTH_CHANCES), count)[:, None]] = blank
    # Laws are full of ratios of like quantities: `x/y`, `(x/y)^2`, `x*y/z^2`, `x*y/(z*w)`.
    ratios = np.flatnonzero(rng.random(count) < tuning.LIKE_RATIO_SHARE)
    patterns = _RATIOS[rng.integers(len(_RATIOS), size=len(ratios))]
    picked = _choices(rng, chances[:: len(POWERS)], patterns.size).reshape(patterns.shape)
    drawn = np.where(patterns < 0, blank, picked * len(POWERS) + patterns)
    entries[ratios] = np.where(np.isfinite(entry_nats[drawn]), drawn, blank)
    bends = _choices(
        rng, grammar.weights * rng.gamma(tuning.BEND_EVENNESS, size=len(grammar.weights)) + 1e-300, count
    ) * (rng.random(count) >= plain)
    # Each atom alone is always on offer.
    singles = np.arange(0, blank, len(POWERS))[: count // 4]
    entries[: len(singles)], bends[: len(singles)] = blank, 0
    entries[: len(singles), 0] = singles
    entries.sort(axis=1)
    atoms = entries // len(POWERS)
    entries[:, 1:][atoms[:, 1:] == atoms[:, :-1]] = blank

    log_size, (low, high) = log_scales[entries].sum(axis=1), grammar.log_sizes[bends].T
    rounded = rng.choice(tuning.ROUND_COEFFICIENTS, count)
    shows = np.abs(log_size + np.log(rounded) - (low + high) / 2) < (high - low) / 2 + 1
    # Only a fitted constant can cancel the unit of what goes into a bend.
    has_unit = (bends > 0) & _have_units(entries, blank, grammar.context)
    free = (bends > 0) & (has_unit | ~(shows & (rng.random(count) < tuning.ROUND_CHANCE)))
    coefficients = np.where(
        free, np.exp(rng.uniform(low, high) - log_size), np.where(bends > 0, rounded, 1.0)
    )
    coefficients[rng.random(count) < grammar.negative[bends]] *= -1

    keys = (entries @ (blank + 1) ** np.arange(WIDTH)) * 31 + bends + coefficients.view(np.int64)
    kept = np.sort(np.unique(keys, return_index=True)[1])
    kept = (kept[~has_unit[kept]] if strict else kept)[:size]
    return entries[kept], bends[kept], coefficients[kept], free[kept]


def _have_units(entries: Indices, blank: int, context: Context) -> Mask:
    """Which products are known to have a unit. That of an atom which is not a column is unknown."""
    if (units := context.problem.knowledge.units) is None:
        return np.zeros(len(entries), np.bool_)
    atoms, powers = np.divmod(entries, len(POWERS))
    dimensions = np.full((atoms.max() + context.features, units.columns.shape[1]), np.nan)
    dimensions[: context.features] = units.columns[context.sources]
    used = entries != blank
    exponents = np.where(used[:, :, None], dimensions[atoms] * POWERS[powers][:, :, None], 0).sum(axis=1)
    known: Mask = (np.abs(exponents) > 1e-9).any(axis=1)
    return known


def _choices(rng: np.random.Generator, weights: Floats, count: int) -> Indices:
    return rng.permutation(
        np.repeat(np.arange(len(weights)), rng.multinomial(count, weights / weights.sum()))
    )
