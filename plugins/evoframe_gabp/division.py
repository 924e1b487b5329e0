"""Sample division: the first networks are trained on the unions of disjoint subsets of the rows."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from evoframe import Clock, Count, Floats, Indices, Mask, Memory, operator
from evoframe_gabp.problem import NetworkProblem
from evoframe_gabp.training import Method, train
from evoframe_gabp.weights import Weights

MAX_FAMILY = 2**6
MAX_ROWS = 30_000
"""Of a larger table a sample is divided, which serves as well for a start."""
TIME_SHARE = 0.4
"""Of a time limit, seeding takes no more than this."""
K_MEANS_ROUNDS = 20


@operator("immigrate", suits="network")
def sample_division(
    rng: Generator,
    count: int,
    *,
    problem: NetworkProblem,
    representation: Weights,
    memory: Memory,
    clock: Clock,
    subsets: Annotated[Count, Field(le=32)] = 4,
    split: Literal["random", "k-means"] = "random",
    method: Method = "bp+",
    iterations: Count = 3000,
) -> Floats:
    """Train a network on each union of subsets. Give the best on all rows, then the best on each subset."""
    whole = problem.training.sample(rng, MAX_ROWS)
    labels = divide(rng, whole.inputs.T, subsets, split)
    unions = family(rng, int(labels.max()) + 1)[1:]
    deadline = clock.elapsed + TIME_SHARE * clock.remaining
    objective = whole.weighted(whole.shares * unions[:, labels])
    objective = replace(objective, expired=lambda: clock.elapsed > deadline or clock.expired)
    is_first = "network" not in memory  # later, wider bounds would change what every genome means
    bound = np.inf if is_first else representation.limit(memory)
    untrained = problem.architecture.small_weights(rng, len(unions))
    networks = train(rng, objective, untrained, bound, method, iterations)
    if is_first:
        representation.widen_for(networks, memory)
    parts = [np.flatnonzero(labels == label) for label in range(unions.shape[1])]
    errors = np.array([whole.on(rows).errors(networks) for rows in parts])
    overall = [whole.shares[0, rows].sum() for rows in parts] @ errors
    return representation.encode(networks[choose(overall, errors, count)], memory)


def divide(rng: Generator, points: Floats, subsets: int, split: str) -> Indices:
    """Each point's subset, from 0. None is empty, so few points may give fewer subsets."""
    labels = rng.permutation(len(points)) % subsets
    for _ in range(K_MEANS_ROUNDS if split == "k-means" else 0):
        centres = np.array([points[labels == label].mean(axis=0) for label in np.unique(labels)])
        labels = (np.vecdot(centres, centres) - 2 * points @ centres.T).argmin(axis=1)
    return np.unique(labels, return_inverse=True)[1]


def family(rng: Generator, subsets: int) -> Mask:
    """The unions, from the empty set to the whole, as rows that mark subsets. Of too many, a sample."""
    whole = 2 ** int(subsets) - 1
    between = np.arange(1, min(whole, MAX_FAMILY))
    if whole >= MAX_FAMILY:
        between = 1 + rng.choice(whole - 1, MAX_FAMILY - 2, replace=False)
    return np.asarray(np.array([0, *between, whole])[:, None] >> np.arange(subsets) & 1, bool)


def choose(overall: Floats, by_subset: Floats, count: int) -> list[int]:
    """At least half are the best overall. Each of the others is the best that is left on one subset."""
    count = min(count, len(overall))
    chosen: list[int] = overall.argsort()[: max(count - len(by_subset), (count + 1) // 2)].tolist()
    for errors in by_subset[: count - len(chosen)]:
        chosen.append(next(network for network in errors.argsort().tolist() if network not in chosen))
    return chosen
