"""Frees or holds the offset and the scale of a hole's formula."""

from collections.abc import Iterator

import numpy as np

from evoframe.formula import Call, Constant, Tree, call, chain, exactly, fold


def gauged(tree: Tree) -> Tree:
    """As a sum with a fitted coefficient in each term, and an offset last. Inner numbers are freed too."""
    terms, offset = [], 0.0
    for coefficient, term in _terms(fold(tree, _loosened), 1.0):
        if term is None:
            offset += coefficient
        else:
            terms.append(call("mul", Constant(coefficient), term))
    return chain("add", [*terms, Constant(offset)])


def without_offset(tree: Tree) -> Tree:
    match tree:
        case Call("add", (terms, Constant())):
            return terms
    return tree


def with_unit_coefficient(tree: Tree) -> Tree:
    """Of its first term."""
    match tree:
        case Call("add", (first, rest)):
            return call("add", with_unit_coefficient(first), rest)
        case Call("mul", (Constant(value, _), term)):
            return call("mul", exactly(np.sign(value)), term)
    return tree


def _terms(tree: Tree, factor: float) -> Iterator[tuple[float, Tree | None]]:
    """Each one's coefficient, and the rest of it."""
    match tree:
        case Constant(value, _):
            yield factor * value, None
        case Call("add" | "sub" as name, (left, right)):
            yield from _terms(left, factor)
            yield from _terms(right, factor if name == "add" else -factor)
        case Call("mul", (Constant(value, _), rest) | (rest, Constant(value, _))):
            yield from _terms(rest, factor * value)
        case _:
            coefficient, rest = _leading(tree)
            yield factor * coefficient, rest


def _leading(tree: Tree) -> tuple[float, Tree]:
    """A product's leading number, and the rest of it."""
    match tree:
        case Call("mul", (Constant(value, _), rest)):
            return value, rest
        case Call("div", (Constant(value, _), below)):
            return value, call("div", exactly(1), below)
        case Call("mul" | "div" as name, (left, right)):
            coefficient, rest = _leading(left)
            return coefficient, call(name, rest, right)
    return 1.0, tree


def _loosened(node: Tree, arguments: list[Tree]) -> Tree:
    if not isinstance(node, Call):
        return node
    is_sum = node.primitive in ("add", "sub")
    if node.primitive != "pow":
        arguments = [
            Constant(a.value) if isinstance(a, Constant) and (is_sum or abs(a.value) != 1) else a
            for a in arguments
        ]
    return call(node.primitive, *arguments)
