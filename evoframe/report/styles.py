"""How each kind of series looks, on the page and in Matplotlib alike."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from evoframe.parts.chart import Chart, Kind, Series

COLOURS = {
    "ink": ("#1c2430", "#e4e8ee"),
    "quiet": ("#596474", "#a3adbb"),
    "grid": ("#e6e9ee", "#2c333e"),
    "data": ("#2563a8", "#74aef0"),
    "model": ("#c8480f", "#ff9257"),
    "group0": ("#0072b2", "#56b4e9"),
    "group1": ("#b58500", "#f0c64a"),
    "group2": ("#009e73", "#3fd1a3"),
    "group3": ("#b8569a", "#e79ccb"),
    "group4": ("#33415c", "#d5dcec"),
    "group5": ("#6a4fc9", "#a996f5"),
    "group6": ("#2aa5c4", "#8be3ee"),
    "group7": ("#7a4b24", "#c9a07a"),
    "group8": ("#6b8e00", "#b5d94c"),
    "group9": ("#c1203f", "#ff7088"),
    "group10": ("#d55e00", "#ff9257"),
    "group11": ("#8a8a8a", "#8a8a8a"),
}
"""On light paper and on dark."""
GROUP_COLOURS = [name for name in COLOURS if name.startswith("group")]
_FEW_POINTS = 40


class Style(NamedTuple):
    shape: Literal["dots", "crosses", "path", "area", "upright", "tag"]
    colour: str
    width: float = 1
    """Of a line or a dot, in pixels."""
    opacity: float = 1
    dashes: tuple[float, ...] = ()


_STYLES: dict[Kind, Style] = {
    "points": Style("dots", "data", 6, 0.8),
    "members": Style("dots", "data", 9),
    "crosses": Style("crosses", "ink", 7),
    "line": Style("path", "model", 1.7),
    "dashed": Style("path", "model", 1.4, dashes=(5, 4)),
    "guide": Style("path", "quiet", 0.8),
    "threshold": Style("upright", "ink", 0.9, dashes=(2, 3)),
    "band": Style("area", "model", opacity=0.17),
    "operation": Style("tag", "quiet", opacity=0.15),
    "leaf": Style("tag", "data", opacity=0.2),
}


def styled(chart: Chart) -> Iterator[tuple[Series, Style]]:
    groups = {group: place for place, group in enumerate(_groups(chart))}
    points = sum(len(series.x) for series in chart.series if series.kind == "points")
    for series in chart.series:
        style = _STYLES[series.kind]
        if series.group:
            style = style._replace(colour=GROUP_COLOURS[groups[series.group] % len(GROUP_COLOURS)])
        if series.kind == "points" and points > _FEW_POINTS:
            style = style._replace(width=max(2.0, style.width * (_FEW_POINTS / points) ** 0.25))
        yield series, style


def legend(chart: Chart) -> dict[str, Style]:
    """Groups are left out where there are too many for each to have its own colour."""
    names_groups = len(_groups(chart)) <= len(GROUP_COLOURS)
    entries = {
        series.label or series.group * names_groups: style
        for series, style in styled(chart)
        if style.shape != "tag"
    }
    return {label: style for label, style in entries.items() if label}


def _groups(chart: Chart) -> list[str]:
    return list(dict.fromkeys(series.group for series in chart.series if series.group))
