"""Quick simplification without SymPy, kept only where it is safe."""

from contextlib import suppress

import numpy as np

from evoframe.arrays import Floats
from evoframe.formula.algebra.normal_form import Algebra
from evoframe.formula.algebra.sizes import size
from evoframe.formula.algebra.spelling import from_tree, to_tree
from evoframe.formula.evaluator.prediction import predictor
from evoframe.formula.origins import Origins
from evoframe.formula.primitives import STANDARD, PrimitiveSet
from evoframe.formula.tree import Call, Tree, call, primitives_in

_TOLERANCE = 1e-11  # of the largest value, for what regrouping does to rounding errors


def tidy(tree: Tree, primitives: PrimitiveSet = STANDARD, columns: Floats | None = None) -> Tree:
    """The same formula as a person would write it: no larger, and with no primitive outside the set.

    A constant stays fixed only if all that went into it was. Given the data's `columns`, shaped
    `(features, rows)`, it also uses their signs, and checks that the values on them have not changed.
    """
    if not isinstance(tree, Call):
        return tree
    allowed = frozenset({*primitives.names, *primitives_in(tree)})
    nonnegative = [] if columns is None else np.flatnonzero((columns >= 0).all(axis=1)).tolist()
    kept = [] if columns is None else Origins(columns).trees

    def is_safe(new: Tree) -> bool:
        if size(new) > size(tree) or not primitives_in(new) <= allowed:
            return False
        return columns is None or new == tree or _agree(tree, new, primitives, columns)

    with suppress(ArithmeticError):
        form = Algebra(primitives, nonnegative).normal(from_tree(tree, kept))
        if is_safe(whole := to_tree(form, allowed)):
            return whole
    in_parts = call(tree.primitive, *[tidy(argument, primitives, columns) for argument in tree.arguments])
    return in_parts if is_safe(in_parts) else tree


def _agree(old: Tree, new: Tree, primitives: PrimitiveSet, columns: Floats) -> bool:
    before, after = (predictor(tree, primitives)(columns.T) for tree in (old, new))
    before, after = before[np.isfinite(before)], after[np.isfinite(before)]
    return bool((abs(after - before) <= _TOLERANCE * abs(before).max(initial=0)).all())
