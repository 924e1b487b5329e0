"""Frees the exact numbers of flat forms, so that fitting can carry a near miss to the truth."""

from enum import IntEnum

import numpy as np

from evoframe import Array, Indices, Mask, inner, kernel
from evoframe.formula import OPCODES
from evoframe_assembly import tuning
from evoframe_assembly.refining.flat import BRACKETS, CLOSE, COLUMN, OPEN, SUM, TERM


class Freedom(IntEnum):
    NONE = 0
    COEFFICIENTS = 1
    POWERS = 2
    """Each function also gets a constant in its argument, at 0, such as a wave's phase."""
    NEW_POWERS = 3
    """Each term also gets every column of the form, at the power 0."""


_EXP = OPCODES["exp"]
_COEFFICIENTS, _POWERS, _NEW_POWERS = map(int, (Freedom.COEFFICIENTS, Freedom.POWERS, Freedom.NEW_POWERS))


@kernel
def relax(
    tokens: Array,
    starts: Indices,
    forms: Indices,
    freedoms: Indices,
    positive: Mask,
    relaxed: Array,
    relaxed_starts: Indices,
) -> None:
    """Copy each of some measured forms with its freedom. Sums and terms keep their order."""
    offered, end = np.empty(len(positive), np.int64), 0
    for row in range(len(forms)):
        start, stop, freedom = starts[forms[row]], starts[forms[row] + 1], freedoms[row]
        offers = _list_columns(tokens, start, stop, positive, offered) if freedom == _NEW_POWERS else 0
        for place in range(start, stop):
            token = tokens[place]
            if token.kind == CLOSE and freedom >= _POWERS and _lacks_offset(tokens, token.parent):
                end = _append_zero(relaxed, end, TERM, 0)
            relaxed[end] = token
            relaxed[end].free |= _is_freed(tokens, place, freedom, positive)
            end += 1
            if token.kind == TERM and token.children and not _is_held(tokens, place):
                for offer in range(offers):
                    if not _has_column(tokens, place, offered[offer]):
                        end = _append_zero(relaxed, end, COLUMN, offered[offer])
        relaxed_starts[row + 1] = end


@inner
def _append_zero(tokens: Array, end: int, kind: int, code: int) -> int:
    token = tokens[end]
    token.kind, token.code, token.number, token.free = kind, code, 0.0, 1
    return end + 1


@inner
def _lacks_offset(tokens: Array, block: int) -> bool:
    """A constant term comes first. In `exp` it would only be a scale."""
    token = tokens[block]
    return bool(
        token.code != BRACKETS and token.code != _EXP and token.children == 1 and tokens[block + 2].children
    )


@inner
def _is_freed(tokens: Array, place: int, freedom: int, positive: Mask) -> bool:
    token = tokens[place]
    if token.kind == TERM:
        return freedom >= _COEFFICIENTS and not _is_held(tokens, place)
    if token.kind == COLUMN:
        return freedom >= _POWERS and positive[token.code] and not _is_held(tokens, token.parent)
    return bool(token.kind == OPEN and freedom >= _POWERS and token.number % 1 != 0)


@inner
def _is_held(tokens: Array, term: int) -> bool:
    """A group's scale can move to the term outside it, so its first term stays as it is."""
    owner = tokens[tokens[term - 1].parent]
    return bool(tokens[term - 1].kind == SUM and owner.kind == OPEN and owner.code == BRACKETS)


@inner
def _has_column(tokens: Array, term: int, column: int) -> bool:
    for place in range(term + 1, term + 1 + tokens[term].children):
        if tokens[place].kind != COLUMN or tokens[place].code == column:
            return bool(tokens[place].kind == COLUMN)
    return False


@inner
def _list_columns(tokens: Array, start: int, stop: int, positive: Mask, columns: Indices) -> int:
    """List the form's positive columns and count them; none, if that would be too many powers to fit."""
    count = terms = 0
    for place in range(start, stop):
        token = tokens[place]
        terms += token.kind == TERM and token.children > 0
        is_new = token.kind == COLUMN and positive[token.code]
        for listed in range(count):
            is_new &= columns[listed] != token.code
        if is_new:
            columns[count], count = token.code, count + 1
    return count if count * terms <= tuning.MOST_NEW_POWERS else 0
