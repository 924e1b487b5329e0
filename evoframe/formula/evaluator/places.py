"""Whole vectors at places in the interpreter's memory: looping over them, and a little linear algebra.

A place is an offset into one array. An even place starts a *line*, which holds a block of rows. An odd place
stands for the same number in every row, such as a constant: one vector, at the even offset before it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evoframe.formula.evaluator.lanes import Trace

INT = ir.IntType(64)
BYTES = ir.IntType(8).as_pointer()


@contextmanager
def scan(trace: Trace, memory: Any, places: Sequence[Any], rows: Any) -> Iterator[list[Any]]:
    """Write a loop over whole vectors, and give its body a pointer into each place."""
    builder = trace.builder
    cursors = [cgutils.alloca_once_value(builder, _pointer(trace, memory, place)) for place in places]
    with cgutils.for_range_slice(builder, INT(0), rows, INT(trace.width)):
        yield (pointers := [builder.load(cursor) for cursor in cursors])
        for place, pointer, cursor in zip(places, pointers, cursors, strict=True):
            builder.store(builder.gep(pointer, [builder.and_(builder.not_(place), INT(1))]), cursor)


def _pointer(trace: Trace, memory: Any, place: Any) -> Any:
    builder = trace.builder
    start = builder.gep(builder.bitcast(memory, trace.number.as_pointer()), [builder.and_(place, INT(-2))])
    return builder.bitcast(start, trace.numbers.as_pointer())


def open_memory(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Trace, Any]:
    """A trace at the precision of an intrinsic's first argument, and the start of that array."""
    array = signature.args[0]
    memory = context.make_array(array)(context, builder, arguments[0]).data
    return Trace(builder, np.finfo(str(array.dtype))), builder.bitcast(memory, BYTES)


@intrinsic  # type: ignore[untyped-decorator]
def spread(_: Any, memory: Any, place: Any, number: Any) -> Any:
    """Fill one vector with a number."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        trace, start = open_memory(context, builder, signature, arguments)
        trace.store(trace.spread(arguments[2]), _pointer(trace, start, arguments[1]))

    return types.void(memory, types.int64, memory.dtype), write


@intrinsic  # type: ignore[untyped-decorator]
def dots(_: Any, memory: Any, line: Any, others: Any, rows: Any) -> Any:
    """The dot products of one line with a tuple of others, over whole vectors."""
    results = types.UniTuple(memory.dtype, len(others))

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        trace, start = open_memory(context, builder, signature, arguments)
        lines = [
            builder.and_(at, INT(-2)) for at in (arguments[1], *cgutils.unpack_tuple(builder, arguments[2]))
        ]
        totals = [cgutils.alloca_once_value(builder, trace.numbers(None)) for _ in others]
        with scan(trace, start, lines, arguments[3]) as (first, *pointers):
            for total, pointer in zip(totals, pointers, strict=True):
                trace.store(trace.load(first).times_plus(trace.load(pointer), trace.load(total)), total)
        return context.make_tuple(builder, results, [trace.load(total).total() for total in totals])

    return results(memory, types.int64, others, types.int64), write


@intrinsic  # type: ignore[untyped-decorator]
def subtract_multiple(_: Any, memory: Any, line: Any, other: Any, factor: Any, rows: Any) -> Any:
    """`line -= factor * other`, over whole vectors."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        trace, start = open_memory(context, builder, signature, arguments)
        lines, negated = [builder.and_(at, INT(-2)) for at in arguments[1:3]], -trace.spread(arguments[3])
        with scan(trace, start, lines, arguments[4]) as (target, source):
            trace.store(trace.load(source).times_plus(negated, trace.load(target)), target)

    return types.void(memory, types.int64, types.int64, memory.dtype, types.int64), write
