"""Deliberately broken fitnesses, representations and primitives."""

import math
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from evoframe import Representation, fitness
from evoframe.formula import Primitive
from evoframe.testing import ContractError, check


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda rows: rows.sum(), "shapes and dtypes"),
        (lambda rows: np.negative(rows, out=rows).sum(axis=1), "inputs untouched"),
        (lambda rows: rows.sum(axis=1) + random.random(), "no global random state"),
        (lambda rows: np.random.default_rng().random(len(rows)), "same seed, same result"),
        (lambda rows: rows.sum(axis=1) - rows.mean(), "each row by itself"),
        (lambda rows: rows[:, 1], "no errors at any size: IndexError"),
    ],
)
def test_a_broken_fitness_is_caught(function, complaint):
    with pytest.raises(ContractError, match=complaint):
        check(fitness()(function), "bits")


def test_a_fitness_of_one_individual_is_checked_with_the_settings_given():
    second_gene = fitness(batch=False)(lambda individual: individual[1])
    check(second_gene, "bits", settings={"size": 2}, examples=5)
    with pytest.raises(ContractError, match="IndexError"):
        check(second_gene, "bits")


class Dice(Representation):
    name = "dice"

    def sample(self, rng, count, memory):
        return rng.integers(1, 7, (count, 3))

    def violations(self, genome, memory):
        if genome.max() > 6:
            yield "a die has six faces"


@pytest.mark.parametrize(
    ("method", "broken", "complaint"),
    [
        ("sample", lambda self, rng, count, memory: np.full((count, 3), 7), r"\[7 7 7\], but a die has six"),
        ("sample", lambda self, rng, count, memory: np.ones((1, 3)), "shapes and dtypes"),
        ("start", lambda self, rng: {"luck": np.random.default_rng().random(1)}, "same seed, same result"),
        ("start", lambda self, rng: {"luck": np.array(random.random())}, "no global random state"),
        ("confine", lambda self, genomes: genomes.clip(1, 5), "confine changed a valid genome"),
        ("decode", lambda self, genomes, memory: np.negative(genomes, out=genomes), "inputs untouched"),
        ("decode", lambda self, genomes, memory: genomes[:1], "a phenotype for each genome"),
        ("to_individual", lambda self, genome: sorted(genome), "from_individuals must undo"),
        ("pack", lambda self, genomes: {"genomes": genomes % 6}, "unpack must undo pack"),
    ],
)
def test_a_broken_representation_is_caught(method, broken, complaint):
    with pytest.raises(ContractError, match=complaint):
        check(type("Broken", (Dice,), {method: broken}))


FORMS = {"python": "np.sinh({0})", "sympy": "sinh({0})", "excel": "SINH({0})"}
SINH = Primitive("sinh", 1, math.sinh, math.cosh, FORMS)
needs_a_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")


def test_sound_parts_pass():
    check(Dice, examples=10)
    check(SINH, examples=10)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"value": lambda a: None}, "shapes and dtypes"),
        (
            {"value": lambda a: (int(a) + 9) * 2**62, "derivative": None},
            "compiled form against value",
        ),  # machine integers overflow
        (
            {"derivative": math.sinh},
            r"finite differences: at \[0.0\] the derivatives are \[1.0\], not \[0.0\]",
        ),
        ({"forms": {"python": "np.sin({0})"}}, "its python form gives"),
        ({"forms": {"python": "math.sinh({0})"}}, "its python form .*'math' is not defined"),
        ({"forms": {"sympy": "cosh({0})"}}, "its sympy form gives"),
        ({"forms": {"latex": r"\sinh{x}"}}, "its latex form .* is malformed"),
        ({"forms": {"mathml": "<mi>sinh{0}"}}, "its mathml form .* is malformed"),
        ({"forms": {"excel": "SINH(A1)"}}, "its excel form leaves out an argument"),
        pytest.param({"forms": {"c": "tanh({0})"}}, "its c form gives", marks=needs_a_compiler),
    ],
)
def test_a_broken_primitive_is_caught(changes, complaint):
    with pytest.raises(ContractError, match=complaint):
        check(replace(SINH, **changes))


def test_a_fitness_may_have_costs_of_its_own():
    total_price = fitness()(lambda rows, *, costs: rows @ costs)
    check(total_price, "bits", settings={"size": 2}, parameters={"costs": [3, 4]}, examples=3)
