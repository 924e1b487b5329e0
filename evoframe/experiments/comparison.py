"""An experiment's runs, read as tables and pictures."""

import io
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from evoframe.arrays import Floats
from evoframe.errors import EvoframeError, unknown
from evoframe.experiments.outputs import PLOTS, RESULTS, SUMMARY, TESTS, refuse_foreign_files, write_outputs
from evoframe.experiments.trial import Row, Run
from evoframe.tables.writing import csv_records
lazy from evoframe.experiments.plots import plot_convergence, plot_time_to_target
lazy from evoframe.experiments.statistics import corrected, differences, interval, sign_test, signed_rank_test

LEVEL = 0.05
OVERALL = "all problems"
_USUAL_METRICS = ("test_rmse", "rmse", "value")


@dataclass(frozen=True)
class Comparison:
    """A `metric` is any numeric column of `rows`: by default `test_rmse`, or else `rmse`, or else `value`."""

    runs: Sequence[Run]
    unfinished: int
    """The runs that Ctrl-C left undone."""

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.runs):,} runs: see its rows, summary() and tests()>"

    @property
    def rows(self) -> list[Row]:
        """The tidy results, a row for each run. A failed run has only its labels and `error`."""
        return [run.row for run in self.runs]

    def summary(self, metric: str | None = None) -> list[Row]:
        """For each problem and variant: the metric's median, and its mean with a 95% interval."""
        summary = []
        for problem, (name, variants) in self._values(metric).items():
            for variant, by_seed in variants.items():
                values = np.array(list(by_seed.values()) or [np.nan])
                low, high = interval(values)
                labels = {"problem": problem, "variant": variant, "metric": name, "runs": len(by_seed)}
                middle = {"median": float(np.median(values)), "mean": float(values.mean())}
                summary.append(labels | middle | {"low": low, "high": high})
        return summary

    def tests(self, metric: str | None = None) -> list[Row]:
        """Every two variants, paired by seed on each problem, and then over all problems.

        `relation` is < or > where the first's metric is lower or higher at the 5% level, and otherwise ~.
        """
        within, sides = [], defaultdict(list)
        for problem, (name, variants) in self._values(metric).items():
            for (first, ours), (second, theirs) in itertools.combinations(variants.items(), 2):
                if pairs := [(ours[seed], theirs[seed]) for seed in ours if seed in theirs]:
                    gaps = differences(*np.array(pairs).T)
                    within.append(((problem, name, first, second), gaps))
                    # Over problems, a higher value of a function that is maximised counts with a lower error.
                    flip = -1 if name == "value" and self._is_maximised(problem) else 1
                    sides[first, second].append(flip * signed_rank_test(gaps)[1])
        names = {name for (_, name, *_), _ in within}
        overall = names.pop() if len(names) == 1 and names != {"value"} else "cost"
        across = [((OVERALL, overall, *pair), np.array(s)) for pair, s in sides.items() if len(s) > 1]
        return _tested(within, signed_rank_test) + _tested(across, sign_test)

    def plot_convergence(self, against: str = "seconds") -> Figure:
        """The median best fitness and its quartiles, against "seconds" or "evaluations"."""
        return plot_convergence(self.runs, against)

    def plot_time_to_target(self, against: str = "seconds") -> Figure:
        """The share of runs that have reached each problem's target, or else its median final fitness."""
        return plot_time_to_target(self.runs, against)

    def save(
        self, folder: str | os.PathLike[str], metric: str | None = None, overwrite: bool = False
    ) -> None:
        """Write the three tables as CSV and the two plots as PNG, in place of an earlier `save`."""
        if not overwrite:
            refuse_foreign_files(Path(folder))
        write_outputs(Path(folder), self._outputs(metric))

    def _outputs(self, metric: str | None) -> Iterator[tuple[str, str | bytes]]:
        yield RESULTS, csv_records(self.rows)
        yield SUMMARY, csv_records(self.summary(metric))
        yield TESTS, csv_records(self.tests(metric))
        if not all(run.outcome.failed for run in self.runs):
            for name, figure in zip(
                PLOTS, (self.plot_convergence(), self.plot_time_to_target()), strict=True
            ):
                figure.savefig(png := io.BytesIO(), format="png")
                yield name, png.getvalue()

    def _is_maximised(self, problem: str) -> bool:
        return any(run.outcome.maximise for run in self.runs if run.pairing.problem == problem)

    def _values(self, metric: str | None) -> dict[str, tuple[str, dict[str, dict[int, float]]]]:
        """For each problem: the metric's name, and its values by variant and seed."""
        numeric = {k for run in self.runs for k, v in run.outcome.columns.items() if not isinstance(v, str)}
        if numeric and metric is not None and metric not in numeric:
            raise EvoframeError(unknown("metric", metric, numeric))
        table = {}
        for problem, group in itertools.groupby(self.runs, lambda run: run.pairing.problem):
            runs = list(group)
            present = {column for run in runs for column in run.outcome.columns}
            name = metric or next((usual for usual in _USUAL_METRICS if usual in present), "value")
            variants: dict[str, dict[int, float]] = {run.pairing.variant: {} for run in runs}
            for pairing, seed, outcome in runs:
                if (value := outcome.columns.get(name)) is not None and not np.isnan(value):
                    variants[pairing.variant][seed] = float(value)
            table[problem] = name, variants
        return table


def _tested(family: Sequence[tuple[Any, Floats]], test: Callable[[Floats], tuple[float, float]]) -> list[Row]:
    results = [test(gaps) for _, gaps in family]
    rows = []
    for (labels, gaps), (p, side), adjusted in zip(
        family, results, corrected([p for p, _ in results]), strict=True
    ):
        row = dict(zip(("problem", "metric", "first", "second"), labels, strict=True))
        relation = "~" if adjusted > LEVEL else "<" if side < 0 else ">"
        counts = {
            "lower": int((gaps < 0).sum()),
            "equal": int((gaps == 0).sum()),
            "higher": int((gaps > 0).sum()),
        }
        rows.append(row | {"relation": relation} | counts | {"p": p, "corrected_p": adjusted})
    return rows
