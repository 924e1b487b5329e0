"""Who breeds, who survives, and what the MHC set learns from them."""

from functools import lru_cache

import numpy as np

from evoframe import Array, Count, Floats, Indices, Memory, Population, operator
from evoframe.formula import Block
from evoframe_assembly import tuning
from evoframe_assembly.forms import alone, columns_in, sums_in
from evoframe_assembly.fragments.atoms import indices_in, packed
from evoframe_assembly.refining.batches import Batch
from evoframe_assembly.refining.refiner import dominators
from evoframe_assembly.regimes import Regime, regime
from evoframe_assembly.representation import Forms

_VISIT_SLOTS, _MOST_VISITS = 2**14, 60_000


@operator("select", suits="forms")
def least_explored(
    rng: np.random.Generator,
    costs: Floats,
    count: int,
    *,
    representation: Forms,
    population: Population,
    memory: Memory,
) -> Indices:
    """Choose forms that are good for their size and have not been parents often."""
    visits = _visits(memory)
    flat = representation.flat(population.genomes)
    slots, sizes = flat.skeletons % _VISIT_SLOTS, flat.complexities
    familiarity = np.log1p(visits[slots]) + np.log1p(dominators(costs[:, 0], sizes, flat.families))
    familiarity[~np.isfinite(costs[:, 0])] = 1e9
    # Each pick has a size in mind. A wrong form can be patched for ever, so most picks are small.
    wanted = np.log(tuning.USUAL_COMPLEXITY) + tuning.COMPLEXITY_SCATTER * rng.normal(size=(count, 1))
    standing = (
        familiarity
        + tuning.COMPLEXITY_PULL * np.abs(np.log(sizes + tuning.SMALL_COMPLEXITY) - wanted)
        + tuning.PARENT_LUCK * rng.gumbel(size=(count, len(costs)))
    )
    if regime(memory) != Regime.EXACT:  # the truth is then among the shortest descriptions, or next to one
        standing[::2] = (
            np.log1p(visits[slots])
            + np.log1p(costs[:, 0].argsort().argsort())
            + tuning.LEADER_LUCK * rng.gumbel(size=standing[::2].shape)
        )
    chosen: Indices = standing.argmin(axis=1)
    if regime(memory) != Regime.EXACT or rng.random() < tuning.BEST_PARENT_CHANCE:
        chosen[0] = costs[:, 0].argmin()
    visits[slots[chosen]] = np.minimum(visits[slots[chosen]], _MOST_VISITS) + 1
    return chosen


@operator("survive", suits="forms")
def best_for_size(
    rng: np.random.Generator,
    costs: Floats,
    count: int,
    *,
    representation: Forms,
    population: Population,
    memory: Memory,
) -> Indices:
    """Keep the forms that fewest others beat in both size and cost, each structure once.

    While an exact law is in sight, those that have often been parents give way, so that a long run moves on.
    """
    order = costs[:, 0].argsort(kind="stable")
    flat = representation.flat(population.genomes)
    first = np.sort(np.unique(flat.skeletons[order], return_index=True)[1])
    ranks = np.full(len(costs), np.inf)
    distinct = order[first]
    distinct = distinct[np.isfinite(costs[distinct, 0])]
    if regime(memory) == Regime.EXACT:
        distinct = distinct[
            _visits(memory)[flat.skeletons[distinct] % _VISIT_SLOTS] < tuning.EXHAUSTING_VISITS
        ]
    ranks[distinct] = dominators(costs[distinct, 0], flat.complexities[distinct], flat.families[distinct])
    ranks[order[0]] = -1
    return np.lexsort((flat.complexities, ranks))[:count]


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
    flat = representation.flat(genomes)
    strengths = (
        1 / (tuning.MHC_LEADERS + ranks) / (1 + dominators(costs[:, 0], flat.complexities, flat.families))
    )
    usage, blocks, owners = np.zeros(representation.context.features), list[Block](), list[int]()
    for row in ranks.argsort().tolist():
        columns, own = _pieces(genomes[row])
        usage[columns] += strengths[row]
        blocks += own
        owners += [row] * len(own)
    pieces = Batch.of([alone(base) for base in blocks], representation.context)
    _, best, kinds = np.unique(pieces.skeletons, return_index=True, return_inverse=True)
    totals = np.bincount(kinds, strengths[owners] / pieces.complexities)
    drawn = best[np.argsort(-totals * rng.exponential(size=len(totals)))[:size]]
    memory["assembly.usage"], memory["assembly.mhc"] = usage, packed([blocks[index] for index in drawn])


def _visits(memory: Memory) -> Array:
    return memory.setdefault("assembly.visits", np.zeros(_VISIT_SLOTS, np.uint16))


@lru_cache(maxsize=tuning.REMEMBERED_BLOCKS)
def _pieces(genome: Block) -> tuple[list[int], list[Block]]:
    """Its columns; and its blocks, with the simple products that they may stand for."""
    factors = (factor for _, terms in sums_in(genome.terms) for term in terms for factor in term.factors)
    blocks = [factor.base for factor in factors if isinstance(factor.base, Block)]
    return list(columns_in(genome.terms)), blocks + indices_in(genome.terms)
