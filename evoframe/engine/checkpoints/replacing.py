"""A run that is to replace another works in a subfolder, and the earlier one stays whole until the end."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

lazy from filelock import FileLock, Timeout

from evoframe.errors import DataError, FormulaError, RecipeError
from evoframe.saving import write_atomically

LOCK, REPLACEMENT = ".lock", ".replacement"


def locked(folder: Path) -> AbstractContextManager[Any]:
    """Keeps others out of a folder. A killed process lets go by itself."""
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / LOCK).is_file() and (folder / LOCK).stat().st_size:  # locking may empty it
        raise DataError(f"{folder / LOCK} belongs to another program; choose another folder")
    try:
        return FileLock(folder / LOCK, timeout=0).acquire()
    except Timeout:
        raise DataError(f"{folder} is in use by another run; wait for it, or stop it") from None


def destination(path: Path) -> Path:
    """Where a file or folder will lie once its run has taken the earlier one's place."""
    return Path(*(part for part in path.parts if part != REPLACEMENT))


def new_replacement(folder: Path) -> Path:
    discard_replacement(folder)
    (folder / REPLACEMENT).mkdir(mode=0o700)  # the files that it replaces may be private
    return folder / REPLACEMENT


def discard_replacement(folder: Path) -> None:
    if (folder / REPLACEMENT).is_dir():
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as rubbish:  # so that half is never left
            shutil.move(folder / REPLACEMENT, rubbish)


@contextmanager
def discarding_a_failed_replacement(folder: Path) -> Iterator[None]:
    """What has no checkpoint, or failed for what was asked of it, cannot be resumed to any end."""
    try:
        yield
    except BaseException as error:
        is_mistaken = isinstance(error, RecipeError | FormulaError | DataError)
        if is_mistaken or not any((folder / REPLACEMENT).rglob("*.npz")):
            discard_replacement(folder)
        raise


def install_replacement(folder: Path, earlier: Iterable[Path]) -> None:
    """Put the new run's files in place of the `earlier` ones.

    They are copied, so that after a kill on the way the new run is still whole, and `resume` ends the job.
    """
    source = folder / REPLACEMENT
    files = [file for file in source.rglob("*") if file.is_file() and not file.name.startswith(".")]
    new = {folder / file.relative_to(source): file for file in files}
    outdated = set(earlier) - new.keys()
    for path, file in new.items():
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, file.read_bytes())
    for path in outdated:
        path.unlink(missing_ok=True)
    for subfolder in {path.parent for path in outdated} - {folder}:
        with suppress(OSError):  # it holds other files
            (subfolder / LOCK).unlink(missing_ok=True)
            subfolder.rmdir()
    discard_replacement(folder)
