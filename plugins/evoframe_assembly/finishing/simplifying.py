"""The last stage: write the best form as briefly as it can be written."""

from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Memory, operator
from evoframe.formula import Sum
from evoframe_assembly import tuning
from evoframe_assembly.context import at_work
from evoframe_assembly.finishing.identities import respellings
from evoframe_assembly.finishing.rewriting import rewrites
from evoframe_assembly.forms import substituted, with_numbers
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining.refiner import Refiner
from evoframe_assembly.representation import Forms, genomes_of


@operator("breed", suits="forms")
@at_work()
def simplify(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    memory: Memory,
    clock: Clock,
    rounds: Count = 8,
) -> Array:
    """Drop, regroup and snap, for as long as the description gets shorter."""
    problem = representation.context.problem
    context = representation.context.under_best(memory)
    refiner = Refiner(rng, context, memory, clock)

    def lengths(forms: list[Sum]) -> Array:
        return problem.scores(representation.decode(genomes_of(forms), memory))

    steps = []
    for genome in genomes:
        best, shortest = genome.terms, lengths([genome.terms])[0]
        for _ in range(rounds):
            forms: list[Sum] = []
            # An exact form ends the search, so nothing else would look for a shorter one.
            others = (
                respellings(best, context.view(rng, tuning.RESPELLING_ROWS), context)
                if problem.solved(memory)
                else ()
            )
            for form in (*rewrites(best), substituted(best, context.recounted), *others):
                with suppress(ArithmeticError):
                    # Rounded, so that blocks which differ only in their last digits merge.
                    form = normal(
                        with_numbers(
                            normal(form),
                            lambda value, free: (float(f"{value:.11g}") if free else value, free),
                        )
                    )
                    forms += filter(None, [form])
            forms = refiner.polish(refiner.about_as_good([*dict.fromkeys(forms)], best))
            forms += [with_numbers(form, _as_decimal) for form in (*forms, best)]
            if not (found := lengths(forms)).min() < shortest - 1e-6:
                break
            best, shortest = forms[found.argmin()], found.min()
            steps.append(best)
    return genomes_of(steps)


def _as_decimal(value: float, free: bool) -> tuple[float, bool]:
    """A fitted 8.200000000000001 as the exact 8.2."""
    short = float(f"{value:.8g}")
    return (short, False) if free and abs(short - value) <= 1e-11 * abs(value) else (value, free)
