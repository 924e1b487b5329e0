"""Thousands of fragments, drawn from a grammar, each with its column of values.

A fragment is `shape(c * a^p * b^q ...)` over a few atoms. It stays a row of numbers until it is chosen.
"""

import math

import numpy as np

from evoframe import Array, Dataset, Floats, Indices, Memory
from evoframe.formula import (
    CONSTANT,
    VARIABLE,
    Constant,
    Programs,
    Variable,
    call,
    chain,
    evaluate,
    replace_leaves,
)
from evoframe_assembly.atoms import indices_in, relevance, small_expressions, unpacked
from evoframe_assembly.forms import Block, Factor, Sum, Term, columns_in, group
from evoframe_assembly.shapes import Shape, shapes_for
from evoframe_assembly.trees import to_tree
from evoframe_assembly.tuning import Layout, to_programs
from evoframe_assembly.workbench import Workbench

WIDTH = 4
"""The most atoms in one fragment."""
_POWERS = np.array([1, -1, 2, -2, 0.5, -0.5, 3, -3, 4, -4])
_POWER_CHANCES = np.array([44, 28, 12, 7, 2, 1.5, 2, 1.5, 1, 1]) / 100
_RATIOS = np.array([(0, 1, -1, -1), (0, 1, -1, -1), (2, 3, -1, -1), (0, 0, 3, -1), (0, 0, 1, 1)])
"""Indices into the powers; -1 is a blank."""
_RATIO_SHARE = 0.25
_WIDTH_CHANCES = (0.25, 0.35, 0.25, 0.15)
_ROUND_COEFFICIENTS = np.array([1, 1, 1, 1, 1, 1, 2, 0.5, 2 * math.pi, 0.5 / math.pi])
_FITTED_NATS = 2.5


class Grammar:
    """The shapes as programs with blanks for the coefficient and the atoms."""

    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self.shapes: list[Shape] = shapes_for(bench.primitives)
        product = call("mul", Constant(1.0), chain("mul", [Variable(0)] * WIDTH))
        trees = [
            to_tree((Term(factors=(s.build(Term(factors=(Factor(0),))),)),), bench.primitives)
            for s in self.shapes
        ]
        trees = [
            replace_leaves(tree, lambda leaf: product if isinstance(leaf, Variable) else leaf)
            for tree in trees
        ]
        self.templates = Programs.from_trees(trees, bench.primitives)
        self.weights, self.nats, self.negative = np.array(
            [(s.weight, s.nats, s.negative) for s in self.shapes]
        ).T
        self.log_sizes = np.log([shape.sizes for shape in self.shapes])


class Library:
    """`plain` is the share of fragments that are power products and no more. A library for `replacing` a part
    of a form is drawn mostly from what that part is made of."""

    def __init__(
        self,
        rng: np.random.Generator,
        grammar: Grammar,
        memory: Memory,
        view: Dataset,
        size: int,
        plain: float,
        replacing: Sum = (),
    ) -> None:
        self._grammar, bench = grammar, grammar.bench
        focus = columns_in(replacing)
        chances = relevance(bench, memory, focus)
        remembered = unpacked(memory["assembly.mhc"]) if "assembly.mhc" in memory else []
        remembered = [
            atom for atom in remembered if not focus or columns_in(sum(atom.arguments, ())) <= focus
        ]
        remembered += [group(*hint) for hint in bench.hints]
        indices = indices_in(replacing)[:3] if rng.random() < 0.7 else []
        remembered += indices
        drawn = small_expressions(rng, bench, chances)
        self._atoms: list[int | Block] = [*range(bench.features), *drawn, *remembered]
        layouts = [Layout((Term(factors=(Factor(atom),)),), bench) for atom in self._atoms]
        atoms = evaluate(to_programs(layouts), view.columns, bench.primitives)
        table, log_scales, usable = _power_table(atoms)

        # Each draw dwells on a few of the remembered atoms, so that it tries many shapes of them.
        dwelling = rng.gamma(0.4, size=len(remembered)) * rng.random() * 2 / max(len(remembered), 1)
        dwelling[len(remembered) - len(indices) :] += 3 * rng.gamma(1.0, size=len(indices))
        weights = np.r_[chances, np.full(len(drawn), 0.35 * rng.exponential() / len(drawn)), dwelling]
        weights /= weights.sum()
        entry_nats = -np.log(np.outer(weights, _POWER_CHANCES).ravel() + 1e-9)
        entry_nats = np.r_[np.where(usable, entry_nats, np.inf), 0.0]
        entry_nats[bench.features * len(_POWERS) : -1] += 1
        self._entries, self.shapes, self._coefficients, self._free = _draw(
            rng, grammar, entry_nats, log_scales, size, plain
        )
        self.shaped = self.shapes > 0
        self.nats: Floats = (
            entry_nats[self._entries].sum(axis=1) + grammar.nats[self.shapes] + _FITTED_NATS * self._free
        )
        self.bent = self.shaped | (
            (self._entries >= bench.features * len(_POWERS)) & (self._entries < len(table) - 1)
        ).any(axis=1)
        """Which fragments are more than a product of powers of columns."""

        programs = grammar.templates[self.shapes]
        programs.values[programs.codes == CONSTANT] = self._coefficients
        programs.values[programs.codes == VARIABLE] = self._entries.ravel()
        self.values: Floats = evaluate(programs, table, bench.primitives)
        """Shape `(fragments, rows)`; not always finite."""

    def factors(self, index: int) -> tuple[Factor, ...]:
        atoms, powers = np.divmod(self._entries[index], len(_POWERS))
        product = tuple(
            Factor(self._atoms[atom], power)
            for atom, power in zip(atoms.tolist(), _POWERS[powers].tolist(), strict=True)
            if atom < len(self._atoms)
        )
        if not self.shaped[index]:
            return product
        inside = Term(float(self._coefficients[index]), bool(self._free[index]), product)
        return (self._grammar.shapes[self.shapes[index]].build(inside),)


def _power_table(atoms: Floats) -> tuple[Floats, Floats, Array]:
    """Every atom at every power, then a row of ones; each row's typical size; which rows can be used."""
    roots, squares = np.sqrt(atoms), atoms * atoms
    rising = np.stack([atoms, squares, roots, squares * atoms, squares * squares], axis=1)
    table = np.stack([rising, 1 / rising], axis=2).reshape(-1, atoms.shape[1])
    typical = np.log(np.abs(atoms).mean(axis=1))
    signed = (atoms.min(axis=1) <= 0) & (atoms.max(axis=1) >= 0)
    usable = np.isfinite(table).all(axis=1) & ~np.outer(signed, _POWERS < 0).ravel()
    usable &= np.repeat(np.ptp(atoms, axis=1) > 0, len(_POWERS))
    return np.vstack([table, np.ones(atoms.shape[1])]), np.r_[np.outer(typical, _POWERS).ravel(), 0.0], usable


def _draw(
    rng: np.random.Generator,
    grammar: Grammar,
    entry_nats: Floats,
    log_scales: Floats,
    size: int,
    plain: float,
) -> tuple[Indices, Indices, Floats, Array]:
    """Distinct fragments: rows of the power table, shapes, coefficients, and which of those are fitted."""
    blank, count = len(entry_nats) - 1, 2 * size
    # Each draw has its own taste for high powers and for shapes, so that no kind always crowds out another.
    chances = np.exp(-entry_nats[:-1]).reshape(-1, len(_POWERS))
    chances = (chances * (_POWER_CHANCES / _POWER_CHANCES[0]) ** rng.choice([0, 0, 0.5, 2])).ravel() + 1e-300
    entries = _choices(rng, chances, count * WIDTH).reshape(count, WIDTH)
    entries[np.arange(WIDTH) > _choices(rng, np.array(_WIDTH_CHANCES), count)[:, None]] = blank
    # Laws are full of ratios of like quantities: `x/y`, `(x/y)^2`, `x*y/z^2`, `x*y/(z*w)`.
    ratios = np.flatnonzero(rng.random(count) < _RATIO_SHARE)
    patterns = _RATIOS[rng.integers(len(_RATIOS), size=len(ratios))]
    picked = _choices(rng, chances[:: len(_POWERS)], patterns.size).reshape(patterns.shape)
    drawn = np.where(patterns < 0, blank, picked * len(_POWERS) + patterns)
    entries[ratios] = np.where(np.isfinite(entry_nats[drawn]), drawn, blank)
    shapes = _choices(rng, grammar.weights * rng.gamma(0.6, size=len(grammar.weights)) + 1e-300, count) * (
        rng.random(count) >= plain
    )
    # Each atom alone is always on offer.
    singles = np.arange(0, blank, len(_POWERS))[: count // 4]
    entries[: len(singles)], shapes[: len(singles)] = blank, 0
    entries[: len(singles), 0] = singles
    entries.sort(axis=1)
    atoms = entries // len(_POWERS)
    entries[:, 1:][atoms[:, 1:] == atoms[:, :-1]] = blank

    log_size, (low, high) = log_scales[entries].sum(axis=1), grammar.log_sizes[shapes].T
    rounded = rng.choice(_ROUND_COEFFICIENTS, count)
    shows = np.abs(log_size + np.log(rounded) - (low + high) / 2) < (high - low) / 2 + 1
    free = (shapes > 0) & ~(shows & (rng.random(count) < 0.6))
    coefficients = np.where(
        free, np.exp(rng.uniform(low, high) - log_size), np.where(shapes > 0, rounded, 1.0)
    )
    coefficients[rng.random(count) < grammar.negative[shapes]] *= -1

    keys = (entries @ (blank + 1) ** np.arange(WIDTH)) * 31 + shapes + coefficients.view(np.int64)
    kept = np.sort(np.unique(keys, return_index=True)[1])[:size]
    return entries[kept], shapes[kept], coefficients[kept], free[kept]


def _choices(rng: np.random.Generator, weights: Floats, count: int) -> Indices:
    return rng.permutation(
        np.repeat(np.arange(len(weights)), rng.multinomial(count, weights / weights.sum()))
    )
