"""Tells a table's own columns from the settings or results that people put beside it."""

from collections import Counter
from itertools import groupby

from evoframe.tables.rows import (
    EMPTY,
    NUMBER,
    Row,
)


def table_positions(header: Row, patterns: list[str], notes: list[str]) -> list[int]:
    """The positions of the table's columns, without a box of a few cells that stands beside it."""
    width = len(header)
    heights, numbers = [0] * width, [0] * width
    for pattern, count in Counter(patterns).items():
        for position, letter in enumerate(pattern[:width]):
            heights[position] += count * (letter != EMPTY)
            numbers[position] += count * (letter == NUMBER)
    runs = groupby(range(width), key=lambda i: bool(heights[i] or header[i]))
    parts = [list(run) for is_used, run in runs if is_used]
    main = max(parts, key=lambda part: sum(numbers[i] for i in part))
    full = max(heights[i] for i in main)
    # With no empty column before it, a box shows by its short column of labels.
    parts += [main[n:] for n, i in enumerate(main[:-1]) if n > 1 and heights[i] and not numbers[i]]
    beside = set()
    for part in parts:
        height, has_labels = max(heights[i] for i in part), len(part) > 1 and not numbers[part[0]]
        if 0 < height < full and (2 * height <= full or (has_labels and part[0] not in main)):
            beside.update(part)
    if beside:
        listed = ", ".join(repr(header[i]) if header[i] else str(i + 1) for i in sorted(beside))
        notes.append(f"Left out the short columns that stand beside the table: {listed}.")
    return [i for i in range(width) if i not in beside]
