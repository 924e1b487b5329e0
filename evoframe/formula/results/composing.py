"""One formula made of several, as a class's probability is of log-odds."""

from collections.abc import Sequence
from dataclasses import replace

from evoframe.formula.results.formula import Formula
from evoframe.formula.results.uncertainty import Uncertainty
from evoframe.formula.results.varying import Varying
from evoframe.formula.tree import Tree


def made_of(formulas: Sequence[Formula], tree: Tree) -> Formula:
    """A tree that holds these formulas' trees in turn, to predict with and to export. It has no intervals."""
    whole = replace(
        max(formulas, key=lambda formula: formula.digits), tree=tree, uncertainty=None, varying=()
    )
    if not any(formula.varying for formula in formulas):
        return whole
    names, ties, varying = list[str](), list[int](), list[Varying]()
    for place, formula in enumerate(formulas, 1):
        ties += [len(names) + tie for tie in formula.uncertainty.ties] if formula.uncertainty else []
        varying += [replace(each, parameter=len(names) + each.parameter) for each in formula.varying]
        names += [own.name + f"_{place}" * (len(formulas) > 1) for own in formula.typical.parameters]
    known = Uncertainty(names, ties, [None] * len(names), [None] * len(names), [[] for _ in names], freedom=0)
    varying = [replace(each, spreads=[[] for _ in each.spreads]) for each in varying]
    encodings = {name: own for formula in formulas for name, own in formula.encodings.items()}
    return replace(whole, uncertainty=known, varying=tuple(varying), encodings=encodings)
