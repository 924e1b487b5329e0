"""A run's folder: its data, its two latest states, and a lock that keeps a second process out."""

import io
import json
import os
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evoframe.arrays import Memory
from evoframe.dataset import Dataset
from evoframe.engine.checkpoints.origin import Origin, file_digest, join_data, split_data
from evoframe.engine.checkpoints.states import PackedState, nested, pack, unpack, within
from evoframe.engine.search import Search
from evoframe.errors import DataError
from evoframe.saving import write_atomically

VERSION = 1
INTERVAL = 2.0
"""Seconds between checkpoints, unless saving would then take more than `SHARE` of the time."""
SHARE = 0.01

LATEST, PREVIOUS, LOCK = "checkpoint.npz", "checkpoint.previous.npz", ".lock"
DATA, VALIDATION = "data.npz", "validation.npz"


class CheckpointWarning(UserWarning):
    """A checkpoint could not be written or read, and the run goes on without it."""


class DamagedFileError(DataError):
    """A file was cut short or altered."""


@dataclass(frozen=True)
class Checkpoint:
    origin: Origin
    seconds: float
    states: list[PackedState]
    """The run's own, then one for each island."""

    def restore(self, search: Search) -> None:
        search.state, *search.islands = (unpack(state, search.representation) for state in self.states)
        search.set_clock(self.seconds + search.clock.elapsed)


class RunFolder:
    """`sources` are the files that the data came from: `resume` refuses to go on once they change.

    `modules` are the folders in which `evoframe resume` is to look for the recipe's functions.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        overwrite: bool = False,
        sources: Iterable[Path] = (),
        modules: Iterable[Path] = (),
    ) -> None:
        self.path, self._overwrite, self._sources, self._modules = Path(path), overwrite, sources, modules
        self.validation: Dataset | None = None
        """Rows to keep beside the data, on which the result is to be scored."""
        self._due = 0.0

    def claim(self) -> None:
        """Make way for a new run, in a folder that is locked."""
        if self.holds_a_run() and not self._overwrite:
            raise DataError(f"{self.path} already holds a run; resume it, pass --overwrite or choose another")
        self.clear()

    def reserve(self, search: Search) -> None:
        """Save the start of a run that must wait its turn, so that `resume` finds it after a kill."""
        with locked(self.path):
            self.begin(search)
        self._overwrite = True

    def begin(self, search: Search) -> None:
        """Save a new run's data and first state."""
        self.claim()
        files = {str(path.resolve()): file_digest(path) for path in self._sources if path.is_file()}
        self._origin = Origin.of(search, files, [str(path.resolve()) for path in self._modules])
        for name, rows in ((DATA, search.data), (VALIDATION, self.validation)):
            if rows is not None:
                _write(self.path / name, *split_data(rows))
        self._save(search)

    def carry_on(self, search: Search, checkpoint: Checkpoint) -> None:
        checkpoint.restore(search)
        self._origin = Origin.of(search, checkpoint.origin.files, checkpoint.origin.modules)
        for draft in self.path.glob(f".{LATEST}.*"):  # left by a process that was killed as it wrote
            draft.unlink()

    def offer(self, search: Search, last: bool = False) -> None:
        """Save if it is time to, and the state is one that an unbroken run passes through."""
        if (last or time.monotonic() >= self._due) and search.at_rest:
            try:
                self._save(search)
            except OSError as error:
                message = f"cannot save a checkpoint in {self.path} ({error.strerror}); the last one is kept"
                warnings.warn(message, CheckpointWarning, stacklevel=1)
                self._due = time.monotonic() + INTERVAL

    @contextmanager
    def reopened(self) -> Iterator[Checkpoint]:
        """Hold the folder, and give the latest checkpoint that is whole."""
        if not self.holds_a_run():
            raise DataError(f"{self.path} holds no checkpoint; a run with --out writes them")
        with locked(self.path):
            yield self._latest_whole()

    def data(self, name: str = DATA) -> Dataset | None:
        return join_data(*_read(self.path / name)) if (self.path / name).exists() else None

    def clear(self) -> None:
        for name in (PREVIOUS, LATEST, DATA, VALIDATION):
            (self.path / name).unlink(missing_ok=True)

    def holds_a_run(self) -> bool:
        return (self.path / LATEST).exists() or (self.path / PREVIOUS).exists()

    def _latest_whole(self) -> Checkpoint:
        latest, previous = self.path / LATEST, self.path / PREVIOUS
        try:
            return _load(latest if latest.exists() else previous)
        except DamagedFileError as error:
            if not (latest.exists() and previous.exists()):
                raise
            checkpoint = _load(previous)
            warnings.warn(f"{error}; going on from the one before", CheckpointWarning, stacklevel=1)
            latest.unlink()  # or the next save would put it in the good one's place
            return checkpoint

    def _save(self, search: Search) -> None:
        started = time.monotonic()
        states = [pack(state, search.representation) for state in (search.state, *search.islands)]
        header = {
            "origin": asdict(self._origin),
            "seconds": search.clock.elapsed,
            "states": [state.values for state in states],
        }
        arrays = {k: v for i, state in enumerate(states) for k, v in nested(str(i), state.arrays).items()}
        if (self.path / LATEST).exists():
            (self.path / LATEST).replace(self.path / PREVIOUS)
        _write(self.path / LATEST, header, arrays)
        self._due = started + max(INTERVAL, (time.monotonic() - started) / SHARE)


def locked(folder: Path) -> AbstractContextManager[Any]:
    """Keeps others out of a folder. A killed process lets go by itself."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(folder / LOCK, timeout=0).acquire()
    except Timeout:
        raise DataError(f"{folder} is in use by another run; wait for it, or stop it") from None


def _load(path: Path) -> Checkpoint:
    header, arrays = _read(path)
    try:
        states = [PackedState(values, within(str(i), arrays)) for i, values in enumerate(header["states"])]
        return Checkpoint(Origin(**header["origin"]), header["seconds"], states)
    except (KeyError, TypeError):
        raise DamagedFileError(f"{path} is not a checkpoint") from None


def _write(path: Path, header: dict[str, Any], arrays: Memory) -> None:
    text = json.dumps({"version": VERSION, **header})
    contents: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    np.savez(buffer := io.BytesIO(), **contents)
    write_atomically(path, buffer.getvalue())


def _read(path: Path) -> tuple[dict[str, Any], Memory]:
    with path.open("rb") as file:
        try:
            arrays = dict(np.load(file, allow_pickle=False))
            header = json.loads(arrays.pop("header").tobytes())
            version = header.pop("version")
        except Exception:  # zipfile and NumPy have a dozen ways to say it
            raise DamagedFileError(f"{path} is damaged") from None
    if version != VERSION:
        raise DataError(f"{path} has format version {version}, and this evoframe reads {VERSION}; upgrade it")
    return header, arrays
