"""The steps of assembly: drawing fragments, picking among them, and making numbers exact."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depth import examples
from evoframe import Dataset, build_toolbox
from evoframe.formula import SQUARED, Factor, Term
from evoframe_assembly.assembling.pursuit import orthonormal, pursue
from evoframe_assembly.context import Context, at_work
from evoframe_assembly.evolving.substitutions import find_substitutions
from evoframe_assembly.fragments.atoms import unpacked
from evoframe_assembly.fragments.grammar import Grammar
from evoframe_assembly.fragments.library import Library
from evoframe_assembly.refining.batches import Batch, values_of
from evoframe_assembly.refining.snapping import snapped
from small_fits import problem_for, table

SEEDS = st.integers(0, 2**32)


def context_for(law, **settings):
    return Context(problem_for(table(law, **settings)))


@pytest.mark.parametrize("low", [1, -3])
@examples(5)
@given(seed=SEEDS)
def test_a_fragments_column_is_the_value_of_its_factors(low, seed):
    context = context_for("x*z", names="xzw", rows=20, low=low)
    with at_work():
        library = Library(np.random.default_rng(seed), Grammar(context), {}, context.data, 80, 0.3)
    tame = np.flatnonzero(np.abs(library.values).max(axis=1) < 1e9)
    assert len(tame) > 40
    for index in tame:
        column = values_of((Term(factors=library.factors(index)),), context.data, context)
        np.testing.assert_allclose(library.values[index], column, rtol=1e-6, atol=1e-9)


@given(seed=SEEDS, count=st.integers(1, 4))
def test_pursuit_finds_a_planted_set_and_stops_there(seed, count):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(300, 80))
    columns /= np.linalg.norm(columns, axis=1, keepdims=True)
    planted = rng.choice(300, count, replace=False)
    target = 0.7 + (rng.uniform(1, 3, count) * rng.choice([-1, 1], count)) @ columns[planted]
    found = pursue(target, np.ones((1, 80)), columns, np.zeros(300), depth=6, width=10)
    assert [len(picked) for picked in found] == list(range(1, count + 1))
    assert found[-1] == sorted(planted)


def test_pursuit_takes_the_simpler_of_two_equal_columns():
    column = np.sin(np.arange(30.0))
    columns = np.tile(column / np.linalg.norm(column), (3, 1))
    assert pursue(2 * column, np.ones((1, 30)), columns, np.array([5.0, 1.0, 3.0]), 3, 10) == [[1]]


def test_an_orthonormal_basis_leaves_out_dependent_and_undefined_rows():
    a, b = np.random.default_rng(0).normal(size=(2, 10))
    basis = orthonormal(np.array([a, 1e20 * b, a - b, 0 * a, np.nan * a]))
    np.testing.assert_allclose(basis @ basis.T, np.eye(2), atol=1e-12)
    np.testing.assert_allclose(basis.T @ (basis @ b), b)


def power_law_after_snapping(context):
    """Fits `c*x^p*z^q` and snaps, in turns."""
    form = (Term(1.0, True, (Factor(0, 1.0, True), Factor(1, 1.0, True))),)
    context = context.under_only(SQUARED)
    with at_work():
        while True:
            batch = Batch.of([form], context)
            (loss,) = batch.fitted(context.data, 100, 1e-12)
            if not (form := snapped(batch, 0, context.data, loss, context, coarse=False)):
                return batch.form(0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("coefficient", [2.0, 0.5, 1 / (4 * math.pi)])
def test_snapping_makes_simple_numbers_exact(coefficient, seed):
    (term,) = power_law_after_snapping(context_for(f"{coefficient!r}*x^2*sqrt(z)", seed=seed))
    assert term == Term(pytest.approx(coefficient, rel=1e-15), False, (Factor(0, 2.0), Factor(1, 0.5)))


@pytest.mark.parametrize("seed", range(3))
def test_snapping_leaves_fitted_what_the_data_tell_from_a_simple_number(seed):
    (term,) = power_law_after_snapping(context_for("2.1*x^2.1*z", noise=0.5, rows=200, seed=seed))
    near = pytest.approx(2.1, abs=0.03)
    assert term == Term(near, True, (Factor(0, near, True), Factor(1)))


def test_snapping_drops_a_column_that_does_nothing():
    assert power_law_after_snapping(context_for("2*x")) == (Term(2.0, False, (Factor(0),)),)


def test_with_dimensionless_constants_no_shape_takes_columns_that_have_a_unit():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 2, (40, 3))
    data = Dataset.of(X, X[:, 0], names=["x [m]", "l [m]", "t [s]"], target_name="y [m]")
    forms = build_toolbox(
        "default", data, overrides={"problem.dimensionless_constants": True}
    ).search.representation
    with np.errstate(all="ignore"):
        library = Library(rng, forms.grammar, {}, forms.context.data, 500, plain=0.0)
    products = [
        {factor.base: factor.power for factor in term.factors}
        for index in np.flatnonzero(library.shaped)
        for term in library.factors(index)[0].base.terms
        if term.factors and all(isinstance(factor.base, int) for factor in term.factors)
    ]
    assert len(products) > 10
    assert all(powers.keys() == {0, 1} and powers[0] == -powers[1] for powers in products)


@pytest.mark.parametrize(
    ("law", "weights"), [("w/(1 + (x - z)^2)", [-1]), ("w*log(x + 2.5*z)", [2.5]), ("w*exp(-x/z)", [])]
)
def test_columns_that_act_through_their_sum_are_found_from_the_data(law, weights):
    forms, memory = build_toolbox("default", table(law, "xzw", rows=200)).search.representation, {}
    find_substitutions(np.random.default_rng(0), None, representation=forms, memory=memory)
    expected = [
        (Term(factors=(Factor(0),)), Term(pytest.approx(weight, rel=0.05), weight != -1, (Factor(1),)))
        for weight in weights
    ]
    assert [atom.terms for atom in unpacked(memory["assembly.substitutions"])] == expected
