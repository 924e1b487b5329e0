"""Judges from the best form's errors what kind of data the search faces."""

from contextlib import suppress

import numpy as np

from evoframe import Array, Count, Floats, Memory, operator
from evoframe_assembly.context import at_work
from evoframe_assembly.evolving.growth import Screen
from evoframe_assembly.fragments.library import Library
from evoframe_assembly.regimes import note_best
from evoframe_assembly.representation import Forms
from evoframe_assembly.task import NOISY_ROWS, is_fresh

LOOKS = 3
"""At each best form, with other fragments each time."""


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
) -> None:
    """Tell a flawed form from noise, by how much of its error one more fragment would fit."""
    best = genomes[costs[:, 0].argmin()]
    if is_fresh(memory, "diagnosed", best, LOOKS):
        context = representation.context.under_best(memory)
        view = context.view(rng, NOISY_ROWS)
        library = Library(rng, representation.grammar, memory, view, fragments, plain=0.5)
        with suppress(ArithmeticError):
            note_best(memory, best.size, *Screen(library, view, context).shortfall(rng, best.terms))
