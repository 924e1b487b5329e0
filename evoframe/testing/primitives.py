"""Checks that a primitive's derivative, compiled form and printed forms all agree with its value."""

import math
from xml.etree import ElementTree

import numpy as np
from hypothesis import strategies as st

from evoframe.arrays import Floats
from evoframe.errors import PluginError
from evoframe.formula.evaluator.custom import check_primitive
from evoframe.formula.evaluator.evaluation import evaluate
from evoframe.formula.primitives import Primitive, PrimitiveSet
from evoframe.formula.programs import Programs
from evoframe.formula.results.formula import Formula
from evoframe.formula.tree import Variable, call
from evoframe.testing.contracts import REPEATABLE, SHAPES, Breach, no_global_randomness, require
from evoframe.testing.falsify import falsify
from evoframe.testing.readers import FORMS, Reader, readers

DERIVATIVE = "derivative against finite differences"
COMPILED = "compiled form against value"

type Point = tuple[float, ...]
STEPS = (-2e-5, -1e-5, 1e-5, 2e-5)
# Many domains end at 0 or 1, so small numbers come first.
_NUMBER = st.one_of(st.integers(-100, 100), st.integers(-500, 500), st.integers(-3000, 3000)).map(
    lambda n: n / 100
)


@np.errstate(all="ignore")
def falsify_primitive(primitive: Primitive, examples: int) -> Breach | None:
    try:
        check_primitive(primitive)
    except PluginError as error:
        return Breach(SHAPES, str(error))
    _check_templates(primitive)
    primitives = PrimitiveSet([primitive])
    tree = call(primitive.name, *map(Variable, range(primitive.arity)))
    formula = Formula(tree, tuple("abc"[: primitive.arity]), primitives)
    programs, printed = Programs.from_trees([tree], primitives), readers(formula, primitive)

    def trial(points: list[Point]) -> None:
        compiled = evaluate(programs, np.array(points).T, primitives)[0]
        for point, in_the_search in zip(points, compiled, strict=True):
            with no_global_randomness():
                expected = _value(primitive, point)
            if math.isfinite(expected):
                said = f"{primitive.name}({', '.join(map(str, point))}) is {expected}"
                require(_value(primitive, point) == expected, REPEATABLE, f"{said}, and then something else")
                require(
                    _close(in_the_search, expected), COMPILED, f"{said}, but {in_the_search} in the search"
                )
                _compare_forms(printed, point, expected, said)
                _compare_derivatives(primitive, np.array(point))

    points = st.lists(st.tuples(*[_NUMBER] * primitive.arity), min_size=1, max_size=8)
    return falsify(trial, points, examples, primitive.name)


def _value(primitive: Primitive, point: Point | Floats) -> float:
    try:
        return float(primitive.value(*map(float, point)))
    except ArithmeticError, ValueError, TypeError:  # outside its domain; a complex result is a TypeError
        return math.nan


def _check_templates(primitive: Primitive) -> None:
    """All that can be said of the forms that nothing here can run."""
    slots = [f"slot{index}" for index in range(primitive.arity)]
    for language, template in primitive.forms.items():
        try:
            text = template.format(*slots)
            if language == "mathml":
                ElementTree.fromstring(f"<math>{text}</math>")
        except (LookupError, ValueError, SyntaxError) as error:
            raise Breach(FORMS, f"its {language} form {template!r} is malformed: {error}") from None
        require(all(slot in text for slot in slots), FORMS, f"its {language} form leaves out an argument")


def _compare_forms(printed: dict[str, Reader], point: Point, expected: float, said: str) -> None:
    for language, read in printed.items():
        try:
            got = read(*point)
        except Exception as error:
            raise Breach(FORMS, f"{said}, but its {language} form raises {error!r}") from error
        require(_close(got, expected), FORMS, f"{said}, but its {language} form gives {got}")


def _compare_derivatives(primitive: Primitive, point: Floats) -> None:
    if primitive.derivative is None:
        return
    here = _value(primitive, point)
    axes = np.eye(len(point))
    differences = np.array(
        [[(_value(primitive, point + h * axis) - here) / h for axis in axes] for h in STEPS]
    )
    derivatives = differences.mean(axis=0)
    slack = 1e-3 * abs(derivatives) + 1e-4 + 1e-9 * abs(here)
    if (np.ptp(differences, axis=0) < slack).all():  # they disagree at a kink, a pole or a domain's edge
        claimed = np.array(primitive.derivative(*point), float).ravel()
        detail = (
            f"at {point.tolist()} the derivatives are {derivatives.round(5).tolist()}, not {claimed.tolist()}"
        )
        require((abs(claimed - derivatives) <= slack).all(), DERIVATIVE, detail)


def _close(got: complex, expected: float) -> bool:
    return abs(got - expected) <= 1e-9 * abs(expected) + 1e-12
