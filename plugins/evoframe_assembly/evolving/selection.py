"""Who breeds, who survives, and what the MHC set learns from them."""

import numpy as np

from evoframe import Array, Count, Floats, Indices, Memory, Population, operator
from evoframe_assembly.forms import Block, columns_in, sums_in
from evoframe_assembly.fragments.atoms import indices_in, packed
from evoframe_assembly.refining.refiner import dominators
from evoframe_assembly.regimes import Regime, regime
from evoframe_assembly.representation import Forms

USUAL_SIZE = 19
_VISIT_SLOTS = 2**14


@operator("select", suits="forms")
def least_explored(
    rng: np.random.Generator, costs: Floats, count: int, *, population: Population, memory: Memory
) -> Indices:
    """Choose forms that are good for their size and have not been parents often."""
    visits = memory.setdefault("assembly.visits", np.zeros(_VISIT_SLOTS, np.uint16))
    slots = np.array([genome.skeleton % _VISIT_SLOTS for genome in population.genomes])
    sizes = _sizes(population.genomes)
    familiarity = np.log1p(visits[slots]) + np.log1p(dominators(population.genomes, costs[:, 0]))
    familiarity[~np.isfinite(costs[:, 0])] = 1e9
    # Each pick has a size in mind. A wrong form can be patched for ever, so most picks are small.
    wanted = np.log(USUAL_SIZE) + 0.5 * rng.normal(size=(count, 1))
    standing = (
        familiarity + 2 * np.abs(np.log(sizes + 3) - wanted) + 0.5 * rng.gumbel(size=(count, len(costs)))
    )
    if regime(memory) != Regime.EXACT:  # the truth is then among the shortest descriptions, or next to one
        standing[::2] = (
            np.log1p(visits[slots])
            + np.log1p(costs[:, 0].argsort().argsort())
            + 0.7 * rng.gumbel(size=standing[::2].shape)
        )
    chosen: Indices = standing.argmin(axis=1)
    if regime(memory) != Regime.EXACT or rng.random() < 0.15:
        chosen[0] = costs[:, 0].argmin()
    visits[slots[chosen]] = np.minimum(visits[slots[chosen]], 60_000) + 1
    return chosen


@operator("survive", suits="forms")
def best_for_size(rng: np.random.Generator, costs: Floats, count: int, *, population: Population) -> Indices:
    """Keep the forms that fewest others beat in both size and cost, each structure once."""
    order = costs[:, 0].argsort(kind="stable")
    shapes = np.array([genome.skeleton for genome in population.genomes[order]])
    first = np.sort(np.unique(shapes, return_index=True)[1])
    ranks = np.full(len(costs), np.inf)
    distinct = order[first]
    distinct = distinct[np.isfinite(costs[distinct, 0])]
    ranks[distinct] = dominators(population.genomes[distinct], costs[distinct, 0])
    ranks[order[0]] = -1
    return np.lexsort((_sizes(population.genomes), ranks))[:count]


@operator("adapt", suits="forms")
def mhc_feedback(
    rng: np.random.Generator,
    genomes: Array,
    *,
    representation: Forms,
    costs: Floats,
    memory: Memory,
    size: Count = 12,
) -> None:
    """Return the blocks of good forms, fitted numbers and all, to the MHC set, and favour their columns."""
    ranks = costs[:, 0].argsort(kind="stable").argsort()
    strengths = 1 / (3 + ranks) / (1 + dominators(genomes, costs[:, 0]))
    usage = np.zeros(representation.context.features)
    found: dict[int, tuple[float, Block]] = {}
    for row in ranks.argsort():
        usage[list(columns_in(genomes[row].terms))] += strengths[row]
        form = genomes[row].terms
        blocks = [
            f.base
            for _, terms in sums_in(form)
            for term in terms
            for f in term.factors
            if isinstance(f.base, Block)
        ]
        for base in blocks + indices_in(form):
            strength, best = found.get(base.skeleton, (0.0, base))
            found[base.skeleton] = strength + strengths[row] / base.size, best
    drawn = sorted(found.values(), key=lambda entry: -entry[0] * rng.exponential())[:size]
    memory["assembly.usage"], memory["assembly.mhc"] = usage, packed([fragment for _, fragment in drawn])


def _sizes(genomes: Array) -> Floats:
    return np.array([genome.size for genome in genomes])
