"""A rate is a sum of terms, each of which begins with its coefficient."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from evoframe.formula import (
    Call,
    Constant,
    PrimitiveSet,
    Tree,
    Variable,
    call,
    chain,
    columns_in,
    exactly,
    fitted_values,
    fold,
    is_fitted,
    replace_leaves,
    walk,
)

type Rates = tuple[Tree, ...]
ZERO, ONE = exactly(0), exactly(1)


def terms_of(rate: Tree) -> list[Tree]:
    """The terms of any formula, each with its sign in its coefficient."""
    match rate:
        case Call("add", (left, right)):
            return [*terms_of(left), *terms_of(right)]
        case Call("sub", (left, right)):
            return [*terms_of(left), *(negated(term) for term in terms_of(right))]
    return [] if rate == ZERO else [with_coefficient(rate, coefficient_of(rate))]


def multiplied_out(tree: Tree) -> list[Tree]:
    """The different terms of a formula once no sum is a factor, each with the coefficient 1."""
    match tree:
        case Call("add" | "sub", (left, right)):
            terms = [*multiplied_out(left), *multiplied_out(right)]
        case Call("mul", (left, right)):
            terms = [times(a, b) for a in multiplied_out(left) for b in multiplied_out(right)]
        case Call("square", (Call("add" | "sub", _) as base,)):
            terms = multiplied_out(call("mul", base, base))
        case Call("div", (above, below)):
            terms = [times(term, call("div", ONE, below)) for term in multiplied_out(above)]
        case _:
            terms = [times(ONE, tree)]
    return list(dict.fromkeys(terms))


def summed(terms: Sequence[Tree]) -> Tree:
    return chain("add", terms) if terms else ZERO


def coefficient_of(term: Tree) -> Constant:
    while isinstance(term, Call) and term.primitive in ("mul", "div"):
        term = term.arguments[0]
    return term if isinstance(term, Constant) else ONE


def with_coefficient(term: Tree, coefficient: Constant) -> Tree:
    if isinstance(term, Call) and term.primitive in ("mul", "div"):
        return call(term.primitive, with_coefficient(term.arguments[0], coefficient), term.arguments[1])
    return coefficient if isinstance(term, Constant) else call("mul", coefficient, term)


def negated(term: Tree) -> Tree:
    coefficient = coefficient_of(term)
    return with_coefficient(term, coefficient._replace(value=-coefficient.value))


def times(term: Tree, factor: Tree) -> Tree:
    """A product in its one spelling: the term's coefficient, variables, other factors, then divisors."""
    exponents = Counter[Tree]()
    for base, exponent in (*factors_of(term), *factors_of(factor)):
        exponents[base] += exponent
    bases = sorted(exponents, key=lambda base: (isinstance(base, Call), repr(skeleton(base))))
    above, below = (
        [power(b, sign * exponents[b]) for b in bases if sign * exponents[b] > 0] for sign in (1, -1)
    )
    product = chain("mul", [coefficient_of(term), *above])
    return call("div", product, chain("mul", below)) if below else product


def power(base: Tree, exponent: int) -> Tree:
    if exponent <= 2:
        return base if exponent == 1 else call("square", base)
    return call("pow", base, exactly(exponent))


def factors_of(tree: Tree, exponent: int = 1) -> Iterator[tuple[Tree, int]]:
    """Each base of a product with its whole exponent, numbers left out."""
    match tree:
        case Call("mul" | "div" as operation, (left, right)):
            yield from factors_of(left, exponent)
            yield from factors_of(right, exponent if operation == "mul" else -exponent)
        case Call("square", (base,)):
            yield from factors_of(base, 2 * exponent)
        case Call("pow", (base, Constant(value, True))) if value.is_integer():
            yield from factors_of(base, int(value) * exponent)
        case Call() | Variable():
            yield tree, exponent


def skeleton(tree: Tree) -> Tree:
    """What is left of a formula without the values of its fitted constants."""
    return replace_leaves(tree, lambda leaf: Constant(1.0) if is_fitted(leaf) else leaf)


def term_skeleton(term: Tree) -> Tree:
    """A term's skeleton, whatever its coefficient."""
    return skeleton(with_coefficient(term, Constant(1.0)))


def kind_of(term: Tree) -> int:
    """A number for a term's skeleton, the same in every process. A product's is the sum of its factors'."""
    return sum(exponent * zlib.crc32(repr(skeleton(base)).encode()) for base, exponent in factors_of(term))


def structure(rates: Rates) -> tuple[tuple[int, ...], ...]:
    """Equal for systems that differ only in their constants, or in the order of their terms."""
    return tuple(tuple(sorted(map(kind_of, terms_of(rate)))) for rate in rates)


def plain(rate: Tree) -> Tree:
    """A sum of terms as people write it: gains before losses, simple ones first, and no coefficient of 1."""

    def without_one(term: Tree) -> Tree:
        match term:
            case Call("mul", (Constant(1, True), factor)):
                return factor
            case Call("mul" | "div" as operation, (left, right)):
                return call(operation, without_one(left), right)
        return term

    def place(term: Tree) -> tuple[bool, int]:
        return coefficient_of(term).value < 0, len([*walk(term)])

    first, *others = sorted(terms_of(rate), key=place) or [ZERO]
    total = without_one(first)
    if (coefficient := coefficient_of(first)).value < 0 and not coefficient.fixed:
        total = call("mul", exactly(-1), negated(first))  # so that a shared constant has one sign throughout
    for term in others:
        is_loss = coefficient_of(term).value < 0
        total = call("sub" if is_loss else "add", total, without_one(negated(term) if is_loss else term))
    return total


def spelled(tree: Tree, primitives: PrimitiveSet) -> Tree:
    """Whole powers and differences, by other means where they are not among the primitives."""

    def spell(node: Tree, arguments: list[Tree]) -> Tree:
        if not isinstance(node, Call):
            return node
        if node.primitive == "mul":
            return chain("mul", [arguments[0], *_multiplied(arguments[1])])
        match None if node.primitive in primitives else node.primitive, arguments:
            case "square", [base]:
                return call("pow", base, exactly(2)) if "pow" in primitives else call("mul", base, base)
            case "pow", [base, Constant(value, True)] if value.is_integer() and value > 1:
                return chain("mul", [base] * int(value))
            case "sub", [left, right]:
                return call("add", left, negated(right))
        return call(node.primitive, *arguments)

    return tree if all(name in primitives for name in ("square", "pow", "sub")) else fold(tree, spell)


def _multiplied(tree: Tree) -> list[Tree]:
    if isinstance(tree, Call) and tree.primitive == "mul":
        return [factor for argument in tree.arguments for factor in _multiplied(argument)]
    return [tree]


def has_inner_constants(term: Tree) -> bool:
    return len(fitted_values(term)) > (not coefficient_of(term).fixed)


def columns_of(trees: Iterable[Tree]) -> set[int]:
    return {column for tree in trees for column in columns_in(tree)}
