"""The tables and plots in an experiment's folder, which is saved again and again as the experiment grows."""

import json
from collections.abc import Iterable
from pathlib import Path

from evoframe.engine.checkpoints.origin import file_digest
from evoframe.errors import DataError
from evoframe.saving import is_taken, write_atomically

TABLES = RESULTS, SUMMARY, TESTS = ("results.csv", "summary.csv", "tests.csv")
PLOTS = ("convergence.png", "time-to-target.png")
JOURNAL = "runs"
_DIGESTS = ".evoframe-comparison.json"


def refuse_foreign_files(folder: Path) -> None:
    """Only what an experiment saved, and nobody has edited since, is replaced unasked."""
    own = _own_digests(folder)
    for file in filter(is_taken, (folder / name for name in (*TABLES, *PLOTS))):
        if not file.is_file() or file_digest(file) != own.get(file.name):
            raise DataError(
                f"{file} exists already, and is not as this experiment saved it; move it, or pass --overwrite"
            )


def write_outputs(folder: Path, contents: Iterable[tuple[str, str | bytes]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    own = _own_digests(folder)
    try:
        for name, content in contents:
            write_atomically(folder / name, content)
            own[name] = file_digest(folder / name)
    finally:
        write_atomically(folder / _DIGESTS, json.dumps(own))


def _own_digests(folder: Path) -> dict[str, str]:
    """Release 0.1.0 kept none, and there the files beside a journal are the experiment's."""
    try:
        return dict(json.loads((folder / _DIGESTS).read_bytes()))
    except FileNotFoundError:
        has_journal = any((folder / JOURNAL).glob(f"{'[0-9a-f]' * 20}-*.json"))
        files = [folder / name for name in (*TABLES, *PLOTS) if has_journal]
        return {file.name: file_digest(file) for file in files if file.is_file()}
    except ValueError, TypeError:
        return {}
