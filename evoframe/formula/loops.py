"""Machine code for the interpreter: one loop over a block of rows for each primitive, and for each slope.

The loops are traced from the primitives' own definitions and are called through their addresses. So they
compile once, apart from the kernels that use them, and users' primitives need no new kernel.

A loop reads a STEP, whose places are offsets into one array. An odd place holds a single vector that
stands for every row, such as a constant; it starts at the even offset before it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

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

STEP = np.dtype(
    [(name, np.int64) for name in ("loop", "function", "target", "a", "b", "c", "value", "adjoint")]
)
"""`function` is a user's own. Loops for slopes also read the node's `value` and `adjoint`."""

LARGEST_SMALL_POWER = 6
SMALL_POWERS = 4 * LARGEST_SMALL_POWER + 1
"""Each multiple of one half up to that size has loops of its own."""

_INT = ir.IntType(64)
_BYTES = ir.IntType(8).as_pointer()
_LOOP = ir.FunctionType(ir.VoidType(), [_BYTES, _BYTES, _INT])
_USERS_FUNCTION = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 3)


class _Row:
    """What a loop's body can read at one position of the block."""

    def __init__(self, trace: Trace, step: dict[str, Any], memory: Any, position: Any) -> None:
        self.trace, self.step = trace, step
        places = (step[name] for name in ("a", "b", "c", "value", "adjoint"))
        *self.arguments, self.value, self.adjoint = (
            _load(trace, memory, place, position) for place in places
        )

    def users_function(self, *arguments: Any) -> Any:
        function = self.trace.builder.inttoptr(self.step["function"], _USERS_FUNCTION.as_pointer())
        return self.trace.lane_by_lane(function, *arguments)

    def chain(self, slope: Any) -> Any:
        """The chain rule. An unused branch counts for nothing even if NaN, and so does a vertical slope."""
        product = self.adjoint * slope
        return np.where((self.adjoint == 0) | (abs(product) == np.inf), 0, product)


def _value(primitive: Primitive, exponent: float | None, row: _Row) -> Any:
    return primitive.value(*_arguments(primitive, exponent, row))


def _slope(primitive: Primitive, exponent: float | None, argument: int, row: _Row) -> Any:
    assert primitive.derivative
    arguments = _arguments(primitive, exponent, row)
    row.trace.known[row.trace.key(primitive.value, *arguments)] = row.value
    slopes = primitive.derivative(*arguments)
    return row.chain(slopes[argument] if primitive.arity > 1 else slopes)


def _arguments(primitive: Primitive, exponent: float | None, row: _Row) -> list[Any]:
    return row.arguments[: primitive.arity] if exponent is None else [row.arguments[0], exponent]


def _bodies() -> Iterator[list[Callable[[_Row], Any]]]:
    """Value first, then slopes: for each built-in, for each small power, and for users' primitives."""
    for primitive in BUILT_INS:
        slopes = (partial(_slope, primitive, None, argument) for argument in range(primitive.arity))
        yield [partial(_value, primitive, None), *slopes]
    power = BUILT_INS[OPCODES["pow"]]
    for exponent in np.linspace(-LARGEST_SMALL_POWER, LARGEST_SMALL_POWER, SMALL_POWERS).tolist():
        yield [partial(_value, power, exponent), partial(_slope, power, exponent, 0)]
    yield [
        lambda row: row.users_function(*row.arguments),
        lambda row: row.chain(row.users_function(*row.arguments)),
    ]


def _write_loop(module: Any, precision: np.finfo[Any], body: Callable[[_Row], Any]) -> Any:
    loop = ir.Function(module, _LOOP, module.get_unique_name("loop"))
    loop.linkage = "internal"
    loop.attributes.add("optsize")  # unrolling would only slow compiling down
    builder = ir.IRBuilder(loop.append_basic_block())
    trace, (memory, record, rows) = Trace(builder, precision, RULES), loop.args
    fields = builder.bitcast(record, _INT.as_pointer())
    step = {name: builder.load(builder.gep(fields, [_INT(i)])) for i, name in enumerate(STEP.names or ())}
    with _positions(trace, builder.select(_is_single(builder, step["target"]), _INT(1), rows)) as position:
        result = trace.raw(body(_Row(trace, step, memory, position)))
        builder.store(result, _pointer(trace, memory, step["target"], position), align=1)
    builder.ret_void()
    return loop


@contextmanager
def _positions(trace: Trace, rows: Any) -> Iterator[Any]:
    with cgutils.for_range_slice(trace.builder, _INT(0), rows, _INT(trace.width)) as (position, _):
        yield position


def _is_single(builder: Any, place: Any) -> Any:
    return builder.trunc(place, ir.IntType(1))


def _pointer(trace: Trace, memory: Any, place: Any, position: Any) -> Any:
    builder = trace.builder
    start = builder.gep(builder.bitcast(memory, trace.number.as_pointer()), [builder.and_(place, _INT(-2))])
    moving = builder.sub(builder.and_(place, _INT(1)), _INT(1))
    return builder.bitcast(builder.gep(start, [builder.and_(position, moving)]), trace.numbers.as_pointer())


def _load(trace: Trace, memory: Any, place: Any, position: Any) -> Lanes:
    return Lanes(trace, trace.builder.load(_pointer(trace, memory, place, position), align=1))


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
        first = builder.insert_element(trace.numbers(None), arguments[2], ir.IntType(32)(0))
        vector = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), trace.width)(None))
        builder.store(vector, _pointer(trace, start, arguments[1], _INT(0)), align=1)

    return types.void(memory, types.int64, memory.dtype), write


@intrinsic  # type: ignore[untyped-decorator]
def dot(_: Any, memory: Any, first: Any, second: Any, rows: Any) -> Any:
    """The sum of the products of two places, over whole vectors."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        trace, start = _open(context, builder, signature, arguments)
        total = cgutils.alloca_once_value(builder, trace.numbers(None))
        with _positions(trace, arguments[3]) as position:
            a, b = (_load(trace, start, place, position) for place in arguments[1:3])
            builder.store(a.times_plus(b, Lanes(trace, builder.load(total))).raw, total)
        return Lanes(trace, builder.load(total)).total()

    return memory.dtype(memory, types.int64, types.int64, types.int64), write
