"""Draw the share of formulas recovered against time, from a results file of recover.py.

python tests/benchmarks/plot_recovery.py RESULTS [--out FILE]

An exact answer returns at once, so the times of one run give a curve for each method.
A problem counts from when its fit returned, so this says little under noise.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter
from recovery import results

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "recovery.png"
LABELS = {"operon": "Operon", "rils": "RILS-ROLS", "pysr": "PySR"}


def draw_curve(axes, label, run):
    times = sorted(result["seconds"] for result in run if result["recovered"])
    ends = [result["seconds"] for result in run]
    seconds = [min(ends), *times, max(run[0]["settings"]["seconds"], *ends)]
    counts = np.r_[: len(times) + 1, len(times)]
    axes.step(seconds, counts / len(run), where="post", label=f"{label}: {len(times)}/{len(run)}")


def main(path, out):
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for method, run in results.by_method(results.read(path)).items():
        draw_curve(axes, LABELS.get(method, method), run)
    axes.set(xscale="log", xlabel="Seconds on one core", ylim=(0, 1.02), ylabel="Formulas recovered")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(out, dpi=150)


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("results", type=Path)
    cli.add_argument("--out", type=Path, default=PICTURE)
    arguments = cli.parse_args()
    main(arguments.results, arguments.out)
