"""The geometry of a chart, ready for the template that writes it as SVG."""

from typing import Any

import numpy as np

from evoframe.arrays import Floats
from evoframe.parts.chart import Chart
from evoframe.report.scales import Scale

WIDTH, HEIGHT = 360, 270
_TOP, _RIGHT, _BOTTOM = 8, WIDTH - 14, HEIGHT - 42
_LABEL_ROOM, _CHARACTER = 28, 6.5


def geometry(chart: Chart) -> dict[str, Any]:
    y = Scale(chart.y, [series.y for series in chart.series], _BOTTOM, _TOP)
    y_ticks = y.ticks()
    left = _LABEL_ROOM + _CHARACTER * max((len(label) for _, label in y_ticks), default=0)
    x = Scale(chart.x, [series.x for series in chart.series], left, _RIGHT)
    x_ticks = x.ticks()
    is_crowded = sum(_CHARACTER * (len(label) + 2) for _, label in x_ticks) > _RIGHT - left
    marks = [(series.kind, np.column_stack([x(series.x), y(series.y)]).round(1)) for series in chart.series]
    return {
        "width": WIDTH,
        "height": HEIGHT,
        "left": left,
        "right": _RIGHT,
        "top": _TOP,
        "bottom": _BOTTOM,
        "x_ticks": x_ticks[:: 1 + is_crowded],
        "y_ticks": y_ticks,
        "paths": [
            (kind, _path(points, kind == "points"), len(points))
            for kind, points in marks
            if kind != "members"
        ],
        "members": [
            (index, *point)
            for kind, points in marks
            for index, point in enumerate(points.tolist() if kind == "members" else [])
            if np.isfinite(point).all()
        ],
    }


def _path(points: Floats, dots: bool) -> str:
    """One path for a whole series keeps the page small: a dot is a line of no length with round ends."""
    visible = np.isfinite(points.sum(axis=1))
    if dots:
        return "".join(f"M{x} {y}h0" for x, y in points[visible].tolist())
    commands = np.where(np.r_[False, visible[:-1]], "L", "M")[visible]
    return "".join(
        f"{command}{x} {y}" for command, (x, y) in zip(commands, points[visible].tolist(), strict=True)
    )
