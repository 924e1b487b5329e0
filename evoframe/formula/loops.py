"""Machine code for the interpreter: one loop over a block of rows for each primitive, and for each slope.

The loops are traced from the primitives' own definitions and are called through their addresses. So they
compile once, apart from the kernels that use them, and users' primitives need no new kernel.

A loop reads a STEP, whose places are offsets into one array. An odd place holds a single vector that
stands for every row, such as a constant; it starts at the even offset before it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evoframe.arrays import Array
from evoframe.compiling import kernel
from evoframe.formula.lanes import Lanes, Trace
from evoframe.formula.primitives import BUILT_INS, OPCODES, Primitive
from evoframe.formula.vector_maths import RULES

_FIELDS = ("loop", "function", "target", "a", "b", "c", "value", "adjoint")
STEP = np.dtype([(name, np.int64) for name in _FIELDS])
"""`function` is a user's own. Loops for slopes also read the node's `value` and `adjoint`."""

LARGEST_SMALL_POWER = 6
SMALL_POWERS = 4 * LARGEST_SMALL_POWER + 1
"""Each multiple of one half up to that size has loops of its own."""

_INT = ir.IntType(64)
_BYTES = ir.IntType(8).as_pointer()
_LOOP = ir.FunctionType(ir.VoidType(), [_BYTES, _BYTES, _INT])
_USERS_FUNCTION = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 3)


class _Operands(NamedTuple):
    """What a loop's body can read."""

    function: Any
    arguments: list[Lanes]
    value: Lanes
    adjoint: Lanes

    def call_users_function(self) -> Lanes:
        trace = self.value.trace
        function = trace.builder.inttoptr(self.function, _USERS_FUNCTION.as_pointer())
        return trace.lane_by_lane(function, *self.arguments)

    def chain(self, slope: Any) -> Any:
        """The chain rule. An unused branch counts for nothing even if NaN, and so does a vertical slope."""
        chained = self.adjoint * slope
        return np.where((self.adjoint == 0) | (abs(chained) == np.inf), 0, chained)


def _value(primitive: Primitive, exponent: float | None, operands: _Operands) -> Any:
    return primitive.value(*_arguments(primitive, exponent, operands))


def _slope(primitive: Primitive, exponent: float | None, argument: int, operands: _Operands) -> Any:
    assert primitive.derivative
    arguments, trace = _arguments(primitive, exponent, operands), operands.value.trace
    trace.known[trace.key(primitive.value, *arguments)] = operands.value
    slopes = primitive.derivative(*arguments)
    return operands.chain(slopes[argument] if primitive.arity > 1 else slopes)


def _arguments(primitive: Primitive, exponent: float | None, operands: _Operands) -> list[Any]:
    return operands.arguments[: primitive.arity] if exponent is None else [operands.arguments[0], exponent]


def _bodies() -> Iterator[list[Callable[[_Operands], Any]]]:
    """Value first, then slopes: for each built-in, for each small power, and for users' primitives."""
    for primitive in BUILT_INS:
        slopes = (partial(_slope, primitive, None, argument) for argument in range(primitive.arity))
        yield [partial(_value, primitive, None), *slopes]
    power = BUILT_INS[OPCODES["pow"]]
    for exponent in np.linspace(-LARGEST_SMALL_POWER, LARGEST_SMALL_POWER, SMALL_POWERS).tolist():
        yield [partial(_value, power, exponent), partial(_slope, power, exponent, 0)]
    yield [_Operands.call_users_function, lambda operands: operands.chain(operands.call_users_function())]


def _write_loop(module: Any, precision: np.finfo[Any], body: Callable[[_Operands], Any]) -> Any:
    loop = ir.Function(module, _LOOP, module.get_unique_name("loop"))
    loop.linkage = "internal"
    loop.attributes.add("optsize")  # unrolling gains nothing on blocks this short
    builder = ir.IRBuilder(loop.append_basic_block())
    trace, (memory, step, rows) = Trace(builder, precision, RULES), loop.args
    fields = builder.bitcast(step, _INT.as_pointer())
    _, function, *places = (builder.load(builder.gep(fields, [_INT(i)])) for i in range(len(_FIELDS)))
    rows = builder.select(builder.trunc(places[0], ir.IntType(1)), _INT(1), rows)
    with _scan(trace, memory, places, rows) as (target, *sources):
        *arguments, value, adjoint = map(trace.load, sources)
        trace.store(body(_Operands(function, arguments, value, adjoint)), target)
    builder.ret_void()
    return loop


@contextmanager
def _scan(trace: Trace, memory: Any, places: Sequence[Any], rows: Any) -> Iterator[list[Any]]:
    """Write a loop over whole vectors, and give its body a pointer into each place."""
    builder = trace.builder
    cursors = [cgutils.alloca_once_value(builder, _pointer(trace, memory, place)) for place in places]
    with cgutils.for_range_slice(builder, _INT(0), rows, _INT(trace.width)):
        yield (pointers := [builder.load(cursor) for cursor in cursors])
        for place, pointer, cursor in zip(places, pointers, cursors, strict=True):
            builder.store(builder.gep(pointer, [builder.and_(builder.not_(place), _INT(1))]), cursor)


def _pointer(trace: Trace, memory: Any, place: Any) -> Any:
    builder = trace.builder
    start = builder.gep(builder.bitcast(memory, trace.number.as_pointer()), [builder.and_(place, _INT(-2))])
    return builder.bitcast(start, trace.numbers.as_pointer())


def _open(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Trace, Any]:
    """A trace at the precision of an intrinsic's first argument, and the start of that array."""
    array = signature.args[0]
    memory = context.make_array(array)(context, builder, arguments[0]).data
    return Trace(builder, np.finfo(str(array.dtype))), builder.bitcast(memory, _BYTES)


@intrinsic  # type: ignore[untyped-decorator]
def _list_loops(_: Any, example: Any, addresses: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        precision = np.finfo(str(example.dtype))
        table = context.make_array(addresses)(context, builder, arguments[1]).data
        for row, bodies in enumerate(_bodies()):
            for column, body in enumerate(bodies):
                address = builder.ptrtoint(_write_loop(builder.module, precision, body), _INT)
                builder.store(address, builder.gep(table, [_INT(4 * row + column)]))

    return types.void(example, addresses), write


@kernel(fastmath=False)
def list_loops(example: Array, addresses: Array) -> None:
    """Fill in four addresses for each row of `_bodies`, at the precision of `example`."""
    _list_loops(example, addresses)


@intrinsic  # type: ignore[untyped-decorator]
def take_step(_: Any, memory: Any, step: Any, rows: Any) -> Any:
    """Run a step's loop."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        record = builder.bitcast(arguments[1], _BYTES)
        loop = builder.inttoptr(builder.load(builder.bitcast(record, _INT.as_pointer())), _LOOP.as_pointer())
        builder.call(loop, [_open(context, builder, signature, arguments)[1], record, arguments[2]])

    return types.void(memory, step, types.int64), write


@intrinsic  # type: ignore[untyped-decorator]
def spread(_: Any, memory: Any, place: Any, number: Any) -> Any:
    """Fill one vector with a number."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        trace, start = _open(context, builder, signature, arguments)
        trace.store(trace.spread(arguments[2]), _pointer(trace, start, arguments[1]))

    return types.void(memory, types.int64, memory.dtype), write


@intrinsic  # type: ignore[untyped-decorator]
def dots(_: Any, memory: Any, line: Any, others: Any, rows: Any) -> Any:
    """The dot products of one line with a tuple of others, over whole vectors."""
    results = types.UniTuple(memory.dtype, len(others))

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        trace, start = _open(context, builder, signature, arguments)
        lines = [
            builder.and_(at, _INT(-2)) for at in (arguments[1], *cgutils.unpack_tuple(builder, arguments[2]))
        ]
        totals = [cgutils.alloca_once_value(builder, trace.numbers(None)) for _ in others]
        with _scan(trace, start, lines, arguments[3]) as (first, *pointers):
            for total, pointer in zip(totals, pointers, strict=True):
                trace.store(trace.load(first).times_plus(trace.load(pointer), trace.load(total)), total)
        return context.make_tuple(builder, results, [trace.load(total).total() for total in totals])

    return results(memory, types.int64, others, types.int64), write


@intrinsic  # type: ignore[untyped-decorator]
def subtract_multiple(_: Any, memory: Any, line: Any, other: Any, factor: Any, rows: Any) -> Any:
    """`line -= factor * other`, over whole vectors."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        trace, start = _open(context, builder, signature, arguments)
        lines, negated = [builder.and_(at, _INT(-2)) for at in arguments[1:3]], -trace.spread(arguments[3])
        with _scan(trace, start, lines, arguments[4]) as (target, source):
            trace.store(trace.load(source).times_plus(negated, trace.load(target)), target)

    return types.void(memory, types.int64, types.int64, memory.dtype, types.int64), write
