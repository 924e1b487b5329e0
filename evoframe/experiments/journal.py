"""The finished runs of an experiment, a file for each, named after all that determines its result."""

import hashlib
import inspect
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from evoframe.dataset import Dataset
from evoframe.engine.checkpoints.origin import data_digest
from evoframe.experiments.design import Case
from evoframe.experiments.outputs import JOURNAL, write_outputs
from evoframe.experiments.trial import Measure, Outcome
from evoframe.recipe.resolve import Recipe, plain
from evoframe.saving import write_atomically

VERSION = 1


class Journal:
    def __init__(self, folder: Path, measure: Measure | None) -> None:
        self._folder, self._measure = folder / JOURNAL, measure
        write_outputs(folder, [])  # from now on, a file of the user's beside the journal is known as such
        self._folder.mkdir(exist_ok=True)
        self._digest, self._source = cache(data_digest), cache(_source)

    def key(self, recipe: Recipe, problem: str, case: Case) -> str:
        """Another setting, other data or an edited function is another run."""
        parts = [step.part for step in (recipe.fitness, *recipe.steps) if step]
        functions = [*(part.function for part in parts), *filter(None, [self._measure])]
        tables = [
            self._digest(rows) if isinstance(rows, Dataset) else rows for rows in (case.data, case.test)
        ]
        facts = [
            VERSION,
            plain(recipe.table),
            problem,
            tables,
            case.target,
            list(map(self._source, functions)),
        ]
        return hashlib.sha256(json.dumps(plain(facts)).encode()).hexdigest()[:20]

    def find(self, key: str, seed: int) -> Outcome | None:
        """A run that failed, or whose file is damaged, is done again."""
        try:
            outcome = Outcome(**json.loads(self._path(key, seed).read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            return None
        return None if outcome.failed else outcome

    def add(self, key: str, seed: int, outcome: Outcome) -> None:
        write_atomically(self._path(key, seed), json.dumps(asdict(outcome)))

    def _path(self, key: str, seed: int) -> Path:
        return self._folder / f"{key}-{seed}.json"


def _source(function: Callable[..., Any]) -> str:
    try:
        return inspect.getsource(function)
    except OSError, TypeError:
        return str(plain(function))
