"""Problems hold what is being solved; models are what a run on data leaves behind."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from evoframe.arrays import Array, Floats, Memory
from evoframe.dataset import Dataset
from evoframe.errors import EvoframeError


class Model(ABC):
    """A fitted predictor that can be saved as JSON."""

    name: ClassVar[str]
    """The kind of model, under which its plugin registers it."""
    names: tuple[str, ...]
    """The input columns, in the order that `predict` takes them."""
    target_name: str

    @abstractmethod
    def predict(self, X: ArrayLike) -> Array:
        """Values, or words that label classes, for rows of shape `(rows, features)`."""

    def interval(self, X: ArrayLike, level: float = 0.95, weights: Any = None) -> tuple[Floats, Floats]:
        """The bounds that hold a new measurement with probability `level`, each shaped like a prediction."""
        raise EvoframeError(f"a {self.name} has no prediction intervals")

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """What `--json` prints about the model."""

    @property
    def needed_names(self) -> tuple[str, ...]:
        """The input columns that predictions depend on. A table may lack the others."""
        return self.names

    def overview(self) -> list[dict[str, str]]:
        """The rows of a table for people, which the command line prints above `str(model)`."""
        return []

    def remarks(self) -> list[str]:
        """Paragraphs that the command line prints between the two."""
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

    def absorb(self, memory: Memory, other: Memory) -> None:
        """Add another island's archive to the one in `memory`."""

    def solved(self, memory: Memory) -> bool:
        """Whether the archive holds an answer that more work cannot better."""
        return False

    def describe(self, memory: Memory) -> str:
        """The best answer so far, in a line."""
        return ""

    def model(self, memory: Memory) -> Model | None:
        return None
