"""Problems hold what is being solved; models are what a run on data leaves behind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from evoframe.arrays import Array, Floats, Mask, Memory
from evoframe.containers import input_rows
from evoframe.dataset import Dataset
from evoframe.encodings import Encodings
from evoframe.errors import EvoframeError
from evoframe.parts.chart import Chart


class Model(ABC):
    """A fitted predictor that can be saved as JSON."""

    name: ClassVar[str]
    """The kind of model, under which its plugin registers it."""
    names: tuple[str, ...]
    """The input columns, in the order that `predict` takes them."""
    target_name: str
    encodings: Encodings = frozendict()
    """`Dataset.encodings`, which a model keeps and saves in order to take dates as its fit did."""

    @abstractmethod
    def predict(self, X: ArrayLike) -> Array:
        """Values, or words that label classes, for rows of shape `(rows, features)`."""

    @property
    def output_name(self) -> str:
        """What `predict` gives."""
        return self.target_name

    def details(self, X: ArrayLike) -> dict[str, Floats]:
        """Further columns for `evoframe predict`, by their headings, such as each class's probability."""
        return {}

    def interval(self, X: ArrayLike, level: float = 0.95, weights: Any = None) -> tuple[Floats, Floats]:
        """The bounds that hold a new measurement with probability `level`, each shaped like a prediction."""
        raise EvoframeError(f"a {self.name} has no prediction intervals")

    def outside(self, X: ArrayLike) -> Mask:
        """Which rows have an input beyond the range that the model was fitted on, if it knows that range."""
        return np.zeros(np.shape(X)[:1], np.bool_)

    def in_new_groups(self, X: ArrayLike) -> Mask:
        """Which rows have a label that the fit did not see, and so are predicted as for a typical group."""
        return np.zeros(np.shape(X)[:1], np.bool_)

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """What `--json` prints about the model."""

    @property
    def needed_names(self) -> tuple[str, ...]:
        """The input columns that predictions depend on. A table may lack the others."""
        return self.names

    @property
    def optional_names(self) -> tuple[str, ...]:
        """The input columns that predictions use if a table has them. Otherwise they are NaN."""
        return ()

    def starting_from(self, start: Mapping[str, float]) -> Self:
        """For a model of a course over time: a copy that predicts from these states."""
        raise EvoframeError(f"a {self.name} takes no start; that is for differential equations")

    def export(self, format: str, digits: int | None = None) -> str:
        """The whole model as code or LaTeX, with every digit unless told."""
        raise EvoframeError(f"a {self.name} cannot be exported; only formulas and differential equations can")

    @property
    def doubt(self) -> str:
        """Why the model should not be trusted, in a sentence; empty if there is no such reason."""
        return ""

    @np.errstate(all="ignore")
    def yardsticks(self, data: Dataset) -> dict[str, float]:
        """A few named figures for how well it fits `data`, which are shown under the answer.

        A name that ends in "error" gets the target's unit, and one that ends in " %" is shown in per cent.
        """
        measured = data.target.reshape(data.rows, -1)
        unit = np.abs(measured).max() or 1.0  # so that squares stay finite

        def mean_square(predicted: Array) -> Floats:
            return np.average(((measured - predicted) / unit) ** 2, axis=0, weights=data.weights)

        errors = mean_square(self.predict(data.columns.T).reshape(measured.shape))
        figures = {"Typical error": float(unit * np.sqrt(errors.mean()))}
        if np.ptp(measured, axis=0).all():
            spreads = mean_square(np.average(measured, axis=0, weights=data.weights))
            figures["R²"] = float(1 - np.mean(errors / spreads))
        return figures

    def remarks(self) -> list[str]:
        """Paragraphs for people, which follow `str(model)` in the terminal and the report."""
        return []

    def legend(self) -> list[str]:
        """What the number is, for each input that it uses and that held something else."""
        return [
            f"{name} is {self.encodings[name].meaning}."
            for name in self.needed_names
            if name in self.encodings
        ]

    def input_rows(self, X: Any) -> Floats:
        """For `predict`: an array, a frame or a labelled row as numbers, in the order of `names`."""
        return input_rows(X, self.names, self.needed_names, self.encodings, self.optional_names)

    def overview(self) -> list[dict[str, str]]:
        """The rows of a table of alternatives, for people. A `*` in the first column marks the chosen one."""
        return []

    def neighbours(self) -> list[int]:
        """The few rows of the `overview` that a terminal shows: by default, those around the chosen one."""
        rows = self.overview()
        chosen = next((place for place, row in enumerate(rows) if next(iter(row.values())) == "*"), 0)
        return [*range(len(rows))][max(0, min(chosen - 1, len(rows) - 3)) :][:3]

    def equations(self) -> dict[str, Any]:
        """`Formula`s by their left-hand sides, which the report typesets in place of `str(model)`."""
        return {}

    def charts(self, data: Dataset) -> list[Chart]:
        """The report's charts, for a model that is not well shown by `predict` against the measurements."""
        return []

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, saved: dict[str, Any]) -> Self: ...


class Problem:
    """What the representation, fitness and operators of a run share.

    This base serves a fitness that needs nothing but the genomes. A subclass holds data, keeps an archive
    in the run's memory and turns it into a model. Its keyword parameters are the recipe's `[problem]` table.
    """

    finishing_seconds = 0.0
    """About how long `model` takes. A time limit keeps it back from the search."""

    def __init__(self, data: Dataset | None, n_jobs: int) -> None:
        self.n_jobs = n_jobs

    def observe(self, phenotypes: Any, costs: Floats, memory: Memory) -> None:
        """See everything that is scored, with costs of shape `(n, objectives)`."""

    def errors(self, phenotypes: Any) -> Floats | None:
        """Each one's error in each case. Called if an operator wants errors, and the fitness gives none."""
        return None

    def absorb(self, memory: Memory, other: Memory) -> None:
        """Add another island's archive to the one in `memory`."""

    def is_outdated(self, memory: Memory) -> bool:
        """Whether a checkpoint's costs are from a release that scored differently, so must be found anew."""
        return False

    def solved(self, memory: Memory) -> bool:
        """Whether the archive holds an answer that more work cannot better."""
        return False

    def describe(self, memory: Memory) -> str:
        """The best answer so far, in a line."""
        return ""

    def model(self, memory: Memory) -> Model | None:
        return None
