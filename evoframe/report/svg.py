"""The geometry of a chart, ready for the template that writes it as SVG."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evoframe.arrays import Floats
from evoframe.parts.chart import Chart, Series
from evoframe.report.diagram import Diagram
from evoframe.report.scales import Scale
from evoframe.report.styles import Style, legend, styled

WIDTH, _PLOT_HEIGHT = 360, 215
_RIGHT, _BELOW, _LABEL_ROOM = WIDTH - 16, 40, 28
_CHARACTER, _LINE, _SWATCH = 6.8, 16, 18
_LONGEST_ENTRY = 44
_MONOSPACE_CHARACTER = 7.5
_SWATCHES = {
    "path": [(0, 0), (14, 0)],
    "upright": [(7, -6), (7, 6)],
    "area": [(0, -5), (14, -5), (14, 5), (0, 5)],
}


class Mark(NamedTuple):
    series: Series
    style: Style
    points: Floats
    """Shape `(n, 2)`, in pixels."""

    @property
    def path(self) -> str:
        """One path for a whole series keeps the page small: a dot is a line of no length with round ends."""
        half, is_line = self.style.width / 2, self.style.shape not in ("dots", "crosses")
        points = (_thinned(self.points) if is_line else self.points).round(1)
        visible = np.isfinite(points.sum(axis=1))
        commands = np.where(np.r_[False, visible[:-1]] & is_line, "L", "M")[visible].tolist()
        cross = f"m{-half} {-half}l{2 * half} {2 * half}m0 {-2 * half}l{-2 * half} {2 * half}"
        end = {"dots": "h0", "crosses": cross}.get(self.style.shape, "")
        return "".join(
            f"{c}{x:g} {y:g}{end}" for c, (x, y) in zip(commands, points[visible].tolist(), strict=True)
        )


def geometry(chart: Chart) -> dict[str, Any]:
    if isinstance(chart, Diagram):
        width, height = _in_pixels(np.array(chart.extent)).tolist()
        marks = _marks(chart, _in_pixels, _in_pixels, 0, height)
        return {"width": width, "height": height, "marks": marks, "legend": [], "axes": None}
    entries = _legend(chart)
    top = _LINE * 0.75 + max((y for _, y, *_ in entries), default=0)
    bottom = top + _PLOT_HEIGHT
    y = Scale(chart.y, [series.y for series in chart.series], bottom, top)
    y_ticks = y.ticks()
    left = _LABEL_ROOM + _CHARACTER * max((len(label) for _, label in y_ticks), default=0)
    x = Scale(chart.x, [series.x for series in chart.series], left, _RIGHT)
    x_ticks = x.ticks()
    is_crowded = sum(_CHARACTER * (len(label) + 2) for _, label in x_ticks) > _RIGHT - left
    edges = {"left": left, "right": _RIGHT, "top": top, "bottom": bottom}
    return {
        "width": WIDTH,
        "height": bottom + _BELOW,
        "marks": _marks(chart, x, y, top, bottom),
        "legend": entries,
        "axes": edges | {"x_ticks": x_ticks[:: 1 + is_crowded], "y_ticks": y_ticks},
    }


def _in_pixels(characters: Floats) -> Floats:
    return _MONOSPACE_CHARACTER * characters


def _marks(
    chart: Chart, x: Callable[[Floats], Floats], y: Callable[[Floats], Floats], top: float, bottom: float
) -> list[Mark]:
    def points(series: Series, style: Style) -> Floats:
        if style.shape == "upright":
            return np.column_stack([x(series.x).repeat(3), np.tile([top, bottom, np.nan], len(series.x))])
        return np.column_stack([x(series.x), y(series.y)])

    return [Mark(series, style, points(series, style)) for series, style in styled(chart)]


def _legend(chart: Chart) -> list[tuple[float, float, str, Mark]]:
    """Each entry's place, text and swatch, in as many lines as they need."""
    entries, x, y = [], float(_LABEL_ROOM), _LINE / 2
    for whole, style in legend(chart).items():
        label = whole if len(whole) <= _LONGEST_ENTRY else whole[: _LONGEST_ENTRY - 1] + "…"
        width = _SWATCH + _CHARACTER * (len(label) + 1)
        if x + width > WIDTH and x > _LABEL_ROOM:
            x, y = _LABEL_ROOM, y + _LINE
        swatch = np.array(_SWATCHES.get(style.shape, [(7, 0)]), float) + np.array([x, y])
        entries.append((x + _SWATCH, y, label, Mark(Series("guide", *swatch.T), style, swatch)))
        x += width
    return entries


@np.errstate(invalid="ignore")
def _thinned(points: Floats) -> Floats:
    """Keep a curve's points in step with how it bends, so that it stays within a fraction of a pixel."""
    if len(points) < 3:
        return points
    bends = np.sqrt(np.abs(np.diff(points, 2, axis=0)).sum(axis=1))
    steps = np.cumsum(np.fmin(bends + 0.03, 1)).astype(int)
    return points[np.r_[True, np.diff(steps, prepend=0) > 0, True]]
