"""Laws of the normal form, on trees that Hypothesis draws and can shrink."""

import re

import numpy as np
from hypothesis import given, reject
from hypothesis import strategies as st

from depth import examples
from evoframe import Formula
from evoframe.formula import (
    STANDARD,
    Algebra,
    Constant,
    Variable,
    call,
    form_size,
    from_tree,
    size,
    to_tree,
    walk,
)
from random_formulas import rows_of_either_sign

ALLOWED = frozenset(STANDARD.names)
NUMBERS = st.builds(Constant, st.sampled_from([1.0, -1.0, 2.0, -2.0, 0.5, 3.0]), st.booleans())
TREES = st.recursive(
    st.builds(Variable, st.integers(0, 2)) | NUMBERS,
    lambda trees: (
        st.builds(call, st.sampled_from(["add", "sub", "mul", "div"]), trees, trees)
        | st.builds(call, st.sampled_from(["square", "sqrt", "exp", "log", "sin", "cos", "abs"]), trees)
        | st.builds(call, st.just("pow"), trees, NUMBERS)
    ),
    max_leaves=8,
)
SOME = examples(100)


def normal(tree):
    try:
        return Algebra().normal(from_tree(tree))
    except ArithmeticError:
        reject()


def spelling(tree):
    """Without the last digits, which depend on the order in which floats are added."""
    return re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.9g}", repr(normal(tree)))


def values(tree):
    return Formula(tree, ["x", "y", "z"]).predict(rows_of_either_sign())


@SOME
@given(TREES)
def test_it_keeps_the_values(tree):
    tame = np.all([np.abs(values(node)) < 1e3 for node in walk(tree)], axis=0)
    np.testing.assert_allclose(values(to_tree(normal(tree), ALLOWED))[tame], values(tree)[tame], 1e-7, 1e-7)


@SOME
@given(TREES)
def test_normalising_again_changes_nothing(tree):
    assert Algebra().normal(once := normal(tree)) == once


@SOME
@given(TREES, TREES)
def test_the_order_of_terms_does_not_matter(a, b):
    assert spelling(call("add", a, b)) == spelling(call("add", b, a))


@SOME
@given(TREES, TREES)
def test_the_order_of_factors_does_not_matter(a, b):
    assert spelling(call("mul", a, b)) == spelling(call("mul", b, a))


@SOME
@given(TREES)
def test_a_form_is_as_large_as_its_tree_but_for_shared_roots(tree):
    form = normal(tree)
    written = to_tree(form, ALLOWED)
    nodes = *walk(tree), *walk(written)
    if form and not any(getattr(node, "primitive", "") in ("sqrt", "pow") for node in nodes):
        assert form_size(form) == size(written)
