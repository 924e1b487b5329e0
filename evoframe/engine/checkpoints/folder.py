"""A run's folder: its data and its two latest states."""

import io
import json
import os
import shutil
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evoframe.arrays import Memory
from evoframe.dataset import Dataset
from evoframe.engine.checkpoints.origin import Origin, file_digest, join_data, split_data
from evoframe.engine.checkpoints.replacing import (
    REPLACEMENT,
    destination,
    discarding_a_failed_replacement,
    install_replacement,
    locked,
    new_replacement,
)
from evoframe.engine.checkpoints.states import PackedState, nested, pack, unpack, within
from evoframe.engine.search import Search
from evoframe.errors import DataError
from evoframe.saving import is_taken, write_atomically

VERSION = 2
INTERVAL = 2.0
"""Seconds between checkpoints, unless saving would then take more than `SHARE` of the time."""
SHARE = 0.01

LATEST, PREVIOUS = "checkpoint.npz", "checkpoint.previous.npz"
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
        self._due, self._is_reserved = 0.0, False
        self._place = self.path
        """Where the run's files are: apart, while an earlier run's are still in the folder."""
        self._copies = {DATA: True, VALIDATION: True}
        """Whether a file of that name would be the run's."""

    def refuse_an_earlier_run(self) -> None:
        if self.holds_a_run():
            raise DataError(f"{self.path} already holds a run; resume it, pass --overwrite or choose another")

    def reserve(self, search: Search) -> None:
        """Save the start of a run that must wait its turn, so that `resume` finds it after a kill."""
        with locked(self.path):
            self.begin(search)
        self._is_reserved = True

    @contextmanager
    def hosting(self, search: Search) -> Iterator[None]:
        """Hold the folder for a new run. It takes an earlier one's place only once it has ended."""
        with locked(self.path):
            self.begin(search)
            with discarding_a_failed_replacement(self.path):
                try:
                    yield
                except Exception:
                    if not search.state.history:  # nothing is lost, and the mended run may use the folder
                        self._clear()
                    raise
            self.settle()

    def begin(self, search: Search) -> None:
        """Save a new run's data and first state."""
        copies = {DATA: search.data, VALIDATION: self.validation}
        self._copies = {name: rows is not None for name, rows in copies.items()}
        if self._is_reserved:
            self._clear()
        else:
            self._claim()
        files = {str(path): file_digest(path) for path in self._sources if path.is_file()}
        self._origin = Origin.of(
            search, destination(self.path), files, self._modules, self._copies[VALIDATION]
        )
        for name, rows in copies.items():
            if rows is not None:
                _write(self._place / name, *split_data(rows))
        self._save(search)

    def carry_on(self, search: Search, checkpoint: Checkpoint) -> None:
        checkpoint.restore(search)
        origin, modules = checkpoint.origin, map(Path, checkpoint.origin.modules)
        self._origin = Origin.of(search, destination(self.path), origin.files, modules, origin.validated)
        for draft in self._place.glob(f".{LATEST}.*.tmp"):  # left by a process that was killed as it wrote
            draft.unlink()

    def settle(self) -> None:
        """Let a run that has ended take the place of an earlier one."""
        if self._place != self.path:
            install_replacement(self.path, self.own_files())
        self._place, self._is_reserved = self.path, False

    def offer(self, search: Search, last: bool = False) -> None:
        """Save if it is time to, and the state is one that an unbroken run passes through."""
        if (last or time.monotonic() >= self._due) and search.at_rest:
            try:
                self._save(search)
            except OSError as error:
                message = f"cannot save a checkpoint in {self.path} ({error.strerror}); the last one is kept"
                warnings.warn(message, CheckpointWarning, stacklevel=1)
                self._due = time.monotonic() + INTERVAL

    def save(self, search: Search, over: str) -> str:
        """Save now, if the checkpoint still has the digest `over`. Gives the new one's."""
        with locked(self.path):
            if self.digest() != over:
                raise DataError(f"another run has written to {self.path} since; resume it afresh")
            self._save(search)
            return self.digest()

    def digest(self) -> str:
        latest = self._place / LATEST
        return file_digest(latest if latest.exists() else self._place / PREVIOUS)

    @contextmanager
    def reopened(self) -> Iterator[Checkpoint]:
        """Hold the folder, and give the latest checkpoint that is whole."""
        if not self.holds_a_run():
            raise DataError(f"{self.path} holds no checkpoint; a run with --out writes them")
        with locked(self.path):
            self._place = self.path / REPLACEMENT if _has_checkpoint(self.path / REPLACEMENT) else self.path
            checkpoint = self._latest_whole()
            self._copies = {DATA: checkpoint.origin.data is not None, VALIDATION: checkpoint.origin.validated}
            yield checkpoint

    def data(self, name: str = DATA) -> Dataset | None:
        file = self._place / name
        return join_data(*_read(file)) if self._copies[name] and file.exists() else None

    def holds_a_run(self) -> bool:
        return _has_checkpoint(self.path) or _has_checkpoint(self.path / REPLACEMENT)

    def own_files(self) -> list[Path]:
        """Those that a run wrote, as opposed to a user's archives of the same names."""
        return [self.path / n for n in (LATEST, PREVIOUS, DATA, VALIDATION) if _has_header(self.path / n)]

    def _names(self) -> list[str]:
        return [PREVIOUS, LATEST, *(name for name, is_kept in self._copies.items() if is_kept)]

    def _claim(self) -> None:
        taken = [self.path / name for name in self._names() if is_taken(self.path / name)]
        if self._overwrite:
            self._place = new_replacement(self.path) if taken or self.holds_a_run() else self.path
            return
        self.refuse_an_earlier_run()
        if taken:
            raise DataError(f"{taken[0]} exists already; choose another folder, or pass --overwrite")

    def _clear(self) -> None:
        for name in self._names():
            (self._place / name).unlink(missing_ok=True)

    def _latest_whole(self) -> Checkpoint:
        latest, previous = self._place / LATEST, self._place / PREVIOUS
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
        latest, previous = self._place / LATEST, self._place / PREVIOUS
        if latest.exists():
            latest.replace(previous)
        _write(latest, header, arrays)
        if previous.exists():
            shutil.copymode(previous, latest)
        self._due = started + max(INTERVAL, (time.monotonic() - started) / SHARE)


def _has_checkpoint(folder: Path) -> bool:
    return (folder / LATEST).exists() or (folder / PREVIOUS).exists()


def _has_header(path: Path) -> bool:
    try:
        with np.load(path, allow_pickle=False) as archive:
            return "version" in json.loads(archive["header"].tobytes())
    except Exception:
        return False


def _load(path: Path) -> Checkpoint:
    header, arrays = _read(path)
    try:
        states = [PackedState(values, within(str(i), arrays)) for i, values in enumerate(header["states"])]
        origin = Origin(**header["origin"]).seen_from(destination(path.parent))
        return Checkpoint(origin, header["seconds"], states)
    except KeyError, TypeError:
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
    if version not in range(1, VERSION + 1):
        raise DataError(f"{path} has format version {version}, and this evoframe reads {VERSION}; upgrade it")
    return header, arrays
