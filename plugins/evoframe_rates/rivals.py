"""The other systems that the data cannot tell from the chosen one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evoframe import Floats
from evoframe.formula import Formula, Programs, evaluate
from evoframe_rates.fitted import Rival
from evoframe_rates.linearisation import System
from evoframe_rates.model import RatesModel
from evoframe_rates.presenting import FEWEST_DIGITS
from evoframe_rates.terms import plain, structure

RIVALS, RIVAL_NATS = 5, 5.0
PROBED, SAME_SHARE = 3.0, 0.01
"""Rates that differ by less than this share, up to so many times beyond the data, are the same."""


@np.errstate(all="ignore")
def with_rivals(model: RatesModel, systems: Sequence[System], costs: Floats, columns: Floats) -> RatesModel:
    """A system that only adds terms to a likelier one, or respells it, is no rival of it."""
    primitives, rng = model.rates[0].primitives, np.random.default_rng(0)
    off_course = rng.permuted(columns, axis=1) * rng.uniform(1 / PROBED, PROBED, columns.shape)
    values = [
        evaluate(Programs.from_trees(system.rates, primitives), off_course, primitives) for system in systems
    ]
    terms = [[set(kinds) for kinds in structure(system.rates)] for system in systems]

    def repeats(row: int, likelier: int) -> bool:
        apart, sizes = (
            np.nansum(np.abs(part), axis=1) for part in (values[row] - values[likelier], values[likelier])
        )
        extends = [*map(set.issubset, terms[likelier], terms[row], strict=True)]
        return bool((extends | (apart <= SAME_SHARE * sizes)).all())

    kept: list[int] = []
    for row in np.flatnonzero(costs < costs[0] + RIVAL_NATS).tolist():
        if not any(repeats(row, likelier) for likelier in kept):
            kept.append(row)
    chances = np.exp(costs[0] - costs[kept[: RIVALS + 1]])
    chances, like = (chances / chances.sum()).tolist(), model.rates[0]

    def formulas(system: System) -> list[Formula]:
        return [Formula(plain(rate), like.names, primitives, digits=FEWEST_DIGITS) for rate in system.rates]

    rivals = [
        Rival(chance, formulas(systems[row])) for row, chance in zip(kept[1:], chances[1:], strict=False)
    ]
    return replace(model, rivals=rivals, probability=chances[0])
