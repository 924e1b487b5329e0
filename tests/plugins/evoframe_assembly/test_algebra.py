"""Every change of spelling keeps a form's values, where the columns are positive."""

from random import Random

import numpy as np
import pytest
from hypothesis import example, given, reject
from hypothesis import strategies as st

from depth import examples
from evoframe import Dataset, Formula
from evoframe.formula import (
    GROUP,
    Factor,
    Programs,
    Term,
    block,
    evaluate,
    form_size,
    from_tree,
    group,
    sensitivities,
)
from evoframe_assembly.context import Context
from evoframe_assembly.finishing.rewriting import expanded
from evoframe_assembly.forms import ONE, sums_in
from evoframe_assembly.fragments.atoms import packed, unpacked
from evoframe_assembly.normalising import normal
from evoframe_assembly.refining.batches import Batch
from evoframe_assembly.refining.regrouping import regrouped, unbent
from evoframe_assembly.refining.relaxing import Freedom
from small_fits import problem_for

NAMES = ["x", "z", "w"]
COLUMNS = np.random.default_rng(0).uniform([0.5, 1, 0.1], [1.5, 3, 0.6], (12, 3)).T
FUNCTIONS = {"sin": np.sin, "cos": np.cos, "atan": np.arctan, "tanh": np.tanh, "exp": np.exp, "log": np.log}
SIZES = [1.0, 2.0, 0.5, 0.37, 1.9, 4.3]
POWERS = [1.0, 1.0, -1.0, 2.0, -2.0, 3.0, 0.5, -0.5, 1.3]


def random_sum(rng, depth, positive=False):
    """Only what is sure to be positive takes a logarithm, or a power that is negative, broken or fitted."""

    def factor():
        kind = rng.choice(
            ["column", "group", "exp", "signed", "log"][: (3 if positive else 5) if depth else 1]
        )
        if kind in ("signed", "log"):
            function = "log" if kind == "log" else rng.choice([GROUP, "sin", "cos", "atan", "tanh"])
            return Factor(
                block(function, random_sum(rng, depth - 1, kind == "log")), rng.choice([1.0, 2.0, 3.0])
            )
        if kind == "column":
            base = rng.randrange(len(NAMES))
        elif kind == "exp":
            base = block("exp", random_sum(rng, 0))
        else:
            base = group(*random_sum(rng, depth - 1, positive=True))
        return Factor(base, rng.choice(POWERS), rng.random() < 0.3)

    def term():
        sign = 1 if positive else rng.choice([1, -1])
        factors = tuple(factor() for _ in range(rng.choice([0, 1, 1, 2, 2])))
        return Term(sign * rng.choice(SIZES), rng.random() < 0.5, factors)

    return tuple(term() for _ in range(rng.randint(1, 3)))


def values(form):
    """Plain NumPy, independent of the evaluator."""
    total = np.zeros(COLUMNS.shape[1])
    for coefficient, _, factors in form:
        product = coefficient
        for base, power, _ in factors:
            inside = COLUMNS[base] if isinstance(base, int) else values(base.terms)
            if not isinstance(base, int) and base.function != GROUP:
                inside = FUNCTIONS[base.function](inside)
            product = product * inside**power
        total += product
    return total


def is_tame(form):
    with np.errstate(all="ignore"):
        terms = [(path, values((term,))) for path, inside in sums_in(form) for term in inside]
    return all(np.abs(term).max() < (50 if path else 1e5) for path, term in terms)


def tame_form(seed):
    """Huge values would magnify rounding."""
    rng = Random(seed)
    while not is_tame(form := random_sum(rng, rng.randint(1, 2))):
        pass
    return form


FORMS = st.integers(0, 2**32).map(tame_form)


def assert_same(found, form):
    np.testing.assert_allclose(found, values(form), rtol=1e-7, atol=1e-7)


def normal_or_reject(form):
    try:
        return normal(form) or reject()
    except ArithmeticError:
        reject()


def parsed(text):
    return from_tree(Formula.parse(text, NAMES).tree)


@pytest.fixture(scope="module")
def context():
    return Context(problem_for(Dataset.of(COLUMNS.T, COLUMNS.sum(axis=0), names=NAMES)))


@examples(60)
@given(FORMS)
@example(parsed("sin(2 - x)*cos(4 + z)^3"))
@example(parsed("3*log(2*x^2/z)*exp(1 + x)^2/exp(z)"))
def test_normalising_keeps_the_values(form):
    assert_same(values(normal_or_reject(form)), form)


@given(FORMS)
@example(tame_form(4968))  # a wave whose least phase turns it into an even one
def test_normalising_again_changes_nothing(form):
    assert normal(once := normal_or_reject(form)) == once


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ("x*z/x", "z"),
        ("z + x + z", "x + 2*z"),
        ("exp(x)*exp(z)", "exp(x + z)"),
        ("cos(0 - x)", "cos(x)"),
        ("x^3*exp(z - 2*log(x))", "x*exp(z)"),
    ],
)
def test_equal_forms_get_one_spelling(long, short):
    assert form_size(normal(parsed(long))) == form_size(normal(parsed(short)))
    assert_same(values(normal(parsed(long))), parsed(short))


@given(form=FORMS)
@example(form=parsed("x/sqrt(x^2 + z^2)"))
@example(form=parsed("(x + x*z)*(x^2 + x^2*z)"))  # both brackets become `1 + z`
def test_regrouping_keeps_the_values(context, form):
    assert_same(values(regrouped(normal_or_reject(form), context)), form)


def test_only_a_function_that_hardly_bends_gives_way(context):
    form = normal(parsed("2000*sin(0.0002*x) + sin(2*z)"))
    assert normal(unbent(form, context)) == normal(parsed("2000*0.0002*x + sin(2*z)"))


def test_regrouping_takes_out_a_shared_factor(context):
    form = normal(parsed("w*x*z + w*x*sin(z)"))
    assert normal(regrouped(form, context)) == normal(parsed("w*x*(z + sin(z))"))


@given(form=FORMS, freedom=st.sampled_from(Freedom))
def test_a_relaxed_program_computes_its_form_and_gives_it_back(context, form, freedom):
    batch = Batch.of([(ONE,), form], context).relaxed(np.array([1, 0]), np.array([freedom, 0], np.intp))
    assert_same(batch.values(context.data)[0], form)
    assert_same(values(batch.form(0)), form)
    numbers = batch.numbers(0)
    assert_same(values(batch.form(0, numbers, [True] * len(numbers))), form)
    by_node, _ = sensitivities(batch.programs, 0, context.data.columns, context.primitives)
    for site in batch.sites(0, form):
        assert_same(by_node[site.node], site.terms)
        for term, node in zip(site.terms, site.term_nodes, strict=True):
            assert_same(by_node[node], (term,))


@pytest.mark.parametrize(("freedom", "fitted"), list(zip(Freedom, [0, 2, 5, 7], strict=True)))
def test_each_freedom_fits_more_numbers(context, freedom, fitted):
    """Two coefficients; then two powers and a phase; then the column that each term lacks."""
    batch = Batch.of([normal(parsed("x*sin(z)"))], context).relaxed(
        np.array([0]), np.array([freedom], np.intp)
    )
    assert len(batch.numbers(0)) == fitted


@given(FORMS)
@example(parsed("(x - z)^2*(1 + w)"))
def test_multiplying_out_keeps_the_values(form):
    assert_same(values(expanded(normal_or_reject(form))), form)


@given(form=FORMS)
def test_a_tree_computes_its_form_and_gives_it_back(context, form):
    tree = context.tree(form)
    assert_same(
        evaluate(Programs.from_trees([tree], context.primitives), COLUMNS, context.primitives)[0], form
    )
    assert_same(values(from_tree(tree)), form)


@given(FORMS)
def test_packing_loses_nothing(form):
    blocks = [group(*form), block("sin", form)]
    assert unpacked(packed(blocks)) == blocks


@pytest.mark.parametrize(
    "build",
    [
        lambda number: Term(factors=(Factor(0, number),)),
        lambda number: Term(factors=(Factor(group(ONE, Term(factors=(Factor(0),))), number),)),
        lambda number: Term(number, False, (Factor(0),)),
    ],
)
def test_skeletons_tell_exact_numbers_apart(context, build):
    batch = Batch.of([(build(number),) for number in (-1.0, -2.0, 1.0, 2.0)], context)
    assert len(set(batch.skeletons)) == 4


def test_skeletons_ignore_the_values_of_fitted_numbers(context):
    forms = [(Term(number, True, (Factor(0, number, True),)),) for number in (1.3, -2.6)]
    assert len(set(Batch.of(forms, context).skeletons)) == 1
