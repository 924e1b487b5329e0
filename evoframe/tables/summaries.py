"""Rows that hold the totals or statistics of the rows above them."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from evoframe.arrays import Floats

# A stale total, a minimum or a slope shows only by its label.
_LABEL = re.compile(
    r"((grand )?totals?|sum|mean|average|avg\.?|median|sd|std?\.? ?(dev)?\.?|min|max):?"
    r"|(slope|gradient|(y.)?intercept|r²|r\^2|r.squared|rmse)\b.*",
    re.IGNORECASE,
)
_FEWEST_SUMMED = 3
_MOST_STATISTICS = 10
_UNLIKELY, _VERY_UNLIKELY = 0.05, 0.001
"""How often a row of data may agree as well by chance: where its form is odd too, and where it is not."""
_PROPORTIONAL = 0.02
_ROWS_ABOVE = 20
"""They show to how many digits a column is written."""
_NEAR, _FLOAT_ERROR = 0.1, 1e-9
"""A row may be a statistic only within this share of the deviation; and the share that adding up may lose."""


def moments(values: Floats) -> Floats:
    """The count, sum and sum of squares along the first axis, NaN left out."""
    known = np.nan_to_num(values, nan=0.0)
    return np.array([np.isfinite(values).sum(axis=0), known.sum(axis=0), np.square(known).sum(axis=0)])


@np.errstate(all="ignore")
def find_summaries(values: Floats, labels: Sequence[str], odd: Sequence[bool], earlier: Floats) -> list[int]:
    """The indices of the summaries among a table's last rows.

    A row is `odd` if its label stands where numbers should. `earlier` has the `moments` of the other rows.
    """
    counts = Counter(labels)
    named = {i for i, label in enumerate(labels) if counts[label] == 1 and _LABEL.fullmatch(label)}
    certain, likely = set[int](), set(named)
    whole, group = earlier, earlier
    for index, row in enumerate(values):
        if index in named or np.isnan(row).all():
            continue
        above = values[max(index - _ROWS_ABOVE, 0) : index]
        chance, is_sum = min(_agreement(row, part, above) for part in (whole, group))
        if chance < _UNLIKELY and (odd[index] or (is_sum and not _are_proportional(above))):
            certain.add(index)
        elif chance < _VERY_UNLIKELY:
            likely.add(index)
        else:
            added = moments(row[None])
            whole, group = whole + added, added + (0 if index - 1 in certain else group)

    end = len(values)
    while end and (end - 1 in certain or end - 1 in likely or np.isnan(values[end - 1]).all()):
        end -= 1
    # Below a summary, a few more rows with labels of their own are further statistics.
    for index in range(end - 1, max(end - _MOST_STATISTICS, end // 2), -1):
        if index in certain or index in named:
            end = index
        elif not labels[index] or counts[labels[index]] > 1:
            break
    closing = [i for i in range(end, len(values)) if not np.isnan(values[i]).all()] if end else []
    return sorted(certain.union(closing))


def _agreement(row: Floats, sums: Floats, above: Floats) -> tuple[float, bool]:
    """The chance of agreeing so well with the sums, means or deviations, and whether it is with the sums."""
    known = ~np.isnan(row)
    row, (count, total, squares) = row[known], sums[:, known]
    if count.min() < _FEWEST_SUMMED or not len(above):
        return 1.0, False
    mean = total / count
    scatter = np.maximum(squares - total * mean, 0)
    deviation = np.sqrt(scatter / (count - 1))
    statistics = np.array([total, mean, deviation, np.sqrt(scatter / count)])
    misses, scale = np.abs(statistics - row), np.maximum(deviation, np.abs(row - mean))
    if (
        not (misses <= _NEAR * scale + _FLOAT_ERROR * np.abs(row)).any(axis=0).all()
    ):  # spares most rows the rest
        return 1.0, False
    step = np.array([min(map(_last_place, column)) for column in above.T[known].tolist()])
    hidden = np.sqrt(count) * np.where(step < 1, step, 0)  # a spreadsheet adds digits that it does not show
    rounding = np.array(list(map(_last_place, row.tolist()))) / 2 + _FLOAT_ERROR * np.abs(row)
    agrees = misses <= rounding + np.array([hidden, *[hidden / count] * 3])
    chances = np.fmin(np.maximum(misses, np.minimum(step, 2 * rounding)) / scale, 1)
    # A line of totals may give the mean of some columns, but a deviation stands among its like.
    options = [chances[i].prod() for i in range(len(statistics)) if agrees[i].all()]
    if agrees[:2].any(axis=0).all():
        options.append(np.where(agrees[0], chances[0], chances[1]).prod())
    return min(options, default=1.0), bool(agrees[0].all())


def _last_place(value: float) -> float:
    """The place value of the last digit that is not zero."""
    exponent = Decimal(f"{value:.12g}").normalize().as_tuple().exponent
    return 10.0**exponent if value and isinstance(exponent, int) else np.inf


def _are_proportional(rows: Floats) -> bool:
    """Then any row agrees with the sums in all columns if it does in one, as 0, 5, 10, 15, 30 would."""
    known = np.nan_to_num(rows / np.nanmax(np.abs(rows), axis=0, initial=0))
    return bool(np.linalg.matrix_rank(known, rtol=_PROPORTIONAL) < 2)
