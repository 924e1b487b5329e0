import multiprocessing
import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from depth import examples
from evoframe.dataset import Dataset
from evoframe.errors import DataError, FormulaError
from evoframe.formula import (
    CONSTANT,
    LOSSES,
    OPCODES,
    STANDARD,
    VARIABLE,
    Call,
    Constant,
    PrimitiveSet,
    Programs,
    Variable,
    evaluate,
    fit_constants,
    jacobian,
    losses,
    parse,
    sensitivities,
    walk,
)

NUMBERS = st.sampled_from([-2.0, -0.7, 0.5, 1.3, 3.0])
TREES = st.recursive(
    st.builds(Variable, st.integers(0, 2)) | st.builds(Constant, NUMBERS, st.booleans()),
    lambda below: st.one_of(
        st.builds(Call, st.just(p.name), st.tuples(*[below] * p.arity)) for p in STANDARD
    ),
    max_leaves=10,
)


def table(rows):
    return np.random.default_rng(rows).uniform(-1, 2, (3, rows))


def programs_of(*texts):
    return Programs.from_trees([parse(text, "xyz") for text in texts], STANDARD)


@np.errstate(all="ignore")
def reference(tree, columns, nudges=None):
    """NumPy's values. Each node's is multiplied by the next of `nudges`, in prefix order."""
    factor = next(nudges) if nudges else 1
    if isinstance(tree, Call):
        return factor * STANDARD[tree.primitive].value(
            *(reference(t, columns, nudges) for t in tree.arguments)
        )
    return factor * (
        columns[tree.column] if isinstance(tree, Variable) else np.full(columns.shape[1], tree.value)
    )


@examples(60)
@given(st.lists(TREES, min_size=1, max_size=4), st.sampled_from([1, 7, 8, 130, 513, 1100]))
def test_compiled_values_equal_numpy(trees, rows):
    programs, columns = Programs.from_trees(trees, STANDARD), table(rows)
    for index, found in enumerate(evaluate(programs, columns, STANDARD)):
        assert programs.tree(index, STANDARD) == trees[index]
        expected = reference(trees[index], columns)
        shaken = reference(trees[index], columns, iter(np.random.default_rng(0).normal(1, 1e-13, 99)))
        steady = np.isclose(shaken, expected, rtol=1e-10, atol=0, equal_nan=True)
        np.testing.assert_allclose(found[steady], expected[steady], rtol=1e-11, atol=1e-300)


@examples(100)
@given(TREES)
@np.errstate(all="ignore")
def test_sensitivities_equal_finite_differences(tree):
    columns, nodes = table(150), list(walk(tree))
    values, adjoints = sensitivities(Programs.from_trees([tree], STANDARD), 0, columns, STANDARD)
    usable = (np.abs(values) < 1e3).all(axis=0)
    for choice in (node for node in nodes if isinstance(node, Call) and node.primitive in ("min", "max")):
        usable &= ~np.isclose(*(reference(side, columns) for side in choice.arguments))  # a tie has no slope
    assume(usable.any())
    for node, nudge in enumerate(1e-6 * np.eye(len(nodes))):
        below, here, above = (reference(tree, columns, iter(1 + side * nudge)) for side in (-1, 0, 1))
        smooth = (
            usable & np.isclose(above - here, here - below, rtol=1e-4, atol=1e-14) & (values != 0).all(axis=0)
        )
        found, expected = adjoints[node] * values[node], (above - below) / 2e-6
        np.testing.assert_allclose(found[smooth], expected[smooth], rtol=1e-4, atol=1e-5)
        np.testing.assert_allclose(values[node, smooth], reference(nodes[node], columns)[smooth], 1e-7, 1e-9)


def test_jacobian_covers_tunable_constants_and_ignores_the_branch_not_taken():
    programs, x = programs_of("where(x, sqrt(3*x), 5*x^2)"), np.array([-2.0, 0.0, 3.0])
    programs.codes[programs.values > 2] = CONSTANT
    values, slopes = jacobian(programs, 0, x[None], STANDARD)
    np.testing.assert_allclose(values, [20, 0, 3])
    np.testing.assert_allclose(slopes, [[0, 0, 0.5], [4, 0, 0]])


def test_any_layout_or_type_of_table_gives_the_same_values():
    programs, columns = programs_of("x - 2*y + z^3", "7"), np.arange(15.0).reshape(3, 5)
    frozen = columns.copy()
    frozen.flags.writeable = False
    for same in columns.T.copy().T, np.repeat(columns, 2, axis=1)[:, ::2], columns.astype(int), frozen:
        found = evaluate(programs, same, STANDARD)
        np.testing.assert_array_equal(found, [columns[0] - 2 * columns[1] + columns[2] ** 3, [7] * 5])
    assert columns.flags.writeable
    assert evaluate(programs, columns[:, :0], STANDARD).shape == (2, 0)
    assert evaluate(programs[:0], columns, STANDARD).shape == (0, 5)
    assert evaluate(programs, columns, STANDARD, out=found) is found
    with pytest.raises(DataError, match="shape"):
        evaluate(programs, columns, STANDARD, out=found[:1])


def test_built_ins_run_whatever_the_set_allows():
    assert evaluate(programs_of("exp(x)"), np.zeros((1, 1)), PrimitiveSet(["add"])) == 1


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
def test_losses_are_weighted_means_and_infinite_off_the_domain(loss):
    columns = table(1100)
    columns[2] = np.arange(1100)[::-1]
    data = Dataset.of(columns.T, 2 + columns[0], np.exp(columns[1]))
    found = losses(programs_of("3 + x*y/4", "2", "1/z", "sqrt(z - 1)"), data, STANDARD, loss)
    predictions = np.array([3 + columns[0] * columns[1] / 4, np.full(1100, 2)])
    expected = np.average(loss(data.target, predictions), axis=1, weights=data.weights)
    np.testing.assert_allclose(found, [*expected, np.inf, np.inf], rtol=1e-13)


@pytest.mark.parametrize(
    ("codes", "values", "length"),
    [
        ([OPCODES["add"], VARIABLE], [0, 0], 2),
        ([VARIABLE, VARIABLE], [0, 0], 2),
        ([len(STANDARD), VARIABLE], [0, 0], 2),
        ([VARIABLE], [3], 1),
        ([VARIABLE], [np.nan], 1),
        ([VARIABLE], [0], 0),
        ([VARIABLE], [0], 2),
    ],
)
def test_malformed_programs_are_refused(codes, values, length):
    with pytest.raises(FormulaError):
        evaluate(Programs([codes], [values], [length]), table(5), STANDARD)


def everything(n_jobs):
    programs = programs_of(*(f"{start}*sin(1.1*x) + exp(0.3*y)" for start in np.linspace(2.1, 2.9, 13)))
    programs.codes[programs.values % 1 != 0] = CONSTANT
    data = Dataset.of(table(40_000).T, np.cos(table(40_000)[0]))
    fitted, reached = fit_constants(programs, data, STANDARD, iterations=2, n_jobs=n_jobs)
    values = evaluate(programs, data.columns, STANDARD, n_jobs)
    return values, losses(programs, data, STANDARD, n_jobs=n_jobs), fitted.values, reached


def test_threads_change_nothing():
    np.testing.assert_equal(everything(3), everything(1))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_work_after_a_fork():
    everything(2)
    child = multiprocessing.get_context("fork").Process(target=everything, args=(2,), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("name", ["squared", "huber"])
def test_losses_never_hold_every_prediction(name):
    programs, data = programs_of(*["x*y"] * 100), Dataset.of(table(50_000).T, np.ones(50_000))
    losses(programs[:1], data, STANDARD, LOSSES[name])
    tracemalloc.start()
    losses(programs, data, STANDARD, LOSSES[name])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25 * data.target.nbytes
