"""A processor's vector of numbers that NumPy code can be run on. Doing so writes LLVM instructions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.cgutils import alloca_once_value, get_or_insert_function, true_bit
from numpy.lib.mixins import NDArrayOperatorsMixin

VECTOR_BYTES = 64
"""One AVX-512 register. For other processors LLVM splits it into the registers that they have."""

_ARITHMETIC: dict[Any, str] = {
    np.add: "fadd",
    np.subtract: "fsub",
    np.multiply: "fmul",
    np.divide: "fdiv",
    np.negative: "fneg",
    np.bitwise_and: "and_",
    np.bitwise_or: "or_",
    np.invert: "not_",
}
_COMPARISONS: dict[Any, str] = {
    np.less: "<",
    np.less_equal: "<=",
    np.equal: "==",
    np.greater_equal: ">=",
    np.greater: ">",
}
_INSTRUCTIONS: dict[Any, str] = {np.sqrt: "sqrt", np.abs: "fabs", np.rint: "rint", np.copysign: "copysign"}
_INT32 = ir.IntType(32)


@dataclass
class Trace:
    """Where instructions go, at which precision, and how to write the functions that LLVM lacks."""

    builder: Any
    precision: np.finfo[Any]
    rules: Mapping[Any, Callable[..., Any]] = field(default_factory=dict)
    known: dict[tuple[Any, ...], Lanes] = field(default_factory=dict)
    """Results that need no computing, by `key`."""

    def __post_init__(self) -> None:
        self.width = 8 * VECTOR_BYTES // self.precision.bits
        self.number = ir.DoubleType() if self.precision.bits == 64 else ir.FloatType()
        self.numbers = ir.VectorType(self.number, self.width)
        self.integers = ir.VectorType(ir.IntType(self.precision.bits), self.width)

    def raw(self, operand: Any) -> Any:
        return operand.raw if isinstance(operand, Lanes) else self.numbers([float(operand)] * self.width)

    def load(self, pointer: Any) -> Lanes:
        return Lanes(self, self.builder.load(pointer, align=1))

    def store(self, operand: Any, pointer: Any) -> None:
        self.builder.store(self.raw(operand), pointer, align=1)

    def spread(self, number: Any) -> Lanes:
        first = self.builder.insert_element(self.numbers(None), number, _INT32(0))
        return Lanes(self, self.builder.shuffle_vector(first, first, ir.VectorType(_INT32, self.width)(None)))

    def emit(self, instruction: str, *operands: Any) -> Lanes:
        return Lanes(self, getattr(self.builder, instruction)(*map(self.raw, operands)))

    def call(self, name: str, *operands: Any) -> Lanes:
        """One of LLVM's own functions."""
        signature = ir.FunctionType(self.numbers, [self.numbers] * len(operands))
        function = self.declare(f"llvm.{name}.v{self.width}f{self.precision.bits}", signature)
        return Lanes(self, self.builder.call(function, [self.raw(operand) for operand in operands]))

    def declare(self, name: str, signature: Any) -> Any:
        return get_or_insert_function(self.builder.module, signature, name)

    def lane_by_lane(self, function: Any, *operands: Any, where: Any = None, otherwise: Any = 0) -> Lanes:
        """Call a C function of doubles on each lane, or only on some."""
        builder, bits = self.builder, ir.IntType(self.width)
        waiting = alloca_once_value(builder, bits(-1) if where is None else builder.bitcast(where.raw, bits))
        result = alloca_once_value(builder, self.raw(otherwise))
        test, body, end = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        with builder.goto_block(test):
            any_waiting = builder.icmp_unsigned("!=", mask := builder.load(waiting), bits(0))
            builder.cbranch(any_waiting, body, end).set_weights([1, 1000])  # keeps the usual path lean
        with builder.goto_block(body):
            lane = builder.cttz(mask, true_bit)
            numbers = [builder.extract_element(self.raw(operand), lane) for operand in operands]
            value = builder.call(function, [builder.fpext(number, ir.DoubleType()) for number in numbers])
            value = builder.fptrunc(value, self.number)
            builder.store(builder.insert_element(builder.load(result), value, lane), result)
            builder.store(builder.and_(mask, builder.sub(mask, bits(1))), waiting)
            builder.branch(test)
        builder.position_at_end(end)
        return self.load(result)

    def unless_any(self, rare: Lanes, usual: Lanes, general: Callable[[], Any]) -> Lanes:
        """The usual result, or if any lane is rare the general one, which is computed only then."""
        builder, bits = self.builder, ir.IntType(self.width)
        result = alloca_once_value(builder, usual.raw)
        with builder.if_then(builder.icmp_unsigned("!=", builder.bitcast(rare.raw, bits), bits(0)), False):
            self.store(general(), result)
        return self.load(result)

    @staticmethod
    def key(function: Any, *operands: Any) -> tuple[Any, ...]:
        return function, *(id(operand) if isinstance(operand, Lanes) else operand for operand in operands)


class Lanes(NDArrayOperatorsMixin):
    """Numbers, or the truth values that comparing them gives."""

    def __init__(self, trace: Trace, raw: Any) -> None:
        self.trace, self.raw = trace, raw

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        trace = self.trace
        if (key := trace.key(ufunc, *operands)) in trace.known:
            return trace.known[key]
        if ufunc in _ARITHMETIC:
            return trace.emit(_ARITHMETIC[ufunc], *operands)
        if ufunc in _COMPARISONS:
            return Lanes(trace, trace.builder.fcmp_ordered(_COMPARISONS[ufunc], *map(trace.raw, operands)))
        if ufunc in _INSTRUCTIONS:
            return trace.call(_INSTRUCTIONS[ufunc], *operands)
        return trace.rules[ufunc](*operands)

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> Any:
        return self.trace.emit("select", *operands) if function is np.where else NotImplemented

    def times_plus(self, factor: Any, term: Any) -> Lanes:
        """`self * factor + term`, rounded only once."""
        return self.trace.call("fma", self, factor, term)

    def two_to_the(self) -> Lanes:
        """2 to the power of a whole number in the range of normal exponents."""
        trace, builder, digits = self.trace, self.trace.builder, self.trace.precision.nmant
        biased = trace.emit("fadd", self, 2.0**digits + trace.precision.maxexp - 1)  # now in the lowest bits
        bits = builder.shl(
            builder.bitcast(biased.raw, trace.integers), trace.integers([digits] * trace.width)
        )
        return Lanes(trace, builder.bitcast(bits, trace.numbers))

    def split(self) -> tuple[Lanes, Lanes]:
        """`m` and `e` such that a positive normal number is `m * 2**e`, with `m` within a factor √2 of 1."""
        trace, builder = self.trace, self.trace.builder
        bits, pivot = (builder.bitcast(trace.raw(number), trace.integers) for number in (self, 0.5**0.5))
        shift = trace.integers([trace.precision.nmant] * trace.width)
        exponent = builder.ashr(builder.sub(bits, pivot), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), trace.numbers)
        narrow = builder.trunc(exponent, ir.VectorType(_INT32, trace.width))
        return Lanes(trace, mantissa), Lanes(trace, builder.sitofp(narrow, trace.numbers))

    def total(self) -> Any:
        """The sum of the lanes, always added in the same order."""
        builder, sums = self.trace.builder, self.raw
        while (half := sums.type.count // 2) >= 1:
            halves = (ir.VectorType(_INT32, half)(list(range(at, at + half))) for at in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, lanes) for lanes in halves))
        return builder.extract_element(sums, _INT32(0))
