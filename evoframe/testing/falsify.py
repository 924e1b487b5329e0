"""Has Hypothesis look for the smallest example that breaks a promise."""

import zlib
from collections.abc import Callable
from contextlib import suppress

import hypothesis
from hypothesis.errors import Flaky, Unsatisfiable
from hypothesis.strategies import SearchStrategy

from evoframe.errors import DataError, RecipeError
from evoframe.testing.contracts import Breach


def falsify[T](
    trial: Callable[[T], None], examples: SearchStrategy[T], count: int, label: str
) -> Breach | None:
    """The label fixes the examples, so a check always gives the same verdict."""
    breaches: list[Breach] = []
    refusals: list[Exception] = []

    @hypothesis.seed(zlib.crc32(label.encode()))
    @hypothesis.settings(
        max_examples=count,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(examples)
    def attempt(example: T) -> None:
        try:
            trial(example)
        except (RecipeError, DataError) as refusal:  # a part may turn settings or data down
            refusals.append(refusal)
            hypothesis.reject()
        except Exception as error:
            breaches.append(Breach.of(error))
            raise AssertionError from None

    try:
        with suppress(AssertionError, Flaky):  # Flaky is what a part that ignores its seed looks like
            attempt()
    except Unsatisfiable as error:
        return Breach("nothing to check", f"every example was refused: {[error, *refusals][-1]}")
    return breaches[-1] if breaches else None
