"""Thousands of fragments, each with its column of values. One becomes a form only when it is chosen."""

import numpy as np

from evoframe import Array, Dataset, Floats, Memory
from evoframe.formula import (
    CONSTANT,
    VARIABLE,
    evaluate,
)
from evoframe_assembly.forms import Block, Factor, Sum, Term, columns_in, group
from evoframe_assembly.fragments.atoms import indices_in, relevance, small_expressions, unpacked
from evoframe_assembly.fragments.grammar import POWER_CHANCES, POWERS, Grammar, draw
from evoframe_assembly.refining.layout import Layout, to_programs

_FITTED_NATS = 2.5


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
        self._grammar, context = grammar, grammar.context
        focus = columns_in(replacing)
        chances = relevance(context, memory, focus)
        remembered = unpacked(memory["assembly.mhc"]) if "assembly.mhc" in memory else []
        remembered = [
            atom for atom in remembered if not focus or columns_in(sum(atom.arguments, ())) <= focus
        ]
        remembered += [group(*hint) for hint in context.hints]
        indices = indices_in(replacing)[:3] if rng.random() < 0.7 else []
        remembered += indices
        drawn = small_expressions(rng, context, chances)
        self._atoms: list[int | Block] = [*range(context.features), *drawn, *remembered]
        layouts = [Layout((Term(factors=(Factor(atom),)),), context) for atom in self._atoms]
        atoms = evaluate(to_programs(layouts), view.columns, context.primitives)
        table, log_scales, usable = _power_table(atoms)

        # Each draw dwells on a few of the remembered atoms, so that it tries many bends of them.
        dwelling = rng.gamma(0.4, size=len(remembered)) * rng.random() * 2 / max(len(remembered), 1)
        dwelling[len(remembered) - len(indices) :] += 3 * rng.gamma(1.0, size=len(indices))
        weights = np.r_[chances, np.full(len(drawn), 0.35 * rng.exponential() / len(drawn)), dwelling]
        weights /= weights.sum()
        entry_nats = -np.log(np.outer(weights, POWER_CHANCES).ravel() + 1e-9)
        entry_nats = np.r_[np.where(usable, entry_nats, np.inf), 0.0]
        entry_nats[context.features * len(POWERS) : -1] += 1
        self._entries, self.bends, self._coefficients, self._free = draw(
            rng, grammar, entry_nats, log_scales, size, plain
        )
        self.shaped = self.bends > 0
        self.nats: Floats = (
            entry_nats[self._entries].sum(axis=1) + grammar.nats[self.bends] + _FITTED_NATS * self._free
        )
        self.bent = self.shaped | (
            (self._entries >= context.features * len(POWERS)) & (self._entries < len(table) - 1)
        ).any(axis=1)
        """Which fragments are more than a product of powers of columns."""

        programs = grammar.templates[self.bends]
        programs.values[programs.codes == CONSTANT] = self._coefficients
        programs.values[programs.codes == VARIABLE] = self._entries.ravel()
        self.values: Floats = evaluate(programs, table, context.primitives)
        """Shape `(fragments, rows)`; not always finite."""

    def factors(self, index: int) -> tuple[Factor, ...]:
        atoms, powers = np.divmod(self._entries[index], len(POWERS))
        product = tuple(
            Factor(self._atoms[atom], power)
            for atom, power in zip(atoms.tolist(), POWERS[powers].tolist(), strict=True)
            if atom < len(self._atoms)
        )
        if not self.shaped[index]:
            return product
        inside = Term(float(self._coefficients[index]), bool(self._free[index]), product)
        return (self._grammar.bends[self.bends[index]].build(inside),)


def _power_table(atoms: Floats) -> tuple[Floats, Floats, Array]:
    """Every atom at every power, then a row of ones; each row's typical size; which rows can be used."""
    roots, squares = np.sqrt(atoms), atoms * atoms
    rising = np.stack([atoms, squares, roots, squares * atoms, squares * squares], axis=1)
    table = np.stack([rising, 1 / rising], axis=2).reshape(-1, atoms.shape[1])
    typical = np.log(np.abs(atoms).mean(axis=1))
    signed = (atoms.min(axis=1) <= 0) & (atoms.max(axis=1) >= 0)
    usable = np.isfinite(table).all(axis=1) & ~np.outer(signed, POWERS < 0).ravel()
    usable &= np.repeat(np.ptp(atoms, axis=1) > 0, len(POWERS))
    return np.vstack([table, np.ones(atoms.shape[1])]), np.r_[np.outer(typical, POWERS).ravel(), 0.0], usable
