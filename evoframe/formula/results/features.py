"""A few short and unlike features, picked from the parts of the formulas that a search found."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from evoframe.arrays import Floats
from evoframe.dataset import Dataset
from evoframe.formula.algebra.tidy import tidy
from evoframe.formula.results.formula import Formula
from evoframe.formula.results.model import FormulaModel
from evoframe.formula.tree import Call, Constant, Tree, Variable, call, columns_in, exactly, walk

ROWS, MOST_TERMS = 5000, 50
NATS_A_NODE, NATS_A_FEATURE = 1.0, 3.0
"""What a feature must gain in the log-likelihood of a linear model."""
_EXHAUSTED = 1e-20


def best_features(
    models: Sequence[FormulaModel], data: Dataset, count: int, max_size: int, max_correlation: float
) -> list[Formula]:
    """First those that add most to a linear model; then any others that bear on the target. One at least."""
    data = data.spanning_sample(ROWS)
    candidates = [f for f in _candidates(models) if f.size <= max_size and _is_safe(f, data)]
    features = _standardised(np.array([f.predict(data.columns.T) for f in candidates]), data.weights)
    outcomes = np.equal.outer(range(len(data.classes)), data.target) if data.classes else data.target.T
    targets = _standardised(1.0 * np.atleast_2d(outcomes), data.weights)
    prices = NATS_A_FEATURE + NATS_A_NODE * np.array([f.size for f in candidates])

    def merits(beside: list[int], given: list[int]) -> Floats:
        """What each would add to the `given` features, if it is unlike those that it is to stand `beside`."""
        is_unlike = np.abs(features @ features[beside].T).max(axis=1, initial=0) < max_correlation
        is_unlike[beside] = False
        return np.where(is_unlike, _gains(features, targets, given) - prices, -np.inf)

    def total_merit(chosen: list[int]) -> float:
        return sum(merits(chosen[:place], chosen[:place])[new] for place, new in enumerate(chosen))

    # The best single feature may imitate the law's terms so well that it shuts them out.
    places, law = {str(f): place for place, f in enumerate(candidates)}, models[0].formula
    terms = (str(_feature(law, term)) for term in _first_terms(law))
    own = [places[term] for term in terms if term in places][:count]
    chosen = max(filter(None, ([int(merits([], []).argmax())], own)), key=total_merit)
    while len(chosen) < count and (jointly := merits(chosen, chosen)).max() > 0:
        chosen.append(int(jointly.argmax()))
        for place in range(len(chosen)):  # an early pick may only have imitated two later ones
            others = chosen[:place] + chosen[place + 1 :]
            chosen[place] = int(merits(others, others).argmax())
    while len(chosen) < count and (alone := merits(chosen, [])).max() > 0:
        chosen.append(int(alone.argmax()))
    return [candidates[place] for place in chosen]


def _candidates(models: Sequence[FormulaModel]) -> Iterable[Formula]:
    """The columns, and every part of every formula that the evidence favours. Of namesakes, the first."""
    first, found = models[0].formula, dict[str, Formula]()
    favoured = (f for model in models for f in (*model.front[: model.chosen + 1], *model.rivals))
    columns = (_feature(first, Variable(column)) for column in range(len(first.names)))
    parts = (
        _feature(f, part)
        for f in favoured
        for term in _first_terms(f)
        for part in walk(term)
        if columns_in(part)
    )
    for feature in (*columns, *parts):
        found.setdefault(str(feature), feature)
    return found.values()


def _feature(whole: Formula, part: Tree) -> Formula:
    """A part of a formula, less its scale and offset."""
    tree = tidy(_bare(part), whole.primitives)
    return Formula(
        tree, whole.names, whole.primitives, digits=whole.digits, cells=whole.cells, encodings=whole.encodings
    )


def _first_terms(formula: Formula) -> Iterator[Tree]:
    """Their sum is for the next step of the pipeline to form."""
    return filter(columns_in, islice(_terms(formula.tree), MOST_TERMS))


def _terms(tree: Tree) -> Iterator[Tree]:
    """With products multiplied out."""
    match tree:
        case Call("add" | "sub", (left, right)):
            yield from (*_terms(left), *_terms(right))
        case Call("mul", (left, right)):
            yield from (call("mul", a, b) for a in _terms(left) for b in _terms(right))
        case Call("div", (above, below)):
            yield from (call("div", term, below) for term in _terms(above))
        case _:
            yield tree


def _bare(tree: Tree) -> Tree:
    match tree:
        case Call("add" | "sub" | "mul", (Constant(), rest) | (rest, Constant())) | Call(
            "div", (rest, Constant())
        ):
            return _bare(rest)
    return _unscaled(tree)


def _unscaled(factor: Tree) -> Tree:
    match factor:
        case Constant():
            return exactly(1)
        case Call("mul" | "div" as name, (left, right)):
            return call(name, _unscaled(left), _unscaled(right))
    return factor


@np.errstate(all="ignore")
def _is_safe(feature: Formula, data: Dataset) -> bool:
    """Whether it has a value on the rows, and on rows whose columns are paired afresh."""
    shuffled = np.random.default_rng(0).permuted(data.columns, axis=1)
    return bool(np.isfinite(feature.predict(np.hstack([data.columns, shuffled]).T)).all())


def _standardised(rows: Floats, weights: Floats) -> Floats:
    """So that their products are correlations. A constant row becomes zeros."""
    centred = (rows - np.average(rows, axis=1, weights=weights)[:, None]) * np.sqrt(weights)
    sizes = np.hypot.reduce(centred, axis=1, keepdims=True)
    return np.asarray(centred / np.where(np.ptp(rows, axis=1, keepdims=True) > 0, sizes, np.inf))


def _gains(features: Floats, targets: Floats, chosen: list[int]) -> Floats:
    """What each feature would add to the chosen ones, in nats."""
    basis = np.linalg.qr(features[chosen].T)[0]
    novel, left = (rows - rows @ basis @ basis.T for rows in (features, targets))
    explained = ((novel @ left.T) ** 2).sum(axis=1) / ((novel**2).sum(axis=1) + 1e-12)
    total = (left**2).sum() + _EXHAUSTED
    return np.asarray(-features.shape[1] / 2 * np.log(np.maximum(1 - explained / total, _EXHAUSTED)))
