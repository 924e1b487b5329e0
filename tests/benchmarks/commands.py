"""What whole commands cost on one job: CPU seconds and peak memory, with default settings.

python tests/benchmarks/commands.py [PART ...] [--only WORD] [--rows 1000 100000]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

PLANETS = Path(__file__).parents[2] / "docs" / "examples" / "planets.csv"
ROWS = 1000, 1_000_000
FIT = "fit TABLE --seed 0 --jobs 1"
GIVEN = f"{FIT} --formula k*x0*sqrt(x1)/(x2+h)+exp(-r*x0)"
FEATURES = {
    "Ten columns, exact": ("exact", FIT),
    "Ten columns, 2% noise": ("noisy", FIT),
    "`--out`, with the report": ("noisy", f"{FIT} --out OUT --overwrite"),
    "`predict --interval` from that `--out`": ("noisy", "predict OUT TABLE --interval 0.95"),
    "`--formula` with `--bound`": ("noisy", f"{GIVEN} --bound h=0:5"),
    "A template": ("noisy", f"{FIT} --formula ?f(x0,x1)/(x2+h)+exp(-r*x0)"),
    "`--increasing` and `--range`": ("noisy", f"{FIT} --increasing x1 --range 0:100"),
    "Two classes": ("two_classes", FIT),
    "Three classes": ("three_classes", FIT),
    "Counts": ("counts", f"{FIT} --loss poisson"),
    "A dated log with a category": ("dated", FIT),
    "`--group`, 10 groups": ("few_groups", f"{FIT} --group subject"),
    "`--group`, 100 rows in each": ("many_groups", f"{FIT} --group subject"),
    "`--time`, two states": ("course", f"{FIT} --time t"),
}
STARTS = {
    "`--help`": "--help",
    "`fit`, the 8 planets": FIT,
    "The same with `--out` and its report": f"{FIT} --out OUT --overwrite",
    "`predict`": "predict OUT TABLE",
    "`export`": "export OUT --to c",
}
LOAD = """
import polars, sys
from evoframe import Dataset, FormulaClassifier, FormulaRegressor, FormulaTransformer, ODERegressor, run
from evoframe.compiling import announce_compiling
t = polars.read_parquet(path)
X, y = t[:, :-1], t[:, -1]
with announce_compiling(lambda: print("Compiling", file=sys.stderr)): """
CALLS = {
    "`run`": ("noisy", "run('default', Dataset.of(X, y), seed=0)"),
    "`FormulaRegressor`, with intervals": (
        "noisy",
        "FormulaRegressor(random_state=0).fit(X, y).predict_interval(X)",
    ),
    "`FormulaRegressor`, groups of 100": (
        "many_groups",
        "FormulaRegressor(group='subject', random_state=0).fit(X, y).predict(X)",
    ),
    "`FormulaRegressor`, dates and a category": (
        "dated",
        "FormulaRegressor(random_state=0).fit(X, y).predict(X)",
    ),
    "`FormulaClassifier`, two classes": (
        "two_classes",
        "FormulaClassifier(random_state=0).fit(X, y).predict(X)",
    ),
    "`FormulaTransformer`": ("noisy", "FormulaTransformer(random_state=0).fit_transform(X, y)"),
    "`ODERegressor`": ("course", "ODERegressor(random_state=0).fit(t[:, 0], t[:, 1:])"),
}
READ = "import evoframe; evoframe.read_table(path).dataset(categories=True)"
READERS = {
    "CSV, 11 columns": ("noisy", "csv", READ),
    "The same in pandas, with exact floats": (
        "noisy",
        "csv",
        "import pandas; pandas.read_csv(path, float_precision='round_trip')",
    ),
    "The same in Polars": ("noisy", "csv", "import polars; polars.read_csv(path).to_numpy()"),
    "Semicolons and decimal commas": ("noisy", "semicolons", READ),
    "White space": ("noisy", "spaces", READ),
    "Parquet": ("noisy", "parquet", READ),
    "CSV with gaps and percentages": ("untidy", "csv", READ),
    "CSV with dates and labels": ("dated", "csv", READ),
    "Parquet with dates and labels": ("dated", "parquet", READ),
    "A workbook, 3 columns": ("few_groups", "xlsx", READ),
}


def cost(*arguments, may_compile=False, **environment):
    """Of a Python process, as a cell. It may keep its bytecode, as an installed package does."""
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(
            [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=log, env=settings
        )
        _, status, usage = os.wait4(child.pid, 0)
        log.seek(0)
        if status:
            raise SystemExit(f"{arguments} failed: {log.read()}")
        has_compiled = "Compiling" in log.read()
    if has_compiled and not may_compile:
        return cost(*arguments, may_compile=True)
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def command(text, path, out, **environment):
    places = {"TABLE": path, "OUT": out}
    return cost("-m", "evoframe", *(places.get(word, word) for word in text.split()), **environment)


def call(code, path):
    return cost("-c", f"path = {str(path)!r}\n{code}")


def _write(kind, rows, path):
    import simulated_tables

    simulated_tables.WRITERS[path.suffix](getattr(simulated_tables, kind)(rows), path)


def table(kind, rows, folder, form="csv"):
    path = folder / f"{kind}-{rows}.{form}"
    if not path.exists():  # in another process, since a child inherits this one's peak memory
        (writer := multiprocessing.Process(target=_write, args=(kind, rows, path))).start()
        writer.join()
    return path


def startup(folder, sizes):
    yield "Command", ["Cost"]
    on_planets = partial(command, path=PLANETS, out=folder / "planets")
    for name, text in STARTS.items():
        yield name, map(on_planets, [text])
    from_nothing = partial(on_planets, may_compile=True, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder))
    yield "The very first `fit`, which compiles", map(from_nothing, [FIT])


def features(folder, sizes):
    yield "Rows", [f"{rows:,}" for rows in sizes]
    for name, (kind, text) in FEATURES.items():
        yield name, (command(text, table(kind, rows, folder), folder / str(rows)) for rows in sizes)


def calls(folder, sizes):
    yield "From a Polars frame; rows", [f"{rows:,}" for rows in sizes]
    for name, (kind, code) in CALLS.items():
        yield name, (call(LOAD + code, table(kind, rows, folder, "parquet")) for rows in sizes)


def reading(folder, sizes):
    yield "Reading; rows", [f"{rows:,}" for rows in sizes]
    for name, (kind, form, code) in READERS.items():
        yield name, (call(code, table(kind, rows, folder, form)) for rows in sizes)


PARTS = {part.__name__: part for part in (startup, features, calls, reading)}

if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    cli.add_argument("--only", default="", help="only the lines whose name holds this")
    cli.add_argument("--rows", type=int, nargs="+", default=ROWS)
    cli.add_argument("--tables", type=Path, help="a folder to keep the simulated tables in")
    options = cli.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            corner, headings = next(lines := PARTS[part](options.tables or Path(scratch), options.rows))
            print(f"\n| {corner} | {' | '.join(headings)} |\n|---{'|---' * len(headings)}|")
            for name, cells in lines:
                if options.only in name:
                    print(f"| {name} | {' | '.join(cells)} |", flush=True)
