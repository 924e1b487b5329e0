"""Flat forms as programs that are laid out for fitting rather than for reading.

A term's fitted powers become one `exp(a*log(x/size) + ...)`, and its coefficient the term's typical size.
Fitting is then quick, and well conditioned in any units.
"""

import math
from typing import NamedTuple

import numpy as np

from evoframe import Array, Floats, Indices, inner, kernel
from evoframe.formula import CONSTANT, LITERAL, OPCODES, VARIABLE
from evoframe_assembly.refining.flat import BRACKETS, CLOSE, COLUMN, OPEN, SUM, TERM

MOST_NODES_A_TOKEN = 5

# NumPy integers, because Numba compiles a function anew for each Python one that is passed to it.
_ADD, _MUL, _POW, _SQUARE, _EXP, _LOG = np.array(
    [OPCODES[name] for name in ("add", "mul", "pow", "square", "exp", "log")]
)
_CONSTANT, _LITERAL, _VARIABLE = np.array([CONSTANT, LITERAL, VARIABLE])


class _Program(NamedTuple):
    """One that is being written. Each function below appends to it."""

    codes: Array
    values: Floats
    length: Indices


@kernel
def lay_out(
    tokens: Array, starts: Indices, features: int, codes: Array, values: Floats, lengths: Indices
) -> None:
    """The logarithm of column `c` is column `features + c`. Fitted numbers keep the order of their tokens."""
    for form in range(len(lengths)):
        program = _Program(codes[form], values[form], lengths[form:])
        for place in range(starts[form], starts[form + 1]):
            token = tokens[place]
            token.node = lengths[form]
            if token.kind == SUM:
                _repeat(program, _ADD, token.children - 1)
            elif token.kind == TERM:
                _term(program, tokens, place, features)
            elif token.kind == OPEN:
                _block(program, tokens, place)
            elif token.kind == CLOSE and not tokens[token.parent].free:
                _end_power(program, tokens[token.parent].number)


@inner
def _term(program: _Program, tokens: Array, place: int, features: int) -> None:
    """All but its blocks."""
    term, end, loose = tokens[place], place + 1, 0
    while end <= place + term.children and tokens[end].kind == COLUMN:
        end, loose = end + 1, loose + tokens[end].free
    is_fitted = term.free != 0 or term.loose > 0
    if is_fitted or term.number != 1 or not term.children:
        _repeat(program, _MUL, min(term.children, 1))
        term.is_slot = is_fitted
        _put(program, _CONSTANT if is_fitted else _LITERAL, term.number * math.exp(term.shift))
    _repeat(program, _MUL, term.children - max(loose, 1))
    for column in range(place + 1, end):
        if not tokens[column].free:
            _begin_power(program, tokens[column].number)
            _put(program, _VARIABLE, float(tokens[column].code))
            _end_power(program, tokens[column].number)
    _repeat(program, _EXP, min(loose, 1))
    _repeat(program, _ADD, loose - 1)
    for column in range(place + 1, end):
        if tokens[column].free:
            _times_power(program, tokens, column)
            _put(program, _VARIABLE, float(features + tokens[column].code))


@inner
def _block(program: _Program, tokens: Array, place: int) -> None:
    """All that comes before its arguments."""
    token = tokens[place]
    if token.free:
        _put(program, _EXP, 0.0)
        _times_power(program, tokens, place)
        _put(program, _LOG, 0.0)
        _put(program, _MUL, 0.0)
        _put(program, _LITERAL, math.exp(-token.log_scale))
    else:
        _begin_power(program, token.number)
    if token.code != BRACKETS:
        _put(program, token.code, 0.0)


@inner
def _times_power(program: _Program, tokens: Array, place: int) -> None:
    _put(program, _MUL, 0.0)
    tokens[place].is_slot = True
    _put(program, _CONSTANT, tokens[place].number)


@inner
def _begin_power(program: _Program, power: float) -> None:
    if power != 1:
        _put(program, _SQUARE if power == 2 else _POW, 0.0)


@inner
def _end_power(program: _Program, power: float) -> None:
    if power != 1 and power != 2:
        _put(program, _LITERAL, power)


@inner
def _repeat(program: _Program, code: int, count: int) -> None:
    for _ in range(count):
        _put(program, code, 0.0)


@inner
def _put(program: _Program, code: int, value: float) -> None:
    program.codes[program.length[0]], program.values[program.length[0]] = code, value
    program.length[0] += 1
