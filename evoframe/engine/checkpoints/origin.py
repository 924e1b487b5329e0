"""What a run was started with, in the form that its checkpoints keep."""

import hashlib
import json
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from evoframe.arrays import Memory
from evoframe.dataset import Dataset
from evoframe.encodings import encodings_from_json, encodings_to_json
from evoframe.engine.checkpoints.paths import is_near, module_folders, path_keys, portable_table, relative
from evoframe.engine.search import Search
from evoframe.errors import DataError, RecipeError
from evoframe.recipe.layers import Table
from evoframe.recipe.resolve import Recipe, load_recipe, plain


@dataclass(frozen=True)
class Origin:
    name: str
    table: Table
    objects: list[str]
    """The recipe's keys that held Python objects which no name leads back to."""
    seed: int
    data: str | None
    """The data's digest."""
    files: dict[str, str]
    """The digest of each file that the data was read from."""
    modules: list[str]
    """The folders from which the recipe's own functions came."""
    paths: list[str] = field(default_factory=list)
    """The keys of `[problem]` that name a file."""
    validated: bool = True
    """False if a `validation.npz` in the folder is not the run's."""

    @classmethod
    def of(
        cls, search: Search, folder: Path, files: Mapping[str, str], modules: Iterable[Path], validated: bool
    ) -> Origin:
        """As it is saved in `folder`, to which all its paths are relative."""
        recipe, table = search.recipe, portable_table(search.recipe, folder)
        return cls(
            name=recipe.name,
            table=table,
            objects=[key for key, value in _leaves(recipe.table) if not _survives_saving(value)],
            seed=int(search.seed),
            data=None if search.data is None else data_digest(search.data),
            files={
                relative(Path(n), folder): digest for n, digest in files.items() if is_near(Path(n), folder)
            },
            modules=[relative(path, folder) for path in module_folders(table, modules)],
            paths=path_keys(recipe),
            validated=validated,
        )

    def seen_from(self, folder: Path) -> Origin:
        """With paths that can be opened."""
        table = plain(self.table)
        for key in self.paths:
            table["problem"][key] = str(folder / table["problem"][key])
        files = {str((folder / name).resolve()): digest for name, digest in self.files.items()}
        return replace(self, table=table, files=files, modules=[str(folder / name) for name in self.modules])

    def objects_in(self, table: Table) -> dict[str, Any]:
        """Those of the run's objects that another table has, by the same key and name."""
        saved = dict(_leaves(self.table))
        return {
            key: value for key, value in _leaves(table) if key in self.objects and plain(value) == saved[key]
        }

    def recipe(self, overrides: Mapping[str, Any], max_time: float | None) -> Recipe:
        """The recipe again. `overrides` may move its stops and give its objects back, and no more."""
        given = dict(_leaves(overrides))
        if missing := [key for key in self.objects if key not in given]:
            keys = ", ".join(f"{key!r}: ..." for key in missing)
            how = "toolbox=..." if "representation.toolbox" in missing else f"overrides={{{keys}}}"
            raise RecipeError(
                "the run used Python objects, which are not saved; "
                f"give them again with evoframe.resume(folder, {how})"
            )
        stops = {key: given.pop(key) for key in list(given) if key.startswith("stop.")}
        table = plain(self.table)
        saved = dict(_leaves(table))
        for key, value in given.items():
            if key not in self.objects and plain(value) != saved.get(key):
                raise RecipeError(f"{key}: a resumed run keeps its recipe; only stop settings can change")
            _put(table, key, value)
        return replace(load_recipe(table, stops, max_time), name=self.name)

    def check_data(self, data: Dataset | None) -> None:
        """A file that has gone is no obstacle, since the run's folder holds the numbers."""
        for name, digest in self.files.items():
            if Path(name).is_file() and file_digest(Path(name)) != digest:
                raise DataError(f"{name} has changed since the run began; restore it, or start a new run")
        if data is None and self.data is not None:
            raise DataError("the run's copy of its data has gone; give the data to evoframe.resume")
        if data is not None and data_digest(data) != self.data:
            raise DataError("the data has changed since the run began; restore it, or start a new run")


def split_data(data: Dataset) -> tuple[dict[str, Any], Memory]:
    """A dataset's fields as JSON values and arrays."""
    parts = {part.name: getattr(data, part.name) for part in fields(data)}
    parts["encodings"] = encodings_to_json(data.encodings)
    arrays = {name: value for name, value in parts.items() if isinstance(value, np.ndarray)}
    return {name: value for name, value in parts.items() if name not in arrays}, arrays


def join_data(values: dict[str, Any], arrays: Memory) -> Dataset:
    fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
    fields.update(arrays, encodings=encodings_from_json(values.get("encodings", {})))
    return Dataset(**fields)


def data_digest(data: Dataset) -> str:
    digest = hashlib.sha256(json.dumps([data.names, data.target_name]).encode())
    for array in (data.columns, data.target, data.weights):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _put(table: Table, key: str, value: Any) -> None:
    """Unlike an override of `use`, this keeps the parameters beside the key."""
    *path, last = key.split(".")
    for name in path:
        table = table.setdefault(name, {})
    table[last] = value


def _survives_saving(value: Any) -> bool:
    if isinstance(value, list | tuple | Mapping):
        return all(map(_survives_saving, value.values() if isinstance(value, Mapping) else value))
    if value is None or isinstance(value, str | int | float | np.ndarray | np.generic):
        return True
    try:
        return ":" in plain(value) and pkgutil.resolve_name(plain(value)) is value
    except ImportError, AttributeError, ValueError:
        return False
