"""How a column that holds no numbers becomes numbers. A model keeps these, to read new rows alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, Self

import numpy as np

from evoframe.arrays import Floats
from evoframe.dates import ABSENT, DAY, Times, read_times
from evoframe.errors import DataError

_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": DAY, "years": int(365.25 * DAY)}
_FEWEST_UNITS = 5
"""The unit is the largest of which a column spans so many."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Encoding(ABC):
    """A subclass's fields are plain data, which are saved."""

    kind: ClassVar[str]

    @abstractmethod
    def encode(self, values: Any, place: Callable[[int], str]) -> Floats:
        """A column's numbers, with NaN where a value is missing. `place` names a row in errors."""

    @property
    @abstractmethod
    def meaning(self) -> str:
        """What the number is, to follow "x is", such as `in days since 2024-01-20`."""

    @abstractmethod
    def in_python(self, column: str) -> str:
        """An expression in NumPy that does what `encode` does, to the array that `column` names."""

    @abstractmethod
    def in_spreadsheet(self, cell: str) -> str:
        """The same for a cell."""


type Encodings = Mapping[str, Encoding]
"""By the columns' names."""


@dataclass(frozen=True)
class Elapsed(Encoding):
    """Dates or clock times, as the time since an origin."""

    kind = "elapsed"

    origin: float
    """Seconds from 1970 or, without dates, from midnight."""
    unit: str
    has_date: bool = True
    offset: int | None = None
    """The fitted times' seconds ahead of UTC, if they said so."""
    passes_midnight: bool = False

    def __post_init__(self) -> None:
        if self.unit not in _UNITS or not np.isfinite(self.origin + (self.offset or 0)):
            raise DataError(f"a time needs a finite origin, and a unit among {', '.join(_UNITS)}")

    @classmethod
    def of(cls, times: Times) -> Self:
        """Counted from the earliest, in a unit that suits their span."""
        seconds = times.seconds[np.isfinite(times.seconds)].round(6)
        if not len(seconds):
            return cls(0.0, "days", times.has_date)
        # A log that runs through one night is in order, but for one fall of more than half a day.
        falls = (steps := np.diff(seconds))[steps < 0]
        is_night = len(falls) == 1 and falls[0] < -DAY / 2 and seconds[-1] < seconds[0] <= seconds.max() < DAY
        passes_midnight = bool(is_night and not times.has_date)
        origin = seconds[0] if passes_midnight else seconds.min()
        if not times.has_date and 0 < origin <= np.ptp(seconds) and not passes_midnight:
            origin = 0.0
        elapsed = (seconds - origin) % DAY if passes_midnight else seconds - origin
        suitable = [
            unit
            for unit, size in _UNITS.items()
            if elapsed.max() >= _FEWEST_UNITS * size or (size <= DAY and not (elapsed % size).any())
        ]
        return cls(float(origin), (["seconds", *suitable])[-1], times.has_date, times.offset, passes_midnight)

    def encode(self, values: Any, place: Callable[[int], str]) -> Floats:
        times = read_times(values, place)
        if times.has_date != self.has_date and (known := np.isfinite(times.seconds)).any():
            wanted = "a date" if self.has_date else "a time with no date"
            raise DataError(f"{place(int(known.argmax()))}: the model takes {wanted} here")
        seconds = times.seconds - self.origin
        if (times.offset is None) != (self.offset is None):  # a time with no zone is in the other's
            seconds += (times.offset or 0) - (self.offset or 0)
        # Rounding to microseconds takes off what a float of so many seconds cannot hold.
        return (seconds.round(6) % DAY if self.passes_midnight else seconds.round(6)) / _UNITS[self.unit]

    @property
    def meaning(self) -> str:
        if not self.has_date:
            return f"in {self.unit} since {timedelta(seconds=self.origin)}"
        local = self._local_origin.isoformat(" ")
        return f"in {self.unit} since {local.removesuffix(' 00:00:00')}"

    def moment(self, number: float) -> datetime:
        """The local date and time that a number stands for."""
        return self._local_origin.replace(tzinfo=None) + timedelta(
            seconds=round(number * _UNITS[self.unit], 3)
        )

    def in_python(self, column: str) -> str:
        if self.has_date:
            origin = (_EPOCH + timedelta(seconds=self.origin)).replace(tzinfo=None).isoformat()
            elapsed = f'{column}.astype("datetime64[us]") - np.datetime64("{origin}")'
            return f'({elapsed}) / np.timedelta64({_UNITS[self.unit]}, "s")'
        seconds = (
            f'({column} / np.timedelta64(1, "s") if {column}.dtype.kind == "m" else '
            f'np.array([np.polyval([*map(float, str(t).split(":")), 0][:3], 60) for t in {column}]))'
        )
        return f"({seconds} - {self.origin!r}){f' % {DAY}' * self.passes_midnight} / {_UNITS[self.unit]}"

    def in_spreadsheet(self, cell: str) -> str:
        """A spreadsheet holds dates and times as days."""
        local, seconds = self._local_origin, self.origin + (self.offset or 0)
        days = f"{cell} - DATE({local.year}, {local.month}, {local.day})" if self.has_date else cell
        rest = round(seconds % DAY, 6) if self.has_date else seconds
        elapsed = f"ROUND(({days})*{DAY}{f' - {rest!r}' * bool(rest)}, 5)"
        return f"({f'MOD({elapsed}, {DAY})' if self.passes_midnight else elapsed}/{_UNITS[self.unit]})"

    @property
    def _local_origin(self) -> datetime:
        moment = (_EPOCH + timedelta(seconds=self.origin)).astimezone(
            timezone(timedelta(0, self.offset or 0))
        )
        return moment.replace(tzinfo=None) if self.offset is None else moment


@dataclass(frozen=True)
class Labels(Encoding):
    """The names of groups of rows. If all are numbers, each stands for itself, and otherwise for its place.

    Labels that are not among them count on from the highest.
    """

    kind = "labels"

    names: Sequence[str]
    """An empty one makes a group of the rows that have no label."""
    of_files: bool = False
    """Whether they name the files that the rows came from."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(self.names))
        if not all(isinstance(name, str) for name in self.names) or len(self.codes) < len(self.names):
            raise DataError("labels must be words, all different")

    @classmethod
    def of(cls, values: Any, blank: bool = False) -> Self:
        """In the order in which they first occur. With `blank`, having no label is a label too."""
        return cls([name for name in dict.fromkeys(_words(values)) if name or blank])

    @classmethod
    def of_category(cls, values: Any) -> Self | None:
        """If the values are a few that repeat, as opposed to names or remarks."""
        words = _words(values)
        filled, distinct = len(words) - words.count(""), len({*words} - {""})
        return (
            cls.of(words, blank=True)
            if distinct > 1 and filled >= max(2 * distinct, len(words) / 2)
            else None
        )

    @cached_property
    def codes(self) -> dict[str, float]:
        """The number for each label."""
        with suppress(ValueError):
            numbers = list(map(float, self.names))
            if np.isfinite(numbers).all() and _words(numbers) == list(self.names):
                return dict(zip(self.names, numbers, strict=True))
        return {name: float(place) for place, name in enumerate(self.names)}

    def named(self, codes: Sequence[float]) -> list[str]:
        names = {code: name for name, code in self.codes.items()}
        return [names[code] if code in names else _word(code) for code in codes]

    def encode(self, values: Any, place: Callable[[int], str]) -> Floats:
        words = _words(values)
        new = (word for word in dict.fromkeys(words) if word and word not in self.codes)
        codes = {"": np.nan} | self.codes | dict(zip(new, count(self._first_free), strict=False))
        return np.array([codes[word] for word in words], np.float64)

    @property
    def meaning(self) -> str:
        return f"in {len(self.names):,} groups"

    def in_python(self, column: str) -> str:
        blank = self.codes.get("")
        missing = f"dict.fromkeys({ABSENT!r}, {'np.nan' if blank is None else blank})"
        as_floats = {f"{name}.0": code for name, code in self.codes.items() if name.isdecimal()}
        code = f"codes.get(str(label).strip(), {self._first_free!r})"
        return (
            f"np.array([{code} for codes in [{missing} | {as_floats | self.codes!r}] for label in {column}])"
        )

    def in_spreadsheet(self, cell: str) -> str:
        codes = ", ".join(map(repr, (self._first_free, *self.codes.values())))
        return f"INDEX({{{codes}}}, 1, 1 + {self.place_in_spreadsheet(cell, self.names)})"

    @staticmethod
    def place_in_spreadsheet(cell: str, names: Sequence[str]) -> str:
        """From 1, or 0 for none. `MATCH` would ignore the letters' case, and take `*` for any text."""
        quoted = ", ".join('"' + name.replace('"', '""') + '"' for name in names)
        places = ", ".join(map(str, range(1, len(names) + 1)))
        return f"SUMPRODUCT(EXACT(TRIM({cell}), {{{quoted}}})*{{{places}}})"

    @property
    def _first_free(self) -> float:
        return max(self.codes.values(), default=-1.0) + 1


def _words(values: Any) -> list[str]:
    """Empty where a value is missing. A whole number is one label, however it is stored."""
    cells = np.ravel(np.array(values, object)).tolist()
    words = {cell: _word(cell) for cell in set(cells)}
    return [words[cell] for cell in cells]


def _word(cell: Any) -> str:
    word = str(cell).strip()
    if not isinstance(cell, str) and word in ABSENT:
        return ""
    return whole if (whole := word.removesuffix(".0")).lstrip("-").isdecimal() else word


_KINDS: dict[str, type[Encoding]] = {kind.kind: kind for kind in (Elapsed, Labels)}


def encodings_to_json(encodings: Encodings) -> dict[str, Any]:
    return {name: {"kind": encoding.kind, **asdict(encoding)} for name, encoding in encodings.items()}


def encodings_from_json(saved: Mapping[str, Any]) -> dict[str, Encoding]:
    return {
        name: _KINDS[entry["kind"]](**{key: value for key, value in entry.items() if key != "kind"})
        for name, entry in saved.items()
    }
