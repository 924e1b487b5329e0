"""Model selection: of all that a search found and all that was known, the finalists by their evidence."""

import sys
from typing import NamedTuple

import numpy as np

from evoframe.arrays import Floats, Indices
from evoframe.dataset import Dataset
from evoframe.errors import EvoframeError
from evoframe.formula.algebra.sizes import size
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.evidence.likelihood import Likelihood
from evoframe.formula.evidence.logistic_ridge import logistic_ridge
from evoframe.formula.evidence.ridge import ridge
from evoframe.formula.knowledge.families import Family, best_fits
from evoframe.formula.loss import SQUARED
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import Programs
from evoframe.formula.search.archive import Archive
from evoframe.formula.search.objective import Objective
from evoframe.formula.search.serial import serial_nats
from evoframe.formula.tree import (
    Constant,
    Tree,
    call,
    fitted_values,
    with_parameters,
)

FEWEST_FINALISTS, MOST_FINALISTS, WITHIN_NATS = 3, 20, 40.0
"""Besides the best fit of each length: the best scores, if they are this close."""
REFITTED_CELLS, REFITTED_AFRESH = 1_000_000, 6
"""Rows times nodes times constants, summed over the finalists that get a last fit. The best few of those are
fitted under each kind of noise, and the others under their own."""
HINT_ROWS = 1000


class Candidate(NamedTuple):
    tree: Tree
    score: float | None = None
    hint: str = ""
    """The hint that it was fitted from."""
    is_ridge: bool = False
    """Whether its slopes are drawn towards zero, under even noise."""


def select(objective: Objective, archive: Archive, judge: Objective) -> list[Candidate]:
    """Tidy formulas that keep the constraints, by the `judge`'s scores; of equal ones, the plainest."""
    knowledge, primitives = objective.knowledge, objective.primitives
    others = objective.programs([*knowledge.earlier, *knowledge.constraints.simplest()])
    found = Programs.concatenate(
        [archive.everything[0], archive.inherited, objective.refitted(others, afresh=True)]
    )
    found = found[_shortlist(objective, found)]
    # A recipe that names a plain loss has fitted its constants as well as it means to.
    needs_a_fit = objective.likelihood.allows_outliers or objective.loss.has_link
    if judge is not objective or (needs_a_fit and not archive.is_flawless):
        found = _refitted(judge, found, afresh=judge is objective)
    hints = {text: fitted_hint(objective, hint) for text, hint in knowledge.hints.items()}
    trees = [judge.constant, *found.trees(primitives)]

    named = [*(("", tree) for tree in trees), *hints.items()]
    tidied = [
        (text, neat)
        for text, tree in named
        if (neat := knowledge.constraints.finished(tree, objective.data.columns))
    ]
    scores = judge.scores(objective.programs([tree for _, tree in tidied])).tolist()
    candidates = [Candidate(tree, score, text) for (text, tree), score in zip(tidied, scores, strict=True)]
    candidates += _shrunk_log_odds(judge) if judge.loss.has_link else _many_weak_effects(judge)
    candidates.sort(key=_standing)
    if not candidates or candidates[0].score == np.inf:
        raise EvoframeError("no formula was found that keeps the constraints; loosen them, or search longer")
    changes = serial_nats(judge, [candidate.tree for candidate in candidates]).tolist()
    pairs = zip(candidates, changes, strict=True)
    return sorted((each._replace(score=(each.score or 0) + change) for each, change in pairs), key=_standing)


def _standing(candidate: Candidate) -> tuple[float, int]:
    return round(candidate.score or 0, 2), size(candidate.tree)


def fitted_hint(objective: Objective, hint: Tree) -> Tree:
    """The best of the hint as it stands, scaled, and with an offset too, from starts that suit the data."""
    data, primitives, scaled = objective.data, objective.primitives, call("mul", Constant(1.0), hint)
    trees, rng = [hint, scaled, call("add", scaled, Constant(1.0))], np.random.default_rng(0)
    fits = [objective.programs([hint])]  # a warm start brings its own values
    for extreme in objective.likelihood.extremes:
        weighted, loss = extreme.working(data)
        families = [_family(tree, weighted.sample(HINT_ROWS), primitives) for tree in trees]
        found = best_fits(rng, families, loss)
        fits += [family.programs(values[None]) for family, (values, _) in zip(families, found, strict=True)]
    programs = objective.refitted(Programs.concatenate(fits))
    trees = programs.trees(primitives)
    trees = [objective.knowledge.constraints.finished(tree, data.columns) or tree for tree in trees]
    return trees[objective.scores(objective.programs(trees)).argmin()]


def _family(tree: Tree, data: Dataset, primitives: PrimitiveSet) -> Family:
    count = len(fitted_values(tree))
    return Family(with_parameters(tree, range(count), len(data.names)), count, data, primitives)


def _shortlist(objective: Objective, programs: Programs) -> Indices:
    """The rows with the best scores, and those that fit better than every shorter one: the best first."""
    scores = objective.scores(programs)
    order = scores.argsort(kind="stable")[: np.count_nonzero(scores < np.inf)]
    close = np.count_nonzero(scores[order] <= scores.min(initial=np.inf) + WITHIN_NATS)
    best = np.arange(len(order))[: np.clip(close, FEWEST_FINALISTS, MOST_FINALISTS)]
    return order[np.union1d(best, ever_better(programs.lengths[order], objective.losses(programs[order])))]


def _refitted(objective: Objective, ranked: Programs, afresh: bool) -> Programs:
    cells = objective.data.rows * np.cumsum(ranked.lengths * (1 + ranked.tunable.sum(axis=1)))
    count = max(FEWEST_FINALISTS, np.count_nonzero(cells <= REFITTED_CELLS))
    leaders = min(count, REFITTED_AFRESH)
    best, others = objective.refitted(ranked[:leaders], afresh), objective.refitted(ranked[leaders:count])
    return Programs.concatenate([best, others, ranked[count:]])


def ever_better(sizes: Indices, losses: Floats) -> Indices:
    """The rows that fit better than every smaller one, smallest first."""
    order = np.lexsort((losses, sizes))
    falling = losses[order]
    return order[falling < np.minimum.accumulate(np.r_[np.inf, falling])[:-1]]


def _shrunk_log_odds(objective: Objective) -> list[Candidate]:
    data, constraints = objective.data, objective.knowledge.constraints
    most_columns = ((constraints.max_size or sys.maxsize) - 2) // 3  # a sum, its constant, and the products
    found = logistic_ridge(data, objective.loss, most_columns) if np.isin(data.target, (0, 1)).all() else None
    if not found or not (tree := constraints.finished(found.tree, data.columns)):
        return []
    no_effect = float(
        objective.prior.nats(objective.programs([objective.constant]))[0]
    )  # as likely beforehand
    return [Candidate(tree, no_effect - found.gain, is_ridge=True)]


def _many_weak_effects(objective: Objective) -> list[Candidate]:
    data, constraints = objective.data, objective.knowledge.constraints
    if objective.named_loss not in (None, SQUARED) or not (found := ridge(data)):
        return []
    if not (tree := constraints.finished(found.tree, data.columns)):
        return []
    mean, even = np.average(data.target, weights=data.weights), Likelihood.of(data, SQUARED)
    errors = even.nats(np.full((1, data.rows), mean), np.ones(1))[0] - found.gain - objective.constant_nats
    # Like any formula, it gains where the noise is uneven.
    values, constants = evaluate(objective.programs([tree]), data.columns, objective.primitives), np.ones(1)
    errors += (objective.likelihood.nats(values, constants) - even.nats(values, constants))[0]
    return [Candidate(tree, float(errors + objective.prior.weights.ridge), is_ridge=True)]
