"""Read a formula in ordinary notation, such as `0.5*m*v^2`. Nothing in the text is ever executed."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from evoframe.errors import FormulaError, unknown
from evoframe.formula.primitives import STANDARD, PrimitiveSet
from evoframe.formula.text.cases import Cases
from evoframe.formula.tree import Call, Constant, Tree, Variable, call, chain, depth, exactly

MAX_LENGTH = 50_000
MAX_DEPTH = 200

PLAIN_NAME = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(
    rf"""(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?)
       | (?P<name>{PLAIN_NAME.pattern})
       | `(?P<quoted>([^`]|``)*)`
       | (?P<symbol>\*\*|<=|\S)""",
    re.VERBOSE,
)
_INDEXED = re.compile(
    rf"""`([^`]|``)*`
       | \b(?P<name>{PLAIN_NAME.pattern})\[(`(?P<quoted>([^`]|``)*)`|(?P<plain>[^][`]+))\]""",
    re.VERBOSE,
)
_SYMBOLS = {"**": "^", "−": "-", "×": "*", "·": "*", "÷": "/", "≤": "<="}
_SUM, _PRODUCT, _POWER = range(3)
_OPERATORS = {
    "+": ("add", _SUM),
    "-": ("sub", _SUM),
    "*": ("mul", _PRODUCT),
    "/": ("div", _PRODUCT),
    "^": ("pow", _POWER),
}
_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "power": "pow"}
_ALIASES |= {"Abs": "abs", "Min": "min", "Max": "max"}
_LOGARITHMS = {"log10": 10, "log2": 2}
_PIECES = "write pieces from the lowest range up, as in: a if x <= 1; b if 1 < x <= 2; c if x > 2"


def parse(text: str, names: Sequence[str], primitives: PrimitiveSet = STANDARD) -> Tree:
    """The tree of `text`, whose variables are the columns `names`. Typed numbers are fixed."""
    return _Parser(text, names, primitives, parameters=None).formula()


def parse_with_parameters(
    text: str, names: Sequence[str], primitives: PrimitiveSet = STANDARD
) -> tuple[Tree, tuple[str, ...]]:
    """Like `parse`, but other names are parameters: parameter `i` is `Variable(len(names) + i)`."""
    parameters: list[str] = []
    return _Parser(text, names, primitives, parameters).formula(), tuple(parameters)


def without_indices(text: str) -> tuple[str, dict[str, str]]:
    """`Vm[state]*x` as `Vm*x`, and the column by which each such parameter varies."""
    indexed: dict[str, str] = {}

    def bare(match: re.Match[str]) -> str:
        if name := match["name"]:
            column = match["plain"].strip() if match["plain"] else match["quoted"].replace("``", "`")
            if indexed.setdefault(name, column) != column:
                raise FormulaError(
                    f"{name} can vary by one column only; write ({name}[{indexed[name]}] + b[{column}])"
                )
        return name or match[0]

    return _INDEXED.sub(bare, text) if len(text) <= MAX_LENGTH else text, indexed


class Indexed(str):
    """The name of a constant that varies by group, such as `Vm[state]`."""

    constant: str
    column: str

    @classmethod
    def of(cls, constant: str, column: str) -> Indexed:
        name = cls(f"{constant}[{quote(column)}]")
        name.constant, name.column = constant, column
        return name


def quote(name: str) -> str:
    """A column's name as it is written in a formula."""
    return (
        name
        if PLAIN_NAME.fullmatch(name) or isinstance(name, Indexed)
        else "`" + name.replace("`", "``") + "`"
    )


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def _token(match: re.Match[str]) -> _Token:
    kind = str(match.lastgroup)
    text = match[kind].replace("``", "`") if kind == "quoted" else _SYMBOLS.get(match[kind], match[kind])
    return _Token(kind, text, match.start())


class _Parser:
    """Precedence climbing over a stack of tokens, the next one on top."""

    def __init__(
        self, text: str, names: Sequence[str], primitives: PrimitiveSet, parameters: list[str] | None
    ):
        if len(text) > MAX_LENGTH:
            raise FormulaError(f"the formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}")
        self.text, self.primitives, self.parameters = text, primitives, parameters
        self.columns = {name: column for column, name in enumerate(names)}
        self.tokens = [*map(_token, _TOKEN.finditer(text)), _Token("end", "", len(text))][::-1]

    def formula(self) -> Tree:
        tree = self.piecewise(level=1)
        if self.tokens[-1].text == "=":
            raise self.error("give only what follows the =")
        if self.tokens[-1].kind != "end":
            raise self.expected("an operator such as *")
        self.check_depth(depth(tree))
        return tree

    def piecewise(self, level: int) -> Tree:
        """An expression, or one for each range: `a if x <= 1; b if 1 < x <= 2; c if x > 2`."""

        def after(word: str) -> Tree:
            if self.tokens[-1].kind == "quoted" or self.tokens.pop().text != word:
                raise self.error(_PIECES)
            return self.expression(_SUM, level)

        pieces = [self.expression(_SUM, level)]
        if self.tokens[-1][:2] != ("name", "if"):
            return pieces[0]
        subject, bounds = after("if"), [after("<=")]
        while True:
            pieces.append(after(";"))
            left = after("if")
            if self.next_symbol() == ">" and (left, after(">")) == (subject, bounds[-1]):
                self.require_primitives("where", "sub")
                return Cases(subject, bounds, pieces).where
            if (left, after("<")) != (bounds[-1], subject):
                raise self.error(_PIECES)
            bounds.append(after("<="))

    def expression(self, weakest: int, level: int) -> Tree:
        """An operand, with every following operator that binds at least as tightly as `weakest`."""
        self.check_depth(level // 3)  # `a*(` takes three calls
        left = self.operand(level + 1)
        while self.next_symbol() in _OPERATORS and _OPERATORS[self.next_symbol()][1] >= weakest:
            primitive, strength = _OPERATORS[self.tokens.pop().text]
            left = self.apply(primitive, left, self.expression(min(strength + 1, _POWER), level + 1))
        return left

    def operand(self, level: int) -> Tree:
        if self.accept("-"):
            value = self.expression(_POWER, level + 1)
            return (
                exactly(-value.value)
                if isinstance(value, Constant)
                else self.apply("mul", exactly(-1), value)
            )
        if self.accept("+"):
            return self.expression(_POWER, level + 1)
        if self.accept("("):
            inner = self.piecewise(level + 1)
            self.require(")")
            return inner
        if self.tokens[-1].kind in ("symbol", "end"):
            raise self.expected("a number, a name or '('")
        kind, word, _ = self.tokens.pop()
        if kind == "number":
            if math.isinf(float(word)):
                raise self.error(f"the number {word} is too large")
            return exactly(float(word))
        if self.accept("("):
            arguments = [self.piecewise(level + 1)]
            while self.accept(","):
                arguments.append(self.piecewise(level + 1))
            self.require(")")
            return self.apply(word, *arguments)
        if word == "e" and word not in self.columns and self.accept("^"):
            return self.apply("exp", self.expression(_POWER, level + 1))
        return self.leaf(word, may_be_parameter=kind == "name" and word.isidentifier())

    def leaf(self, name: str, may_be_parameter: bool) -> Tree:
        if name in self.columns:
            return Variable(self.columns[name])
        if name in ("pi", "π"):
            return exactly(math.pi)
        if name in self.primitives:
            raise self.error(f"{name} is a function, so write {name}(...)")
        if self.parameters is not None and may_be_parameter:
            if name not in self.parameters:
                self.parameters.append(name)
            return Variable(len(self.columns) + self.parameters.index(name))
        if name == "e":
            return exactly(math.e)
        raise self.error(unknown("column", name, map(quote, self.columns)))

    def apply(self, name: str, *arguments: Tree) -> Tree:
        if name not in self.primitives:
            if name in _ALIASES:
                return self.apply(_ALIASES[name], *arguments)
            if name in _LOGARITHMS:
                return self.apply("div", self.apply("log", *arguments), exactly(math.log(_LOGARITHMS[name])))
            if name == "pow" and arguments[1:] == (exactly(2),) and "square" in self.primitives:
                return call("square", arguments[0])
            if name in self.columns:
                raise self.error(f"{quote(name)} is a column, so write {quote(name)}*(...) to multiply")
            if name in STANDARD:
                self.require_primitives(name)
            raise self.error(unknown("function", name, [primitive.name for primitive in self.primitives]))
        if name in ("min", "max") and len(arguments) > 2:
            return chain(name, arguments)
        if len(arguments) != (arity := self.primitives[name].arity):
            raise self.error(f"{name} takes {arity} argument{'s' * (arity > 1)}, not {len(arguments)}")
        return Call(name, arguments)

    def next_symbol(self) -> str:
        return self.tokens[-1].text if self.tokens[-1].kind == "symbol" else ""

    def accept(self, symbol: str) -> bool:
        return self.next_symbol() == symbol and bool(self.tokens.pop())

    def require(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.expected(repr(symbol))

    def require_primitives(self, *names: str) -> None:
        if missing := [name for name in names if name not in self.primitives]:
            raise self.error(f"{missing[0]} is not among the allowed primitives")

    def check_depth(self, levels: int) -> None:
        if levels > MAX_DEPTH:
            raise self.error(f"it is nested or chained more than {MAX_DEPTH} deep")

    def expected(self, what: str) -> FormulaError:
        kind, text, position = self.tokens[-1]
        found = "the end" if kind == "end" else f"{text!r} at character {position + 1}"
        return self.error(f"expected {what} but found {found}")

    def error(self, problem: str) -> FormulaError:
        shown = self.text if len(self.text) <= 80 else self.text[:77] + "..."
        return FormulaError(f"cannot read the formula {shown!r}: {problem}")
