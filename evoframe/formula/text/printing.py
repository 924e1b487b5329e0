"""The one printer. It writes a tree in any `Notation`, in the order in which the tree is evaluated."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from evoframe.errors import FormulaError
from evoframe.formula.exact import Exact, exact_form
from evoframe.formula.primitives import STANDARD, PrimitiveSet
from evoframe.formula.text.cases import CASES, as_cases
from evoframe.formula.text.notation import TEXT, Binding, Notation, Written, binding_of
from evoframe.formula.tree import Constant, Tree, Variable, fold, replace_leaves

_, SUM, PRODUCT, POWER, ATOM = Binding
_STARTS_WITH_NUMBER = re.compile(r"(<\w+>)*\d")
_TYPED_DIGITS = 10  # a fixed constant this short was typed or chosen, so it is shown whole


def write(
    tree: Tree, names: Sequence[str], primitives: PrimitiveSet = STANDARD, notation: Notation = TEXT
) -> str:
    """The tree as text, with every digit of its constants."""
    if notation.pi in names and notation.language == TEXT.language:
        notation = replace(notation, pi=repr(math.pi))
    printer = _Printer(notation, notation.names(names), primitives)
    return printer.signed(fold(as_cases(tree) if notation.cases else tree, printer.term)).text


def rounded(tree: Tree, digits: int) -> Tree:
    """The tree with its inexact constants cut to so many significant digits."""

    def round_leaf(leaf: Constant | Variable) -> Tree:
        if (
            isinstance(leaf, Variable)
            or exact_form(leaf)
            or (leaf.fixed and _fits(leaf.value, _TYPED_DIGITS))
        ):
            return leaf
        return Constant(float(f"{leaf.value:.{digits}g}"))

    return replace_leaves(tree, round_leaf)


def _fits(value: float, digits: int) -> bool:
    return float(f"{value:.{digits}g}") == value


class _Term(NamedTuple):
    """A signed fraction, kept open so that a coefficient such as `-1/(4*pi)` can spread over it."""

    above: tuple[Written, ...] = ()
    below: tuple[Written, ...] = ()
    negative: bool = False
    divided: bool = False
    """The tree itself has divided, so further factors come after the fraction."""


class _Printer:
    def __init__(self, notation: Notation, names: Sequence[str], primitives: PrimitiveSet) -> None:
        self.notation, self.names, self.primitives = notation, names, primitives

    def term(self, node: Tree, arguments: list[_Term]) -> _Term:
        if isinstance(node, Constant):
            return self.constant(node)
        if isinstance(node, Variable):
            return _Term((Written(self.names[node.column]),))
        if node.primitive in ("mul", "div"):
            return self.product(*arguments, dividing=node.primitive == "div")
        if node.primitive in ("add", "sub"):
            written = self.sum(*arguments, subtracting=node.primitive == "sub")
        elif node.primitive == CASES:
            written = self.cases(*map(self.signed, arguments))
        else:
            written = self.function(node.primitive, *map(self.signed, arguments))
        if len(written.text) > self.notation.max_length:
            limit = f"{self.notation.max_length:,} characters"
            raise FormulaError(
                f"the formula is too long for {self.notation.language}, whose limit is {limit}"
            )
        return _Term((written,))

    def constant(self, constant: Constant) -> _Term:
        exact, magnitude = exact_form(constant), abs(float(constant.value))
        if exact and not (exact.rational and _fits(magnitude, 4)):
            term = self.exact(exact)
        else:
            term = _Term(() if magnitude == 1 and constant.fixed else (self.notation.number(magnitude),))
        return term._replace(negative=constant.value < 0)

    def exact(self, exact: Exact) -> _Term:
        def side(whole: int, pi_power: int) -> tuple[Written, ...]:
            pi = Written(self.notation.pi)
            power = self.function("pow", pi, self.notation.number(float(pi_power))) if pi_power > 1 else pi
            factors = (self.notation.number(float(whole)),) * (whole != 1) + (power,) * (pi_power > 0)
            return (self.function("sqrt", self.multiplied(factors)),) if exact.root and factors else factors

        return _Term(
            side(exact.ratio.numerator, exact.pi_power), side(exact.ratio.denominator, -exact.pi_power)
        )

    def product(self, left: _Term, right: _Term, *, dividing: bool) -> _Term:
        if left.divided:
            left = _Term((self.unsigned(left),), negative=left.negative)
        if not dividing and not left.above and not left.below and right.negative:  # -(-2) is 2
            return right._replace(negative=not left.negative)
        if not dividing:
            return left._replace(above=(*left.above, self.signed(right)))
        is_plain = right.above and not (right.below or right.negative)
        return left._replace(
            below=left.below + (right.above if is_plain else (self.signed(right),)), divided=True
        )

    def sum(self, left: _Term, right: _Term, *, subtracting: bool) -> Written:
        template = self.notation.minus if subtracting != right.negative else self.notation.plus
        return Written(
            self.notation.fill(template, (self.signed(left), SUM), (self.unsigned(right), PRODUCT)), SUM
        )

    def cases(self, subject: Written, *pieces_and_bounds: Written) -> Written:
        def fill(template: str, *arguments: Written) -> Written:
            return Written(self.notation.fill(template, *((argument, SUM) for argument in arguments)))

        forms, pieces, bounds = self.notation.cases, pieces_and_bounds[::2], pieces_and_bounds[1::2]
        assert forms
        ranges = [
            fill(forms.lowest, subject, bounds[0]),
            *(fill(forms.middle, low, subject, high) for low, high in pairwise(bounds)),
            fill(forms.highest, subject, bounds[-1]),
        ]
        rows = (fill(forms.piece, *row).text for row in zip(pieces, ranges, strict=True))
        return Written(forms.whole.format(forms.between.join(rows)), Binding.CASES)

    def function(self, name: str, *arguments: Written) -> Written:
        notation = self.notation
        if name == "square":
            return self.function("pow", *arguments, notation.number(2.0))
        atoms = [(argument, ATOM) for argument in arguments]
        if name == "pow":
            return Written(notation.fill(notation.power, *atoms), POWER)
        primitive = self.primitives[name]
        if template := primitive.forms.get(notation.language):
            return Written(notation.fill(template, *atoms), binding_of(template))
        if notation.function is None:
            raise FormulaError(f"the primitive {name!r} has no {notation.language!r} entry in its forms")
        return Written(notation.function(name, [argument.text for argument in arguments]))

    def multiplied(self, factors: tuple[Written, ...]) -> Written:
        def times(left: Written, right: Written) -> Written:
            template = (
                _STARTS_WITH_NUMBER.match(right.text) and self.notation.times_number
            ) or self.notation.times
            return Written(self.notation.fill(template, (left, PRODUCT), (right, POWER)), PRODUCT)

        return reduce(times, factors) if factors else self.notation.number(1.0)

    def unsigned(self, term: _Term) -> Written:
        above = self.multiplied(term.above)
        if not term.below:
            return above
        below = self.multiplied(term.below)
        return Written(self.notation.fill(self.notation.over, (above, PRODUCT), (below, POWER)), PRODUCT)

    def signed(self, term: _Term) -> Written:
        if not term.negative:
            return self.unsigned(term)
        return Written(self.notation.fill(self.notation.negative, (self.unsigned(term), PRODUCT)), SUM)
