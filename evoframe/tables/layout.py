"""Where the table lies among titles, settings and other tables: it is the largest regular block."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import dropwhile, takewhile

import numpy as np

from evoframe.errors import DataError
from evoframe.tables.cells import PLAIN, NumberFormat
from evoframe.tables.names import are_units, uncommented
from evoframe.tables.rows import EMPTY, NUMBER, WORD, Row, cells_at, is_comment, letters_at, patterns_of

_MOST_HEADING_ROWS = 4
_FAR = 3
"""Numbers that lie so many of a column's ranges from it may be its name."""
_SETTINGS, _SETTING_WEIGHT = (WORD + NUMBER, WORD + NUMBER + WORD), 0.1
"""What a row such as `Gain,5` or `Gain,5,dB` counts for, beside a row of any other pattern."""


class Layout:
    """Looks at a file's first rows. `header` and `start` are the indices of the names and the first data."""

    def __init__(self, rows: Sequence[Row], header_row: int | None, delimiter: str = "") -> None:
        self.rows, self.delimiter, self.patterns = rows, delimiter, patterns_of(rows)
        firsts = [row[:1] for row, pattern in zip(rows, self.patterns, strict=True) if NUMBER in pattern]
        self.marked_labels = 2 * sum(map(is_comment, firsts)) > len(firsts)
        self._comments = {i for i, row in enumerate(rows) if is_comment(row, self.marked_labels)}
        below = [i for i in range(header_row or 0, len(rows)) if i not in self._comments]
        if header_row:  # a larger table further down has no say
            numbered = dropwhile(lambda i: NUMBER not in self.patterns[i], below)
            below = list(takewhile(self.patterns.__getitem__, numbered))
        self.numeric, self.width = _usual_row([self.patterns[i] for i in below])
        if not self.numeric:
            raise DataError("there is no row of numbers" + (f" below row {header_row}" if header_row else ""))
        self.regular = [i for i in below if self._is_regular(i)]
        """The rows that have all the usual numbers."""
        self.header = header_row - 1 if header_row else None
        if header_row is None:
            self.header, first = self._largest_block()
            self.regular = self.regular[self.regular.index(first) :]
        self.start = self._start()
        self.lies_on_its_side = header_row is None and self.header is None and self._is_transposed()
        if header_row is None and self.header is None:
            is_keyed = self.start and self.patterns[self.start - 1] == WORD + NUMBER * (self.width - 1)
            if self._has_numbers_for_names(index := self.start - bool(is_keyed)):
                self.header, self.start = index, index + 1

    @property
    def names(self) -> Row:
        return [] if self.header is None else self._as_names(self.header)

    @property
    def units(self) -> Row:
        has_units = self.header is not None and self.header + 1 < self.start and self._has_units(self.header)
        return self._as_names(self.header + 1) if has_units and self.header is not None else []

    @property
    def lacks_first_name(self) -> bool:
        """R writes no name above its row names."""
        return self.header is not None and len(self.names) > len(self.rows[self.header])

    def could_be_names(self, row: Row, pattern: str) -> bool:
        """Whether it has names above most columns of numbers, and is no `Setting: value`."""
        if len(row) == self.width - 1 and self._has_row_names:
            pattern = EMPTY + pattern
        elif self.delimiter == " " and len(row) != self.width:
            return False
        letters = letters_at(pattern, self.numeric)
        named = len(letters) - letters.count(NUMBER) - letters.count(EMPTY)
        named += self.numeric[0] == 0 and letters[0] == EMPTY  # the row numbers that pandas and R write
        is_setting = row[:1] != [] and row[0].endswith((":", "=")) and not row[-1].endswith(":")
        is_ruler = not any(char.isalnum() or char == "%" or not char.isascii() for char in "".join(row))
        return 2 * named > len(letters) and WORD in letters and not is_setting and not is_ruler

    def _letters(self, index: int) -> str:
        return letters_at(self.patterns[index], self.numeric)

    def _is_regular(self, index: int) -> bool:
        fits = self.delimiter != " " or len(self.rows[index]) == self.width
        return fits and not self._letters(index).strip(NUMBER)

    def _is_text(self, index: int) -> bool:
        """Whether it is a line of words, and no row of data."""
        is_misfit = self.delimiter == " " and len(self.rows[index]) != self.width
        letters, is_lone = self._letters(index), len(self.rows[index]) == 1
        return WORD in self.patterns[index] and (
            is_misfit or (NUMBER not in letters and (WORD in letters or is_lone))
        )

    def _largest_block(self) -> tuple[int | None, int]:
        """The header with the most regular rows, and the first of them. It may be repeated, or absent."""
        sizes, starts = Counter[tuple[str, ...]](), dict[tuple[str, ...], tuple[int | None, int]]()
        names: tuple[str, ...] = ()
        for previous, index in zip([-1, *self.regular], self.regular, strict=False):
            above = range(index - 1, previous, -1)
            header = self._header_among(above) if above else None
            # Right below named data, a row of words is a faulty row, and a comment is only a comment.
            if header is not None and (not names or (header > previous + 1 and header not in self._comments)):
                names = tuple(self.rows[header])
            elif not names and len(above) > sizes[names]:  # the numbers so far were part of the preamble
                sizes[names] = 0
                starts.pop(names, None)
            starts.setdefault(names, (header if names else None, index))
            sizes[names] += 1
        return starts[max(reversed(sizes), key=sizes.__getitem__)]

    def _header_among(self, above: range) -> int | None:
        """The names among the rows above some data. They come before their units, and after any titles."""
        plain = [i for i in above if i not in self._comments and self._could_be_names(i)]
        lowest = next(iter(plain), None)
        if lowest is None or self._is_among_settings(lowest, above):
            comments = [i for i in above if any(self.rows[i])][:_MOST_HEADING_ROWS]
            heading = [i for i in takewhile(self._comments.__contains__, comments) if self._could_be_names(i)]
            heading = [i for i in heading if heading[0] == comments[0] and self.rows[i][0][0] in "#%"]
        else:
            heading = list(takewhile(plain.__contains__, range(lowest, lowest - _MOST_HEADING_ROWS, -1)))
        return max(
            [i for i in heading if self._has_units(i)][-1:] or heading,
            key=lambda i: len(set(cells_at(self._as_names(i), self.numeric)) - {""}),
            default=None,
        )

    def _is_among_settings(self, index: int, above: range) -> bool:
        """Two words such as `Operator,Kim` are no names if they stand in a list of such pairs."""
        between = [i for i in above if i > index and i not in self._comments]
        texts = [i for i in between if self._is_text(i) and any(map(str.isalpha, "".join(self.rows[i])))]
        breaks = texts + [i for i in between if not any(self.rows[i])]
        pairs = [i for i in between if self.patterns[i].startswith(WORD) and WORD in self._letters(i)[:1]]
        pairs = [i for i in pairs if i not in texts]
        follows_a_pair = index > 0 and self.patterns[index - 1] in (WORD + WORD, WORD + NUMBER)
        is_listed = len(self.patterns[index]) == 2 and follows_a_pair and not self._has_units(index - 1)
        return len(texts) > 2 or bool(pairs and breaks) or (is_listed and bool(breaks or pairs))

    def _start(self) -> int:
        """The data begin with the first regular row, or with the rows above it that have gaps or faults."""
        first = self.regular[0]
        if self.header is None:
            faulty = takewhile(
                lambda i: (
                    len(self.rows[i]) > 1
                    and self.patterns[i] != ""
                    and self._letters(i)[0] != WORD
                    and not self._is_text(i)
                ),
                range(first - 1, -1, -1),
            )
            return min(faulty, default=first)
        below = range(self.header + 1 + self._has_units(self.header), first)
        return next((i for i in below if not self._is_text(i) and i not in self._comments), first)

    def _could_be_names(self, index: int) -> bool:
        return self.could_be_names(uncommented(self.rows[index]), self.patterns[index])

    def _has_units(self, index: int) -> bool:
        is_data = (
            index + 1 >= len(self.rows) or self._letters(index + 1).count(NUMBER) > len(self.numeric) / 2
        )
        return not is_data and are_units(self._as_names(index + 1), self._as_names(index))

    def _as_names(self, index: int) -> Row:
        row = uncommented(self.rows[index])
        return ["", *row] if len(row) == self.width - 1 and self._has_row_names else row

    @cached_property
    def _has_row_names(self) -> bool:
        """Whether the first column could be R's: words or whole numbers that differ, and are no scale."""
        firsts = [self.rows[i][0] for i in self.regular]
        if self.width < 3 or len(set(firsts)) < len(firsts) or "" in firsts or self.may_split_numbers:
            return False
        if not all(map(str.isdecimal, firsts)):
            return 0 not in self.numeric
        steps = set(np.diff(np.array(firsts, float)))
        return len(steps) > 1 or (steps == {1} and int(firsts[0]) <= 1)

    @property
    def may_split_numbers(self) -> bool:
        """Whether the commas between cells could be decimal commas."""
        return self.delimiter == "," and not any("." in "".join(self.rows[i]) for i in self.regular)

    def _is_transposed(self) -> bool:
        """Whether each of a few long rows has a name of its own, and then only numbers."""
        rows = [i for i in range(self.start, len(self.rows)) if NUMBER in self.patterns[i]]
        labels = {self.rows[i][0] for i in rows if self.patterns[i].rfind(WORD) == 0}
        return 1 < len(labels) == len(rows) < len(self.numeric)

    def _has_numbers_for_names(self, index: int) -> bool:
        """Years or wavelengths: in order, and two of evenly spaced, beside a name, and far from the data."""
        positions = [i for i in self.numeric if letters_at(self.patterns[index], [i]) == NUMBER]
        below = [i for i in self.regular if i > index]
        if len(positions) < 2 or len(below) < 2:
            return False
        (names,), data = (np.array(list(self._numbers(rows, positions))) for rows in ([index], below))
        steps = np.diff(names)
        is_even = _is_even(steps) and (len(steps) > 1 or steps[0] == 1) and not _is_even(np.diff(data[0]))
        is_far = (np.abs(names - np.median(data, axis=0)) > _FAR * np.ptp(data, axis=0)).all()
        is_labelled = bool(self.patterns[index].strip(NUMBER)) and (len(steps) > 1 or is_even)
        return bool(abs(np.sign(steps).sum()) == len(steps) and sum([is_even, is_far, is_labelled]) >= 2)

    def _numbers(self, indices: Sequence[int], positions: Sequence[int]) -> Iterator[list[float]]:
        for index in indices:
            yield [
                NumberFormat(doubtful="").value(c, PLAIN) or 0 for c in cells_at(self.rows[index], positions)
            ]


def _is_even(steps: np.ndarray) -> bool:
    return bool(steps[0] and np.allclose(steps, steps[0]) and (len(steps) > 1 or steps[0] == 1))


def _usual_row(patterns: Sequence[str]) -> tuple[tuple[int, ...], int]:
    """Where most rows have their numbers, and how long those rows are. Later rows win a tie."""
    weights = defaultdict[tuple[tuple[int, ...], int], float](float)
    for pattern, count in Counter(reversed(patterns)).items():
        if NUMBER in pattern:
            numeric = tuple(i for i, letter in enumerate(pattern) if letter == NUMBER)
            weights[numeric, len(pattern)] += count * (_SETTING_WEIGHT if pattern in _SETTINGS else 1)
    return max(weights, key=weights.__getitem__, default=((), 0))
