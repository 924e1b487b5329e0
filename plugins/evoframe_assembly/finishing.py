"""The last stage: write the best form as briefly as it can be written."""

from contextlib import suppress

import numpy as np

from evoframe import Array, Clock, Count, Memory, operator
from evoframe_assembly.forms import Block, Factor, Sum, Term, block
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
        return problem.description_lengths(programs, problem.misfits(programs))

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
        if (rounded := _with_decimals(best)) != best and lengths([rounded])[0] < shortest:
            steps.append(rounded)
    return to_genomes(steps)


def _with_decimals(terms: Sum) -> Sum:
    """A fitted 8.200000000000001 as the exact 8.2."""

    def number(value: float, free: bool) -> tuple[float, bool]:
        short = float(f"{value:.8g}")
        return (short, False) if free and abs(short - value) <= 1e-11 * abs(value) else (value, free)

    def inside(base: int | Block) -> int | Block:
        return base if isinstance(base, int) else block(base.function, *map(_with_decimals, base.arguments))

    return tuple(
        Term(
            *number(c, free),
            tuple(Factor(inside(base), *number(power, loose)) for base, power, loose in factors),
        )
        for c, free, factors in terms
    )
