"""Mutates flat programs by patterns such as `old*(1 + zero*new)`, in which the names are holes.

| Hole | Is filled with |
|---|---|
| `old` | the subtree that the pattern replaces |
| `first`, `second`, `part` | one of its arguments, or any subtree inside it |
| `twin`, `donor` | any subtree of the same program, or of another parent |
| `new` | a pattern for a small expression |
| `x`, `f(…)`, `op(…, …)` | any leaf, function or operation |
| `c`, `one`, `zero` | a fitted constant: at random, or where it leaves the parent's values as they were |
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from evoframe import Array, Floats, Indices, inner, kernel
from evoframe.formula import (
    CONSTANT,
    LITERAL,
    STANDARD,
    VARIABLE,
    Call,
    Primitive,
    PrimitiveSet,
    Programs,
    parse,
    walk,
)
from evoframe_assembly import tuning

HEAD, TAIL = 3, 1
"""Each program is `a*f + b`, and only `f` is mutated: so many nodes come before it, and after it."""

_NAMES = ("old", "first", "second", "part", "twin", "donor", "new", "x", "c", "one", "zero")
_OLD, _FIRST, _SECOND, _PART, _TWIN, _DONOR, _NEW, _X, _C, _ONE, _ZERO, _F, _OP = range(-10, -23, -1)
_HOLES = PrimitiveSet([*STANDARD, Primitive("f", 1, np.positive), Primitive("op", 2, np.add)])
_START = cast("int", np.intp(0))  # Numba compiles a function anew for each Python integer passed to it
_DRAWS = 24
"""The random numbers that one child may use up."""


type _Arrays = tuple[Array, Floats, Indices]


class _Choices(NamedTuple):
    """What can fill a hole. Each entry is there as often as its weight says."""

    patterns: _Arrays
    changes: Indices
    expressions: Indices
    """Both are rows of the patterns."""
    functions: Indices
    operations: Indices
    leaves: Indices
    arities: Indices


class _Program(NamedTuple):
    codes: Array
    values: Floats
    length: Indices
    """One number, in an array so that it can change."""


class Mutation:
    def __init__(self, primitives: PrimitiveSet) -> None:
        changes, expressions = _usable(tuning.CHANGES, primitives), _usable(tuning.EXPRESSIONS, primitives)
        weights = np.array([tuning.PRIMITIVE_WEIGHTS.get(p.name, tuning.USUAL_WEIGHT) for p in primitives])
        calls = [
            1 if p.name in tuning.PLAIN_NODES else tuning.FUNCTION_COMPLEXITY for p in primitives.by_code
        ]
        self._complexities = np.array(calls + [1] * -LITERAL)  # leaves have the negative codes
        codes = primitives.codes.astype(np.intp)
        self._choices = _Choices(
            patterns=_arrays(_patterns([*changes, *expressions])),
            changes=np.repeat(np.arange(len(changes)), [*changes.values()]),
            expressions=np.repeat(np.arange(len(expressions)), [*expressions.values()]) + len(changes),
            functions=np.repeat(codes, weights * (primitives.arities == 1)),
            operations=np.repeat(codes, weights * (primitives.arities == 2)),
            leaves=np.zeros(1, np.intp),
            arities=primitives.arity_by_code,
        )

    def complexities(self, programs: Programs) -> Indices:
        """Their nodes, with more for those that imitate other formulas easily."""
        totals: Indices = (self._complexities[programs.codes] * programs.used).sum(axis=1)
        return totals

    def children(
        self, rng: np.random.Generator, pool: Programs, parents: Indices, leaves: Indices
    ) -> Programs:
        """One for each parent, but for those where the pattern did not suit its place or left no room."""
        shape = len(parents), max(tuning.POOL_WIDTH, pool.codes.shape[1])
        young = Programs(np.zeros(shape, np.int16), np.zeros(shape), np.zeros(len(parents), np.intp))
        choices, draws = self._choices._replace(leaves=leaves), rng.random((len(parents), _DRAWS))
        _mutate_each(_arrays(pool), _arrays(young), parents, choices, draws)
        return young[young.lengths > 0]


mutation_for = lru_cache(maxsize=8)(Mutation)


def _usable(patterns: Mapping[str, int], primitives: PrimitiveSet) -> dict[str, int]:
    def is_usable(text: str) -> bool:
        calls = (node.primitive for node in walk(parse(text, _NAMES, _HOLES)) if isinstance(node, Call))
        return all(name in ("f", "op") or name in primitives for name in calls)

    return {text: weight for text, weight in patterns.items() if is_usable(text)}


def _patterns(texts: list[str]) -> Programs:
    patterns = Programs.from_trees([parse(text, _NAMES, _HOLES) for text in texts], _HOLES)
    codes, names = patterns.codes, patterns.codes == VARIABLE
    codes[names] = _OLD - patterns.values[names]
    codes[codes == _HOLES.code("f")], codes[codes == _HOLES.code("op")] = _F, _OP
    return patterns


def _arrays(programs: Programs) -> _Arrays:
    return programs.codes, programs.values, programs.lengths


@kernel
def _mutate_each(pool: _Arrays, young: _Arrays, parents: Indices, choices: _Choices, draws: Floats) -> None:
    for row in range(len(parents)):
        _mutate(pool, young, parents, row, choices, draws[row])


@inner
def _mutate(
    pool: _Arrays, young: _Arrays, parents: Indices, row: int, choices: _Choices, draws: Floats
) -> None:
    """Copy the row's parent, put a pattern in place of any subtree, and fill its holes."""
    parent, donor, child = _row(pool, parents[row]), _row(pool, parents[row - 1]), _row(young, row)
    place, change = _any_node(parent, draws[0]), _row(choices.patterns, _any(choices.changes, draws[1]))
    _splice(child, _START, _START, parent, _START, parent.length[0])
    _splice(child, place, _end(parent, place, choices), change, _START, change.length[0])
    _fill_holes(child, place, parent, donor, choices, draws[2:])


@inner
def _fill_holes(
    child: _Program, old: int, parent: _Program, donor: _Program, choices: _Choices, draws: Floats
) -> None:
    """From left to right. A hole that cannot be filled leaves the child empty."""
    place = old
    for turn in range(len(draws)):
        while place < child.length[0] and child.codes[place] > _OLD:
            place += 1
        if place >= child.length[0]:
            return
        hole, draw = child.codes[place], draws[turn]
        if hole == _NEW:
            source = _row(choices.patterns, _any(choices.expressions, draw))
            _splice(child, place, place + 1, source, _START, source.length[0])
        elif hole < _NEW:
            _fill_node(child, place, choices, draw)
        else:
            start = _subtree(hole, parent, old, donor, choices, draw)
            if not start:
                break
            source = donor if hole == _DONOR else parent
            _splice(child, place, place + 1, source, start, _end(source, start, choices))
    child.length[0] = 0


@inner
def _fill_node(child: _Program, place: int, choices: _Choices, draw: float) -> None:
    hole, child.codes[place] = child.codes[place], CONSTANT
    if hole == _X:
        child.codes[place], child.values[place] = VARIABLE, _any(choices.leaves, draw)
    elif hole in (_F, _OP):
        options = choices.functions if hole == _F else choices.operations
        child.codes[place] = _any(options, draw) if len(options) else hole
    elif hole == _C:
        size = tuning.CONSTANT_REACH ** (4 * (draw % 0.5) - 1)
        child.values[place] = size if draw < 0.5 else -size
    else:
        child.values[place] = 1.0 if hole == _ONE else tuning.NEARLY_ZERO


@inner
def _subtree(hole: int, parent: _Program, old: int, donor: _Program, choices: _Choices, draw: float) -> int:
    """Where the subtree that fills the hole starts; 0 if there is none."""
    if hole in (_TWIN, _DONOR):
        return _any_node(donor if hole == _DONOR else parent, draw)
    if hole == _OLD:
        return old
    inside = _end(parent, old, choices) - old - 1
    if hole == _SECOND and inside:
        second = _end(parent, old + 1, choices)
        return second if second <= old + inside else 0
    return old + 1 + int(draw * inside) * (hole == _PART) if inside else 0


@inner
def _splice(child: _Program, start: int, stop: int, source: _Program, first: int, last: int) -> None:
    """Put a stretch of the source in place of one of the child. Without room, the child is left empty."""
    growth, length = last - first - (stop - start), child.length[0]
    if length + growth > len(child.codes):
        child.length[0] = 0
        return
    for step in range(length - stop):
        place = length - 1 - step if growth > 0 else stop + step
        child.codes[place + growth], child.values[place + growth] = child.codes[place], child.values[place]
    for step in range(last - first):
        child.codes[start + step] = source.codes[first + step]
        child.values[start + step] = source.values[first + step]
    child.length[0] += growth


@inner
def _end(program: _Program, place: int, choices: _Choices) -> int:
    """Just past the subtree that starts there."""
    wanted = 1
    while wanted:
        code = program.codes[place]
        wanted, place = wanted - 1 + (choices.arities[code] if code >= 0 else 0), place + 1
    return place


@inner
def _row(programs: _Arrays, row: int) -> _Program:
    return _Program(programs[0][row], programs[1][row], programs[2][row:])


@inner
def _any_node(program: _Program, draw: float) -> int:
    return HEAD + int(draw * (program.length[0] - HEAD - TAIL))


@inner
def _any(options: Indices, draw: float) -> int:
    return int(options[int(draw * len(options))])
