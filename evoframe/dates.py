"""Dates, clock times and durations, in their usual spellings, as seconds."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from evoframe.arrays import Floats
from evoframe.errors import DataError

DAY = 86_400
DATE_ORDERS = ("dmy", "mdy")
_EPOCH = date(1970, 1, 1)
_LONGEST = 60
ABSENT = ("", "None", "nan", "NaT", "<NA>")
_CLOCK = re.compile(
    r"(?:^|[T ,]+)(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?:[.,](?P<fraction>\d+))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<utc>Z|UTC|GMT)?"
    r"(?:(?P<sign>[-+])(?P<zone>\d\d):?(?P<part>\d\d)?)?(?= |$)",
    re.IGNORECASE,
)
_PAST_THE_HOUR = re.compile(r":([0-5]\d):([0-5]\d(?:\.\d+)?)(?![.,]?\d)")
_DAYS = re.compile(r"(-?\d+) days?")
_WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(?<=\d)(st|nd|rd|th)\b")
_QUARTER = re.compile(r"(\d{4})\W?q([1-4])|q([1-4])\W?(\d{4})")
# Each form of a day, with the ways in which `strptime` may read its parts, the day first if it can be.
_DAY_FORMS = {
    re.compile(form): formats
    for form, formats in {
        r"\d{4}([-/.])\d\d?\1\d\d?": ["%Y %m %d"],
        r"\d\d?([-/.]) ?\d\d?\1 ?\d{4}": ["%d %m %Y", "%m %d %Y"],
        r"\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d": ["%d %m %y", "%m %d %y"],
        r"\d\d?\W*[a-z]{3,9}\W*\d{4}": ["%d %b %Y"],
        r"\d\d?\W*[a-z]{3,9}\W*\d\d": ["%d %b %y"],
        r"[a-z]{3,9}\W+\d\d?\W+\d{4}": ["%b %d %Y"],
        r"\d{4}\W[a-z]{3,9}\W\d\d?": ["%Y %b %d"],
        r"\d{4}[-/]\d\d": ["%Y %m"],
        r"\d\d/\d{4}": ["%m %Y"],
        r"[a-z]{3,9}\W+\d{4}": ["%b %Y"],
        r"[a-z]{3}-\d\d": ["%b %y"],
    }.items()
}


class Time(NamedTuple):
    day_first: float
    month_first: float
    """Seconds from 1970, or from midnight, with 01/02/2024 read either way. NaN if there is no such day."""
    has_date: bool
    offset: int | None
    """Seconds ahead of UTC, if it says so. They are already taken off."""


class Times(NamedTuple):
    """A column of them."""

    seconds: Floats
    has_date: bool
    offset: int | None = None


def parse_time(text: str) -> Time | None:
    if len(text) > _LONGEST:
        return None
    clock = _CLOCK.search(text) if ":" in text else None
    day = (text[: clock.start()] + text[clock.end() :]).strip() if clock else text
    seconds, offset = _clock_seconds(clock) if clock else (0.0, None)
    if clock and (not day or (days := _DAYS.fullmatch(day))):  # how Python and pandas write durations
        seconds += int(days[1]) * DAY if day and days else 0
        return Time(seconds, seconds, False, None)
    if not (midnights := _day_seconds(day)):
        return None
    return Time(midnights[0] + seconds, midnights[-1] + seconds, True, offset)


def holds_times(values: Any) -> bool:
    """Whether an array is of such a type, or its first value reads as a time."""
    cells = np.ravel(values)
    if cells.dtype.kind not in "OU":
        return cells.dtype.kind in "Mm"
    return parse_time(next((text for text in map(str, cells) if text not in ABSENT), "")) is not None


def read_times(
    values: Any, place: Callable[[int], str], order: str | None = None, how_to_settle: str = ""
) -> Times:
    """From text, or from the types of Python, NumPy, pandas and Polars. `place` names a row in errors."""
    if isinstance(values, Times):
        return values
    if getattr(getattr(values, "dtype", None), "time_zone", None):  # Polars would drop it
        values = values.to_list()
    cells = np.ravel(values if hasattr(values, "dtype") else np.array(values, object))
    if cells.dtype.kind in "Mm":
        elapsed = cells - np.datetime64(_EPOCH) if cells.dtype.kind == "M" else cells
        return Times(elapsed / np.timedelta64(1, "s"), cells.dtype.kind == "M")

    def refusal(index: int, fault: str) -> DataError:
        return DataError(f"{place(index)}: {str(cells[index])[:60]!r} {fault}")

    hours, hour_of, seconds_past = _by_hour(map(str, cells))
    by_order, first = np.full((len(hours), 2), np.nan), None
    for hour, text in enumerate(hours):
        if text not in ABSENT:
            if (time := parse_time(text.strip())) is None:
                raise refusal(hour_of.index(hour), "is not a date or a time; correct the cell, or empty it")
            first = first or time
            if (time.has_date, time.offset is None) != (first.has_date, first.offset is None):
                fault = "differs from the first value in having a date or a time zone"
                raise refusal(hour_of.index(hour), fault)
            by_order[hour] = time[:2]
    by_order = by_order[hour_of] + np.array(seconds_past)[:, None]

    lacking = np.isnan(by_order) & ~np.isnan(by_order).all(axis=1, keepdims=True)
    choice = DATE_ORDERS.index(order) if order else int(lacking.sum(axis=0).argmin())
    if lacking[:, choice].any():
        fault = f"does not have the {('day', 'month')[choice]} first, as the column has"
        raise refusal(int(lacking[:, choice].argmax()), fault)
    # Whoever writes points between them puts the day first.
    doubtful = [i for i in np.flatnonzero(np.abs(np.diff(by_order)) > 0)[:1] if "." not in str(cells[i])[:3]]
    if doubtful and not order and not lacking.any():
        way_out = how_to_settle or "convert the column to dates, or write it as 2024-01-31"
        raise refusal(doubtful[0], f"is ambiguous, since the day or the month may come first; {way_out}")
    return Times(by_order[:, choice], first is None or first.has_date, first.offset if first else None)


def _by_hour(texts: Iterable[str]) -> tuple[list[str], list[int], list[float]]:
    """The distinct texts once minutes and seconds are zero; which of those each is, and how far past it.

    A long log has few of them, and each need be parsed only once.
    """
    hours: dict[str, int] = {}
    hour_of, seconds_past = [], []
    for text in texts:
        if clock := _PAST_THE_HOUR.search(text):
            text = f"{text[: clock.start()]}:00:00{text[clock.end() :]}"
        hour_of.append(hours.setdefault(text, len(hours)))
        seconds_past.append(60 * float(clock[1]) + float(clock[2]) if clock else 0.0)
    return list(hours), hour_of, seconds_past


def _clock_seconds(clock: re.Match[str]) -> tuple[float, int | None]:
    """With the time zone's offset."""
    hours, minutes, seconds = int(clock["hours"]), int(clock["minutes"]), int(clock["seconds"] or 0)
    if clock["fraction"] and not clock["seconds"]:  # a stopwatch's 1:23.4
        hours, minutes, seconds = 0, hours, minutes
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"].lower() == "p")
    offset = 0 if clock["utc"] else None
    if clock["zone"]:
        offset = (3600 * int(clock["zone"]) + 60 * int(clock["part"] or 0)) * int(clock["sign"] + "1")
    fraction = float(f"0.{clock['fraction'] or 0}")
    return 3600 * hours + 60 * minutes + seconds + fraction - (offset or 0), offset


@lru_cache(maxsize=4096)
def _day_seconds(text: str) -> tuple[float, ...]:
    """By each format that its form allows, with NaN for one that gives no such day. Empty if none does."""
    text = _WEEKDAY_OR_ORDINAL.sub("", text.lower())
    if quarter := _QUARTER.fullmatch(text):
        text = f"{quarter[1] or quarter[4]}-{3 * int(quarter[2] or quarter[3]) - 2:02}"
    formats = next((formats for form, formats in _DAY_FORMS.items() if form.fullmatch(text)), [])
    parts = " ".join(re.findall(r"\d+|[a-z]+", re.sub(r"sept\b", "sep", text))) if formats else ""
    seconds = [_by_format(parts, format) for format in formats]
    return tuple(seconds) if any(value == value for value in seconds) else ()


def _by_format(parts: str, format: str) -> float:
    for spelling in dict.fromkeys([format, format.replace("%b", "%B")]):
        with suppress(ValueError):
            return float((datetime.strptime(parts, spelling).date() - _EPOCH).days * DAY)
    return np.nan
