"""The last stage: write the best form as briefly as it can be written."""

from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Memory, operator
from evoframe_assembly.forms import Sum
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining import Refinery
from evoframe_assembly.relaxing import Freedom, relaxed
from evoframe_assembly.representation import Forms, to_genomes
from evoframe_assembly.rewriting import rewrites


@operator("breed", suits="forms")
@np.errstate(all="ignore")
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
    bench, problem = representation.bench, representation.bench.problem
    refinery = Refinery(rng, bench, memory, clock)

    def lengths(forms: list[Sum]) -> Array:
        programs = representation.decode(to_genomes(forms), memory)
        return problem.description_lengths(programs, problem.losses(programs))

    steps = []
    for genome in genomes:
        best, shortest = genome.terms, lengths([genome.terms])[0]
        for _ in range(rounds):
            forms = []
            with suppress(ArithmeticError):
                forms = [relaxed(normal(form), Freedom.COEFFICIENTS, bench) for form in rewrites(best)]
            forms = refinery.polish(refinery.about_as_good(forms, best))
            if not forms or not (found := lengths(forms)).min() < shortest - 1e-6:
                break
            best, shortest = forms[found.argmin()], found.min()
            steps.append(best)
    return to_genomes(steps)
