"""Judges from the best form's errors what kind of data the search faces."""

from contextlib import suppress

import numpy as np

from evoframe import Array, Count, Floats, Memory, Probability, operator
from evoframe_assembly import tuning
from evoframe_assembly.context import at_work
from evoframe_assembly.evolving.growth import Screen
from evoframe_assembly.fragments.library import Library
from evoframe_assembly.regimes import Regime, note_best, regime
from evoframe_assembly.representation import Forms
from evoframe_assembly.task import is_fresh


@operator("adapt", suits="forms")
@at_work()
def diagnose(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    costs: Floats,
    memory: Memory,
    fragments: Count = 800,
    patience: Probability = 0.35,
) -> None:
    """Tell a flawed form from noise, by how much of its error one more fragment would fit.

    Once only noise is left, the search waits for just the share `patience` of `stop.stagnation`.
    """
    best = genomes[costs[:, 0].argmin()]
    flat = representation.flat([best])
    if is_fresh(memory, "diagnosed", flat.skeletons[0], tuning.DIAGNOSES):
        context = representation.context.under_best(memory)
        view = context.view(rng, tuning.NOISY_ROWS)
        library = Library(rng, representation.grammar, memory, view, fragments, tuning.PLAIN_INSERTIONS)
        with suppress(ArithmeticError):
            note_best(
                memory, flat.complexities[0], *Screen(library, view, context).shortfall(rng, best.terms)
            )
    if_flawed = max(patience, representation.context.effort)
    memory["stop.patience"] = np.array(if_flawed if regime(memory) == Regime.EXACT else patience)
