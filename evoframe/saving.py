"""Models on disk: versioned JSON, which a crash or a full disk never leaves half written."""

import json
import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from evoframe.errors import DataError, EvoframeError
from evoframe.parts.problem import Model
from evoframe.registry import registry

MODEL_FILE = "model.json"
FORMAT, VERSION = "evoframe-model", 2
MAX_MODEL_BYTES = 2**28


def is_taken(path: Path) -> bool:
    """A link counts even if it leads nowhere."""
    return os.path.lexists(path)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Afterwards the file holds either all of the new content or all of the old.

    A link is followed, and the file keeps its owner and permissions.
    """
    encoded = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # a pipe or a device is written to, not replaced
        path.write_bytes(encoded)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            _copy_access(target, draft)
            file.write(encoded)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(source: Path, draft: Path) -> None:
    if source.exists():
        shutil.copymode(source, draft)
        if hasattr(os, "chown"):
            with suppress(PermissionError):  # any member may keep the group, but only root the owner
                os.chown(draft, -1, source.stat().st_gid)
                os.chown(draft, source.stat().st_uid, -1)


def save_model(
    model: Model,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    run: Mapping[str, Any] | None = None,
) -> Path:
    """Write to a `.json` file, or to `model.json` in a folder. `run` is a record of how it was found."""
    if not isinstance(model, Model):
        raise EvoframeError(f"save a Model, such as an estimator's model_, not a {type(model).__name__}")
    file = _model_file(path)
    if is_taken(file) and not overwrite:
        raise DataError(f"{file} exists already; pass overwrite=True to replace it")
    saved = {"format": FORMAT, "version": VERSION, "kind": model.name, "model": model.to_json(), "run": run}
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, json.dumps(saved, indent=1) + "\n")
    return file


def load_model(path: str | os.PathLike[str], **options: Any) -> Model:
    """Open what `save_model` or `evoframe fit --out` wrote. It runs no code from the file.

    `options` go to the model: a formula takes the `primitives` that were passed to its fit directly.
    """
    file = _model_file(path)
    if not file.is_file():
        raise DataError(f"there is no saved model at {file}; `evoframe fit --out` writes one")
    if file.stat().st_size > MAX_MODEL_BYTES:
        raise DataError(f"{file} is larger than the limit of {MAX_MODEL_BYTES // 2**20} MiB for a model")
    try:
        return _decoded(json.loads(file.read_bytes()), options)
    except EvoframeError as error:
        raise DataError(f"{file}: {error}") from None
    except KeyError as error:
        raise DataError(f"{file} is damaged: it lacks the entry {error}") from None
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError) as error:
        raise DataError(f"{file} is damaged: {error}") from None


def _decoded(saved: Any, options: Mapping[str, Any]) -> Model:
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise DataError("it is not an evoframe model")
    if saved["version"] not in range(1, VERSION + 1):
        raise DataError(
            f"it has format version {saved['version']!r}, and this evoframe reads up to {VERSION}; "
            "open it with a newer evoframe"
        )
    if saved["kind"] not in registry().models:
        raise DataError(
            f"it holds a model of the kind {saved['kind']!r}; install the plugin that supplies it"
        )
    return registry().models[saved["kind"]].from_json(saved["model"], **options)


def _model_file(path: str | os.PathLike[str]) -> Path:
    given = Path(path)
    is_file = given.is_file() or (given.suffix.lower() == ".json" and not given.is_dir())
    return given if is_file else given / MODEL_FILE
