"""Live progress on standard error: a bar on a terminal, and an occasional line in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich import progress as bars
lazy from rich.console import Console
lazy from rich.table import Column

from evoframe.cli.terminal import note
from evoframe.compiling import announce_compiling
from evoframe.engine.result import Progress

_BAR_SECONDS, _LOG_SECONDS = 0.2, 5.0
_COMPILING = "Compiling what this run needs. Each part compiles only once on a machine."


@contextmanager
def live_progress() -> Iterator[Callable[[Progress], None]]:
    """Gives the callback to pass to a run."""
    with announce_compiling(lambda: note(_COMPILING)):
        if not sys.stderr.isatty():
            yield _every(_LOG_SECONDS, lambda progress: note(_status(progress)))
            return
        text = bars.TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
        parts = bars.SpinnerColumn(), bars.BarColumn(bar_width=16), text
        with bars.Progress(*parts, console=Console(stderr=True), transient=True, expand=True) as bar:
            task = bar.add_task("starting", total=1)
            yield _every(
                _BAR_SECONDS, lambda p: bar.update(task, completed=p.fraction, description=_status(p))
            )


def _status(progress: Progress) -> str:
    return f"{progress.seconds:.0f} s, generation {progress.generation:,}: {progress.describe()}"


def _every(seconds: float, show: Callable[[Progress], None]) -> Callable[[Progress], None]:
    """Describing the best answer takes time, so it is not done in every generation."""
    due = seconds

    def callback(progress: Progress) -> None:
        nonlocal due
        if progress.seconds >= due:
            due = progress.seconds + seconds
            show(progress)

    return callback
