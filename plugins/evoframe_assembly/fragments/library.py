"""Thousands of fragments, each with its column of values. One becomes a form only when it is chosen."""

from functools import cached_property

import numpy as np

from evoframe import Array, Dataset, Floats, Indices, Mask, Memory, kernel
from evoframe.formula import (
    CONSTANT,
    OPCODES,
    VARIABLE,
    Block,
    Factor,
    Programs,
    Sum,
    Term,
    evaluate,
    group,
)
from evoframe_assembly import tuning
from evoframe_assembly.forms import alone, columns_in
from evoframe_assembly.fragments.atoms import indices_in, relevance, remembered, small_expressions
from evoframe_assembly.fragments.grammar import POWER_CHANCES, POWERS, Grammar, draw
from evoframe_assembly.refining.batches import Batch

_LOG_OF_ABS = np.array([OPCODES["log"], OPCODES["abs"]], np.int16)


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
        known = [a for a in remembered(memory, "mhc") if not focus or columns_in(alone(a)) <= focus]
        known += [group(*hint) for hint in context.hints]
        indices = indices_in(replacing)[: tuning.MOST_INDICES] if rng.random() < tuning.INDEX_CHANCE else []
        found = [a for a in remembered(memory, "substitutions") if not focus or columns_in(a.terms) & focus]
        known += found + indices
        drawn = small_expressions(rng, context, chances)
        self._atoms: list[int | Block] = [*range(context.features), *drawn, *known]
        atoms = Batch.of(map(alone, self._atoms), context).values(view)
        table, log_scales, usable = _power_table(atoms)

        # Each draw dwells on a few of the remembered atoms, so that it tries many bends of them.
        dwelling = (
            rng.gamma(tuning.MHC_EVENNESS, size=len(known))
            * rng.random()
            * tuning.MHC_WEIGHT
            / max(len(known), 1)
        )
        favours = [tuning.SUBSTITUTION_WEIGHT / len(found) for _ in found] + [tuning.INDEX_WEIGHT] * len(
            indices
        )
        dwelling[len(known) - len(favours) :] += rng.exponential(favours)
        weights = np.r_[
            chances, np.full(len(drawn), tuning.EXPRESSION_WEIGHT * rng.exponential() / len(drawn)), dwelling
        ]
        weights /= weights.sum()
        entry_nats = -np.log(np.outer(weights, POWER_CHANCES).ravel() + 1e-9)
        entry_nats = np.r_[np.where(usable, entry_nats, np.inf), 0.0]
        entry_nats[context.features * len(POWERS) : -1] += tuning.ATOM_NATS
        self._entries, self.bends, self._coefficients, self._free = draw(
            rng, grammar, entry_nats, log_scales, size, plain
        )
        self.shaped = self.bends > 0
        self.nats: Floats = (
            entry_nats[self._entries].sum(axis=1) + grammar.nats[self.bends] + tuning.FITTED_NATS * self._free
        )
        self.bent = self.shaped | (
            (self._entries >= context.features * len(POWERS)) & (self._entries < len(table) - 1)
        ).any(axis=1)
        """Which fragments are more than a product of powers of columns."""

        self._table, self._programs = table, grammar.templates[self.bends]
        self._programs.values[self._programs.codes == CONSTANT] = self._coefficients
        self._programs.values[self._programs.codes == VARIABLE] = self._entries.ravel()

    @cached_property
    def values(self) -> Floats:
        """Shape `(fragments, rows)`; not always finite."""
        return self._evaluated(self._programs)

    def values_of(self, fragments: list[int]) -> Floats:
        return self._evaluated(self._programs[fragments])

    def write_logarithms(self, fragments: Indices, out: Floats) -> None:
        """Those of the fragments' magnitudes."""
        programs, outer = self._programs[fragments], np.tile(_LOG_OF_ABS, (len(fragments), 1))
        codes, values = np.hstack([outer, programs.codes]), np.hstack([outer, programs.values])
        self._evaluated(Programs(codes, values, programs.lengths + len(_LOG_OF_ABS)), out)

    def _evaluated(self, programs: Programs, out: Floats | None = None) -> Floats:
        context = self._grammar.context
        values: Floats = evaluate(programs, self._table, context.primitives, context.problem.n_jobs, out)
        return values

    def factors(self, index: int) -> tuple[Factor, ...]:
        entries = [divmod(entry, len(POWERS)) for entry in self._entries[index].tolist()]
        product = tuple(Factor(self._atoms[a], POWERS.item(p)) for a, p in entries if a < len(self._atoms))
        if not self.shaped[index]:
            return product
        inside = Term(float(self._coefficients[index]), bool(self._free[index]), product)
        return (self._grammar.bends[self.bends[index]].build(inside),)


def _power_table(atoms: Floats) -> tuple[Floats, Floats, Array]:
    """Every atom at every power, then a row of ones; each row's typical size; which rows can be used."""
    table = np.ones((len(atoms) * len(POWERS) + 1, atoms.shape[1]))
    usable = _fill_powers(atoms, table)
    return table, np.append(np.outer(np.log(np.abs(atoms).mean(axis=1)), POWERS), 0.0), usable


@kernel
def _fill_powers(atoms: Floats, table: Floats) -> Mask:
    """In the order of `POWERS`. An atom that changes sign is no divisor, and a constant one is of no use."""
    usable = np.zeros(len(table) - 1, np.bool_)
    for atom in range(len(atoms)):
        values, first, above, below, varied = atoms[atom], atom * len(POWERS), 0, 0, 0
        for row in range(len(values)):
            value, square = values[row], values[row] * values[row]
            above, below, varied = above + (value > 0), below + (value < 0), varied + (value != values[0])
            table[first, row], table[first + 2, row], table[first + 4, row] = value, square, np.sqrt(value)
            table[first + 6, row], table[first + 8, row] = square * value, square * square
        for rising in range(first, first + len(POWERS), 2):
            total = inverse_total = 0.0
            for row in range(len(values)):
                table[rising + 1, row] = 1 / table[rising, row]
                total, inverse_total = total + table[rising, row], inverse_total + table[rising + 1, row]
            usable[rising] = varied > 0 and abs(total) < np.inf
            usable[rising + 1] = (
                varied > 0 and abs(inverse_total) < np.inf and max(above, below) == len(values)
            )
    return usable
