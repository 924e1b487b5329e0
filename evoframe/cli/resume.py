"""`evoframe resume`: go on from a checkpoint."""

from pathlib import Path
from typing import Any

import click

from evoframe.cli import options
from evoframe.cli.run import deliver_optimum, users_code


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@options.overrides
@options.max_time
@options.jobs
@options.scheduler
@options.as_json
def resume(folder: Path, scheduler: str | None, as_json: bool, **settings: Any) -> None:
    """Continue the run that had DIR as its --out, and save its result there.

    To extend a finished run, move its limits (--set stop.generations=2000) or give it further seconds with
    --max-time. No other setting can change.
    """
    from evoframe.cli.outcome import deliver
    from evoframe.cli.progress import live_progress
    from evoframe.engine.checkpoints import RunFolder
    from evoframe.engine.run import resume

    saved = RunFolder(folder)
    with saved.reopened() as checkpoint:
        data = saved.data()
    with users_code(*map(Path, checkpoint.origin.modules)), live_progress() as callback:
        result = resume(folder, data, callback=callback, executor=scheduler, **settings)
    if data is None:
        deliver_optimum(result, folder, as_json)
    else:
        deliver(result, data, folder, as_json, overwrite=True)
