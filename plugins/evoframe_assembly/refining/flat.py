"""Many forms as one array of tokens, so that kernels can measure, relax and lay out a whole batch.

In prefix order: a SUM is followed by its TERMs, and a TERM by its COLUMNs and then its blocks. A block is an
OPEN, a SUM for each argument, and a CLOSE.
"""

import math
import struct
from functools import lru_cache
from typing import Any

import numpy as np

from evoframe import Array, Floats, Indices, inner, kernel
from evoframe.formula import GROUP, OPCODES, Block, PrimitiveSet, Sum
from evoframe_assembly import tuning

SUM, TERM, COLUMN, OPEN, CLOSE = range(5)
BRACKETS = -1
"""The code of a block that has no function."""

TOKEN = np.dtype(
    [(name, np.int64) for name in ("kind", "code", "free")]
    + [(name, np.float64) for name in ("number", "log_scale", "shift")]
    + [(name, np.int64) for name in ("parent", "skeleton")]
    + [(name, np.int32) for name in ("children", "loose", "complexity", "families", "node", "is_slot")]
)
"""A form gives the `kind`, the `code` (a column or an opcode), the `number` (a coefficient or a power) and
whether that is `free`. `measure` finds the rest, for the token and all below it:

- `log_scale`: the logarithm of its typical size, before any power;
- `loose`, `shift`: how many of a term's powers are fitted, and the `log_scale` of those factors together;
- `skeleton`: a hash of everything but the values of fitted numbers;
- `complexity`: nodes, with extra for what imitates other forms easily: functions, nesting, fitted powers;
- `families`: a bit for each family of functions.

Laying out notes the `node` at which it starts in its program, and whether its number `is_slot`, and so tuned.
"""

_token = struct.Struct(f"qqqd{TOKEN.itemsize - 32}x").pack
_SUM, _CLOSE = _token(SUM, 0, False, 0), _token(CLOSE, 0, False, 0)
_SIN, _COS, _EXP, _LOG = (OPCODES[name] for name in ("sin", "cos", "exp", "log"))
_GOLDEN_RATIO_BITS = -0x61C8864680B583EB


def encoded(terms: Sum, primitives: PrimitiveSet) -> bytes:
    tokens = [_SUM]
    for coefficient, free, factors in terms:
        tokens.append(_token(TERM, 0, free, coefficient))
        blocks: list[bytes] = []
        for base, power, loose in factors:
            if isinstance(base, int):
                tokens.append(_token(COLUMN, base, loose, power))
            else:
                code, inside = _encoded_block(base, primitives)
                blocks += _token(OPEN, code, loose, power), inside
        tokens += blocks
    return b"".join(tokens)


@lru_cache(maxsize=tuning.REMEMBERED_BLOCKS)
def _encoded_block(base: Block, primitives: PrimitiveSet) -> tuple[int, bytes]:
    code = BRACKETS if base.function == GROUP else primitives.code(base.function)
    return code, b"".join([encoded(argument, primitives) for argument in base.arguments]) + _CLOSE


@kernel
def measure(tokens: Array, starts: Indices, log_scales: Floats) -> None:
    """Form `i` lies from `starts[i]` up to `starts[i + 1]`, and its first token sums it up."""
    for form in range(len(starts) - 1):
        _link(tokens, starts[form], starts[form + 1])
        for place in range(starts[form + 1] - 1, starts[form] - 1, -1):
            token = tokens[place]
            if token.kind != CLOSE:
                _complete(token, log_scales)
                if place > starts[form]:
                    _report(token, tokens[token.parent])


@inner
def _link(tokens: Array, start: int, stop: int) -> None:
    """Give each token its parent, and a blank slate. A CLOSE belongs to its OPEN."""
    last = start
    for place in range(start, stop):
        token = tokens[place]
        wanted = SUM if token.kind == TERM else TERM if token.kind in (COLUMN, OPEN) else OPEN
        while last > start and tokens[last].kind != wanted:
            last = tokens[last].parent
        token.parent, last = last, tokens[last].parent if token.kind == CLOSE else place
        token.children = token.loose = token.complexity = token.families = token.skeleton = token.is_slot = 0
        token.log_scale, token.shift = -math.inf if token.kind == SUM else 0.0, 0.0


@inner
def _complete(token: Any, log_scales: Floats) -> None:
    """Add a token's own part to what its children have reported."""
    if token.kind == SUM:
        token.complexity += token.children > 1
    elif token.kind == TERM:
        has_number = token.free != 0 or token.number != 1 or token.children == 0
        token.complexity += has_number + (token.children + has_number > 1)
        token.log_scale += math.log(max(abs(token.number), 1e-300))
    elif token.kind == COLUMN:
        token.complexity, token.log_scale = 1, log_scales[token.code]
    elif token.code != BRACKETS:
        token.complexity += (
            tuning.NESTED_FUNCTION_COMPLEXITY if token.families else tuning.FUNCTION_COMPLEXITY
        )
        code, token.log_scale = token.code, 0.0
        token.families |= 1 if code in (_SIN, _COS) else 2 if code == _EXP else 4 if code == _LOG else 8
    number = 1 if token.free else int(math.atan(token.number) * 2.0**40)
    mixed = (token.skeleton + (number << 16) + (token.code << 3) + token.kind + 9) * _GOLDEN_RATIO_BITS
    token.skeleton = ((mixed ^ mixed >> 29) * _GOLDEN_RATIO_BITS >> 8) & (2**56 - 1)


@inner
def _report(token: Any, parent: Any) -> None:
    parent.children += 1
    parent.families |= token.families
    parent.complexity += token.complexity
    parent.skeleton += token.skeleton * (
        parent.children if token.kind == SUM else 1
    )  # arguments have an order
    if parent.kind != TERM:
        parent.log_scale = token.log_scale if token.kind == SUM else max(parent.log_scale, token.log_scale)
        return
    power = token.number
    parent.log_scale += power * token.log_scale
    if token.free:
        parent.loose += 1
        parent.shift += power * token.log_scale
    if token.free or power % 0.5:
        parent.complexity += tuning.FITTED_POWER_COMPLEXITY + (abs(power) > tuning.HIGH_POWER)
    else:
        parent.complexity += 0 if power == 1 else 1 if power == -1 else 2
