"""What a stagnant search renews from its good antibodies: the MHC set and the pool of constants."""

import heapq
import math
from collections import defaultdict
from typing import Annotated

import numpy as np
from pydantic import Field

from evoframe import Array, Floats, Indices, Mask, Memory, operator, ranking, wheel_shares
from evoframe_ifda.antibodies import POOL, Antibodies
from evoframe_ifda.fragments import Fragment, mhc_set, stored

type Share = Annotated[float, Field(gt=0, le=1)]


@operator("adapt", suits="antibody")
def renew_mhc(
    rng: np.random.Generator,
    genomes: Array,
    *,
    costs: Floats,
    representation: Antibodies,
    memory: Memory,
    good: Share = 0.1,
) -> None:
    """Keep the strongest among the present fragments and the windows in the `good` share of antibodies."""
    layout, present, rows = representation.layout, mhc_set(memory), _best(costs, good)
    lengths = sorted({representation.fragment_length, *map(len, present)})
    strengths: dict[Fragment, float] = defaultdict(float, dict.fromkeys(present, 0.0))
    regions = map(tuple, genomes[rows, : layout.length].tolist())
    for region, fitness in zip(regions, wheel_shares(costs)[rows].tolist(), strict=True):
        windows = (region[start : start + n] for n in lengths for start in range(layout.length - n + 1))
        for window in dict.fromkeys(windows):
            if window in present or (
                len(window) == representation.fragment_length and window[0] < layout.first_terminal
            ):
                strengths[window] += fitness
    strongest = heapq.nlargest(representation.mhc_size, strengths, key=strengths.__getitem__)
    memory.update(stored({fragment: strengths[fragment] for fragment in strongest}))


@operator("adapt", suits="antibody")
def renew_pool(
    rng: np.random.Generator,
    genomes: Array,
    *,
    costs: Floats,
    representation: Antibodies,
    memory: Memory,
    good: Share = 0.1,
    floats: bool = False,
) -> Mask:
    """Redraw constants, each with chance 1/(1 + the number of good antibodies that use it).

    With `floats`, a pool of integers takes any numbers.
    """
    pool, length = memory[POOL].copy(), representation.layout.length
    indices = genomes[:, length:]
    expressed = (
        np.arange(indices.shape[1]) < representation.decode(genomes, memory).tunable.sum(axis=1)[:, None]
    )
    uses = np.zeros((len(genomes), len(pool)), bool)
    uses[expressed.nonzero()[0], indices[expressed]] = True

    redrawn = rng.random(len(pool)) * (1 + uses[_best(costs, good)].sum(axis=0)) < 1
    pool[redrawn] = representation.draw_constants(rng, int(redrawn.sum()), floats)
    memory[POOL] = pool
    return np.asarray(uses[:, redrawn].any(axis=1))


def _best(costs: Floats, share: float) -> Indices:
    return ranking(costs)[: max(1, math.floor(share * len(costs) + 0.5))]
