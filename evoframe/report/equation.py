"""An equation in pieces that each fit a line: a sum breaks between terms, and long parts get names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from evoframe.formula.exports import mathml
from evoframe.formula.exports.typesetting import suited
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.cases import CASES, as_cases
from evoframe.formula.text.printing import write
from evoframe.formula.tree import (
    Call,
    Constant,
    Tree,
    Variable,
    call,
    columns_in,
    fold,
    walk,
    with_variables,
)

NARROW, WIDE = 30, 62
"""The characters in a line, on a phone and on anything larger."""
_SUMS = "add", "sub"
_SHORTEST_PART, _LONGEST_NAME = 6, 0.6
"""In characters, and as a share of a line."""
_OPERATOR, _BRACKETS, _SMALL = 2.0, 1.5, 0.75
"""The characters that a sign and a pair of brackets take, and the size of an exponent."""


@dataclass(frozen=True)
class TypesetEquation:
    lines: list[list[str]]
    """MathML for the equation and then for each named part: the left side, and each term with its sign."""
    glossary: list[tuple[str, str]]
    """MathML for a letter, and the long name that it stands for."""
    width: float
    """About how many characters the widest term takes."""


def layouts(
    left: str, tree: Tree, names: Sequence[str], primitives: PrimitiveSet, letters: str
) -> list[TypesetEquation]:
    """The wide layout, and the narrow one if that differs. Parts are named with the `letters`."""
    used = {column: Variable(place) for place, column in enumerate(columns_in(tree), 1)}
    compact = with_variables(tree, used)
    own = [left, *(names[column] for column in used)]
    wide, narrow = (
        _Splitter(own, primitives, limit, letters).layout(as_cases(compact)) for limit in (WIDE, NARROW)
    )
    return [wide] if wide == narrow else [wide, narrow]


class _Sized(NamedTuple):
    tree: Tree
    width: float


class _Splitter:
    """Variable 0 is the left side. A part becomes a further variable."""

    def __init__(self, names: Sequence[str], primitives: PrimitiveSet, limit: int, letters: str) -> None:
        self.primitives, self.limit, self.letters = primitives, limit, _fresh_names(letters, names)
        self.long_names = {
            column: name for column, name in enumerate(names) if len(name) > _LONGEST_NAME * limit
        }
        self.names = [next(self.letters) if i in self.long_names else name for i, name in enumerate(names)]
        self.inputs = len(names)
        self.parts: list[Tree] = []

    def layout(self, tree: Tree) -> TypesetEquation:
        definitions = [(0, fold(tree, self.fitted).tree)]
        for _, body in definitions:  # which grows, so that letters follow the order of reading
            for node in walk(body):
                if isinstance(node, Variable) and not self.names[node.column]:
                    self.names[node.column] = next(self.letters)
                    definitions.append((node.column, self.parts[node.column - self.inputs]))
        blank = Variable(len(self.names))
        notation = suited(mathml.NOTATION, tree, self.names)

        def typeset(part: Tree) -> str:
            return write(part, [*self.names, ""], self.primitives, notation)

        lines = [
            [typeset(Variable(column)) + "<mo>=</mo><mrow/>", *map(typeset, _terms(body, blank))]
            for column, body in definitions
        ]
        glossary = [(typeset(Variable(column)), name) for column, name in self.long_names.items()]
        terms = [term for _, body in definitions for term in _terms(body, Variable(0), signed=False)]
        widths = [fold(term, self.width) for term in [Variable(0), *terms]]
        return TypesetEquation(lines, glossary, max(widths) + _OPERATOR)

    def fitted(self, node: Tree, arguments: list[_Sized]) -> _Sized:
        """Name arguments until the node fits. A sum may be longer: it is named, or broken, further up."""

        def width() -> float:
            return self.width(node, [argument.width for argument in arguments])

        def merit(place: int) -> tuple[bool, bool, float]:
            """A lone number makes a poor part, and so does half of a product."""
            tree, width = arguments[place]
            return isinstance(tree, Call), not (_is(node, "mul") and _is(tree, "mul")), width

        if not isinstance(node, Call):
            return _Sized(node, width())
        for place in sorted(range(len(arguments)), key=merit, reverse=True):
            tree, own = arguments[place]
            is_too_long = place == 1 and own > self.limit if _is(node, *_SUMS) else width() > self.limit
            if is_too_long and own > _SHORTEST_PART:
                arguments[place] = _Sized(self.named(tree), 1)
        return _Sized(call(node.primitive, *(argument.tree for argument in arguments)), width())

    def named(self, part: Tree) -> Variable:
        if part not in self.parts:
            self.parts.append(part)
            self.names.append("")
        return Variable(self.inputs + self.parts.index(part))

    def width(self, node: Tree, inner: list[float]) -> float:
        match node:
            case Variable(column):
                return len(self.names[column]) or 1
            case Constant():
                text = write(node, ())
                return len(text) + 2.5 * ("e" in text)
            case Call("div", _):
                return max(inner) + 0.5
            case Call("add" | "sub", _):
                return sum(inner) + _OPERATOR
            case Call("mul", factors):
                return sum(inner) + 1 + _BRACKETS * sum(_is(factor, *_SUMS) for factor in factors)
            case Call("pow" | "square", (base, *_)):
                return inner[0] + _SMALL * (sum(inner[1:]) or 1) + _BRACKETS * isinstance(base, Call)
            case Call(name, _) if name == CASES:
                sides = min(2, len(bounds := inner[2::2]))
                return max(inner[1::2]) + inner[0] + sides * (max(bounds) + _OPERATOR) + 5
        return len(node.primitive) + _BRACKETS + sum(inner) + len(inner) - 1


def _is(tree: Tree, *primitives: str) -> bool:
    return isinstance(tree, Call) and tree.primitive in primitives


def _terms(tree: Tree, blank: Variable, signed: bool = True) -> list[Tree]:
    """Each later term is added to a blank, so that it is printed with its sign."""
    terms: list[Tree] = []
    while isinstance(tree, Call) and tree.primitive in _SUMS:
        terms.append(call(tree.primitive, blank, tree.arguments[1]) if signed else tree.arguments[1])
        tree = tree.arguments[0]
    return [tree, *reversed(terms)]


def _fresh_names(letters: str, taken: Sequence[str]) -> Iterator[str]:
    names = (f"{letter}{number or ''}" for number in count() for letter in letters)
    return (name for name in names if name not in taken)
