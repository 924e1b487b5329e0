"""A formula as an immutable tree: the form in which it is parsed, tidied, printed and saved."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import NamedTuple


class Constant(NamedTuple):
    value: float
    fixed: bool = False
    """An exact number, such as the 2 of a square. Constant fitting leaves it alone."""


class Variable(NamedTuple):
    column: int


class Call(NamedTuple):
    primitive: str
    arguments: tuple[Tree, ...]


type Tree = Constant | Variable | Call


def call(primitive: str, *arguments: Tree) -> Call:
    return Call(primitive, arguments)


def walk(tree: Tree) -> Iterator[Tree]:
    """Every node, in prefix order."""
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Call):
            pending.extend(reversed(node.arguments))


def fold[T](tree: Tree, combine: Callable[[Tree, list[T]], T]) -> T:
    """Work from the leaves up, without recursion: `combine` gets a node and its arguments' results."""
    results: list[T] = []
    for node in reversed(list(walk(tree))):
        arity = len(node.arguments) if isinstance(node, Call) else 0
        results.append(combine(node, [results.pop() for _ in range(arity)]))
    return results[0]


def depth(tree: Tree) -> int:
    return fold(tree, lambda _, below: 1 + max(below, default=0))


def replace_leaves(tree: Tree, replace: Callable[[Constant | Variable], Tree]) -> Tree:
    return fold(
        tree, lambda node, new: call(node.primitive, *new) if isinstance(node, Call) else replace(node)
    )


def with_variables(tree: Tree, new: Sequence[Tree] | Mapping[int, Tree]) -> Tree:
    """With `new[column]` in the place of each variable."""
    return replace_leaves(tree, lambda leaf: new[leaf.column] if isinstance(leaf, Variable) else leaf)


def is_fitted(node: Tree) -> bool:
    return isinstance(node, Constant) and not node.fixed


def fitted_values(tree: Tree) -> list[float]:
    """In prefix order."""
    return [node.value for node in walk(tree) if isinstance(node, Constant) and not node.fixed]


def with_constants(tree: Tree, new: Iterable[Tree | None]) -> Tree:
    """With one of these in the place of each fitted constant, in prefix order. None keeps it."""
    pending = list(new)  # `fold` meets the last first
    return replace_leaves(tree, lambda leaf: (pending.pop() or leaf) if is_fitted(leaf) else leaf)


def with_parameters(tree: Tree, ties: Iterable[int], features: int) -> Tree:
    """As `parse_with_parameters` would give it, where `ties` has each fitted constant's parameter."""
    return with_constants(tree, (Variable(features + parameter) for parameter in ties))


def chain(primitive: str, operands: Iterable[Tree]) -> Tree:
    """`a + b + c` or `a*b*c`, grouped from the left as the parser groups them."""
    return reduce(partial(call, primitive), operands)


def exactly(value: float) -> Constant:
    return Constant(float(value), fixed=True)


def primitives_in(tree: Tree) -> set[str]:
    return {node.primitive for node in walk(tree) if isinstance(node, Call)}


def columns_in(tree: Tree) -> list[int]:
    return sorted({node.column for node in walk(tree) if isinstance(node, Variable)})
