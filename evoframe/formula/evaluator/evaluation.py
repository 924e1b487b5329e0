"""The values, losses and derivatives of programs."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import as_strided

from evoframe.arrays import Array, Floats, Indices
from evoframe.compiling import kernel
from evoframe.dataset import Dataset
from evoframe.errors import DataError
from evoframe.formula.evaluator.dispatch import WORTH_A_THREAD, dispatch
from evoframe.formula.evaluator.interpreter import (
    BLOCK,
    KEPT_BLOCK,
    RESIDUAL,
    TARGET,
    WEIGHT,
    link,
    link_adjoints,
    link_residual,
    load,
    new_machine,
    read,
    run,
)
from evoframe.formula.evaluator.places import dots
from evoframe.formula.evaluator.reuse import clear, new_cache, run_reusing
from evoframe.formula.loss import SQUARED, Loss
from evoframe.formula.primitives import PrimitiveSet
from evoframe.formula.programs import CONSTANT, Programs

BATCH_CELLS = 2**17
"""The most predictions to hold at once, where NumPy has to see them."""


def evaluate(
    programs: Programs, columns: Array, primitives: PrimitiveSet, n_jobs: int = 1, out: Array | None = None
) -> Array:
    """Each program's values, shape `(n, rows)`, in float32 if the columns are and in float64 otherwise.

    `columns` has shape `(features, rows)`. The transpose of a row-major table is read in place.
    """
    precision = np.float32 if columns.dtype == np.float32 else np.float64
    columns = np.asarray(columns, precision)
    if columns.ndim != 2:
        raise DataError(f"the columns must have shape (features, rows), not {columns.shape}")
    if not columns.flags.forc:
        columns = np.ascontiguousarray(columns)
    flat = columns.ravel("K")  # flat and read-only, so that one compiled kernel serves every layout
    flat.setflags(write=False)
    layout = columns.shape + columns.strides
    codes, values, lengths = programs.codes, programs.values, programs.lengths
    results = np.empty((len(codes), layout[1]), precision) if out is None else out
    if out is not None and (out.shape != (len(codes), layout[1]) or out.dtype != precision):
        raise DataError("`out` must have the shape and the precision of the result")
    loops, work = dispatch(primitives, precision), codes.size * layout[1]
    if work < WORTH_A_THREAD and not loops.calls_python:
        _evaluate(loops.table, codes, values, lengths, flat, layout, results)
        return results

    def task(part: slice) -> None:
        _evaluate(loops.table, codes[part], values[part], lengths[part], flat, layout, results[part])

    loops.share(task, len(codes), work, n_jobs)
    return results


def losses(
    programs: Programs, data: Dataset, primitives: PrimitiveSet, loss: Loss = SQUARED, n_jobs: int = 1
) -> Floats:
    """Each program's weighted mean loss, or infinity if it is not finite on every row."""
    results = np.empty(len(programs))
    if type(loss) is not Loss:
        for batch in batches(len(programs), data.rows, n_jobs):
            predictions = evaluate(programs[batch], data.columns, primitives, n_jobs)
            results[batch] = loss.mean(data.target, predictions, data.weights)
        return results
    loops, codes, values, lengths = dispatch(primitives), programs.codes, programs.values, programs.lengths
    problem = least_squares_problem(data.columns, data.target, data.weights)

    def task(part: slice) -> None:
        _sum_squares(loops.table, codes[part], values[part], lengths[part], *problem, results[part])

    loops.share(task, len(codes), codes.size * data.rows, n_jobs)
    results /= data.weights.sum()
    return results


def sensitivities(
    programs: Programs, index: int, columns: Floats, primitives: PrimitiveSet
) -> tuple[Floats, Floats]:
    """Every node's values, and the derivative of the output with respect to each: both `(nodes, rows)`."""
    nodes = np.arange(programs.lengths[index])
    return _trace(programs, index, columns, primitives, nodes, nodes)


def jacobian(
    programs: Programs, index: int, columns: Floats, primitives: PrimitiveSet, nodes: Indices | None = None
) -> tuple[Floats, Floats]:
    """One program's values, and their derivatives `(nodes, rows)`: by default, for its tunable constants."""
    if nodes is None:
        nodes = np.flatnonzero(programs.codes[index, : programs.lengths[index]] == CONSTANT)
    values, derivatives = _trace(
        programs, index, columns, primitives, np.zeros(1, np.intp), plain(nodes, np.intp)
    )
    return values[0], derivatives


def batches(programs: int, rows: int, n_jobs: int) -> Iterator[slice]:
    size = max(BATCH_CELLS // rows, n_jobs, 1)
    return (slice(start, start + size) for start in range(0, programs, size))


def least_squares_problem(columns: Floats, target: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """As kernels take it: with the weights' square roots, and checked, since they read it unguarded."""
    if not columns.shape[1:] == target.shape[-1:] == weights.shape[-1:] or target.ndim != weights.ndim:
        raise DataError("a formula needs one target value and one weight for each row")
    return plain(columns), plain(target), plain(np.sqrt(weights))


def plain(array: Array, dtype: type = np.float64) -> Array:
    """The one layout that kernels are compiled for."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable else array.copy()


def _trace(
    programs: Programs,
    index: int,
    columns: Floats,
    primitives: PrimitiveSet,
    valued: Indices,
    differentiated: Indices,
) -> tuple[Floats, Floats]:
    loops, rows = dispatch(primitives), columns.shape[1]
    program = programs.codes[index], programs.values[index], programs.lengths[index]
    found = np.empty((len(valued), rows)), np.empty((len(differentiated), rows))
    loops.share(
        lambda _: _differentiate(loops.table, *program, plain(columns), valued, differentiated, *found), 1, 0
    )
    return found


@kernel
def _evaluate(
    table: Array,
    codes: Array,
    values: Floats,
    lengths: Indices,
    flat: Array,
    layout: tuple[int, ...],
    results: Array,
) -> None:
    features, rows, feature_stride, row_stride = layout
    columns = as_strided(flat, (features, rows), (feature_stride, row_stride))
    machine = new_machine(table, results, codes.shape[1], features, min(rows, BLOCK * 8 // results.itemsize))
    for start in range(0, rows, machine.block):
        for index in range(len(codes)):
            count = link(machine, codes[index], values[index], lengths[index], np.False_)
            stop = start + run(machine, count, columns, start)
            read(machine, machine.nodes[0].place, results[index, start:stop])


@kernel
def _sum_squares(
    table: Array,
    codes: Array,
    values: Floats,
    lengths: Indices,
    columns: Floats,
    target: Floats,
    root_weights: Floats,
    sums: Floats,
) -> None:
    machine = new_machine(table, columns, codes.shape[1], len(columns), min(len(target), BLOCK))
    cache = new_cache(machine, len(codes))
    for start in range(0, len(target), machine.block):
        clear(cache)
        load(machine, TARGET, target, start)
        load(machine, WEIGHT, root_weights, start)
        for index in range(len(codes)):
            total = sums[index] if start else 0.0
            if total < np.inf:
                count = link(machine, codes[index], values[index], lengths[index], np.False_)
                count = link_residual(machine, count)
                if len(cache.lines):
                    rows = run_reusing(machine, cache, count, columns, start)
                else:
                    rows = run(machine, count, columns, start)
                for row in range(0, rows, KEPT_BLOCK):  # as fitting adds them, so that every digit agrees
                    residual = RESIDUAL * machine.block + row
                    total += dots(machine.memory, residual, (residual,), min(KEPT_BLOCK, rows - row))[0]
                sums[index] = total if total < np.inf else np.inf


@kernel
def _differentiate(
    table: Array,
    codes: Array,
    values: Floats,
    length: int,
    columns: Floats,
    valued: Indices,
    differentiated: Indices,
    node_values: Floats,
    adjoints: Floats,
) -> None:
    machine = new_machine(table, columns, len(codes), len(columns), min(columns.shape[1], KEPT_BLOCK))
    count = link_adjoints(machine, link(machine, codes, values, length, np.True_), np.True_)
    for row in range(machine.block):
        machine.memory[WEIGHT * machine.block + row] = 1
    for start in range(0, columns.shape[1], machine.block):
        stop = start + run(machine, count, columns, start)
        for index in range(len(valued)):
            read(machine, machine.nodes[valued[index]].place, node_values[index, start:stop])
        for index in range(len(differentiated)):
            read(machine, machine.nodes[differentiated[index]].adjoint, adjoints[index, start:stop])
