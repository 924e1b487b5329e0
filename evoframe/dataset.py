"""The numbers that a model is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from evoframe.arrays import Array, Floats, Indices
from evoframe.containers import as_numbers, has_columns, input_rows, take_rows, unmasked_rows
from evoframe.encodings import Encodings
from evoframe.errors import DataError

_BLOCK = 1024

type Label = str | int | float


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite float64 measurements. Build one with `Dataset.of`, which checks and copies them."""

    columns: Floats
    """Shape `(features, rows)`, so that each feature is contiguous."""
    target: Floats
    """Shape `(rows,)`, or `(rows, outputs)` for a model with several outputs."""
    weights: Floats
    """Positive, one for each row."""
    names: tuple[str, ...]
    target_name: str = "y"
    target_names: tuple[str, ...] = ()
    """Each one's own name, where there are several."""
    row_numbers: Indices | None = None
    """Where each row stands in the file that it was read from, as a spreadsheet numbers it."""
    cells: dict[str, str] = field(default_factory=dict)
    """For every column of that file, used or not, the cell in which its data begin, such as `B2`."""
    encodings: Encodings = field(default_factory=dict)
    """How the inputs that held no numbers, such as dates, became numbers."""
    classes: tuple[Label, ...] = ()
    """If the target names a class: the labels, whose places it holds."""

    @classmethod
    def of(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        target_name: str | Sequence[str] = "y",
        row_numbers: Indices | None = None,
        gaps: bool = False,
    ) -> Dataset:
        """Check a table of shape `(rows, features)`. Rows of weight 0 or with a masked value are left out.

        With `gaps`, NaN stays in X and y for a missing value, as in a time course. Few problems take that.
        """
        X = input_rows(X, names) if names is not None and has_columns(X, names) else X
        kept = unmasked_rows(X, y, weights)
        X, y, weights, row_numbers = (take_rows(values, kept) for values in (X, y, weights, row_numbers))
        table, target = _finite(X, "X", gaps), _finite(y, "y", gaps)
        table = table[:, None] if table.ndim == 1 else table
        if table.ndim != 2 or target.ndim not in (1, 2) or len(table) != len(target):
            raise DataError(f"X has shape {table.shape} and y {target.shape}; they need the same rows")
        target = target[:, 0] if target.shape[1:] == (1,) else target
        row_weights = np.ones(len(table)) if weights is None else _finite(weights, "the weights")
        if row_weights.shape != (len(table),) or (row_weights < 0).any():
            raise DataError(f"the weights must be {len(table)} numbers, one for each row, none negative")
        if not row_weights.any():
            raise DataError("there is no row to fit" if weights is None else "every weight is zero")
        labels = tuple(f"x{i}" for i in range(table.shape[1])) if names is None else tuple(names)
        if len(set(labels)) != len(labels) or len(labels) != table.shape[1]:
            raise DataError(f"{table.shape[1]} columns need as many different names, not {labels}")
        outputs = [target_name] if isinstance(target_name, str) else list(target_name)
        whole, count = ", ".join(outputs), target.shape[1] if target.ndim == 2 else 0
        each = outputs if len(outputs) == count else [f"{whole}{i}" for i in range(count)]
        arrays = _transposed(table), target.copy(), row_weights.copy()
        data = cls(*arrays, labels, whole, tuple(each), row_numbers)
        return data if row_weights.all() else data.numbered().take(row_weights > 0)

    @property
    def rows(self) -> int:
        return len(self.target)

    @property
    def other_names(self) -> list[str]:
        """The columns that are no inputs: the targets, and those that were left out."""
        inputs = set(self.names)
        return [name for name in (*self.cells, self.target_name, *self.target_names) if name not in inputs]

    @property
    def caution(self) -> str | None:
        """A warning for a table that any target would fit."""
        if self.rows >= len(self.names):
            return None
        return (
            f"There are fewer rows ({self.rows:,}) than inputs ({len(self.names):,}), so chance alone can "
            "fit them; check the result on other rows."
        )

    def numbered(self) -> Dataset:
        """With `row_numbers`: rows that come from no file count from 0."""
        return self if self.row_numbers is not None else replace(self, row_numbers=np.arange(self.rows))

    def by_target(self) -> list[Dataset]:
        """A dataset for each target; or for each class from the last, against those before it."""
        if len(self.classes) > 2:
            return [self._against_earlier(code) for code in range(len(self.classes) - 1, 0, -1)]
        return [
            replace(self, target=self.target[:, i].copy(), target_name=name, target_names=())
            for i, name in enumerate(self.target_names)
        ] or [self]

    def _against_earlier(self, code: int) -> Dataset:
        rows = self.take(self.target <= code)
        others = " or ".join(map(str, self.classes[:code])) if code > 1 else self.classes[0]
        return replace(rows, target=1.0 * (rows.target == code), classes=(others, self.classes[code]))

    def sample(self, rows: int) -> Dataset:
        """At most so many rows, drawn at random, and the same ones each time."""
        if self.rows <= rows:
            return self
        return self.take(np.random.default_rng(0).choice(self.rows, rows, replace=False))

    def spanning_sample(self, rows: int) -> Dataset:
        """Like `sample`, but with each column's least, greatest and nearest to zero: where formulas fail."""
        if self.rows <= rows:
            return self
        edges = self._edge_rows[: rows // 4]
        drawn = np.random.default_rng(0).choice(self.rows, rows, replace=False)
        return self.take(np.r_[np.setdiff1d(drawn, edges, assume_unique=True)[: rows - len(edges)], edges])

    @cached_property
    def _edge_rows(self) -> Array:
        return np.unique([(c.argmin(), c.argmax(), np.abs(c).argmin()) for c in self.columns])

    def take(self, rows: Array) -> Dataset:
        """A copy with the given rows, as indices or as a mask."""
        columns = self.columns.take(np.arange(self.rows)[rows], axis=1)
        numbers = None if self.row_numbers is None else self.row_numbers[rows]
        return replace(
            self, columns=columns, target=self.target[rows], weights=self.weights[rows], row_numbers=numbers
        )


def tells_runs_apart(times: Floats, labels: ArrayLike) -> bool:
    """Whether the times repeat, and a column of a few labels is what makes each row's time its own."""
    codes, known = np.unique(np.asarray(labels), return_inverse=True)[1], ~np.isnan(times)
    repeats = np.unique(times[known], return_counts=True)[1].max(initial=0)
    is_few = 1 < codes.max() + 1 <= min(2 * int(repeats), len(times) // 3)
    return bool(repeats > 1 and is_few and len(np.unique(np.c_[times, codes][known], axis=0)) == known.sum())


def _transposed(table: Floats) -> Floats:
    """A copy, made a cache's worth at a time, which is several times quicker for a large table."""
    columns = np.empty(table.shape[::-1])
    for start in range(0, len(table), _BLOCK):
        columns[:, start : start + _BLOCK] = table[start : start + _BLOCK].T
    return columns


def _finite(values: ArrayLike, what: str, gaps: bool = False) -> Floats:
    numbers = as_numbers(values, what)
    if (faults := np.isinf(numbers) if gaps else ~np.isfinite(numbers)).any():
        row = np.argwhere(np.atleast_1d(faults))[0, 0]
        raise DataError(f"{what} must be finite, but row {row} holds {'NaN or ' * (not gaps)}infinity")
    return numbers
