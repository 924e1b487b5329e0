"""Fits the prior's weights, to make the law, and fits as good as it, probable among all that is found.

python tests/benchmarks/calibrate.py [--cases 240] [--seed 0] [--laws SUITE.json ...]

It prints the weights for `Weights`. The terms for tables without a law stay: choice.py checks those.
"""

import argparse
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from corpus import cases
from recovery.ranges import draw
from scipy.optimize import minimize
from scipy.special import logsumexp

from evoframe import Dataset, build_toolbox, run
from evoframe.formula import LITERAL, OPCODES, Archive, Programs, evaluate, fit_constants
from evoframe.formula.evidence.structure import Weights
from evoframe.formula.search.objective import Objective

FITTED = [name for name in Weights._fields if name not in ("nothing", "ridge", "pole", "excursion", "length")]
GENERATIONS, ROUNDS, STEP = 5, 2, 0.05
TRUST = 0.6
"""The standard deviation of a weight's logarithm around its present value."""
WORSE, INADEQUACY = 1.15, 3.0
"""A fit with a residual error so many times the law's is inadequate, which is so many times as bad again."""
HOPELESS = 8.0
"""A law that trails by so many nats cannot be seen in its table, and counts no further."""


class Pool(NamedTuple):
    objective: Objective
    programs: Programs
    is_right: np.ndarray
    is_adequate: np.ndarray

    def scores(self, weights):
        old = self.objective
        return Objective(old.data, old.knowledge, None, weights, 1).scores(self.programs)


def pool(case, seed):
    """What a search finds, and the law itself."""
    toolbox = build_toolbox("default", case.data, overrides={"stop.generations": GENERATIONS}, seed=seed)
    run(toolbox)
    problem, (found, _) = toolbox.search.problem, Archive(toolbox.search.state.memory).everything
    found = Programs.concatenate([problem.programs([case.truth.tree]), found[:80]])
    found, finished = problem.objective.refitted(found, afresh=True), problem.knowledge.constraints.finished
    trees = [finished(found.tree(row, problem.primitives), case.data.columns) for row in range(len(found))]
    programs = problem.programs([tree for tree in trees if tree])
    programs = programs[problem.scores(programs) < np.inf]
    return judged(problem.objective, programs, case)


def judged(objective, programs, case):
    is_right, y = are_right(programs, case), case.data.target
    values = evaluate(programs, case.data.columns, objective.primitives)
    errors = (values - y) / ((np.abs(values) + np.abs(y)) if case.is_proportional else 1)
    deviations = np.sqrt((errors**2).sum(axis=1) / (len(y) - programs.tunable.sum(axis=1)))
    return Pool(
        objective,
        programs,
        is_right,
        is_right | (deviations <= WORSE * deviations[is_right].min(initial=np.inf)),
    )


def are_right(programs, case, spare=0):
    """Exact once refitted to clean values, with at most `spare` constants more. Round ones may be fitted."""
    X = draw(case.ranges, np.random.default_rng(0), 100)
    y, truth = case.truth.predict(X), Programs.from_trees([case.truth.tree], case.truth.primitives)
    clean = Dataset.of(X, y)
    clean = replace(clean, weights=1 / (y**2 + np.median(y**2)))
    _, losses = fit_constants(programs, clean, case.truth.primitives, iterations=100, tolerance=1e-6)
    coefficients = (
        (truth.codes == LITERAL) & (np.abs(truth.values) != 1) & (np.roll(truth.codes, 2) != OPCODES["pow"])
    )
    is_short = programs.tunable.sum(axis=1) <= (truth.tunable | coefficients).sum() + spare
    return (losses < 1e-14 * np.median(y**2)) & is_short & (programs.lengths <= truth.lengths[0] + 6)


def surprises(pools, scores):
    """For each table, the negative log of the probability that goes to the law, and to adequate fits."""
    return np.array(
        [
            [logsumexp(-s) - logsumexp(-s[good]) for good in (p.is_right, p.is_adequate)]
            for p, s in zip(pools, scores, strict=True)
        ]
    )


def improved(pools, weights, centre):
    """Scores are nearly linear in the weights, so one round takes their slopes and optimises along those."""
    start = np.array([getattr(weights, name) for name in FITTED])
    nudged = [weights._replace(**{name: getattr(weights, name) + STEP}) for name in FITTED]
    scores = [p.scores(weights) for p in pools]
    slopes = [
        np.array([p.scores(w) - own for w in nudged]) / STEP for p, own in zip(pools, scores, strict=True)
    ]

    def cost(logs):
        moved = [own + (np.exp(logs) - start) @ slope for own, slope in zip(scores, slopes, strict=True)]
        bounded = -np.logaddexp(-surprises(pools, moved), -HOPELESS)
        return (bounded @ [1, INADEQUACY]).sum() + (
            ((logs - np.log([getattr(centre, n) for n in FITTED])) / TRUST) ** 2
        ).sum() / 2

    found = np.exp(minimize(cost, np.log(start), method="L-BFGS-B", tol=1e-4).x)
    return weights._replace(**dict(zip(FITTED, found.round(2).tolist(), strict=True)))


def report(pools, weights):
    scores = [p.scores(weights) for p in pools]
    chosen = sum(p.is_right[s.argmin()] for p, s in zip(pools, scores, strict=True))
    adequate = sum(p.is_adequate[s.argmin()] for p, s in zip(pools, scores, strict=True))
    print(
        f"of {len(pools)} tables, {chosen} get the law and {adequate} an adequate fit\n  {weights}",
        flush=True,
    )


def calibrated(pools, centre):
    weights = centre
    for _ in range(ROUNDS):
        report(pools, weights)
        weights = improved(pools, weights, centre)
    report(pools, weights)
    return weights


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("--cases", type=int, default=240)
    cli.add_argument("--seed", type=int, default=0)
    cli.add_argument("--laws", nargs="*", default=(), help="further suites of laws")
    settings = cli.parse_args()
    pools = (pool(case, settings.seed) for case in cases(settings.cases, settings.seed, settings.laws))
    calibrated([p for p in pools if p.is_right.any()], Weights())
