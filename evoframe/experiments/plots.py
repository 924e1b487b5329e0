"""An experiment's pictures. Fitnesses have no common scale, so each problem and fitness has its own panel."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from evoframe.arrays import Floats
from evoframe.errors import EvoframeError, unknown
from evoframe.experiments.trial import Run

_COLUMNS = {"evaluations": 0, "seconds": 1}


class _Panel:
    def __init__(self, problem: str, fitness: str, maximise: bool, target: float | None) -> None:
        self.problem, self.fitness, self.sign = problem, fitness, -1 if maximise else 1
        self.target = target
        self.curves: dict[str, list[tuple[Floats, Floats]]] = defaultdict(list)
        """By variant, each run's effort and best fitness."""

    @property
    def ends(self) -> Floats:
        return np.array([best[-1] for curves in self.curves.values() for _, best in curves])

    @property
    def efforts(self) -> Floats:
        """Points along the horizontal axis."""
        efforts = np.concatenate([effort for curves in self.curves.values() for effort, _ in curves])
        return np.geomspace(efforts.min(), efforts.max(), 200)


def plot_convergence(runs: Sequence[Run], against: str) -> Figure:
    figure = Figure(layout="constrained")
    for panel, ax, styles in _panels(figure, runs, against):
        efforts = panel.efforts
        for variant, curves in panel.curves.items():
            # Before its first record, a run has nothing: the worst.
            bests = [
                np.r_[panel.sign * np.inf, best][effort.searchsorted(efforts, "right")]
                for effort, best in curves
            ]
            low, median, high = np.quantile(bests, [0.25, 0.5, 0.75], axis=0, method="nearest")
            ax.plot(efforts, median, **styles[variant])
            ax.fill_between(efforts, low, high, color=styles[variant]["color"], alpha=0.15, linewidth=0)
        if panel.sign > 0 and (panel.ends > 0).all():
            ax.set_yscale("log")
        ax.set_ylabel(f"best {panel.fitness}", parse_math=False)
    return figure


def plot_time_to_target(runs: Sequence[Run], against: str) -> Figure:
    figure = Figure(layout="constrained")
    for panel, ax, styles in _panels(figure, runs, against):
        target = np.quantile(panel.ends, 0.5, method="nearest") if panel.target is None else panel.target
        efforts = panel.efforts
        for variant, curves in panel.curves.items():
            hits = [
                effort[panel.sign * best <= panel.sign * target].min(initial=np.inf)
                for effort, best in curves
            ]
            ax.plot(efforts, (np.array(hits)[:, None] <= efforts).mean(axis=0), **styles[variant])
        ax.set_ylim(-0.03, 1.03)
        ax.set_ylabel(
            f"share with {panel.fitness} {'≤' if panel.sign > 0 else '≥'} {target:.4g}", parse_math=False
        )
    return figure


def _panels(
    figure: Figure, runs: Sequence[Run], against: str
) -> Iterator[tuple[_Panel, Axes, dict[str, dict[str, Any]]]]:
    """Lay the figure out, and give each panel with its axes and the variants' line styles."""
    if against not in _COLUMNS:
        raise EvoframeError(unknown("axis", against, _COLUMNS))
    panels: dict[tuple[str, str, bool], _Panel] = {}
    for pairing, _, outcome in runs:
        if not outcome.failed:
            key, curve = (pairing.problem, outcome.fitness, outcome.maximise), np.array(outcome.curve)
            panel = panels.setdefault(key, _Panel(*key, outcome.target))
            panel.curves[pairing.variant].append((curve[:, _COLUMNS[against]], curve[:, 2]))
    if not panels:
        raise EvoframeError("no run has finished, so there is nothing to plot")
    variants = dict.fromkeys(run.pairing.variant for run in runs)
    dashes = ("-", "--", ":", "-.")
    styles: dict[str, dict[str, Any]] = {
        name: {"color": f"C{i % 10}", "linestyle": dashes[i // 10 % 4]} for i, name in enumerate(variants)
    }
    across = math.ceil(math.sqrt(len(panels)))
    down, legend_columns = math.ceil(len(panels) / across), min(across, len(styles))
    figure.set_size_inches(max(6, 4 * across), 3.2 * down + 0.3 * math.ceil(len(styles) / legend_columns))
    lines = [Line2D([], [], **style) for style in styles.values()]
    legend = figure.legend(lines, styles, loc="outside lower center", ncols=legend_columns, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    for place, panel in enumerate(panels.values(), 1):
        ax = figure.add_subplot(down, across, place, xscale="log", xlabel=against)
        ax.set_title(panel.problem, parse_math=False)
        yield panel, ax, styles
