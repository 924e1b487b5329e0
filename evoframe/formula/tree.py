"""A formula as an immutable tree: the form in which it is parsed, tidied, printed and saved."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias


class Constant(NamedTuple):
    value: float
    fixed: bool = False
    """An exact number, such as the 2 of a square. Constant fitting leaves it alone."""


class Variable(NamedTuple):
    column: int


class Call(NamedTuple):
    primitive: str
    arguments: tuple["Tree", ...]


Tree: TypeAlias = Constant | Variable | Call


def call(primitive: str, *arguments: Tree) -> Call:
    return Call(primitive, arguments)


def walk(tree: Tree) -> Iterator[Tree]:
    """Every node, in prefix order."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Call):
            pending.extend(reversed(node.arguments))
