from itertools import product

import numpy as np
import pytest

from evoframe import Dataset
from evoframe.formula import STANDARD, Primitive, PrimitiveSet, Programs, losses, parse

PARTS = ["x^y", "y^x", "exp(x)", "exp(y)", "sin(2*x)", "sin(3*x)", "sqrt(x - 1)", "exp(1.5)", "x/y"]


def data_of(rows):
    X = np.random.default_rng(0).uniform(0.5, 2, (rows, 2))
    return Dataset.of(X, X.prod(axis=1))


def programs_of(texts, primitives=STANDARD):
    return Programs.from_trees([parse(text, "xy", primitives) for text in texts], primitives)


@pytest.mark.parametrize("rows", [505, 512, 1300])
def test_a_loss_among_relatives_equals_the_loss_alone(rows):
    forms = "{} + {}", "cos({})*({})", "({})^({})", "where(x - y, {0}, {1})", "where(x - y, y, {1})"
    texts = [form.format(a, b) for a, b, form in product(PARTS, PARTS, forms)]
    programs, data = programs_of(texts), data_of(rows)
    alone = [losses(programs[[row]], data, STANDARD)[0] for row in range(len(programs))]
    assert losses(programs, data, STANDARD).tolist() == alone


def test_a_shared_subtree_is_computed_once_and_users_functions_are_told_apart():
    seen = []

    def noted(a):
        seen.append(a)
        return a

    primitives = PrimitiveSet(["add", Primitive("f", 1, noted), Primitive("g", 1, lambda a: 2 * a)])
    programs, data = programs_of(["f(x)", "f(x) + f(x)", "g(x)"], primitives), data_of(1024)
    losses(programs, data, primitives)  # the first call also tries the function out
    seen.clear()
    once, twice, doubled = losses(programs, data, primitives)
    assert once != twice == doubled
    assert len(seen) == data.rows
