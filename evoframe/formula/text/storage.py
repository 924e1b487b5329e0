"""A tree as a flat list for JSON, in prefix order: `["add", {"column": 0}, {"column": 1}]`."""

import sys
from typing import Any

from evoframe.errors import DataError, FormulaError, PluginError
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.text.parsing import MAX_DEPTH, MAX_LENGTH
from evoframe.formula.tree import Call, Constant, Tree, Variable, depth, walk


def is_within_limits(tree: Tree) -> bool:
    """Whether it could be read back, from a file or from its text."""
    return depth(tree) <= MAX_DEPTH and sum(1 for _ in walk(tree)) <= MAX_LENGTH


def to_nodes(tree: Tree) -> list[Any]:
    if not is_within_limits(tree):
        raise FormulaError(f"a saved formula may be {MAX_DEPTH} deep and have {MAX_LENGTH:,} nodes at most")
    return [_saved(node) for node in walk(tree)]


def from_nodes(nodes: list[Any], columns: int, primitives: PrimitiveSet) -> Tree:
    if len(nodes) > MAX_LENGTH:
        raise damaged(f"it has more than {MAX_LENGTH:,} nodes")
    known = {primitive.name for primitive in primitives.by_code}
    stack: list[Tree] = []
    for node in reversed(nodes):
        match node:
            case {"column": int(column)} if 0 <= column < columns:
                stack.append(Variable(column))
            case {"constant": int(value) | float(value), "fixed": bool(fixed)} if (
                abs(value) <= sys.float_info.max
            ):
                stack.append(Constant(float(value), fixed))
            case str(name) if name not in known:
                raise PluginError(
                    f"the saved formula uses the primitive {name!r}; install the plugin that defines it"
                )
            case str(name) if len(stack) >= (arity := primitives[name].arity):
                stack.append(Call(name, tuple(stack.pop() for _ in range(arity))))
            case _:
                raise damaged(f"the node {node!r:.60} does not fit")
    if len(stack) != 1:
        raise damaged("its nodes do not form one tree")
    if depth(stack[0]) > MAX_DEPTH:
        raise damaged(f"it is nested more than {MAX_DEPTH} deep")
    return stack[0]


def damaged(reason: str) -> DataError:
    return DataError(f"the saved formula is damaged: {reason}")


def _saved(node: Tree) -> Any:
    if isinstance(node, Constant):
        return {"constant": float(node.value), "fixed": bool(node.fixed)}
    return {"column": int(node.column)} if isinstance(node, Variable) else node.primitive
