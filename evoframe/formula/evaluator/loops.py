"""Machine code for the interpreter: one loop over a block of rows for each primitive and each derivative.

The loops are traced from the primitives' own definitions and are called through their addresses. So they
compile once, apart from the kernels that use them, and users' primitives need no new kernel.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evoframe.arrays import Array
from evoframe.compiling import kernel
from evoframe.formula.evaluator.lanes import Lanes, Trace
from evoframe.formula.evaluator.places import BYTES, INT, open_memory, scan
from evoframe.formula.evaluator.vector_maths import RULES, power_from, power_logarithm
from evoframe.formula.primitives import BUILT_INS, OPCODES, Primitive

_FIELDS = ("loop", "function", "target", "a", "b", "c", "value", "adjoint")
STEP = np.dtype([(name, np.int64) for name in _FIELDS])
"""A loop, a user's function for it to call, and places. Derivatives read the node's `value` and `adjoint`;
for other loops those two are scratch lines."""

LARGEST_SMALL_POWER = 6
SMALL_POWERS = 4 * LARGEST_SMALL_POWER + 1
"""Each multiple of one half up to that size has loops of its own."""

_DIFFERENCE = 6e-6  # the cube root of the precision balances rounding against curvature
_LOOP = ir.FunctionType(ir.VoidType(), [BYTES, BYTES, INT])
_USERS_FUNCTION = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 3)


class _Operands(NamedTuple):
    """What a loop's body can read."""

    function: Any
    arguments: list[Lanes]
    value: Lanes
    adjoint: Lanes

    def call_users_function(self, *arguments: Lanes, **lanes: Any) -> Any:
        trace = self.value.trace
        function = trace.builder.inttoptr(self.function, _USERS_FUNCTION.as_pointer())
        return trace.lane_by_lane(function, *(arguments or self.arguments), **lanes)

    def chain(self, derivative: Any) -> Any:
        """The chain rule. An unused branch counts as zero even if NaN, as does an infinite derivative."""
        derivative = Lanes(self.value.trace, self.value.trace.raw(derivative))  # it may be a plain number
        chained = self.adjoint * derivative
        is_unused = (self.adjoint == 0) | (derivative == 0)
        return np.where(is_unused | (abs(chained) == np.inf), 0, chained)


def _value(primitive: Primitive, exponent: float | None, operands: _Operands) -> Any:
    return primitive.value(*_arguments(primitive, exponent, operands))


def _power(operands: _Operands) -> Any:
    """It follows a pass that leaves the logarithm in the scratch lines. Two short loops beat one long one."""
    x, y, _ = operands.arguments
    return power_from(x, y, operands.value, operands.adjoint)


def _derivative(primitive: Primitive, exponent: float | None, argument: int, operands: _Operands) -> Any:
    assert primitive.derivative
    arguments, trace = _arguments(primitive, exponent, operands), operands.value.trace
    trace.known[trace.key(primitive.value, *arguments)] = operands.value
    derivatives = primitive.derivative(*arguments)
    return operands.chain(derivatives[argument] if primitive.arity > 1 else derivatives)


def _central_difference(argument: int, operands: _Operands) -> Any:
    """The derivative of a user's function that came without one, or zero where it cannot be measured."""

    def rise(step: Any, **lanes: Any) -> Any:
        above, below = list(operands.arguments), list(operands.arguments)
        above[argument], below[argument] = above[argument] + step, below[argument] - step
        return operands.call_users_function(*above, **lanes) - operands.call_users_function(*below, **lanes)

    step = _DIFFERENCE * abs(operands.arguments[argument])
    first = rise(step)
    lost = (step < _DIFFERENCE) & (abs(first) <= 1e-10 * abs(operands.value))  # in rounding, near zero
    derivative = np.where(lost, rise(_DIFFERENCE, where=lost) / _DIFFERENCE, first / step) / 2
    return operands.chain(np.where(derivative == derivative, derivative, 0))


def _arguments(primitive: Primitive, exponent: float | None, operands: _Operands) -> list[Any]:
    return operands.arguments[: primitive.arity] if exponent is None else [operands.arguments[0], exponent]


def _bodies() -> Iterator[list[Callable[[_Operands], Any]]]:
    """Value, then derivatives: for each built-in, each small power, and a user's function with or without."""
    for primitive in BUILT_INS:
        derivatives = (partial(_derivative, primitive, None, argument) for argument in range(primitive.arity))
        yield [_power if primitive.name == "pow" else partial(_value, primitive, None), *derivatives]
    power = BUILT_INS[OPCODES["pow"]]
    for exponent in np.linspace(-LARGEST_SMALL_POWER, LARGEST_SMALL_POWER, SMALL_POWERS).tolist():
        yield [partial(_value, power, exponent), partial(_derivative, power, exponent, 0)]
    yield [_Operands.call_users_function, *[lambda given: given.chain(given.call_users_function())] * 3]
    yield [_Operands.call_users_function, *(partial(_central_difference, argument) for argument in range(3))]


def _write_loop(module: Any, precision: np.finfo[Any], body: Callable[[_Operands], Any]) -> Any:
    loop = ir.Function(module, _LOOP, module.get_unique_name("loop"))
    loop.linkage = "internal"
    loop.attributes.add("optsize")  # unrolling gains nothing on blocks this short
    builder = ir.IRBuilder(loop.append_basic_block())
    trace, (memory, step, rows) = Trace(builder, precision, RULES), loop.args
    fields = builder.bitcast(step, INT.as_pointer())
    _, function, *places = (builder.load(builder.gep(fields, [INT(i)])) for i in range(len(_FIELDS)))
    rows = builder.select(builder.trunc(places[0], ir.IntType(1)), INT(1), rows)
    if body is _power:
        with scan(trace, memory, places, rows) as (_, x, y, _, *scratch):
            for part, line in zip(power_logarithm(trace.load(x), trace.load(y)), scratch, strict=True):
                trace.store(part, line)
    with scan(trace, memory, places, rows) as (target, *sources):
        *arguments, value, adjoint = map(trace.load, sources)
        trace.store(body(_Operands(function, arguments, value, adjoint)), target)
    builder.ret_void()
    return loop


@intrinsic  # type: ignore[untyped-decorator]
def _list_loops(_: Any, example: Any, addresses: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        precision = np.finfo(str(example.dtype))
        table = context.make_array(addresses)(context, builder, arguments[1]).data
        for row, bodies in enumerate(_bodies()):
            for column, body in enumerate(bodies):
                address = builder.ptrtoint(_write_loop(builder.module, precision, body), INT)
                builder.store(address, builder.gep(table, [INT(4 * row + column)]))

    return types.void(example, addresses), write


@kernel(fastmath=False)
def list_loops(example: Array, addresses: Array) -> None:
    """Fill in four addresses for each row of `_bodies`, at the precision of `example`."""
    _list_loops(example, addresses)


@intrinsic  # type: ignore[untyped-decorator]
def take_step(_: Any, memory: Any, step: Any, rows: Any) -> Any:
    """Run a step's loop."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        record = builder.bitcast(arguments[1], BYTES)
        loop = builder.inttoptr(builder.load(builder.bitcast(record, INT.as_pointer())), _LOOP.as_pointer())
        builder.call(loop, [open_memory(context, builder, signature, arguments)[1], record, arguments[2]])

    return types.void(memory, step, types.int64), write
