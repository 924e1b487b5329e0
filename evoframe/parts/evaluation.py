"""What a fitness returns when a value is not all that it has to say."""

from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Evaluation:
    """A value with its constraints or its errors. From a batch fitness, each has a row for each genome."""

    value: ArrayLike
    """A number, or one for each objective."""
    constraints: ArrayLike | None = None
    """Each must be at most 0."""
    _: KW_ONLY
    equalities: ArrayLike | None = None
    """Each must be within `tolerance` of 0."""
    tolerance: float = 1e-4
    errors: ArrayLike | None = None
    """One for each test case, for selections such as lexicase. Lower is better."""
